#!/bin/bash
# The workloads for drivers: several devices in one context, sub-devices and command buffers.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

export POCL_DEVICES='pthread pthread'
usual_flags=(--threads 1)
readonly PEER=(--workloads peer --kinds coarse --threads 1)
readonly PEER_PAIRS='[.devices[].workloads[] | select(.name == "peer" and .kind == "coarse")]'

expect_caught_between_peers() { # FAULT CHECK FLAG...
	inject "$1" 1 1
	expect_caught ".check == \"$2\" and .workload == \"peer\" and $IN_A_ROUND" "${PEER[@]}" "${@:3}"
	expect_json out "([.devices[].id] | sort) as \$ids | ${FAILURES}[0] | ([.device] + .peers | sort) == \$ids
		and (.between | sort) == \$ids and (.message | test(\"^with CPU (0 and CPU 1|1 and CPU 0) in one context\"))"
}

pose_as_cards() { # COUNT; the sensors of GPU N are the files in cards/N
	local n uuids
	pose_as_card
	POCL_DEVICES=$(yes pthread | head -n "$1" | xargs || true)
	export DISGUISE_CARD_BYTES=$((4 << 30))
	expect_status 0 svmsoak devices --json
	mapfile -t uuids < <(jq -r '.devices[].uuid' out)
	for n in "${!uuids[@]}"; do
		set_files "cards/$n" "uuid=GPU-${uuids[n]}" "serial=S$n" free_bytes=$((4 << 30)) core_celsius=50 core_limit_celsius=90
	done
}

await_peer_rounds() { # on every device
	eventually answer_is /v1/status ".run | $PEER_PAIRS | length > 0 and all(.rounds > 0)"
}

test_three_devices_pass_on_every_kind_that_they_share() {
	POCL_DEVICES='pthread pthread pthread' soak 0 --workloads peer --threads 2
	expect_json out '.failures == [] and (.devices | length == 3) and all(.devices[];
		[.workloads[] | select(.rounds > 0 and .bytes_verified > 0) | .kind] == ["coarse", "fine", "fine-atomic"])'
}

test_sound_devices_pass_under_each_vendors_known_bugs_and_unified_svm() {
	local driver both=(--workloads 'peer,subdevices' --seed 1) enough='all(.devices[].workloads[]; .rounds >= 12)'
	use_layer
	for driver in nvidia rocm intel; do
		DISGUISE_DRIVER=$driver soak_until "$enough" "${both[@]}" --kinds coarse --threads 1
	done
	OPENCL_LAYERS=$BUILD_DIR/tests/unified/unified.so soak_until "$enough" "${both[@]}" --kinds unified-1,unified-3 --threads 1
}

test_write_that_another_device_does_not_see_is_caught_and_replayed() {
	expect_caught_between_peers peer-write-unseen peer.handover
	mv out run.json
	expect_status 1 svmsoak replay run.json --json
	expect_json out '.failures[0] | .check == "peer.handover" and (.peers | length == 1)'
	FAULT='' expect_status 0 svmsoak replay run.json
	jq '.failures[].peers = ["gone"]' run.json >elsewhere.json
	expect_status 3 svmsoak replay elsewhere.json
	expect_text out 'need the device gone too, but it is not here'
}

test_ignored_event_of_another_device_is_caught() {
	need_two_cores
	inject peer-event-ignored 1 1
	expect_caught '.check | IN("peer.handover", "peer.chain", "peer.sum")' "${PEER[@]}"
}

test_pointer_list_that_is_not_migrated_is_caught() {
	expect_caught_between_peers peer-list-not-migrated peer.chain
}

test_migration_that_garbles_another_devices_data_is_caught() {
	expect_caught_between_peers peer-migration-garbles peer.handover
}

test_atomics_lost_across_devices_are_caught() {
	use_runtime pocl
	expect_caught_between_peers peer-atomics-lost peer.sum --kinds fine-atomic
	expect_json out "${FAILURES}[0] | .class == \"atomicity\" and (.message | contains(\"at once\"))"
}

test_no_other_workload_meets_a_fault_between_devices() {
	inject peer-write-unseen 1 1
	soak 0 --workloads order,subdevices --kinds coarse --devices 0
	[[ ! -e fault ]] || fail "the fault fired without peer"
}

test_hang_is_recorded_with_both_devices() {
	inject peer-copy-hangs
	expect_caught '.class == "hang" and (.peers | length == 1) and (.message | test("CPU . and CPU .*clEnqueueSVMMemcpy"))' \
		"${PEER[@]}" --hang-timeout 3s
}

test_it_runs_only_when_named_or_in_the_driver_profile() {
	start_daemon --kinds coarse --threads 1
	eventually answer_is /v1/status ".run | $PEER_PAIRS | length == 2 and all(.reason // \"\" | contains(\"driver profile\"))"
	kill_daemon
	rm -r state
	start_daemon --kinds coarse --threads 1 --profile driver
	patience=200 await_peer_rounds
	kill_daemon
}

test_one_device_skips_it_with_the_reason() {
	POCL_DEVICES=pthread soak 3 --workloads peer,fill --kinds coarse
	expect_json out '.reasons | any(contains("its platform has only this one device"))'
}

test_device_that_was_left_out_is_not_taken_in() {
	soak 3 --workloads peer,fill --kinds coarse --devices 1
	expect_json out '.reasons | any(contains("this run is testing no other device of its platform"))'
	inject peer-write-unseen 1 1
	POCL_DEVICES='pthread pthread pthread' soak 1 "${PEER[@]}" --devices 0,2 --duration 60s --stop-on-failure
	expect_json out "([.devices[].id] | sort) as \$ids | $FAILURES | length > 0 and all([.device] + .peers | sort == \$ids)"
}

test_card_that_another_svmsoak_holds_is_not_taken_in() {
	pose_as_cards 2
	start_daemon "${ONE_PAIR[@]}" --devices 1 --background-load false
	await_testing 0
	soak 3 --workloads peer,fill --kinds coarse --background-load false
	expect_json out '.reasons | any(contains("another svmsoak")) and any(contains("testing no other device"))'
	stop_daemon
}

test_cards_leave_room_for_each_other_and_a_full_one_is_left_alone() {
	pose_as_cards 2
	set_files cards/1 free_bytes=$(((256 + 768 + 20) << 20))
	soak 3 "${PEER[@]}" --background-load false
	expect_json out '.reasons | any(test("GPU 1: .*only 20(.0)? MiB is to be had"))'
	set_files cards/1 free_bytes=$((800 << 20))
	soak 3 "${PEER[@]}" --background-load false
	expect_json out '.reasons | any(test("GPU 0: .*another card has too little free memory"))'
}

test_exclusive_compute_mode_skips_it() {
	use_layer
	DISGUISE_ONE_CONTEXT=1 soak 3 --workloads peer,fill --kinds coarse
	expect_json out ".failures == [] and ($PEER_PAIRS | all(.reason | contains(\"exclusive compute mode\")))"
}

test_daemon_loads_no_driver_and_a_pause_stops_both_devices() {
	start_daemon "${PEER[@]}"
	await_peer_rounds
	expect_text "/proc/$(worker_of "$daemon" | head -n 1)/maps" libpocl
	cat "/proc/$daemon/maps" >maps
	expect_no_text maps libpocl
	expect_no_text maps libOpenCL
	client 0 pause
	eventually answer_is /v1/status '[.run.devices[].phase] == ["paused", "paused"]'
	client 0 stop --json
	expect_json out '.verdict == "pass"'
	stop_daemon
}

test_it_goes_on_when_the_other_devices_worker_dies() {
	start_daemon "${PEER[@]}"
	await_peer_rounds
	kill -KILL "$(worker_of "$daemon" | head -n 1)"
	eventually answer_is /v1/status '.run | (.failures | length > 0) or (.reasons | length > 0)'
	local rounds
	rounds=$(jq -c "[.run | ${PEER_PAIRS}[].rounds + 20]" answer)
	eventually answer_is /v1/status ".run | [${PEER_PAIRS}[].rounds] as \$now | all(0, 1; \$now[.] > ${rounds}[.])"
	client 0 stop --json
	expect_json out '[.devices[] | select(.verdict == "pass")] | length == 1'
	stop_daemon
}

test_card_stays_held_until_the_worker_that_uses_it_has_ended() {
	pose_as_cards 2
	start_daemon "${PEER[@]}" --background-load false --duration 2s
	await_peer_rounds
	local late
	late=$(worker_of "$daemon" | head -n 1)
	kill -STOP "$late"
	eventually has_one_worker
	soak 3 "${ONE_PAIR[@]}"
	expect_json out '[.reasons[] | select(contains("another svmsoak"))] | length == 2'
	kill -CONT "$late"
	await_idle
	expect_json answer '.run.verdict == "pass"'
	stop_daemon
}

has_one_worker() {
	[[ $(worker_of "$daemon" | wc -l) == 1 ]]
}

test_hot_card_gets_no_load_from_other_workers_and_is_left_when_given_up() {
	pose_as_cards 3
	start_daemon "${PEER[@]}" --background-load false --max-temperature 70
	await_peer_rounds
	set_files cards/1 core_celsius=71
	eventually answer_is /v1/status '[.run.devices[].phase] == ["cooling", "cooling", "cooling"]'
	local rested
	rested=$(jq -c ".run | $PEER_PAIRS" answer)
	set_files cards/1 core_celsius=69
	eventually answer_is /v1/status '.run.devices[1].sensors.core_celsius == 69'
	expect_json answer "(.run | $PEER_PAIRS) == $rested"
	set_files cards/1 core_celsius=50
	eventually answer_is /v1/status '[.run.devices[].phase] == ["testing", "testing", "testing"]'

	for _ in {1..4}; do
		set_files cards/1 core_celsius=71
		eventually answer_is /v1/status '.run.devices[1].phase | IN("cooling", "ended")'
		set_files cards/1 core_celsius=50
		eventually answer_is /v1/status '.run.devices[1].phase | IN("testing", "ended")'
	done
	eventually answer_is /v1/status '[.run.devices[].phase] == ["testing", "ended", "testing"]'
	client 0 stop --json
	expect_json out '[.devices[].verdict] == ["pass", "incomplete", "pass"]
		and (.devices[0, 2] | (.notes | any(contains("GPU 1 was given up")))
			and (.unwatched | any(.advice | contains("shares the card with the workers"))))'
	stop_daemon
}

test_sub_devices_pass_and_their_faults_are_caught() {
	need_two_cores
	local flags=(--workloads subdevices --kinds coarse --devices 0)
	soak 0 "${flags[@]}"
	inject sub-device-write-unseen 1 1
	run_until '.failures | any(.check == "subdevices.handover")' "${flags[@]}" --threads 1
	expect_json out '.verdict == "fail" and (.failures[] | select(.check == "subdevices.handover")
		| (.between | any(test("/[01]$"))) and (.message | contains("sub-device")))'
	inject sub-device-list-not-migrated 1 1
	expect_caught '.check == "subdevices.chain"' "${flags[@]}"
}

