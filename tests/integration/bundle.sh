#!/bin/bash
# svmsoak bundle, and serial numbers that select a card.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

readonly SERIAL=1651724080175

describe_cards() {
	local n
	for n in {0..7}; do
		set_files "cards/$n" "part_number=692-2G520-020$n" inforom_version=G520.0200.00.05 gsp_version=580.178.04 "module=$((n + 1))"
		set_files "sys/bus/pci/slots/1$n" "address=${bus%:*}:0$n"
	done
	set_files sys/class/dmi/id 'chassis_serial=Not Specified' product_serial=CH4551S
}

expect_row() { # PATTERN; of the summary in the folder "returned"
	grep -qE "^  $1\$" returned/summary.txt || fail "no '$1' in: $(cat returned/summary.txt)"
}

expect_no_other_card() { # RUN-FILE
	jq -r '.devices[] | select(.index != 5) | .serial, .id, .pci[:-2], .part_number // empty' "$1" >others
	(($(wc -l <others) >= 21))
	! grep -rFf others returned || fail "the bundle names another card"
}

check_eight_cards() { # the result goes to run.json
	expect_status 0 svmsoak check --json
	mv out run.json
}

test_bundle_has_all_of_one_card_and_nothing_of_the_others() {
	[[ -x $JOURNAL_WRITER ]] || skip "install the package systemd-journal-remote"
	pose_as_eight_cards
	describe_cards
	spoil_card 5
	local board=${bus%:*} later=$(($(cut -d . -f 1 /proc/uptime) + 1000))
	log_from_kernel 1 "nvidia $board:05.0: enabling device"
	log_from_kernel 2 "nvidia $board:05.0: peer $board:04.0 is slow"
	start_daemon "${EIGHT_CARDS[@]}" --label 'beside 1651724080174' --devices "$(seq -s , 1651724080170 1651724080177)"
	eventually answer_is /v1/status '.run.devices | .[5].failures > 0 and all(.workloads[0].state == "ran")'
	set_files cards/5 ecc_corrected=3
	set_files cards/2 ecc_uncorrected=1
	log_from_kernel "$later" "NVRM: Xid (PCI:$board:05): 63, Row Remapper: New row marked for remapping"
	log_from_kernel "$later" "NVRM: Xid (PCI:$board:02): 48, a double bit error of the neighbour"
	eventually answer_is /v1/status '[.run.failures[].check] | any(. == "kernel.remapped") and any(. == "kernel.uncorrected")'
	client 0 stop --json
	mv out run.json
	set_files cards/5 ecc_corrected=4

	client 0 bundle 1 --devices "$SERIAL" returned
	stop_daemon
	expect_no_text out 'Could not be read'
	expect_no_other_card run.json
	! grep -r neighbour returned || fail "it has another card's record"
	expect_row "Serial number +$SERIAL"
	expect_row 'Part number +692-2G520-0205'
	expect_row 'Slot +15, module 6'
	expect_row 'VBIOS +96.00.99.00.0D'
	expect_row 'Firmware +InfoROM G520.0200.00.05, GSP 580.178.04'
	expect_row 'Chassis serial +CH4551S'
	expect_row 'Corrected ECC errors +0 +3 +4'
	expect_row 'Action: replace.*'
	expect_text returned/kernel.log 'enabling device'
	[[ $(grep -c 'Row Remapper' returned/kernel.log) == 2 ]] || fail "$(cat returned/kernel.log)"
	for text in 692-2G520-0205 CH4551S 'Clocks, MHz' 'stuck at 1'; do
		expect_text returned/report.html "$text"
	done
	jq -s . run.json returned/run.json >both
	# shellcheck disable=SC2016
	expect_json both '.[0].devices[5] as $card | map([.failures, .samples | map(select(.device == $card.id))]) as $own
		| .[1].devices == [$card] and $own[0] == $own[1] and $own[1] == [.[1] | .failures, .samples] and all($own[1][]; length > 0)'
	svmsoak report returned/run.json --format html | cmp - returned/report.html
}

