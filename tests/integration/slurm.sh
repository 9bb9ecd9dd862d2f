#!/bin/bash
# fleet/burn-in.sbatch, with real runs and with stand-ins for Slurm's commands, which can pose as several nodes.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

# Each argument is a line of sinfo. The file NODE.sh, if there is one, is read by that node before its task.
use_partition() { # 'NODE STATE RESOURCES'...
	unset SLURM_JOB_ID SVMSOAK
	mkdir bin
	PATH=$PWD/bin:$PATH
	printf '%s\n' "$@" >partition
	cat >bin/sinfo <<'END'
#!/bin/bash
[[ $* != *--partition=gpu\ * ]] || cat partition
END
	cat >bin/sbatch <<'END'
#!/bin/bash
[[ ! -e cancelled ]] || exit 0
for (( ; $#; )); do
	case $1 in
	--nodelist=*) export SLURM_JOB_NODELIST=${1#*=} ;;
	--output=*) exec &>"${1#*=}" ;;
	--*) ;;
	*) SLURM_JOB_ID=7 exec "$@" ;;
	esac
	shift
done
END
	cat >bin/scontrol <<'END'
#!/bin/bash
tr , '\n' <<<"$3"
END
	cat >bin/srun <<'END'
#!/bin/bash
while [[ $1 == --* ]]; do
	[[ $1 != --nodelist=* ]] || nodes=${1#*=}
	[[ $1 != --gres=* ]] || resources=${1#*=}
	shift
done
for node in ${nodes//,/ }; do
	echo "$node ${resources-nothing}" >>granted
	(
		[[ ! -f $node.sh ]] || . "./$node.sh"
		SLURMD_NODENAME=$node exec "$@"
	)
done
END
	chmod +x bin/*
}

burn_in() { # STATUS FLAG...
	expect_status "$1" "$SOURCE_DIR/fleet/burn-in.sbatch" gpu 'the runs' "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 0.2s "${@:2}"
}

expect_node() { # NAME PATTERN
	grep -qE "^$1 +$2" out || fail "$1 is not '$2':"$'\n'"$(cat out)"
}

test_sound_nodes_pass_and_are_compared() {
	use_partition 'n1 idle (null)' 'n2 allocated gpu:h100:1(S:0,1),shard:8' 'n3 idle~ gpu'
	burn_in 0
	[[ $(sort granted | xargs) == 'n1 nothing n2 gpu:1 n3 gpu:1' ]] || fail "the tasks asked for: $(cat granted)"
	expect_text out 'pass; 3 of 3 nodes passed'
	svmsoak compare "$PWD/the runs"/n[123].json >comparison
	expect_text comparison '3 of 3 runs passed'
	[[ $(<out) == *"$(<comparison)"* ]] || fail "no comparison in: $(cat out)"
	expect_json 'the runs/n2.json' '.verdict == "pass" and .plan.profile == "burn-in" and .plan.expect_devices == 1'
}

test_one_failed_node_fails_the_partition() {
	use_partition 'n1 idle (null)' 'n2 down (null)' 'n3 idle (null)'
	echo "export OPENCL_LAYERS='$BUILD_DIR/svmsoak-faults.so' FAULT=dropped-fill FAULT_EVERY=1" >n1.sh
	burn_in 1 --stop-on-failure
	expect_node n1 fail
	expect_node n3 pass
}

test_nodes_out_of_service_are_no_pass() {
	use_partition 'n1 idle (null)' 'n2 down* (null)' 'n3 drained (null)' 'n4 idle* (null)' 'n5 idle (null)'
	echo "sed -i 's/n5 idle/n5 draining/' partition" >n5.sh
	burn_in 3
	expect_text out 'incomplete; 1 of 5 nodes passed'
	expect_node n3 'incomplete: not tested, as it was drained'
	expect_node n5 'incomplete: .* now draining'
}

test_nodes_without_a_result_are_no_pass() {
	use_partition 'n1 idle (null)' 'n2 idle (null)' 'n3 idle (null)'
	echo exit >n2.sh
	mkdir mute
	ln -s /bin/true mute/svmsoak
	echo "PATH='$PWD/mute':\$PATH" >n3.sh
	burn_in 3
	expect_node n2 'incomplete: left no result'
	expect_node n3 'incomplete: left no result'
}

test_a_missing_card_is_no_pass() {
	use_partition 'n1 idle gpu:a100:1(S:0),gpu:h100:2(S:1)'
	burn_in 3
	expect_text granted 'n1 gpu:3'
	expect_json 'the runs/n1.json' '.verdict == "incomplete" and .plan.expect_devices == 3'
}

test_a_cancelled_job_is_no_pass() {
	use_partition 'n1 idle (null)'
	touch cancelled
	burn_in 3
	expect_text err 'no job ran to its end'
}

test_mistakes_are_named() {
	use_partition 'n1 idle (null)'
	expect_status 2 "$SOURCE_DIR/fleet/burn-in.sbatch" gpus runs
	expect_text err "no partition 'gpus'"
	burn_in 3 --duraton 1h
	expect_text out 'did you mean --duration'
	burn_in 2
	expect_text err 'is not empty'
}

run_tests
