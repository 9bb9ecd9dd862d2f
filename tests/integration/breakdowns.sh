#!/bin/bash
# Drivers that hang, crash, exit, refuse or vanish, and slow ones that do none of these.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

usual_flags=(--workloads 'sweep,fill,copy,alloc')
readonly IN_FILL='.workload == "fill" and (.kind | length > 0) and (.round | type == "number")'

# The fault is the only record, and a new worker tests for the rest of the time.
expect_recovery() { # FILTER FLAG...
	soak 1 --duration 2s "${@:2}"
	expect_fired
	expect_json out "(.failures | length == 1) and (.failures[0] | $1)"
	expect_json out '.tested_seconds >= 2 and (.devices[0].workloads | any(.state == "ran") and all(.state | IN("ran", "skipped")))'
}

test_hang_in_one_thread() {
	inject hang 3000
	soak 1 --duration 60s --hang-timeout 3s --stop-on-failure
	expect_json out ".failures[0] | .class == \"hang\" and $IN_FILL and (.message | contains(\"clEnqueueSVMMemFill\"))"
}

test_hang_is_followed_by_a_new_worker() {
	inject hang 1
	expect_recovery ".class == \"hang\" and $IN_FILL and .round == 0" --hang-timeout 3s --threads 1
}

test_crash() {
	inject crash 3000
	expect_recovery ".class == \"crash\" and $IN_FILL and (.message | contains(\"signal 11\"))"
}

# A worker that lives to tell of an error at the very same call knows its round.
test_crash_names_its_very_round() {
	local flags=(--workloads fill --kinds fine --threads 1 --duration 60s --stop-on-failure --seed 1) round
	inject failed-call 20000
	soak 1 "${flags[@]}"
	round=$(jq '.failures[0].round' out)
	inject crash 20000
	soak 1 "${flags[@]}"
	expect_json out ".failures[0] | .class == \"crash\" and $IN_FILL and .kind == \"fine\" and .round == $round and .round > 0"
}

test_exit_with_status_0() {
	inject exit 3000
	soak 1 --duration 60s --stop-on-failure
	expect_json out ".failures[0] | .class == \"crash\" and .check == \"worker.exit\" and $IN_FILL"
}

test_crash_or_hang_on_the_way_out() {
	for class in crash hang; do
		inject "$class-at-exit"
		soak 1 --workloads sweep --hang-timeout 3s
		expect_json out "[.failures[].class] == [\"$class\"]"
	done
}

test_failed_call() {
	inject failed-call 3000
	expect_recovery ".class == \"api_error\" and $IN_FILL and (.message | contains(\"CL_OUT_OF_RESOURCES\"))"
}

test_aborted_command() {
	inject aborted-command 3000
	expect_recovery '.class == "api_error" and (.message | contains("aborted"))'
}

test_wait_that_returns_early() {
	inject early-wait 3000
	expect_recovery '.class == "ordering"'
}

test_lost_device() {
	inject lost-device 3000
	soak 1 --duration 60s
	expect_fired
	expect_json out ".failures[0].class == \"api_error\" and (.failures[1] | .class == \"device_lost\" and $IN_FILL)"
	expect_json out '.failures[-1].check == "device.listed" and (.reasons | any(contains("three workers in a row")))'
}

test_pair_that_keeps_crashing_is_set_aside() {
	inject crash 1 1
	soak 1 --workloads fill,alloc --kinds coarse --duration 1s
	expect_json out '[.devices[0].workloads[].state] == ["set_aside", "ran"] and .tested_seconds >= 1'
}

test_driver_that_never_answers() {
	inject hang-at-start
	soak 1 --hang-timeout 1s
	expect_json out '.failures[0] | .class == "hang" and (.message | contains("clGetDeviceIDs"))'
}

test_driver_that_crashes_when_listed() {
	inject crash-at-start
	soak 1
	expect_json out '.failures[0].class == "crash"'
	inject crash-at-start
	expect_status 1 svmsoak devices
	expect_text err 'signal 6'
}

test_compiler_that_never_returns() {
	inject hang-in-compiler
	soak 1 --hang-timeout 2s --stop-on-failure
	expect_json out '.failures[0] | .class == "hang" and (.message | contains("clBuildProgram"))'
}

test_busy_compiler_is_no_hang() {
	inject slow-compiler
	soak 0 --hang-timeout 2s --workloads sweep
	expect_fired
}

test_slow_allocation_is_no_hang_and_not_tested_time() {
	inject slow-allocation 1 1
	soak 0 --hang-timeout 2s --workloads sweep
	expect_fired
	expect_json out '.tested_seconds > 0 and .tested_seconds < 2 and ((.ended | fromdate) - (.started | fromdate)) >= 2'
}

test_occasional_refusal_is_counted_and_no_failure() {
	inject refused-allocation 5 40
	soak 0 --workloads sweep,alloc
	expect_json out '[.devices[0].workloads[].refused // 0] | add > 0'
}

test_memory_that_is_not_to_be_had() {
	inject full-device 1 1
	FAULT_BYTES=$((12 << 20)) soak 3 --kinds coarse
	expect_json out '.failures == [] and (.reasons | any(contains("32.0 MiB of memory was asked for, and only")))'
}

test_no_memory_at_all() {
	inject full-device 1 1
	soak 3 --workloads fill
	expect_json out '.failures == [] and (.reasons | any(contains("refused an allocation")))'
}

test_driver_that_prints_leaves_the_json_alone() {
	inject chatter 1 1000
	soak 0 --workloads fill
	expect_json out '.verdict == "pass"'
	expect_text err 'that prints'
}

test_killed_worker_fails_the_run() {
	in_background svmsoak run --json "${SMALL[@]}" "${usual_flags[@]}" --duration 60s --stop-on-failure >out 2>run.log
	eventually grep -q ' left' run.log
	kill -KILL "$(worker_of "$started")"
	expect_exit 1 "$started"
	expect_json out '.failures[0].class == "crash"'
}

test_frozen_worker_has_hung() {
	in_background svmsoak run --json "${SMALL[@]}" "${usual_flags[@]}" --duration 60s --stop-on-failure --hang-timeout 3s >out 2>run.log
	eventually grep -q ' left' run.log
	kill -STOP "$(worker_of "$started")"
	expect_exit 1 "$started"
	expect_json out '.failures[0].class == "hang"'
}

test_worker_dies_with_its_supervisor() {
	inject hang 100
	in_background svmsoak run "${SMALL[@]}" "${usual_flags[@]}" --duration 60s 2>run.log
	eventually test -s fault
	local worker
	worker=$(worker_of "$started")
	kill -KILL "$started"
	expect_exit 137 "$started"
	eventually is_gone "$worker"
}

test_one_device_crashing_leaves_the_other_passing() {
	export POCL_DEVICES='pthread pthread'
	in_background svmsoak run --json "${SMALL[@]}" "${usual_flags[@]}" --duration 7s >out 2>run.log
	eventually grep -q ' left' run.log
	kill -KILL "$(worker_of "$started" | head -n 1)"
	expect_exit 1 "$started"
	expect_json out '([.devices[].verdict] | sort == ["fail", "pass"]) and .devices[0].id != .devices[1].id'
}

run_tests
