#!/bin/bash
# What follows a failure: its diagnosis, where the fault layer knows the truth; replay; and the self-test.
# shellcheck source=tests/integration/lib-reproducers.sh
. "$(dirname "$0")/lib-reproducers.sh"

# Leaves the run in run.json.
fail_once() { # FLAG...
	soak 1 --kinds coarse --duration 60s --stop-on-failure --seed 1 --threads 1 "$@"
	expect_fired
	mv out run.json
}

expect_diagnosis() { # CAUSE SUMMARY-PATTERN [FILTER]
	expect_json run.json "[.failures[] | select(.severity == \"failure\")][0].diagnosis
		| .cause == \"$1\" and (.summary | test(\"$2\")) and (${3:-true})"
}

# Five launches in a row are a whole round of the sweep, so they meet every sort of pass.
causes_in_the_sweep() { # FAULT
	for launch in 60 61 62 63 64; do
		inject "$1" "$launch"
		FAULT_OFFSET=0x2345 fail_once --workloads sweep
		expect_json run.json '.failures[0].diagnosis | .wrong_bytes == 1 and .ranges == [{offset: "0x2345", length: 1}]
			and (.bits | length == 1 and .[0].bit == 45) and (.summary | test("^bit 45 flipped to [01] at one address"))'
		jq -r '.failures[0].diagnosis.cause' run.json >>causes
	done
	sort causes | uniq -c | awk '{ printf "%s %s;", $1, $2 }' >tally
}

test_flipped_bit_is_wrong_data_unless_it_was_overwritten_at_once() {
	causes_in_the_sweep flipped-bit
	[[ $(<tally) == '2 unknown;3 wrong_data;' ]] || fail "$(<tally)"
}

test_bad_read_is_told_from_wrong_data() {
	causes_in_the_sweep bad-read
	[[ $(<tally) == '3 bad_read;2 unknown;' ]] || fail "$(<tally)"
}

test_stuck_bit_in_the_sweep_and_in_a_fill() {
	for workload in sweep fill; do
		inject stuck-bit 3
		FAULT_OFFSET=0x345 fail_once --workloads "$workload"
		expect_diagnosis stuck_cell '^bit 45 stuck at 1 at one address .offset 0x345'
	done
}

test_aliased_pages_hold_another_address() {
	inject aliased-pages 2
	fail_once --workloads sweep
	expect_json run.json '.failures[0].diagnosis.origin | test("another address")'
	inject aliased-pages 2
	soak 1 --workloads sweep --kinds coarse --threads 1 --duration 1s --seed 1
	expect_json out '.failures | length > 1 and any(.diagnosis.cause) and all(.diagnosis.cause != "bad_read")'
}

test_every_bad_cell_has_a_record_and_the_report_shows_them() {
	inject flipped-bit 30 23
	start_daemon --workloads sweep,heat --kinds coarse --seed 1
	eventually answer_is /v1/status '.run.failures | length > 10
		and (map(select(.check == "sweep.pattern").block) | unique | length > 6)'
	client 0 stop
	[[ $(grep -c 'Diagnosis: ' out) == 1 ]] || fail "$(cat out)"
	expect_answer /v1/runs/1 .
	expect_status 0 svmsoak report answer --verbose
	(($(grep -c ' miscompare (' out) == $(jq '.failures | length' answer))) || fail "$(cat out)"
	stop_daemon
}

test_diagnosis_says_when_it_saw_a_part() {
	inject aliased-pages 1 1
	soak 1 --workloads sweep --kinds coarse --threads 1 --seed 1
	expect_json out 'any(.failures[].diagnosis.summary | strings; startswith("at least"))'
}

test_faults_of_commands_are_laid_on_the_driver() {
	while IFS='|' read -r fault workload summary; do
		inject "$fault" 100
		fail_once --workloads "$workload"
		expect_diagnosis wrong_data "^$summary: likely the driver$"
	done <<-'END'
		short-fill|fill|the last [0-9]+ bytes? of one fill (is|are) not written
		long-fill|fill|one fill wrote [0-9]+ bytes? past the end
		dropped-fill|fill|one fill wrote nothing
		short-copy|copy|the last 1 byte of one copy is not written
	END
	inject short-unaligned-copy 1 1
	fail_once --workloads copy
	expect_diagnosis wrong_data '^the last 1 to 3 bytes of [0-9]+ unaligned copies are not written'
}

test_wrong_pattern_shows_its_bit_and_its_stride() {
	inject wrong-fill 1 1
	fail_once --workloads fill --max-size 4KiB
	expect_diagnosis wrong_data 'wrong stored data' '.bits | length > 0 and all(.bit % 8 == 4)'
	# Eight fills in a row have every size of pattern. A wide one that repeats leaves its wrong byte at even steps.
	for fill in {100..123}; do
		inject wrong-fill "$fill"
		fail_once --workloads fill
		! json_is run.json '.failures[0].diagnosis | .stride > 8 and (.summary | contains("bytes apart"))' || return 0
	done
	fail "no stride was ever found"
}

