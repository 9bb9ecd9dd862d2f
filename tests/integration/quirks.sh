#!/bin/bash
# Drivers with known bugs, as the fault layer imitates them: a sound device passes, and only exact symptoms are excused.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly API_WORKLOADS=sweep,fill,copy,alloc,map,free,chase,args,buffers,launch,order,random,query
readonly KNOWN_ISSUES='([.failures[].known_issue // empty] | unique)'

imitate() { # DRIVER
	use_layer
	export DISGUISE_DRIVER=$1
}

expect_failure() { # WORKLOAD CHECK-PATTERN [FLAG]...
	expect_caught "(.check | test(\"^($2)$\")) and .known_issue == null" --workloads "$1" --kinds coarse --threads 1 "${@:3}"
}

# With no fault injected: the imitation alone fails a run that does not work round it.
expect_failure_unless_avoided() { # WORKLOADS CHECK-PATTERN [FLAG]...
	soak 1 --workloads "$1" --kinds coarse --threads 1 --seed 1 --duration 60s --stop-on-failure --no-avoid-known-bugs "${@:3}"
	expect_json out "${FAILURES}[0] | (.check | test(\"^($2)$\")) and .known_issue == null"
}

# The workloads that meet a quirk have had enough rounds for each of their variants.
expect_sound_run() { # FILTER
	local varied='[.devices[0].workloads[] | select(.name | IN("map", "free", "args", "order", "random"))]'
	soak_until "($varied | all(.state == \"skipped\" or .rounds >= 12)) and ($1)" \
		--workloads "$API_WORKLOADS" --kinds coarse,fine,buffer --threads 3 --seed 1
	expect_json out 'all(.failures[]; .class == "conformance" and .severity == "warning")'
}

test_sound_device_passes_under_nvidia() {
	imitate nvidia
	expect_sound_run "$KNOWN_ISSUES | contains([\"free-callback-comes-early\", \"free-reads-array-late\"])"
	expect_json out 'all(.failures[]; (.check | startswith("callback.") or startswith("order.") | not) or .known_issue != null)'
	expect_json out '.devices[0].notes | any(test("found in version 580.178.04: allocator-not-thread-safe"))'
	# These have to win a race, so they get all the time.
	soak_until "$KNOWN_ISSUES | contains([\"migration-ignores-wait-list\", \"unmap-ignores-wait-list\", \"marker-has-wrong-type\"])" \
		--workloads order --kinds coarse --threads 1
	expect_json out 'all(.failures[]; .known_issue != null)'
}

test_nvidia_fails_unless_avoided() {
	imitate nvidia
	expect_failure_unless_avoided launch 'launch.far_offset|launch.wide'
	expect_failure_unless_avoided buffers clEnqueueReadImage
}

test_old_pocl_crashes_in_a_rectangle_of_a_sub_buffer() {
	expect_failure_unless_avoided buffers worker.signal
	expect_json out "${FAILURES}[0].message | contains(\"clEnqueueCopyBufferRect\")"
}

test_version_that_is_known_to_be_fixed_has_no_quirk() {
	use_runtime pocl
	soak 0 --workloads buffers --kinds coarse --threads 1
	expect_json out '.failures == [] and (.devices[0].notes | all(contains("known bugs") | not))'
}

test_other_version_is_said_to_be_assumed() {
	use_layer
	DISGUISE_PLATFORM='NVIDIA CUDA' soak 0 "${ONE_PAIR[@]}"
	expect_json out '.devices[0].notes | any(contains("580.178.04 and assumed of this one"))'
}

test_only_old_data_is_excused_after_a_migration() {
	imitate nvidia
	inject garbled-after-migration 1 1
	expect_failure order order.migration

	# Here the migration does wait, so the known bug cannot explain even old data.
	unset DISGUISE_DRIVER
	inject stale-after-migration 1 1
	DISGUISE_PLATFORM='NVIDIA CUDA' expect_failure order order.migration
}

test_only_old_data_is_excused_after_an_unmap() {
	imitate nvidia
	inject garbled-after-unmap 1 1
	expect_failure order order.unmap
}

test_only_exact_symptoms_of_queued_frees_are_excused() {
	imitate nvidia
	inject garbled-free-pointers 1 1
	expect_failure free callback.pointers
	inject free-overtakes-queue 1 1
	expect_failure order order.free
	inject dropped-copy 1 1
	expect_failure free callback.early
}

test_only_the_cut_count_is_excused_after_a_long_fill() {
	local flags=(--workloads large --kinds coarse --threads 1 --memory 5200MiB --duration 1ms)
	(($(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo) > 12 << 20)) || skip "a fill past 4 GiB needs more memory"
	imitate nvidia
	soak 0 "${flags[@]}"
	expect_json out '.failures | map([.check, .severity, .known_issue]) == [["large.fill_count", "warning", "fill-count-cut-to-32-bits"]]'
	inject garbled-after-long-fill
	soak 1 "${flags[@]}"
	expect_fired
	expect_json out '.failures | length == 1 and all(.class == "miscompare" and .known_issue == null
		and .diagnosis.wrong_bytes == 1)'
}

