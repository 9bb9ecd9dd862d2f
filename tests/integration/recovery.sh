#!/bin/bash
# Daemons that are stopped or killed, machines that crash, and disks that fill up.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly RECORDS='[.failures[] | [.check, .severity]]'

in_store() { # SQL
	sqlite3 state/svmsoak.db "$1"
}

is_stopping() {
	[[ $(in_store "SELECT json_extract(document, '$.stopping') FROM checkpoints") == 1 ]]
}

is_stalled() {
	[[ $(in_store "SELECT json_extract(document, '$.devices[0].is_stalled') FROM checkpoints") == 1 ]]
}

has_stored_counters() {
	[[ $(in_store "SELECT json_extract(document, '$.devices[0].workloads[0].rounds') > 0 FROM runs") == 1 ]]
}

# After a reboot the boot id is no longer the stored one.
pretend_reboot() {
	in_store "UPDATE checkpoints SET document = json_set(document, '$.boot_id', 'an earlier boot')"
}

pretend_tested() { # SECONDS
	in_store "UPDATE checkpoints SET document = json_set(document, '$.devices[0].tested_usec', CAST($1 * 1e6 AS INTEGER))"
}

pretend_hang_timeout() { # DURATION
	in_store "UPDATE runs SET document = json_set(document, '$.plan.hang_timeout', '$1')"
}

crash_machine() {
	kill_daemon
	pretend_reboot
}

# No write to the store reaches past its first page any more.
fill_disk() {
	prlimit --pid "$daemon" --fsize=4096:
}

test_wait_outlasts_restarts_and_the_run_passes() {
	start_daemon --duration 1h "${ONE_PAIR[@]}"
	local again=(--listen "${url#http://}" --duration 2h) waiter tested
	in_background svmsoak wait --url "$url" --patience 2m --json >awaited 2>wait.log
	waiter=$started
	await_testing 0.5
	client 0 pause
	eventually answer_is /v1/status '.run.devices[0].phase == "paused"'
	tested=$(jq .run.tested_seconds answer)
	eventually grep -q 'paused, 0 failures' wait.log
	stop_daemon
	pretend_reboot

	start_daemon "${again[@]}"
	eventually answer_is /v1/status '.state == "paused" and .run.devices[0].phase == "paused"'
	expect_json answer ".run.tested_seconds - $tested | . >= 0 and . < 1"
	client 0 resume
	kill_daemon
	pretend_tested 3599.5

	start_daemon "${again[@]}" --no-autostart
	expect_exit 0 "$waiter"
	expect_json awaited '.id == 1 and .verdict == "pass" and .plan.duration == "1h" and .tested_seconds >= 3600'
	expect_json awaited "$RECORDS"' == [["daemon.stopped", "warning"], ["daemon.alive", "warning"]]'
	expect_answer /v1/devices ".history[0] | .runs == 1 and .tested_seconds == $(jq .tested_seconds awaited)"
	stop_daemon
}

test_killed_daemon_loses_no_record() {
	inject wrong-fill 300
	start_daemon "${ONE_PAIR[@]}"
	eventually answer_is /v1/status '.run.verdict == "fail"'
	kill_daemon
	jq .run answer >seen

	start_daemon
	expect_answer /v1/runs/1 ".state == \"running\" and .verdict == \"fail\" and .failures[0] == $(jq '.failures[0]' seen)
		and [.plan, .started] == $(jq '[.plan, .started]' seen) and .failures[-1].class == \"interrupted\""
	await_testing
	client 0 stop
	client 1 wait
	stop_daemon
}

test_run_of_weeks_with_no_time_left_still_makes_its_last_check() {
	start_daemon --duration 5w "${ONE_PAIR[@]}"
	await_testing
	stop_daemon
	pretend_tested $((35 * 86400))
	inject wrong-fill 1
	start_daemon
	client 1 wait --json
	expect_json out '.tested_seconds >= 35 * 86400 and .failures[-1].class == "miscompare"'
	stop_daemon
}

test_restart_in_a_slow_compiler_costs_no_pass() {
	inject hang-in-compiler
	start_daemon --duration 0.1s --hang-timeout 1h "${ONE_PAIR[@]}"
	eventually test -s fault
	stop_daemon
	start_daemon
	client 0 wait
	stop_daemon
}

test_stop_outlasts_a_kill() {
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	local worker
	worker=$(worker_of "$daemon")
	echo "$worker" >>started
	kill -STOP "$worker"
	in_background svmsoak stop --url "$url" --token-file state/token 2>/dev/null
	eventually is_stopping
	kill_daemon

	start_daemon
	expect_answer /v1/status '.state == "idle" and (.run | .id == 1 and .verdict == "incomplete" and (.reasons | any(contains("not verified"))))'
	stop_daemon
}