test_device_that_cannot_be_split_skips_subdevices() {
	POCL_DEVICES=basic soak 3 --workloads subdevices,fill --kinds coarse
	expect_json out '.reasons | any(contains("cannot be split"))'
}

test_intels_sub_devices_race_each_other() {
	need_two_cores
	use_runtime_with_its_issues intel
	soak_until '.devices[0].workloads[0].overlaps > 0' --workloads subdevices --kinds fine-atomic --threads 1 "${known[@]}"
}

test_revision_of_command_buffers_that_was_never_run_is_skipped() {
	expect_status 0 svmsoak devices --json
	json_is out '.devices[0].driver | startswith("3.1")' || skip "it needs PoCL 3.1"
	soak 3 --workloads cmdbuf,fill --kinds coarse --devices 0
	expect_json out '.reasons | any(contains("revision 0.9.0 of cl_khr_command_buffer"))'
}

test_command_buffers_pass_in_both_revisions() {
	local runtime
	for runtime in pocl intel; do
		use_runtime_with_its_issues "$runtime"
		soak 0 --workloads cmdbuf --kinds coarse,fine --devices 0 "${known[@]}"
		expect_json out '.devices[0].workloads | all(.rounds > 0 and .bytes_verified > 0)'
	done
}

test_faults_of_command_buffers_are_caught() {
	need_two_cores
	use_runtime pocl
	local flags=(--workloads cmdbuf --kinds coarse --devices 0)
	inject rerun-drops-fill 1 1
	expect_caught '.check == "cmdbuf.run" and (.message | test("after run [2-4] "))' "${flags[@]}"
	inject short-recorded-copy 1 1
	expect_caught '.check == "cmdbuf.run"' "${flags[@]}"
	inject command-buffer-ignores-wait-list 1 1
	expect_caught '.check == "cmdbuf.run"' "${flags[@]}"
}

run_tests
