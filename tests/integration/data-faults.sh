#!/bin/bash
# A sound driver is made faulty in one way, mostly once. The fault must fire, and the right class must be recorded.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly WITH_PLACE="$IN_A_ROUND and .class == \"miscompare\" and .offset != null and .expected != .actual"

test_wrong_fill() {
	inject wrong-fill 700
	expect_caught "$WITH_PLACE and .check == \"fill.range\"" --workloads fill
}

test_short_fill() {
	inject short-fill 700
	expect_caught "$WITH_PLACE and .check == \"fill.range\"" --workloads fill
}

test_long_fill() {
	inject long-fill 700
	expect_caught "$WITH_PLACE and .check == \"fill.guard\"" --workloads fill --max-size 1
}

test_dropped_fill_among_other_workloads() {
	inject dropped-fill 5000
	expect_caught "$WITH_PLACE and .workload == \"fill\"" --workloads sweep,fill,copy,alloc
}

test_wrong_copy() {
	inject wrong-copy 400
	expect_caught "$WITH_PLACE and .check == \"copy.range\"" --workloads copy --kinds fine
}

test_short_copy() {
	inject short-copy 400
	expect_caught "$WITH_PLACE and .check == \"copy.range\"" --workloads copy --kinds fine
}

test_long_copy() {
	inject long-copy 400
	expect_caught "$WITH_PLACE and .check == \"copy.guard\"" --workloads copy
}

test_dropped_copy() {
	inject dropped-copy 400
	expect_caught "$WITH_PLACE and .workload == \"copy\"" --workloads copy
}

test_blocking_copy_that_does_not_block() {
	inject unblocked-copy 1 1
	expect_caught "$WITH_PLACE and .check == \"copy.range\"" --workloads copy
}

test_dropped_copy_of_a_sample() {
	inject dropped-copy 20
	expect_caught "$WITH_PLACE and .check == \"sweep.sample\"" --workloads sweep
}

test_long_copy_to_the_host() {
	inject long-read 20
	expect_caught '.class == "miscompare" and .check == "sweep.read_guard"' --workloads sweep
}

test_bit_flipped_once_gives_its_offset() {
	inject flipped-bit 100
	FAULT_OFFSET=0x2345 soak 1 --workloads sweep --duration 2s
	expect_text fault 'offset 0x2345'
	expect_json out '.failures | length > 0 and all(.class == "miscompare" and .offset == "0x2345" and .block != null)'
	local expected actual
	read -r expected actual < <(jq -r '.failures[0] | "\(.expected) \(.actual)"' out)
	(((expected ^ actual) == 0x20)) || fail "expected $expected and actual $actual do not differ in the flipped bit"
}

# Eight chunks get three launches as they arrive and five in the round, so launch 64 is the last before the final check.
test_bit_flipped_after_the_last_round() {
	inject flipped-bit 64
	soak 1 --workloads sweep --kinds coarse --threads 1 --duration 1ms --memory 256MiB
	expect_json out '.devices[0].workloads[0].rounds == 1 and .failures[0].check == "sweep.pattern" and .failures[0].block == 7'
}

test_bit_flipped_in_a_live_allocation() {
	inject flipped-bit 3
	expect_caught "$WITH_PLACE and .check == \"alloc.contents\"" --workloads alloc --threads 1
}

test_stuck_bit() {
	inject stuck-bit 30
	expect_caught "$WITH_PLACE and .workload == \"sweep\"" --workloads sweep
}

test_bit_that_is_read_wrongly_once() {
	inject bad-read 30
	FAULT_OFFSET=0x2345 expect_caught "$WITH_PLACE and .check == \"sweep.pattern\" and .offset == \"0x2345\"" --workloads sweep
}

test_copies_and_fills_that_lose_their_odd_bytes() {
	for command in copy fill; do
		inject "short-unaligned-$command" 1 1
		expect_caught "$WITH_PLACE and .check == \"$command.range\"" --workloads "$command" --kinds coarse
	done
}

test_aliased_pages() {
	inject aliased-pages 2
	expect_caught "$WITH_PLACE and .workload == \"sweep\"" --workloads sweep
}

test_overlapping_allocation() {
	inject overlapping-allocation 50
	expect_caught "$IN_A_ROUND and .class == \"miscompare\" and .check == \"allocation.overlap\"" --workloads alloc
}

test_misaligned_allocation() {
	inject misaligned-allocation 50
	expect_caught "$IN_A_ROUND and .class == \"api_error\" and .check == \"allocation.alignment\"" --workloads alloc
}

