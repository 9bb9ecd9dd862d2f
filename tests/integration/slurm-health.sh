#!/bin/bash
# fleet/health-check, on a real Slurm and a CPU device that poses as a card.
# shellcheck source=tests/integration/lib-slurm.sh
. "$(dirname "$0")/lib-slurm.sh"

# As make install lays it out. This svmsoak adds the imitation to the bare environment, and then reads NODE.sh.
install_with_card() { # [HOW-TO-POSE]
	"${1:-pose_as_nvidia_card}"
	set_card remap_failed=0
	mkdir -p bin share/svmsoak/fleet
	cp "$SOURCE_DIR/fleet/health-check" share/svmsoak/fleet
	cat >new <<-END
		#!/bin/bash
		$(export -p | grep -E '^declare -x (OCL_|OPENCL_|POCL_|DISGUISE_|DRIFT_|SVMSOAK_|NVML_|LD_LIBRARY_PATH|.*SAN_OPTIONS)')
		cd '$PWD'
		env >"\$SLURMD_NODENAME.environment"
		[[ ! -f \$SLURMD_NODENAME.sh ]] || . "./\$SLURMD_NODENAME.sh"
		exec '$BUILD_DIR/svmsoak' "\$@"
	END
	chmod +x new
	mv new bin/svmsoak
}

# With the environment that Slurm gives it.
check() { # STATUS NODE [NAME=VALUE]...
	expect_status "$1" env -i SLURMD_NODENAME="$2" "${@:3}" share/svmsoak/fleet/health-check
}

test_slurm_drains_the_node_whose_card_goes_bad() {
	SLURM_EXTRA=$'HealthCheckInterval=1\nHealthCheckProgram='$PWD/share/svmsoak/fleet/health-check with_slurm gpu:h100:1
	install_with_card
	eventually test -s n1.environment
	rm n1.environment
	eventually test -s n1.environment
	expect_state n1 'idle none$'
	set_card remap_failed=1
	eventually node_is n1 drained
	expect_state n1 'drained svmsoak: replace: GPU 0: .*\(serial S1\)$'
}

job_has_ended() {
	[[ -z $(squeue --noheader --states=running,completing) ]]
}

test_prolog_keeps_a_job_off_a_bad_card() {
	# slurmd wants its prolog to exist when it starts.
	[[ -e prolog ]] || { printf '#!/bin/sh\nexec %q\n' "$PWD/share/svmsoak/fleet/health-check" >prolog && chmod +x prolog; }
	SLURM_EXTRA=Prolog=$PWD/prolog with_slurm gpu:h100:1
	install_with_card
	expect_status 0 srun --gres=gpu:1 touch first
	[[ -e first ]]
	expect_text n1.environment SLURM_JOB_GPUS=0
	expect_no_text n1.environment VISIBLE_DEVICES
	set_card remap_pending=1
	sbatch --gres=gpu:1 --output=/dev/null --wrap 'touch second'
	eventually node_is n1 drained
	eventually job_has_ended
	expect_state n1 'drained svmsoak: reset: GPU 0: '
	[[ ! -e second && $(squeue --noheader --format=%T) == PENDING ]] || fail "the job was not put back: $(squeue)"
}

test_drains_of_others_are_neither_replaced_nor_ended() {
	with_slurm gpu:h100:1 gpu:h100:1 gpu:h100:1
	install_with_card
	scontrol update NodeName=n1 State=DRAIN Reason='new fan'
	scontrol update NodeName=n2 State=DOWN Reason=unplugged
	check 0 n1 SLURM_JOB_ID=1
	set_card remap_failed=1
	check 0 n1
	check 1 n1 SLURM_JOB_ID=1
	check 1 n2 SLURM_JOB_ID=1
	echo 'scontrol update NodeName=n3 State=DRAIN Reason=meanwhile' >n3.sh
	check 1 n3
	expect_state n1 'drained new fan$'
	expect_state n2 'down unplugged$'
	expect_state n3 'drained meanwhile$'
}

