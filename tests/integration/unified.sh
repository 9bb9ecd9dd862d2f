#!/bin/bash
# Unified SVM, as tests/unified offers it. That layer crashes a program that touches memory in a way its type forbids.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly BY_COPY=unified-0 BY_MAP=unified-1 DIRECT=unified-2 WRITE_ONLY=unified-3
readonly GUARDED=$BY_COPY,$BY_MAP,$DIRECT,$WRITE_ONLY

use_unified() { # [FAULT]
	export OPENCL_LAYERS=$BUILD_DIR/tests/unified/unified.so UNIFIED_LOG=$PWD/unified UNIFIED_FAULT=${1-}
}

expect_only_warnings() { # CHECKS, as JSON
	expect_text unified loaded
	expect_json out "(.failures | all(.severity == \"warning\")) and ([.failures[].check] | unique) - $POCL_WARNINGS == $1"
}

test_every_workload_passes_on_every_way_of_access() {
	use_unified
	OPENCL_LAYERS+=:$BUILD_DIR/svmsoak-faults.so DISGUISE_MAX_ALLOCATION=$((6 << 20)) DISGUISE_HOST_ATOMICS=1 \
		soak 0 --kinds "$GUARDED" --duration 6s
	expect_only_warnings '[]'
	expect_json out '[.devices[0].workloads[] | select(.state != "ran" and (.name | IN("pulse", "buffers", "cmdbuf", "peer", "subdevices") | not))
		| "\(.name) \(.kind)"]
		== ["link unified-1", "link unified-2", "link unified-3", "map unified-0", "map unified-2", "map unified-3",
			"share unified-0", "share unified-1", "share unified-3"]'
	expect_json out '[.devices[0].workloads[] | select(.state == "ran" and .bytes_verified > 0)] | length == 21 * 4 - 9'
	expect_json out "all(.devices[0].workloads[]; .mode != \"concurrent\" or .kind == \"$DIRECT\")"
}

test_host_races_the_device_only_on_a_type_with_concurrent_atomics() {
	need_two_cores
	use_unified
	local racing='[.devices[0].workloads[] | select(.mode == "concurrent" or .inconclusive > 0) | .kind]'
	OPENCL_LAYERS+=:$BUILD_DIR/svmsoak-faults.so DISGUISE_HOST_ATOMICS=1 \
		soak_until 'any(.devices[0].workloads[]; .mode == "concurrent")' --workloads atomics --kinds "$GUARDED" --threads 1
	expect_json out "$racing == [\"$DIRECT\"]"
}

test_system_type_comes_from_both_allocators() {
	use_runtime_with_its_issues intel
	use_unified
	soak 0 --kinds unified-5,unified-5-malloc --workloads fill,copy,alloc,map,share,free,chase,order --duration 2s "${known[@]}"
	expect_text unified 'type=5 '
	expect_json out "$FAILURES == [] and (.devices[0].workloads | length == 16 and all(.state == \"ran\"))"
}

# Without this, the first test could pass on a layer that guards nothing.
test_layer_crashes_a_program_that_touches_what_it_may_not() {
	local kinds=("$BY_COPY" "$BY_MAP") kind
	[[ $(uname -m) != x86_64 ]] || kinds+=("$WRITE_ONLY")
	use_unified false-host-access
	for kind in "${kinds[@]}"; do
		soak 1 --workloads fill --kinds "$kind" --duration 60s --stop-on-failure
		expect_json out '.failures[0] | .class == "crash" and (.message | contains("signal 11"))'
	done
}

test_chase_uses_both_the_list_and_the_switch() {
	for fault in ignored-pointer-list ignored-indirect-switch; do
		use_unified "$fault"
		soak 1 --workloads chase --kinds "$BY_COPY" --threads 1 --duration 60s --stop-on-failure
		expect_json out '.failures[0] | .class == "crash" and .workload == "chase"'
	done
}

test_alloc_uses_device_access_flags_and_alignment() {
	use_unified
	soak 0 --workloads alloc --kinds "$BY_COPY,$DIRECT" --seed 1
	local used
	for used in 'type=0 device=1' 'type=2 device='{0,1} access=0x{0,3,100,200,102,201}\  alignment={0,1,2,4,8,16,32,64,128}$; do
		grep -q -- "$used" unified || fail "no allocation had $used"
	done
}

test_ignored_alignment_fails() {
	use_unified ignored-alignment
	soak 1 --workloads alloc --kinds "$DIRECT" --duration 60s --stop-on-failure
	expect_json out '.failures[0] | .class == "api_error" and .check == "allocation.alignment"'
}

test_revisions_that_are_known_run_and_are_reported() {
	use_unified
	for revision in 0.2.0 0.9.0 0.9.7; do
		UNIFIED_REVISION=$revision soak 0 --workloads query,share --kinds "$DIRECT"
		expect_only_warnings '[]'
		expect_json out ".devices[0].unified_svm == \"$revision\""
		UNIFIED_REVISION=$revision expect_status 0 svmsoak devices
		expect_text out "$revision"
	done
}

test_other_revisions_are_skipped_with_the_reason() {
	use_unified
	for revision in 0.1.9 0.10.0 1.0.0; do
		UNIFIED_REVISION=$revision soak 0 --workloads fill
		expect_json out ".devices[0] | .unified_svm == \"$revision\" and ([.workloads[] | select(.kind | startswith(\"unified\"))]
			| length > 0 and all(.state == \"skipped\" and (.reason | contains(\"not one of 0.2.0 to 0.9.x\"))))"
		UNIFIED_REVISION=$revision soak 3 --workloads fill --kinds "coarse,$DIRECT"
	done
	expect_no_text unified type=
}

test_missing_function_is_skipped_with_the_reason() {
	use_unified missing-function
	soak 0 --workloads fill
	expect_json out '.devices[0].workloads | any(.state == "skipped" and (.reason | contains("lacks its functions")))'
}

test_wrong_answers_are_warnings() {
	local fault checks
	while read -r fault checks; do
		use_unified "$fault"
		soak 0 --workloads query --kinds "$BY_COPY,$DIRECT" --seed 1
		expect_only_warnings "$checks"
	done <<-'END'
		short-platform-list ["query.list_length"]
		platform-claims-more ["query.list_common", "query.list_superset"]
		platform-claims-less ["query.list_common"]
		unknown-interior ["query.info_interior"]
		known-foreign-pointer ["query.info_foreign"]
		rounded-size ["query.info_base", "query.info_interior"]
		forgotten-access-flags ["query.info_base", "query.info_interior"]
		wrong-suggestion ["query.suggestion"]
		accepted-property ["query.alloc_property"]
		maps-any-type ["query.map_unmappable"]
		contradictory-type ["query.type_bits"]
	END
}

run_tests
