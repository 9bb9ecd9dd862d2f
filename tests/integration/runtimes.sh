#!/bin/bash
# All workloads on the CPU runtimes that have system SVM, USM and atomics shared with the host. Only the faults in
# their known-issues files may be recorded.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly KINDS='["coarse", "fine", "fine-atomic", "system", "usm-device", "usm-host", "usm-shared", "buffer"]'
# The pairs that can run: 19 workloads on 7 kinds, less map and free on USM and share on two kinds; three of them on
# buffers; compute on one kind; link and `buffers` on three; cmdbuf on four; and subdevices on five. Intel's has a sixth.
readonly PAIRS=$((19 * 7 - 2 * 3 - 2 + 3 + 1 + 2 * 3 + 4 + 5))
readonly PAIR='"\(.workload // .name) \(.kind)"'
# Each line for a rule that the driver always breaks has matched.
readonly ALL_WARNINGS_SEEN='([.known_issues.lines[]
	| select(.check | test("^(query|event|allocation|migration|buffers)[.]|far_offset")).line] - [.failures[].known_issue_line] == [])'

# The layer only lowers the largest allocation, so that `large` has room. One core gives no sub-devices.
use_runtime_for_all() { # NAME
	need_two_cores
	use_runtime_with_its_issues "$1"
	use_layer
	export DISGUISE_MAX_ALLOCATION=$((12 << 20))
	patience=400
}

expect_pairs_that_ran() { # COUNT [AMONG-THESE]
	expect_json out "[.devices[0].workloads[] | select(${2:-true} and .state == \"ran\" and .rounds > 0 and .bytes_verified > 0)]
		| length == $1 and (map(.kind) | unique) == ($KINDS | sort)"
}

expect_races_with_the_host() { # RUNTIME KIND...
	need_two_cores
	use_runtime_with_its_issues "$1"
	local kind
	for kind in "${@:2}"; do
		soak_until '.devices[0].workloads | all(.overlaps > 0)' --workloads atomics,litmus --kinds "$kind" --threads 1 "${known[@]}"
		expect_json out 'all(.failures[]; .known_issue_line) and (.devices[0].workloads | length == 2
			and all(.mode == "concurrent" and .overlaps > 0))'
	done
}

# The crashes are known by their pair, so this also looks at the call that each was in.
test_pocl_passes_the_driver_profile_until_a_fault_is_added() {
	local calls='{"fill system": "clEnqueueSVMMemFill", "order system": "clEnqueueSVMMemFill",
		"random system": "clEnqueueSVMMemFill", "large system": "clEnqueueSVMMemFill", "chase usm-device": "clSetKernelExecInfo",
		"chase usm-host": "clSetKernelExecInfo", "chase usm-shared": "clSetKernelExecInfo",
		"subdevices system": "clEnqueueSVMMemFill", "cmdbuf system": "clCommandSVMMemFillKHR"}'
	local crashes='(.failures | map(select(.class == "crash")))'
	local set_aside="([.devices[0].workloads[] | select(.state == \"set_aside\") | $PAIR] | sort)"
	use_runtime_for_all pocl
	# Only half of the rounds of `chase` pass a list, so its crashes take their time.
	soak_until ".tested_seconds >= 20 and ($calls | keys) - $set_aside == [] and $ALL_WARNINGS_SEEN" --profile driver "${known[@]}"
	expect_json out "$crashes | all(${calls}[$PAIR] as \$call | \$call != null and (.message | contains(\"was in \" + \$call)))"
	# A command buffer that is still pending shows once in thousands of rounds, so it is counted in neither direction.
	expect_json out ".failures | map(select((.class | IN(\"crash\", \"api_error\")) and .check != \"clEnqueueCommandBufferKHR\"))
		| group_by($PAIR) | all(map(.count) | add == 2)"
	expect_json out "$set_aside == ($calls | keys)"
	# Either of the two faults of cmdbuf may set it aside before the other has shown.
	expect_json out '.known_issues | [.perhaps_fixed[].line] - [.lines[] | select(.workload == "cmdbuf" and .check != "event.type").line] == []'
	expect_pairs_that_ran $((PAIRS - 9))

	inject short-copy 20000
	expect_caught '.class == "miscompare" and .known_issue == null' --profile driver "${known[@]}"
}

test_pocl_races_the_host() {
	expect_races_with_the_host pocl fine-atomic system
}

test_intel_passes_the_driver_profile_until_a_fault_is_added() {
	use_runtime_for_all intel
	soak_until ".tested_seconds >= 10 and $ALL_WARNINGS_SEEN" --profile driver "${known[@]}"
	expect_pairs_that_ran $((PAIRS + 1 - 14)) '(.name | IN("random", "order") | not)'
	expect_json out "[.devices[0].workloads[] | select(.name | IN(\"random\", \"order\")) | select(.state != \"skipped\")]
		| length == 14 and all(.bytes_verified > 0 or .excused > 0)"

	# In the very workload whose other checks are excused.
	inject dropped-uneven-group 1 1
	expect_caught '.check == "launch.uneven" and .known_issue == null' --profile driver --workloads launch "${known[@]}"
}

# A small blocking copy from malloc memory reads its source at the call, whatever it should wait for.
test_intel_copies_early_only_in_the_rounds_of_system_memory() {
	use_runtime_with_its_issues intel
	soak_until 'any(.failures[]; .class == "miscompare" or .class == "hang")' --workloads random --kinds coarse,system --threads 1 "${known[@]}"
}

test_intel_races_the_host() {
	expect_races_with_the_host intel fine-atomic system usm-shared
}

run_tests
