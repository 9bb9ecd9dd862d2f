#!/bin/bash
# How sensors are read during a run: their counts, their gaps, restarts, and the temperature limit.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

readonly RECORDS='[.failures[] | [.class, .severity, .check, .count]]'

reader_of() { # ID
	pgrep -P "$1" -f 'svmsoak-worker sensors'
}

await_phase() { # PHASE
	eventually answer_is /v1/status ".run.devices[0].phase == \"$1\""
}

test_saved_run_shows_this_cards_sensors_and_its_past() {
	pose_as_nvidia_card ecc_uncorrected=3 instant_milliwatts=312500
	soak 0 "${ONE_PAIR[@]}" --duration 1.1s --strict
	expect_json out '.devices[0] | .serial == "S1" and .vbios == "96.00" and .sensors_at_start.ecc_uncorrected == 3
		and (.notes | any(contains("before this run, the card had counted 3 uncorrected ECC errors")))'
	expect_json out '.devices[0].sensors | .core_celsius == 50 and .power_watts == 312.5 and (has("memory_celsius") | not)'
	expect_json out '.samples | length >= 2 and .[-1].bytes_verified > 0 and .[-1].sensors.core_celsius == 50'
}

test_card_without_sensors_passes_and_says_so() {
	pose_as_card
	soak 0 "${ONE_PAIR[@]}" --max-temperature 1
	expect_json out '.devices[0] | (.unwatched | any(.what == "ECC errors" and (.advice | contains("no sensors were found")))) and ([.serial, .sensors_at_start] == [null, null])'
	expect_json out '[.. | objects | select(has("core_celsius"))] == []'
}

test_errors_in_the_run_count_up_to_its_last_moment() {
	pose_as_nvidia_card
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	set_files cards/0 ecc_uncorrected=7
	set_card ecc_corrected=2
	eventually answer_is /v1/status '.run.failures != []'
	expect_json answer '.run | .verdict == "pending" and .devices[0].sensors.worker_resident_bytes > 0'

	# The reader is held until the worker has gone, so only a reading after that can show the error.
	local reader worker
	reader=$(reader_of "$daemon") worker=$(worker_of "$daemon")
	kill -STOP "$reader"
	in_background post /v1/runs/1/stop >/dev/null # its answer waits for the run's end
	eventually is_gone "$worker"
	set_card ecc_uncorrected=1
	kill -CONT "$reader"
	expect_exit 0 "$started"
	client 1 wait --json
	expect_json out "$RECORDS"' == [["hardware", "warning", "card.ecc_corrected", 2], ["hardware", "failure", "card.ecc_uncorrected", 1]]'
	expect_json out '.failures[1].sensors | .ecc_uncorrected == 1 and .core_celsius == 50'
	expect_answer /v1/runs/1/samples '.samples[-1].sensors.ecc_uncorrected == 1'
	stop_daemon
}

test_error_while_the_daemon_was_dead_counts() {
	pose_as_nvidia_card ecc_uncorrected=3
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	set_card ecc_corrected=1
	eventually answer_is /v1/status '.run.failures != []'
	kill_daemon
	set_card ecc_uncorrected=5
	start_daemon
	eventually answer_is /v1/status '.run.verdict == "fail"'
	expect_json answer ".run | $RECORDS"' | map(select(.[0] == "hardware")[1:]) == [["warning", "card.ecc_corrected", 1], ["failure", "card.ecc_uncorrected", 2]]'
	expect_json answer '.run.devices[0].sensors_at_start.ecc_uncorrected == 3'
	kill_daemon

	set_card serial=S2 ecc_uncorrected=50
	start_daemon
	client 1 wait --json
	expect_json out '(.reasons | any(contains("serial number S2 is now in its place"))) and .devices[0].failures == 2'
	stop_daemon
}

test_reader_that_dies_is_replaced_and_a_lost_card_stops_the_run() {
	pose_as_nvidia_card
	start_daemon "${ONE_PAIR[@]}" --stop-on-failure
	await_testing
	kill -KILL "$(reader_of "$daemon")"
	set_card lost=1
	client 1 wait --json
	expect_json out "$RECORDS"' == [["device_lost", "failure", "card.lost", 1]]'
	expect_json out '.devices[0].notes | any(contains("the sensors were not read for a while"))'
	stop_daemon
}

test_reader_that_hangs_holds_up_no_verdict() {
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	kill -STOP "$(reader_of "$daemon")"
	client 0 stop --json
	expect_json out '.verdict == "pass" and .failures == [] and (.devices[0].notes | any(contains("no last reading")))'
	stop_daemon
}

test_card_whose_reader_gives_no_last_reading_gets_a_warning() {
	pose_as_nvidia_card
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	kill -STOP "$(reader_of "$daemon")"
	client 0 stop --json
	expect_json out "$RECORDS"' == [["hardware", "warning", "sensors.lost", 1]]'
	stop_daemon
}

test_hot_card_rests_until_it_has_cooled() {
	pose_as_nvidia_card
	start_daemon "${ONE_PAIR[@]}" --max-temperature 70
	await_testing
	set_card core_celsius=71
	await_phase cooling
	local rested
	rested=$(jq -c '.run.devices[0] | [.tested_seconds, .workloads]' answer)

	# The end of a user's pause is not the end of this one.
	client 0 pause
	await_phase paused
	client 0 resume
	await_phase cooling
	set_card core_celsius=69
	eventually answer_is /v1/status '.run.devices[0].sensors.core_celsius == 69'
	expect_json answer ".state == \"running\" and (.run.devices[0] | [.tested_seconds, .workloads]) == $rested"

	set_card core_celsius=60
	await_testing "$(jq '.[0]' <<<"$rested")"
	client 0 stop --json
	expect_json out '.verdict == "pass" and (.devices[0].notes | any(contains("too hot")))'
	stop_daemon
}

test_sysfs_and_the_kernels_messages_go_by_pci_address() {
	[[ -x $JOURNAL_WRITER ]] || skip "it needs the package systemd-journal-remote"
	pose_as_card_on_a_bus
	set_files "sys/bus/pci/devices/$bus.0/hwmon/hwmon3" temp1_input=64000
	set_files sys/bus/pci/devices/0000:00:00.0/hwmon/hwmon0 temp1_input=99000
	log_from_kernel 1 "NVRM: Xid (PCI:$bus): 79, before the run"
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	local later=$(($(cut -d . -f 1 /proc/uptime) + 1))
	log_from_kernel "$later" "NVRM: Xid (PCI:0000:00:00): 79, of another card"
	log_from_kernel "$later" "NVRM: Xid (PCI:$bus): 48, of this one"
	client 0 stop --json
	expect_json out "$RECORDS"' == [["hardware", "failure", "kernel.uncorrected", 1]] and .failures[0].sensors.core_celsius == 64'
	stop_daemon
}

run_tests