test_replay_fails_under_the_fault_and_passes_without() {
	inject short-unaligned-fill 1 1
	fail_once --workloads fill
	expect_status 1 svmsoak replay run.json --json
	jq -s '[.[].failures | map(select(.severity == "failure"))[0] | {workload, kind, round, check, offset, expected, actual}]' run.json out >both
	expect_json both '.[0] == .[1] and all(.[0][]; . != null)'
	unset OPENCL_LAYERS
	expect_status 0 svmsoak replay run.json
	expect_text out 'Verdict: pass'
}

test_replay_of_the_sweep_and_of_a_crash() {
	inject stuck-bit 10
	fail_once --workloads sweep
	inject stuck-bit 10
	expect_status 1 svmsoak replay run.json
	expect_text out 'stuck at 1'
	inject crash 1 1
	fail_once --workloads fill
	expect_status 1 svmsoak replay run.json --minimize --json
	expect_json out '.failures[0].class == "crash" and (.minimized.steps | length == 1)'
}

# The fault spoils only SVM, and so never the round on a plain buffer that the records are made to name.
test_replay_is_incomplete_when_another_kind_fails() {
	inject wrong-copy
	run_until 'any(.failures[]; .severity == "failure")' --workloads link --kinds coarse,buffer --threads 1
	jq '.failures |= map(select(.severity == "failure") | .kind = "buffer")' out >run.json
	inject wrong-copy 1 1
	expect_status 3 svmsoak replay run.json --json
	expect_json out '.failures == [] and any(.reasons[]; endswith("on coarse memory cut the replay short"))'
}

test_replay_never_passes_what_it_did_not_repeat() {
	soak 0 --workloads sweep --kinds coarse
	mv out passed.json
	expect_status 2 svmsoak replay passed.json
	expect_text err 'nothing to repeat'

	inject wrong-fill 100
	fail_once --workloads fill
	unset OPENCL_LAYERS
	jq '.devices[0].id = "elsewhere" | .failures[].device = "elsewhere"' run.json >moved.json
	expect_status 3 svmsoak replay moved.json
	expect_text out 'is not here'
	expect_status 0 svmsoak replay moved.json --device 0
	jq '.failures[].workload = "later"' run.json >later.json
	expect_status 3 svmsoak replay later.json
	jq 'del(.version)' run.json >older.json
	expect_status 3 svmsoak replay older.json
	jq '.failures += [.failures[0] | del(.round)]' run.json >roundless.json
	expect_status 3 svmsoak replay roundless.json
	jq '.failures = [.failures[0] + {round: range(21)}]' run.json >many.json
	expect_status 3 svmsoak replay many.json
	expect_text out 'only the first 20'
	expect_status 0 svmsoak replay run.json --emit-c none.c
	[[ ! -e none.c ]] || fail "a program was written for a round that passes"
}

test_replay_takes_a_run_from_the_daemon() {
	inject short-unaligned-fill 1 1
	start_daemon --workloads fill --kinds coarse --stop-on-failure
	eventually answer_is /v1/status '.run.state == "ended"'
	expect_status 1 svmsoak replay 1 --url "$url"
}

expect_reproducer() { # FAULT WORKLOAD MOST-COMMANDS
	inject "$1" 1 1
	fail_once --workloads "$2"
	expect_program "$1"
	expect_json replay.json ".minimized | (.steps | length > 0 and length <= $3) and .steps_in_round > $3"
	(($(wc -l <fault.c) < 100)) || fail "the program has $(wc -l <fault.c) lines"
	expect_text said FAIL
	OPENCL_LAYERS='' expect_status 0 ./fault.out
}

test_reproducer_of_a_fill() {
	expect_reproducer short-unaligned-fill fill 1
}

test_reproducer_of_a_copy() {
	expect_reproducer short-unaligned-copy copy 1
}

test_reproducer_of_a_random_program() {
	expect_reproducer wrong-fill random 1
}

test_reproducer_with_a_kernel() {
	expect_reproducer skipped-kernel random 1
	expect_text fault.c clEnqueueNDRangeKernel
}

test_reproducer_of_a_round_that_is_no_list_of_commands() {
	inject lossy-migration 1 1
	fail_once --workloads map
	expect_program lossy-migration
	expect_json replay.json '.minimized | .check == "map.window" and .threads == 1 and (.steps | length) < .steps_in_round / 2
		and (.steps | map(select(startswith("clEnqueueSVMMigrateMem"))) | length == 1)'
	OPENCL_LAYERS='' expect_status 0 ./fault.out
	expect_status 2 ./fault.out 'no such device'
}

# The compiler here leaves the layer out of its programs, so they pass while the worker's rounds fail.
test_no_program_is_written_that_did_not_fail() {
	printf '%s\n' '#include <stdlib.h>' \
		'__attribute__((constructor)) static void mend(void) { setenv("FAULT", "", 1); }' >mend.c
	inject short-unaligned-fill 1 1
	fail_once --workloads fill --max-size 1KiB
	CC="${CC:-cc} $PWD/mend.c" expect_status 1 svmsoak replay run.json --emit-c none.c --json
	expect_text err 'none.c was not written'
	expect_json out '.minimized | (.steps | length == 1) and .tries == 6 and .failed == 0 and .c == null'
	CC=no-such-compiler expect_status 1 svmsoak replay run.json --emit-c none.c --json
	expect_text err 'takes a C compiler'
	expect_json out '.minimized | (.steps | length == 1) and .tries == 0'
	[[ ! -e none.c ]] || fail "a program was written"
}