test_sound_device_passes_under_rocm() {
	imitate rocm
	expect_sound_run true
	expect_json out "$KNOWN_ISSUES == [\"barrier-has-wrong-type\", \"interior-map-refused\"]"
}

test_rocm_fails_unless_avoided() {
	imitate rocm
	expect_failure_unless_avoided map clEnqueueSVMMap
	expect_failure_unless_avoided args 'args.contents'
	expect_failure_unless_avoided sweep clEnqueueNDRangeKernel --kinds coarse,buffer --threads 4
}

test_large_maps_no_whole_block_under_rocm() {
	imitate rocm
	export FAULT_LOG=$PWD/maps DISGUISE_MAX_ALLOCATION=$((6 << 20))
	soak_until '.devices[0].workloads[0].rounds > 1' --workloads large --kinds coarse --threads 1
	[[ ! -e maps ]] || fail "$(head -n 3 maps)"
	soak_until '.devices[0].workloads[0].rounds > 1' --workloads large --kinds coarse --threads 1 --no-avoid-known-bugs
	expect_text maps "mapped $DISGUISE_MAX_ALLOCATION bytes for writing"
}

test_probe_finds_a_version_that_maps_interiors() {
	use_layer
	DISGUISE_PLATFORM='AMD Accelerated Parallel Processing' soak 0 --workloads map --kinds coarse --threads 1
	expect_json out '.failures == [] and (.devices[0].notes | map(select(contains("known bugs")))
		| length == 1 and all(contains("interior-map-refused") | not))'
}

test_amd_card_is_found_by_its_topology() {
	imitate rocm
	expect_status 0 svmsoak devices --json
	expect_json out '.devices[0] | .pci == "0000:c3:1d.5" and .id == .pci'

	unshare -rm true 2>/dev/null || skip "the PCI domain needs a mount namespace"
	mkdir -p pci/{0000,0002}:c3:1d.5
	echo 0x8086 >pci/0000:c3:1d.5/vendor
	echo 0x1002 >pci/0002:c3:1d.5/vendor
	local list=(unshare -rm sh -c 'mount -t tmpfs none /sys/bus && mkdir /sys/bus/pci && cp -r pci /sys/bus/pci/devices &&
		svmsoak devices --json')
	expect_status 0 "${list[@]}"
	expect_json out '.devices[0].pci == "0002:c3:1d.5"'
	echo 0x1002 >pci/0000:c3:1d.5/vendor
	expect_status 0 "${list[@]}"
	expect_json out '.devices[0].pci == null'
}

test_fine_grain_memory_is_no_coverage_of_a_card() {
	imitate rocm
	export DISGUISE_CARD_BYTES=$((1 << 30))
	soak 0 --workloads sweep --kinds coarse --threads 1
	local covered
	covered=$(jq '.devices[0].covered_bytes' out)
	soak 0 --workloads sweep --kinds coarse,fine --threads 1
	expect_json out ".devices[0] | .covered_bytes == $covered and .covered_bytes > 0 and (.workloads | all(.state == \"ran\"))"
	soak 0 --workloads sweep,fill --kinds fine --threads 1
	expect_json out '.devices[0] | .covered_bytes == 0 and all(.workloads[]; .state == "ran")'
}

test_sound_device_passes_under_intel() {
	imitate intel
	export FAULT_LOG=$PWD/leaks
	expect_sound_run true
	expect_json out "$KNOWN_ISSUES == [\"fill-pattern-unchecked\", \"free-reads-array-late\", \"map-flags-unchecked\"]"
	[[ ! -e leaks ]] || fail "a queued free found its array reused"
}

test_intel_fails_unless_avoided() {
	imitate intel
	expect_failure_unless_avoided free callback.pointers
	expect_failure_unless_avoided args args.buffer
	run_until '[.failures[].check] | contains(["order.read", "order.contents"])' --workloads order --kinds coarse --threads 1 \
		--no-avoid-known-bugs
}

test_real_faults_are_caught_under_every_imitation() {
	local driver fault at every workload check
	for driver in nvidia rocm intel; do
		imitate "$driver"
		while read -r fault at every workload check; do
			inject "$fault" "$at" "$every"
			expect_failure "$workload" "$check"
		done <<-'END'
			lost-write-at-unmap 20 1 map map.window|map.contents
			interior-argument-at-base 10 0 args args.report
			garbled-free-pointers 1 1 free callback.pointers
			garbled-after-migration 1 1 order order.migration
		END
	done
}

run_tests
