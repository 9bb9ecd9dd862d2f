#!/bin/bash
# svmsoakd, through curl.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly ALL_HAVE_RUN='.run.devices[0].workloads // [] | length > 0 and all(.state != "waiting")'
readonly VERIFIED='[.run.devices[0].workloads[].bytes_verified // 0] | add'

test_counters_rise_and_a_stop_passes() {
	start_daemon --workloads sweep,fill --kinds coarse
	eventually answer_is /v1/status "$ALL_HAVE_RUN"
	expect_json answer '.state == "running" and .last_failed_run == null and (.version | length > 0)'
	expect_json answer '.run | .id == 1 and .verdict == "pending" and .plan.duration == "forever" and .ended == null'
	eventually answer_is /v1/status "($VERIFIED) > $(jq "$VERIFIED" answer)"
	expect_status 0 svmsoak status --url "$url"
	expect_text out 'Verdict: pending'
	stop_daemon

	start_daemon --no-autostart
	expect_answer /v1/status '.state == "idle" and .run.id == 1 and .run.state == "ended" and .run.verdict == "pass"'
	expect_status 0 svmsoak status --url "$url/" --json
	expect_json out '.run.verdict == "pass"'
	stop_daemon
	expect_status 1 svmsoak status --url "$url"
	expect_text err 'cannot reach the daemon'
}

test_routes_of_an_idle_daemon() {
	start_daemon --autostart false
	expect_answer /v1/status '.state == "idle" and has("run") and .run == null'
	eventually answer_is /v1/devices '.devices[0].type == "cpu"'
	expect_answer /v1/workloads 'any(.workloads[]; .name == "fill")'
	expect_answer /v1/profiles '.profiles | map({(.profile): .duration}) | add | .none == "forever" and ."burn-in" == "8h"'
	expect_answer /v1/runs '. == {runs: [], next: null}'
	expect_answer /healthz '.status == "ok"'
	expect_problem 404 'no route' /v1/nothing
	expect_problem 404 'no route' $'/%ff%0a"'
	expect_problem 404 'no run 9' /v1/runs/9
	expect_problem 404 'no run 9' /v1/runs/9/failures
	expect_problem 404 'no route' /v1/runs/99999999999999999999999
	expect_problem 400 'limit' '/v1/runs?limit=0'
	expect_problem 400 'after' '/v1/runs?after=-1'
	expect_problem 400 'limt' '/v1/runs?limt=1'
	expect_problem 404 'no run 9' /v1/runs/9/samples
	expect_problem 405 'only GET, HEAD, POST' /v1/runs -X DELETE
	expect_problem 403 'Host' /v1/status -H 'Host: rebound.example'
	[[ $(get /v1/status -H 'Host: localhost') == 200 ]]
	stop_daemon
}

test_failures_are_stored_and_paged() {
	inject dropped-fill 1 50
	start_daemon --duration 1s "${ONE_PAIR[@]}"
	eventually answer_is /v1/status '.state == "idle"'
	expect_json answer '.run.verdict == "fail" and .last_failed_run == 1'
	jq .run answer >live
	stop_daemon

	unset FAULT
	start_daemon --duration 0.1s "${ONE_PAIR[@]}"
	eventually answer_is /v1/status '.state == "idle"'
	expect_json answer '.run.id == 2 and .run.verdict == "pass" and .last_failed_run == 1'
	expect_answer /v1/runs/1 "del(.samples) == $(<live) and .samples[-1].failures == .devices[0].failures"
	expect_answer '/v1/runs?limit=1' '[.runs[].id] == [2] and .next == 2'
	expect_answer '/v1/runs?after=2' '[.runs[].id] == [1] and .next == null'
	expect_answer '/v1/runs/1/failures?limit=2&after=1' '[.failures[].id] == [2, 3] and .next == 3'
	expect_answer /v1/runs/1/failures ".failures == $(jq .failures live) and .next == null"
	client 0 failures 1 --json
	expect_json out ".failures == $(jq .failures live)"
	client 0 failures 1
	expect_text out 'workload fill, kind coarse'
	client 0 runs --limit 1 --json
	expect_json out '[.runs[].id] == [2] and .next == 2'
	client 0 runs
	grep -qE '^ +1 .* ended +fail ' out || fail "$(cat out)"
	client 1 wait 1

	# A restart and a clean run do not make a bad card look healthy.
	expect_answer /v1/devices ".history == [.devices[0].history] and (.history[0] | .runs == 2 and .last_failed_run == 1
		and .last_verdict == \"pass\" and .tested_seconds >= 1.1 and .failures == $(jq '.devices[0].workloads[0].failures' live))"
	client 0 status
	expect_text out 'last failed in run 1'
	stop_daemon
}

test_answers_and_stops_while_a_driver_hangs() {
	inject hang 3000
	start_daemon --hang-timeout 1h "${ONE_PAIR[@]}"
	eventually test -s fault
	for route in /v1/status /v1/devices /v1/workloads /v1/runs /v1/runs/1 /v1/runs/1/failures /healthz; do
		expect_answer "$route" 'type == "object"'
	done
	stop_daemon
	start_daemon --no-autostart
	expect_answer /v1/runs/1 '.verdict == "incomplete" and (.reasons | any(contains("when told to stop")))'
	stop_daemon
}

test_answers_and_stops_while_the_listing_hangs() {
	inject hang-at-start
	start_daemon --hang-timeout 1h
	expect_answer /v1/status '.state == "running" and .run.devices == []'
	expect_answer /v1/devices '.devices == [] and (.problem | contains("still"))'
	stop_daemon
	expect_text daemon.log 'run 1 ended: incomplete'
}

test_no_gpu_leaves_the_daemon_up_with_the_reason() {
	start_daemon --devices gpu
	eventually answer_is /v1/status '.state == "idle"'
	expect_json answer '.run.verdict == "incomplete" and (.run.reasons[0] | contains("no GPU"))'
	stop_daemon
}

test_reload() {
	printf '[daemon]\nautostart = no\n' >svmsoak.conf
	start_daemon "${ONE_PAIR[@]}"
	printf '[run]\nlabel = first\n' >svmsoak.conf
	kill -HUP "$daemon"
	eventually answer_is /v1/status '.run.plan.label == "first"'

	printf '[run]\nlabel = second\n' >svmsoak.conf
	kill -HUP "$daemon"
	eventually answer_is /v1/status '.config.run.label == "second"'
	expect_json answer '.state == "running" and .run.id == 1 and .run.plan.label == "first"'

	printf '[run]\nlabel = third\nthreads = many\n' >svmsoak.conf
	kill -HUP "$daemon"
	eventually answer_is /v1/status '.reload_error // "" | contains("svmsoak.conf:3")'
	expect_json answer '.config.run.label == "second"'
	expect_text daemon.log 'the old configuration stays'

	printf '[daemon]\nmax_store_size = 2GiB\n' >svmsoak.conf
	kill -HUP "$daemon"
	eventually grep -q 'max_store_size changes only with a restart' daemon.log
	expect_answer /v1/status '.reload_error == null and .config.daemon.max_store_size == "1GiB"'
	stop_daemon
}

test_refuses_what_it_cannot_use() {
	start_daemon --no-autostart
	local quiet=(--config svmsoak.conf --no-autostart)
	expect_status 1 svmsoakd "${quiet[@]}" --state-dir state --listen 127.0.0.1:0
	expect_text err 'another svmsoakd is using'
	expect_status 1 svmsoakd "${quiet[@]}" --state-dir other --listen "${url#http://}"
	expect_text err 'cannot listen on'
	stop_daemon
}

run_tests