test_machine_that_crashes_under_load_does_not_pass() {
	start_daemon "${ONE_PAIR[@]}"
	eventually has_stored_counters
	crash_machine
	start_daemon
	await_testing
	client 0 stop --json
	expect_json out '.verdict == "incomplete" and .devices[0].verdict == "incomplete" and .machine_crashes == 1'
	expect_json out '.reasons == ["CPU 0: the machine crashed while it was under load"]'
	stop_daemon
}

test_third_crash_fails_the_run_and_holds_autostart() {
	start_daemon "${ONE_PAIR[@]}"
	for _ in 1 2 3; do
		expect_answer /v1/status '.state == "running" and .run.verdict == "pending"'
		crash_machine
		start_daemon "${ONE_PAIR[@]}"
	done
	expect_answer /v1/runs/1 "$RECORDS"' | map(.[1]) == ["warning", "warning", "failure"]'
	stop_daemon

	inject crash-at-start
	start_daemon "${ONE_PAIR[@]}"
	printf '[run]\nlabel = changed\n' >svmsoak.conf
	kill -HUP "$daemon"
	eventually answer_is /v1/status '.config.run.label == "changed"'
	expect_json answer '.state == "idle" and .autostart_held and (.run | .id == 1 and .state == "ended" and .verdict == "fail")'
	[[ ! -e fault ]] || fail "the driver was loaded"
	client 0 start
	stop_daemon

	start_daemon "${ONE_PAIR[@]}"
	expect_answer /v1/status '.run.id == 3 and .autostart_held == false'
	stop_daemon
}

test_card_that_is_gone_or_changed_after_a_restart() {
	use_layer
	export DISGUISE_CARD_BYTES=$((512 << 20))
	start_daemon --duration 1h "${ONE_PAIR[@]}"
	await_testing
	stop_daemon
	cp -r state kept

	DISGUISE_NAME=Another start_daemon
	client 3 wait
	expect_text out 'Another is in its place'
	stop_daemon

	rm -r state
	cp -r kept state
	pretend_hang_timeout 5s
	DISGUISE_SERIAL=$((DISGUISE_SERIAL + 1)) start_daemon
	eventually answer_is /v1/status '.run.verdict == "fail" and .run.failures[-1].class == "device_lost"'
	expect_answer /v1/devices '.history[0].last_verdict == "fail"'
	stop_daemon
}

