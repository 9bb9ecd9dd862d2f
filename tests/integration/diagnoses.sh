#!/bin/bash
# A whole run under a fault of the layer ends in the right diagnosis and action, however many workloads meet it.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

usual_flags=(--kinds coarse --threads 1 --seed 1)
readonly SEVERAL=sweep,fill,copy,alloc,map,random,link

expect_one_finding() { # ACTION SUMMARY-PATTERN
	expect_fired
	expect_json out ".devices[0] | .action == \"$1\"
		and (.findings | map(select(.effect == \"fails\")) | length == 1 and (.[0].summary | test(\"$2\")))"
}

test_copy_to_the_host_that_falls_short_is_laid_on_the_driver() {
	inject short-copy 3
	soak 1 --workloads sweep
	expect_one_finding report_driver '^the last 1 byte of one copy is not written: likely the driver$'
	inject dropped-copy 3
	soak 1 --workloads sweep
	expect_one_finding report_driver '^one copy wrote nothing: likely the driver$'
	expect_json out "${FAILURES}[0].diagnosis | .wrong_bytes == 4096 and .ranges[0].length == 4096"
}

test_copy_to_the_host_with_a_wrong_bit_is_not() {
	inject wrong-copy 3
	soak 1 --workloads sweep
	expect_one_finding retest 'a bad read'
}

test_copies_that_always_fail_are_one_finding_against_the_driver() {
	for fault in short-copy dropped-copy; do
		inject "$fault" 1 1
		soak 1 --workloads "$SEVERAL"
		expect_one_finding report_driver 'likely the driver$'
	done
}

test_stuck_bit_that_many_workloads_meet_is_one_finding_against_the_card() {
	inject stuck-bit 1 1
	soak 1 --workloads "$SEVERAL"
	expect_one_finding replace 'stuck at 1'
	expect_json out '.devices[0].findings[0].checks | length > 3'
}

test_summary_and_bits_of_a_diagnosis_number_alike() {
	for fault in stuck-bit flipped-bit bad-read; do
		inject "$fault" 30
		FAULT_OFFSET=0x2343 soak 1 --workloads sweep --duration 60s --stop-on-failure
		expect_json out '.failures[0].diagnosis | [.bits[].bit] == [29]
			and (.summary | test("^bit 29 .*offset 0x2343, in the 64-bit word at 0x2340"))'
	done
}

run_tests