test_skipped_kernel_in_every_workload() {
	for workload in sweep fill copy alloc atomics; do
		for launch in 30 31; do
			inject skipped-kernel "$launch"
			expect_caught "$IN_A_ROUND and .class == \"miscompare\" and .check == \"kernel.receipt\"" --workloads "$workload"
		done
	done
}

test_truncated_kernel_in_every_workload() {
	for workload in sweep fill copy alloc atomics; do
		inject truncated-kernel 30
		expect_caught "$IN_A_ROUND and .class == \"miscompare\" and .check == \"kernel.receipt\"" --workloads "$workload"
	done
}

test_no_kernel_ever_runs() {
	inject skipped-kernel 1 1
	export DISGUISE_MAX_ALLOCATION=$((4 << 20))
	for workload in sweep heat pulse fill copy alloc atomics chase litmus large; do
		soak 1 --workloads "$workload" --kinds fine
		expect_json out ".devices[0].workloads[0] | .name == \"$workload\" and (.bytes_verified // 0) == 0"
	done
	# These give no receipt, since the host compares all that they write.
	for workload in map share free args buffers launch order spaces query random; do
		soak 1 --workloads "$workload" --kinds fine
		expect_json out "$FAILURES | any(.expected != .actual) and all(.workload == \"$workload\")"
	done
}

test_checking_kernels_that_count_nothing() {
	inject uncounted-mismatches 1 1
	DISGUISE_MAX_ALLOCATION=$((4 << 20)) soak 1 --duration 3s --workloads sweep,heat,fill,copy,alloc,atomics,chase,large --kinds coarse
	expect_json out '[.failures[].check] | unique
		== (["alloc", "atomics", "chase", "copy", "fill", "heat", "large", "sweep"] | map(. + ".plant"))'
}

expect_wrong_atomics() { # FAULT CHECK WORDS
	inject "$1" 1 1
	expect_caught "$IN_A_ROUND and .class == \"atomicity\" and .check == \"$2\" and (.message | test(\"$3\"))" --workloads atomics
}

test_lost_atomic_update() {
	expect_wrong_atomics lost-atomic atomics.final '64-bit add'
}

test_lost_atomic_update_among_many_words() {
	expect_wrong_atomics lost-atomic-in-wide-grids atomics.final '64-bit add.*by the device'
}

test_atomic_that_strays_outside_its_word() {
	inject stray-atomic 1 1
	soak 1 --workloads atomics
	expect_json out '.failures | any(.class == "miscompare" and .check == "atomics.guard")'
}

test_atomic_so_wrong_that_it_spoils_the_receipts() {
	inject miscounting-atomic 1 1
	soak 1 --workloads atomics
	expect_json out '.failures | any(.class == "atomicity" and (.message | contains("32-bit add")))'
}

test_atomic_on_half_a_word() {
	expect_wrong_atomics narrow-atomic atomics.final '64-bit xor'
}

test_atomic_minimum_without_sign() {
	inject unsigned-minimum 1 1
	expect_caught '.class == "atomicity" and (.message | test("^signed 32-bit min"))' --workloads atomics
}

test_atomic_returns_a_wrong_value() {
	expect_wrong_atomics wrong-atomic-return atomics.returned '64-bit exchange'
}

test_compare_exchange_compares_half_a_word() {
	expect_wrong_atomics narrow-comparison atomics.returned '64-bit compare-exchange'
}

test_device_atomic_that_the_host_can_split() {
	need_two_cores
	inject divisible-atomic 1 1
	DISGUISE_HOST_ATOMICS=1 expect_caught '.class == "atomicity" and (.message | test("xor.*by host and device"))' \
		--workloads atomics --kinds fine-atomic --threads 1
}

test_wrong_event_type_warns_and_fails_only_if_strict() {
	inject wrong-event-type 10
	soak 0 --workloads fill
	expect_json out '.failures | length == 1 and .[0].class == "conformance" and .[0].severity == "warning"'
	inject wrong-event-type 10
	soak 1 --workloads fill --strict
}

test_repeats_fold_into_a_count() {
	inject dropped-fill 1 50
	soak 1 --workloads fill --kinds coarse --duration 2s
	expect_json out "($FAILURES | length == 5 and .[4].count > 1) and ([${FAILURES}[].count] | add) == .devices[0].workloads[0].failures"
}

run_tests