# Until the first program is compiled the workers have another fault, whose wrong value no program meets.
test_round_is_recorded_again_if_its_wrong_value_does_not_come_back() {
	cp "$BUILD_DIR/svmsoak" .
	printf '%s\n' '#!/bin/sh' "touch compiled; exec ${CC:-cc} \"\$@\"" >compiler
	printf '%s\n' '#!/bin/sh' "[ -e '$PWD/compiled' ] || FAULT=ignored-null-argument" \
		"exec '$BUILD_DIR/svmsoak-worker' \"\$@\"" >svmsoak-worker
	chmod +x compiler svmsoak-worker
	inject wrong-vector-argument 1 1
	fail_once --workloads args
	CC=$PWD/compiler expect_status 1 ./svmsoak replay run.json --emit-c fault.c
	expect_text err 'the round is recorded again'
	compile_program
	expect_status 1 ./fault.out
	expect_text out 'wrong result'
	FAULT='' expect_status 0 ./fault.out
}

# With this seed round 1 takes most of the memory, so threads that all repeat it never meet in the allocator.
test_failure_that_needs_threads_with_other_rounds_is_replayed() {
	use_layer
	export DISGUISE_DRIVER=nvidia
	soak 1 --workloads alloc --kinds coarse --threads 3 --duration 60s --stop-on-failure --no-avoid-known-bugs --seed 13
	jq '.failures[].round = 1' out >run.json
	expect_status 1 svmsoak replay run.json --json
	expect_json out '.failures | length > 0 and all(.class == "crash")'
	# The crash comes in a round that the run does not name, and must not be laid on the first that it does.
	jq '.failures = [.failures[0] + {workload: "later"}] + .failures' run.json >two.json
	expect_status 1 svmsoak replay two.json --minimize --json
	expect_json out '.minimized | .workload == "alloc" and .threads == 3 and .failed > 0'
}

test_failure_that_needs_threads_is_replayed_and_written_with_them() {
	use_layer
	DISGUISE_DRIVER=nvidia soak 1 --workloads alloc --kinds coarse --threads 3 --duration 60s --stop-on-failure --no-avoid-known-bugs
	mv out run.json
	DISGUISE_DRIVER=nvidia expect_program allocator-not-thread-safe
	expect_json replay.json '.threads == 3 and .failures[0].class == "crash" and .minimized.threads == 3'
	expect_text said 'crash by signal'
	expect_status 0 ./fault.out
}

test_replay_of_one_check_takes_a_warning() {
	soak 0 --workloads query --kinds coarse --threads 1
	mv out run.json
	expect_status 2 svmsoak replay run.json
	expect_status 2 svmsoak replay run.json --check query.contents
	expect_text err 'no record of the check query.contents'
	expect_status 1 svmsoak replay run.json --check query.map_flags --json
	expect_json out '.failures | length > 0 and all(.check == "query.map_flags")'
}

next_seed_gives_a_short_program_that_fails() {
	seed=$((seed + 1))
	inject copy-ignores-wait-list 1 1
	fail_once --workloads random --seed "$seed"
	local status=0
	timeout 120 svmsoak replay run.json --emit-c fault.c --json >out || status=$?
	((status <= 1)) || fail "the replay ended with the status $status"
	json_is out '.minimized | .failed > 0 and (.steps | length | IN(2, 3))' || return 1
	compile_program
	! ./fault.out >said
}

# The search may lose the race, and then finds no round, a long one or one that hardly ever fails.
test_reproducer_of_a_race() {
	local seed=0
	allow_driver_to_copy_freed_memory
	patience=400 eventually next_seed_gives_a_short_program_that_fails
	expect_text said FAIL
	expect_text fault.c 'for (int lap'
	OPENCL_LAYERS='' expect_status 0 ./fault.out
}

test_selftest_shows_each_fault_caught() {
	expect_status 0 svmsoak selftest --devices cpu --json
	expect_json out '.verdict == "pass" and .results[0].outcome == "passed"
		and (.results[1:] | length >= 15 and all(.outcome == if .fault | test("^wrong-matrix|^torn-atomic") then "skipped" else "caught" end))'
	expect_json out '[.results[] | select(.fault == "dropped-long-read") | .detail]
		== ["miscompare (compute.plant)", "miscompare (background.plant)"]'
}

test_selftest_fails_without_its_layer() {
	cp "$BUILD_DIR/svmsoak" "$BUILD_DIR/svmsoak-worker" .
	: >svmsoak-faults.so
	expect_status 1 ./svmsoak selftest --devices cpu
	expect_text out 'the fault layer did not load'
	expect_status 3 svmsoak selftest --devices gpu
}

run_tests