test_nodes_with_no_bad_card_stay_in_service() {
	with_slurm gpu:h100:1 none gpu:1g.10gb:7 gpu:other:1 gpu:h100:1
	install_with_card
	start_daemon "${ONE_PAIR[@]}"
	await_testing 0
	set_card busy_percent=100 processes=9 free_bytes=0 throttle_bits=4 core_celsius=85 ecc_corrected=12
	check 0 n1
	kill_daemon

	echo 'unset OPENCL_LAYERS' | tee n2.sh >n3.sh
	check 0 n2
	[[ ! -s err ]] || fail "$(cat err)"
	echo 'export FAULT=hang-at-start' >n2.sh
	check 3 n2 CHECK_SECONDS=1
	check 3 n3
	echo 'unset LD_LIBRARY_PATH' >n4.sh
	check 3 n4
	expect_text err 'nothing was checked'
	check 0 n4 SLURM_JOB_ID=1
	echo 'set -- "$@" --strcit' >n5.sh
	check 3 n5
	expect_text err 'did you mean --strict'
	echo 'kill -KILL $$' >n5.sh
	check 3 n5
	check 0 n5 SLURM_JOB_ID=1 SVMSOAK=absent
	[[ -z $(sinfo --noheader --list-reasons) ]] || fail "$(sinfo --list-reasons)"
}

test_missing_card_and_hung_driver_drain() {
	with_slurm gpu:a100:1,gpu:h100:2 gpu:h100:1 gpu:h100:1
	install_with_card
	check 1 n1
	expect_state n1 'drained svmsoak: [a-z_]+: found 1 of the 3 devices expected$'
	echo 'unset OPENCL_LAYERS' >n2.sh
	check 1 n2
	expect_state n2 'drained svmsoak: [a-z_]+: no GPU was found'
	echo 'export FAULT=hang-at-start' >n3.sh
	check 1 n3 CHECK_SECONDS=1
	expect_state n3 'drained svmsoak: reset: the check hung for 1 s$'
}

test_node_that_slurm_set_down_is_drained_before_it_returns() {
	with_slurm gpu:h100:1
	install_with_card
	set_card remap_failed=1
	scontrol update NodeName=n1 State=DOWN Reason='Not responding'
	check 1 n1
	expect_state n1 'drained\*? svmsoak: replace: '
}

test_silent_card_drains_only_if_slurm_counts_on_it() {
	with_slurm gpu:h100:7 gpu:h100:8
	install_with_card pose_as_eight_cards
	rm -r cards/7
	check 3 n1
	expect_state n1 'idle none$'
	check 1 n2
	expect_state n2 'drained svmsoak: fix_host: GPU 7: nothing could be read'
}

test_warning_drains_only_if_asked_and_a_missing_fabric_always() {
	with_slurm gpu:h100:1 gpu:h100:1
	install_with_card
	set_card ecc_mode=0 ecc_default=1
	check 0 n1
	expect_status 1 env -i SLURMD_NODENAME=n1 share/svmsoak/fleet/health-check --fail-on hardware
	expect_state n1 'drained svmsoak: fix_host: GPU 0: .*ECC'
	set_card fabric_state=2 fabric_status=0
	check 1 n2
	expect_state n2 'drained svmsoak: fix_host: GPU 0: .*fabric manager'
}

test_sensors_that_hang_drain() {
	with_slurm gpu:h100:1
	install_with_card
	rm cards/1/core_celsius
	mkfifo cards/1/core_celsius
	check 1 n1
	expect_state n1 'drained svmsoak: [a-z_]+: GPU 0: reading its sensors hung$'
}

test_without_the_controller_nothing_passes_as_checked() {
	with_slurm gpu:h100:1
	install_with_card
	check 3 unknown
	expect_text err 'one may be missing'
	set_card remap_failed=1
	check 1 unknown SLURM_JOB_ID=1
	expect_text err 'cannot drain it'
}

test_odd_characters_stay_text_in_the_reason() {
	with_slurm gpu:h100:1 none
	install_with_card
	# shellcheck disable=SC2016 # it must not be expanded
	set_card remap_failed=1 'serial=$(touch run) `x` "é" %s * & \ State=RESUME'
	check 1 n1
	expect_state n1 drained
	# shellcheck disable=SC2016
	expect_text state.log "(serial "'$(touch run) `x` '"'??' %s * & \\ State=RESUME)"
	[[ ! -e run ]]
	set_card "serial=$(printf '%090d' 7)"
	check 1 n2
	expect_state n2 'drained svmsoak: replace: .{1,232}07\)$'
}

run_slurm_tests
