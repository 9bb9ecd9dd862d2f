#!/bin/bash
# Runs on more than one device, and on more memory than 32 bits can count.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

test_device_that_hangs_leaves_the_other_passing() {
	export POCL_DEVICES='pthread pthread'
	start_daemon --hang-timeout 3s "${ONE_PAIR[@]}"
	eventually answer_is /v1/status '[.run.devices[].workloads[0].state] == ["ran", "ran"]'
	kill -STOP "$(worker_of "$daemon" | head -n 1)"
	eventually answer_is /v1/status '.run.verdict == "fail"'
	client 0 stop --json
	expect_json out '([.devices[].verdict] | sort == ["fail", "pass"]) and [.failures[].class] == ["hang"]'
	expect_answer /v1/devices '[.history[] | [.last_verdict, .failures]] | sort == [["fail", 1], ["pass", 0]]'
	stop_daemon
}

test_device_that_vanishes_leaves_the_other_passing() {
	POCL_DEVICES='pthread pthread' start_daemon --hang-timeout 10s "${ONE_PAIR[@]}"
	await_testing 0
	kill_daemon
	POCL_DEVICES=pthread start_daemon
	eventually answer_is /v1/status '.run.devices[1].phase == "ended"'
	await_testing 0
	client 0 stop --json
	expect_json out '[.devices[].verdict] == ["pass", "fail"] and .failures[-1].class == "device_lost"'
	stop_daemon
}

test_devices_share_the_hosts_memory() {
	export POCL_DEVICES='pthread pthread'
	start_daemon --memory 900TiB "${ONE_PAIR[@]}"
	await_idle
	jq -r '.run.reasons[] | capture("only (?<amount>.*)B is to be had").amount | sub(" "; "")' answer | numfmt --from=iec-i >offered
	expect_answer /v1/devices "[$(paste -sd , offered)] as \$offered | (\$offered | length == 2) and (\$offered | add) <= .host_available_bytes"
	stop_daemon
}

test_memory_beyond_4_gib_is_covered() {
	expect_status 0 svmsoak devices --json
	local least='[.host_available_bytes, .devices[0].memory_bytes] | min'
	expect_json out "$least > 0"
	json_is out "$least > 8 * pow(2; 30)" || skip "it needs 8 GiB of free memory"
	soak 0 --workloads sweep --kinds coarse --memory 4200MiB --duration 1ms
	expect_json out '.devices[0].covered_bytes > pow(2; 32)'
}

run_tests
