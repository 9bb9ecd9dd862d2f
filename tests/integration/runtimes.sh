#!/bin/bash
# All workloads on the CPU runtimes that have system SVM, USM and atomics shared with the host. Only the faults that
# docs/drivers.md shows in plain OpenCL may be recorded.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly KINDS='["coarse", "fine", "fine-atomic", "system", "usm-device", "usm-host", "usm-shared", "buffer"]'
# The pairs that can run: 18 workloads on 7 kinds, less map and free on USM and share on two kinds; three of them on
# buffers; compute on one kind; and link on the three that live on the device.
readonly PAIRS=$((18 * 7 - 2 * 3 - 2 + 3 + 1 + 3))
readonly PAIR='"\(.workload // .name) \(.kind)"'
readonly WARNINGS='([.failures[] | select(.severity == "warning") | .check] | unique)'

# The layer only lowers the largest allocation, so that `large` has room.
use_runtime_for_all() { # NAME
	use_runtime "$1"
	use_layer
	export DISGUISE_MAX_ALLOCATION=$((12 << 20))
	patience=400
}

expect_pairs_that_ran() { # COUNT
	expect_json out "[.devices[0].workloads[] | select(.state == \"ran\" and .rounds > 0 and .bytes_verified > 0)]
		| length == $1 and (map(.kind) | unique) == ($KINDS | sort)"
}

expect_races_with_the_host() { # RUNTIME KIND...
	need_two_cores
	use_runtime "$1"
	local kind
	for kind in "${@:2}"; do
		soak_until '.devices[0].workloads | all(.overlaps > 0)' --workloads atomics,litmus --kinds "$kind" --threads 1
		expect_json out '([.failures[].check] - ["migration.hint"] == []) and (.devices[0].workloads | length == 2
			and all(.mode == "concurrent" and .overlaps > 0))'
	done
}

# It crashes on a fill of malloc memory, and reads past the end of a list of USM pointers. Before `order` meets the
# first, it may find that a map of malloc memory ignores its wait list.
test_pocl_crashes_are_reported_set_aside_and_survived() {
	local calls='{"fill system": "clEnqueueSVMMemFill", "order system": "clEnqueueSVMMemFill",
		"random system": "clEnqueueSVMMemFill", "large system": "clEnqueueSVMMemFill", "chase usm-device": "clSetKernelExecInfo",
		"chase usm-host": "clSetKernelExecInfo", "chase usm-shared": "clSetKernelExecInfo"}'
	local crashes="($FAILURES | map(select([.class, .check, .kind] != [\"ordering\", \"order.map\", \"system\"])))"
	local warnings='["event.missing", "query.copy_overlap", "query.info_base", "query.info_interior", "query.map_flags"]'
	local set_aside="([.devices[0].workloads[] | select(.state == \"set_aside\") | $PAIR] | sort)"
	use_runtime_for_all pocl
	# Only half of the rounds of `chase` pass a list, so its crashes take their time.
	run_until ".tested_seconds >= 20 and ($calls | keys) - $set_aside == [] and $warnings - $WARNINGS == []"
	expect_json out '.verdict == "fail"'
	expect_json out "$crashes | all(${calls}[$PAIR] as \$call | .class == \"crash\" and \$call != null
		and (.message | contains(\"was in \" + \$call)))"
	expect_json out "$crashes | (map($PAIR) | unique) == ($calls | keys) and (group_by($PAIR) | all(map(.count) | add == 2))"
	expect_json out "$set_aside == ($calls | keys)"
	expect_pairs_that_ran $((PAIRS - 7))
	expect_json out "$WARNINGS == $warnings"
}

test_pocl_races_the_host() {
	expect_races_with_the_host pocl fine-atomic system
}

test_intel_passes_all_but_random() {
	local warnings='["allocation.hint", "migration.hint", "query.map_flags", "query.migrate_flags"]'
	use_runtime_for_all intel
	soak_until ".tested_seconds >= 10 and $warnings - $WARNINGS == []" \
		--workloads sweep,heat,compute,sram,fill,copy,link,alloc,atomics,map,share,free,chase,args,order,spaces,query,litmus,large
	expect_pairs_that_ran $((PAIRS - 7))
	expect_json out "$WARNINGS == $warnings"
}

# A small blocking copy from malloc memory reads its source at the call, whatever it should wait for.
test_intel_copies_early_from_system_memory() {
	use_runtime intel
	run_until 'any(.failures[]; .class == "miscompare")' --workloads random --kinds coarse,system --threads 1 --hang-timeout 10s
	expect_json out ".verdict == \"fail\" and (${FAILURES}[] | .class | IN(\"miscompare\", \"hang\"))"
}

# Its out-of-order queues now and then stall for good, which only `random` keeps busy enough to see.
test_intel_gives_random_the_right_data_on_other_kinds() {
	use_runtime intel
	timeout 200 svmsoak run --json "${SMALL[@]}" --workloads random --kinds coarse,fine,fine-atomic,usm-device,usm-host,usm-shared \
		--threads 1 --duration 2s --hang-timeout 5s >out || (($? == 1))
	expect_json out "$FAILURES | all(.class == \"hang\")"
	expect_json out '.devices[0].workloads | length == 6 and all(.bytes_verified > 0)'
}

test_intel_races_the_host() {
	expect_races_with_the_host intel fine-atomic system usm-shared
}

run_tests
