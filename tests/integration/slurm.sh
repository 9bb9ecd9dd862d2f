#!/bin/bash
# fleet/burn-in.sbatch, with real runs on a real Slurm.
# shellcheck source=tests/integration/lib-slurm.sh
. "$(dirname "$0")/lib-slurm.sh"

readonly BURN_IN=$SOURCE_DIR/fleet/burn-in.sbatch
readonly SHORT=("${SMALL[@]}" "${ONE_PAIR[@]}" --duration 0.2s)
readonly SPOILED="export OPENCL_LAYERS='$BUILD_DIR/svmsoak-faults.so' FAULT=dropped-fill FAULT_EVERY=1"

# The file NODE.sh, if there is one, is read by that node before its run.
prepare_nodes() {
	cat >on-node <<-END
		#!/bin/bash
		if [[ \$1 == run ]]; then
			echo "\$SLURMD_NODENAME \${SLURM_STEP_GPUS-none}" >>granted
			[[ ! -f \$SLURMD_NODENAME.sh ]] || . "./\$SLURMD_NODENAME.sh"
		fi
		exec svmsoak "\$@"
	END
	chmod +x on-node
	export SVMSOAK=$PWD/on-node
}

# As a plain batch script, which is quicker: sbatch --wait asks seldom.
burn_in_as_job() { # STATUS NODES FLAG...
	prepare_nodes
	sbatch --nodelist="$2" --output=job.log "$BURN_IN" gpu 'the runs' "${SHORT[@]}" "${@:3}"
	eventually test -s 'the runs/exit-status'
	cp 'the runs/summary.txt' out
	[[ $(<'the runs/exit-status') == "$1" ]] || fail "the status is not $1:"$'\n'"$(cat out job.log)"
}

expect_node() { # NAME PATTERN
	grep -qE "^$1 +$2" out || fail "$1 is not '$2':"$'\n'"$(cat out)"
}

test_sound_nodes_pass_and_are_compared() {
	with_slurm none gpu:h100:1 gpu:h100:1
	prepare_nodes
	expect_status 0 "$BURN_IN" gpu 'the runs' --drain "${SHORT[@]}"
	[[ $(sort granted | xargs) == 'n1 none n2 0 n3 0' ]] || fail "the tasks were given: $(cat granted)"
	expect_text out 'pass; 3 of 3 nodes passed'
	svmsoak compare "$PWD/the runs" >comparison
	expect_text comparison '3 of 3 runs passed'
	[[ $(<out) == *"$(<comparison)"* ]] || fail "no comparison in: $(cat out)"
	expect_json 'the runs/n2.json' '.verdict == "pass" and .plan.profile == "burn-in" and .plan.expect_devices == 1'
	[[ -z $(sinfo --noheader --list-reasons) ]] || fail "$(sinfo --list-reasons)"
}

test_failed_node_is_drained_and_other_drains_are_kept() {
	with_slurm none none none none
	prepare_nodes
	scontrol update NodeName=n2 State=DOWN Reason=unplugged
	echo "$SPOILED" >n1.sh
	echo "$SPOILED; scontrol update NodeName=n4 State=DRAIN Reason='new fan'" >n4.sh
	expect_status 1 "$BURN_IN" gpu 'the runs' --drain "${SHORT[@]}" --stop-on-failure
	expect_node n1 'fail: see n1.json; drained$'
	expect_node n2 'incomplete: not tested, as it was down'
	expect_node n3 pass
	expect_node n4 'fail: .* out of service already'
	expect_state n1 'drain(ed|ing) svmsoak burn-in: report_driver: CPU 0: .* miscompare'
	expect_state n2 'down unplugged$'
	expect_state n3 '(idle|completing) none$'
	expect_state n4 'drain(ed|ing) new fan$'
}

test_nothing_is_drained_unasked() {
	with_slurm none
	echo "$SPOILED" >n1.sh
	burn_in_as_job 1 n1 --stop-on-failure
	expect_node n1 'fail: see n1.json$'
	expect_state n1 '[a-z]+ none$'
}

test_nodes_that_were_not_tested_in_full_are_no_pass() {
	with_slurm none none none none none
	echo exit >n2.sh
	echo 'scontrol update NodeName=n3 State=DRAIN Reason=later' >n3.sh
	scontrol update NodeName=n5 State=DRAIN Reason=earlier
	burn_in_as_job 3 'n[1-3]' --drain
	expect_text out 'incomplete; 1 of 5 nodes passed'
	expect_node n2 'incomplete: left no result'
	expect_node n3 'incomplete: .* now draining'
	expect_node n5 'incomplete: not tested, as it was drained'
	expect_node n4 'incomplete: left no result'
	expect_state n2 '[a-z]+ none$'
}

test_each_node_gets_and_must_show_all_of_its_gpus() {
	with_slurm gpu:h100:1 gpu:a100:1,gpu:h100:2 gpu:a100:4
	prepare_nodes
	expect_status 3 "$BURN_IN" gpu runs "${SHORT[@]}"
	[[ $(sort granted | xargs) == 'n1 0 n2 0,1,2 n3 0,1,2,3' ]] || fail "the tasks were given: $(cat granted)"
	expect_node n1 pass
	expect_json runs/n2.json '.verdict == "incomplete" and .plan.expect_devices == 3'
	expect_text out 'found 1 of the 4 devices expected'
}

test_plain_job_of_like_nodes_gets_their_gpus() {
	with_slurm gpu:h100:1 gpu:h100:1
	burn_in_as_job 0 'n[1-2]'
	[[ $(sort granted | xargs) == 'n1 0 n2 0' ]] || fail "the tasks were given: $(cat granted)"
}

job_is_queued() {
	[[ $(squeue --noheader) ]]
}

test_a_cancelled_job_is_no_pass() {
	with_slurm none
	scontrol update PartitionName=gpu State=DOWN
	in_background "$BURN_IN" gpu runs 2>err
	eventually job_is_queued
	scancel --name=svmsoak
	expect_exit 3 "$started"
	expect_text err 'no job ran to its end'
}

test_mistakes_are_named() {
	with_slurm none
	expect_status 2 "$BURN_IN" gpus runs
	expect_text err "no partition 'gpus'"
	burn_in_as_job 3 n1 --duraton 1h
	expect_text out 'did you mean --duration'
	expect_status 2 "$BURN_IN" gpu 'the runs'
	expect_text err 'is not empty'
}

run_slurm_tests