test_what_the_run_lacks_is_read_from_the_same_card_on_the_same_host() {
	pose_as_eight_cards
	check_eight_cards
	expect_status 0 svmsoak bundle run.json --devices 5 returned
	for text in 'Part number: ' 'Slot: ' 'Firmware: ' 'Chassis serial: ' 'The journal, '; do
		expect_text out "  - $text"
		expect_row "- $text.*"
	done

	describe_cards
	rm -r returned
	expect_status 0 svmsoak bundle run.json --devices "${bus%:*}:05.0" returned
	expect_row 'Part number +692-2G520-0205 \(read when bundled\)'
	expect_json returned/run.json '.verdict == "pass" and .devices[0].chassis_serial == "CH4551S"'

	rm -r returned
	jq '.host.name = "elsewhere"' run.json >moved.json
	expect_status 0 svmsoak bundle moved.json returned --devices 5
	expect_row 'Part number +not read'
	expect_text out 'not on elsewhere'

	rm -r returned
	set_files cards/5 serial=1651724089999
	expect_status 0 svmsoak bundle run.json --devices 5 returned
	expect_row 'Part number +not read'
	expect_text out 'another card is in its place'
	expect_no_other_card run.json
}

test_bundle_overwrites_nothing_and_leaves_no_half() {
	local run=$SOURCE_DIR/tests/data/0.2.0/fail.json
	mkdir returned
	echo mine | tee returned/run.json >returned/notes
	expect_status 2 svmsoak bundle "$run" returned
	expect_text err 'returned/run.json exists already'
	[[ $(cat returned/*) == $'mine\nmine' ]]
	rm returned/run.json
	expect_status 0 svmsoak bundle "$run" returned
	expect_text out 'ECC counters before the run'
	expect_text returned/notes mine

	expect_status 1 bash -c "trap '' XFSZ; ulimit -f 4; svmsoak bundle '$run' short"
	expect_text err 'cannot write short/report.html'
	[[ ! -e short ]] || fail "half a bundle was left"
	expect_status 1 svmsoak bundle "$run" returned/notes
	expect_text err 'Not a directory'
}

test_bundle_wants_one_card_and_a_folder() {
	pose_as_eight_cards
	check_eight_cards
	local flags cause
	while IFS='|' read -r flags cause; do
		read -ra flags <<<"$flags"
		expect_status 2 svmsoak bundle "${flags[@]}"
		expect_text err "$cause"
		[[ ! -e returned ]] || fail "a folder was made"
	done <<-END
		run.json returned|name one card with --devices; the run has GPU 0 (1651724080170, pass)
		run.json --devices gpu returned|names several cards
		run.json --devices 8 returned|names no card
		run.json --devices 5|and a folder
		run.json --devices 5 returned more|and a folder
		absent.json --devices 5 returned|cannot open absent.json
	END
}

test_serial_number_selects_a_card_wherever_an_id_does() {
	pose_as_eight_cards
	set_files cards/1 serial=AbC-123
	set_files cards/2 serial=5
	expect_status 0 svmsoak devices
	grep -qE "^  serial +$SERIAL" out || fail "$(cat out)"
	expect_status 0 svmsoak check --json --devices abc-123,5
	expect_json out '[.devices[].index] == [1, 5]'
	expect_status 3 svmsoak check --devices 1651724089999
	expect_text out "no device matches '1651724089999'"

	spoil_card 5
	export FAULT_EVERY=1
	soak 1 "${EIGHT_CARDS[@]}" --devices "$SERIAL"
	expect_json out '[.devices[].index] == [5]'
	mv out run.json
	expect_status 1 svmsoak replay run.json --device "$SERIAL"
	expect_status 0 svmsoak replay run.json --device AbC-123

	start_daemon --no-autostart "${EIGHT_CARDS[@]}"
	expect_post 201 .id /v1/runs '{"devices": ["1651724080173"]}'
	await_testing 0
	expect_json answer '[.run.devices[].index] == [3]'
	stop_daemon
}

test_sensors_that_hang_do_not_hold_up_the_list_of_devices() {
	pose_as_eight_cards
	rm cards/7/serial
	mkfifo cards/7/serial
	expect_status 0 timeout 60 svmsoak devices --json
	expect_json out "[.devices[5, 7].serial] == [\"$SERIAL\", null]"
}

run_tests
