#!/bin/bash
# The workloads that test the chip itself, on the portable path. Only a card can run the matrix kernels.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

usual_flags=(--kinds coarse --threads 2)

expect_check() { # FAULT WORKLOAD CHECK TEXT
	inject "$1" 1 1
	expect_caught ".check == \"$2.$3\" and $IN_A_ROUND and (.message | test(\"$4\"))" --workloads "$2"
}

test_compute_passes_measures_and_says_what_it_leaves_out() {
	soak 0 --workloads compute
	expect_json out '.devices[0] | (.measured | .fp32_per_second > 0 and .fp64_per_second > 0 and .int32_per_second > 0
		and (has("matrix_f16_per_second") | not)) and any(.notes[]; startswith("compute leaves out") and contains("matrix units"))'
}

test_a_refused_trial_build_is_a_note() {
	inject refused-ptx 1 1
	soak 0 --workloads compute,sram
	expect_text err 'error generated'
	expect_json out '.failures == [] and any(.devices[0].notes[]; contains("matrix units"))'
}

# The one way to compile the matrix kernels without a card. A refused build would only be a note, and go unnoticed.
test_matrix_instructions_that_do_nothing_fail_and_are_not_skipped() {
	inject ignored-ptx 1 1
	DISGUISE_CARD_BYTES=$((1 << 30)) soak 1 --workloads compute --duration 1ms --threads 1 --background-load=false
	expect_no_text err 'error generated'
	expect_no_text err 'errors generated'
	expect_json out 'any(.failures[]; .check == "compute.reference" and (.message | startswith("matrix f16")))
		and any(.devices[0].notes[]; contains("wgmma (") and (contains("matrix units") or contains("FP8") | not))'
}

test_work_groups_of_a_card() {
	use_layer
	DISGUISE_CARD_BYTES=$((1 << 30)) soak 0 --workloads compute,sram --duration 1ms --threads 1 --background-load=false
	expect_json out '.devices[0].workloads | length == 2 and all(.rounds > 0 and .bytes_verified > 0)'
}

test_one_unit_that_is_rarely_wrong_in_the_last_bit() {
	expect_check rarely-wrong-unit compute agreement '^FP32 multiply-add.*: [1-9][0-9]* of [0-9]+ work-groups'
}

test_an_error_that_all_units_share() {
	expect_check unfused-fma compute reference '^FP32 multiply-add'
	expect_check imprecise-rsqrt compute reference '^FP32 rsqrt'
}

test_results_that_never_arrive() {
	expect_check dropped-long-read compute plant 'spoiled on purpose'
}

test_units_that_get_no_work() {
	need_two_cores
	expect_check idle-units compute coverage 'reached only 1 of'
	expect_check idle-units sram coverage '^local memory.*reached only 1 of'
}

test_a_flipped_bit_in_each_memory_on_the_chip() {
	expect_check flipped-local-bit sram local 'bits 0x0000000000100000 flipped'
	expect_check flipped-register-bit sram registers 'bits 0x0000000000100000 flipped'
	expect_check flipped-cache-bit sram cache 'bits 0x0000000000100000 flipped'
}

test_sram_finds_its_canary() {
	expect_check uncounted-mismatches sram plant 'did not find'
}

run_tests
