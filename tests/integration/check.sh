#!/bin/bash
# svmsoak check, on a CPU device that poses as a card.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

pose_as_card() {
	use_layer
	export DISGUISE_CARD_BYTES=$((512 << 20)) DISGUISE_SERIAL=$BASHPID SVMSOAK_HOST_ROOT=$PWD
	export LD_LIBRARY_PATH=$BUILD_DIR/tests/nvml NVML_CARDS=$PWD/cards
}

pose_as_card_with_sensors() {
	pose_as_card
	mkdir -p cards/0
	svmsoak devices --json | jq -r '"GPU-" + .devices[0].uuid' >cards/0/uuid
	echo $((512 << 20)) >cards/0/free_bytes
	echo 41 >cards/0/core_celsius
	echo 0 >cards/0/ecc_uncorrected
}

test_sound_card_passes_with_no_kernel_built() {
	pose_as_card_with_sensors
	inject hang-in-compiler
	expect_status 0 timeout 60 svmsoak check --json
	[[ ! -e fault ]] || fail "a kernel was built"
	expect_json out '.check and .verdict == "pass" and .tested_seconds == 0
		and (.devices[0] | .workloads == [] and .sensors.core_celsius == 41)'
	mv out check.json
	expect_status 2 svmsoak compare check.json check.json
}

test_card_that_says_nothing_does_not_pass() {
	pose_as_card
	expect_status 3 svmsoak check --json
	expect_json out '.devices[0].action == "fix_host" and (.reasons | any(contains("nothing was checked")))'
}

test_card_that_is_being_soaked_can_be_checked() {
	pose_as_card_with_sensors
	start_daemon "${ONE_PAIR[@]}"
	await_testing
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