test_driver_that_is_late_or_absent_after_a_reboot_fails_no_card() {
	start_daemon --duration 1h "${ONE_PAIR[@]}"
	await_testing
	stop_daemon
	pretend_reboot
	pretend_tested 3599.5
	cp -r state kept
	mv vendors/* .

	start_daemon
	eventually grep -q 'not listed yet' daemon.log
	stop_daemon
	start_daemon
	eventually grep -q 'not listed yet' daemon.log
	cp ./*.icd vendors
	client 0 wait
	stop_daemon

	rm -r state vendors/*
	mv kept state
	pretend_hang_timeout 5s
	start_daemon
	client 3 wait
	expect_text out 'its driver is not up'
	stop_daemon
}

test_hang_that_a_kill_cut_short_leaves_no_pass() {
	inject hang 3000
	start_daemon --duration 1h --hang-timeout 1h "${ONE_PAIR[@]}"
	eventually is_stalled
	kill_daemon
	pretend_tested 3599.5
	unset OPENCL_LAYERS
	start_daemon
	client 3 wait
	expect_text out 'may have hung'
	stop_daemon
}

test_store_that_is_removed_is_reported() {
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	rm state/svmsoak.db*
	client 0 stop --json
	expect_json out '.verdict == "incomplete" and (.reasons[0] | contains("was removed"))'
	expect_problem 503 'cannot be stored' /healthz
	kill_daemon
}

test_full_disk_under_the_compiler_fails_no_card() {
	mkdir cache
	unshare -rm mount -t tmpfs none cache || skip "no file system can be mounted here"
	POCL_CACHE_DIR=$PWD/cache expect_status 3 unshare -rm sh -c \
		'mount -t tmpfs -o size=64k none cache; cat /dev/zero >cache/ballast; exec "$@"' - \
		timeout 120 svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 0.1s
	expect_json out '.failures == [] and (.reasons | any(contains("/cache is full")))'
}

test_full_disk_is_reported_and_makes_the_run_incomplete() {
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	fill_disk
	client 0 stop --json
	expect_json out '.verdict == "incomplete" and (.reasons[0] | contains("not stored") and contains("svmsoak.db"))'
	expect_json out '.devices[0].verdict == "incomplete"'
	expect_problem 503 'cannot be stored' /healthz
	expect_answer /v1/status '.store_error | contains("svmsoak.db")'
	expect_answer /v1/runs '[.runs[] | [.state, .verdict]] == [["ended", "incomplete"]] and .next == null'
	expect_post 507 '.detail | contains("yet to be stored")' /v1/runs

	prlimit --pid "$daemon" --fsize=unlimited:
	eventually answer_is /healthz .
	expect_answer /v1/runs '[.runs[] | [.state, .verdict]] == [["ended", "incomplete"]]'
	stop_daemon
}

test_failure_that_a_full_disk_lost_leaves_no_pass() {
	start_daemon "${ONE_PAIR[@]}"
	await_testing
	fill_disk
	kill -KILL "$(worker_of "$daemon")"
	eventually answer_is /v1/runs/1/failures '.failures[0].class == "crash"'
	kill_daemon

	start_daemon
	await_testing
	client 0 stop --json
	expect_json out '.verdict == "incomplete" and (.reasons[0] | contains("failures may be among them"))'
	expect_answer /v1/devices '.history[0].last_verdict == "incomplete"'
	stop_daemon
}

test_store_of_the_first_schema_opens_whole() {
	mkdir state
	sqlite3 state/svmsoak.db <"$SOURCE_DIR/tests/data/store-v1.sql" >/dev/null
	in_store 'SELECT document FROM runs ORDER BY id DESC' | jq -s . >runs
	in_store 'SELECT document FROM failures ORDER BY id' | jq -s . >records

	start_daemon --no-autostart
	# The findings, and what to do, are added as they are served.
	local -r as_stored='del(.. | objects | .action, .advice, .findings)'
	expect_answer /v1/runs "(.runs[1:] | $as_stored) == $(jq '.[1:]' runs) and all(.runs[].devices[]; .action and .findings)"
	expect_answer /v1/runs/1/failures "(.failures | $as_stored) == $(<records) and .failures[0].action"
	expect_answer /v1/status ".last_failed_run == 1 and (.run | .state == \"ended\" and .verdict == \"incomplete\"
		and .failures[0].class == \"interrupted\" and .devices[0].workloads == $(jq '.[0].devices[0].workloads' runs))"
	expect_answer /v1/devices ".history[0] | .runs == 3 and .last_failed_run == 1 and .last_verdict == \"incomplete\"
		and .failures == $(jq 'map(select(.severity == "failure").count) | add' records) and (.tested_seconds - $(jq 'map(.tested_seconds) | add' runs) | fabs < 0.002)"
	expect_post 201 '.id == 4' /v1/runs
	stop_daemon
	[[ $(in_store 'PRAGMA user_version; PRAGMA integrity_check') == $'2\nok' ]]
}

test_store_is_held_to_max_store_size() {
	start_daemon --devices 9
	await_idle
	stop_daemon
	in_store "INSERT INTO runs SELECT value, state, verdict, json_set(document, '$.id', value) FROM runs, generate_series(2, 3000)"
	(($(stat -c %s state/svmsoak.db) > 1 << 20))
	start_daemon --no-autostart --max-store-size 1MiB
	(($(cat state/svmsoak.db* | wc -c) <= 1 << 20)) || fail "$(ls -l state)"
	expect_answer /v1/status '.run.id == 3000'
	expect_problem 404 'no run 1' /v1/runs/1
	stop_daemon
}

test_damaged_store_is_refused_and_left_untouched() {
	start_daemon --devices 9
	stop_daemon
	local samples_page damage
	samples_page=$(in_store "SELECT rootpage - 1 FROM sqlite_master WHERE name = 'samples'")
	mv state sound
	# A page that a start does not read, a file cut short, and an empty one.
	for damage in "seek=$samples_page count=1 conv=notrunc" 'seek=3 count=0' 'count=0'; do
		rm -rf state
		cp -r sound state
		# shellcheck disable=SC2086
		dd if=/dev/zero of=state/svmsoak.db bs=4096 $damage 2>/dev/null
		cp state/svmsoak.db damaged
		expect_status 1 timeout 60 svmsoakd --config svmsoak.conf --state-dir state --listen 127.0.0.1:0 --no-autostart
		expect_text err 'state/svmsoak.db is damaged'
		cmp damaged state/svmsoak.db
	done
}

test_failed_run_still_gives_the_waiting_pairs_a_round() {
	inject crash 1 1
	soak 1 --workloads sweep,fill,alloc --kinds coarse,fine --threads 1 --duration 1ms
	expect_json out '[.devices[0].workloads[].state] == ["ran", "ran", "set_aside", "set_aside", "ran", "ran"]'
}

test_three_workers_that_verify_nothing_end_the_device() {
	inject crash 1 1
	soak 1 --workloads fill --kinds coarse,fine --threads 1 --duration 1h
	expect_json out '(.failures | length == 3) and (.reasons | any(contains("three workers in a row")))'
}

run_tests
