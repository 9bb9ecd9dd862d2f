#!/bin/bash
# svmsoak check, on a CPU device that poses as a card.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

test_sound_card_passes_with_no_kernel_built() {
	pose_as_nvidia_card core_celsius=50
	inject hang-in-compiler
	expect_status 0 timeout 60 svmsoak check --json
	[[ ! -e fault ]] || fail "a kernel was built"
	expect_json out '.check and .verdict == "pass" and .tested_seconds == 0
		and (.devices[0] | .workloads == [] and .sensors.core_celsius == 50)'
	mv out check.json
	expect_status 2 svmsoak compare check.json check.json
}

test_card_that_says_nothing_does_not_pass() {
	pose_as_card
	expect_status 3 svmsoak check --json
	expect_json out '.devices[0].action == "fix_host" and (.reasons | any(contains("nothing was checked")))'
}

test_card_that_is_being_soaked_can_be_checked() {
	pose_as_nvidia_card core_celsius=50
	start_daemon "${ONE_PAIR[@]}"
	await_testing 0
	soak 3 "${ONE_PAIR[@]}"
	expect_status 0 svmsoak check
	client 0 stop
	stop_daemon
}

test_it_takes_the_flags_that_choose_devices() {
	expect_status 3 svmsoak check
	expect_text out 'no GPU was found'
	expect_status 0 svmsoak check --devices cpu --json
	expect_json out '.devices[0].notes | any(contains("CPU device"))'
	expect_status 3 svmsoak check --devices cpu --expect-devices 2
	expect_status 2 svmsoak check --duration 1s
}

run_tests
