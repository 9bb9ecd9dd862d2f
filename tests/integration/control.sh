#!/bin/bash
# Starting, steering and awaiting runs from afar.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

test_start_pause_resume_stop() {
	start_daemon --no-autostart --label own "${ONE_PAIR[@]}"
	client 3 wait
	expect_text err 'there has been no run'
	client 0 start --duration 1h --seed 7 --json
	expect_json out '.id == 1 and .state == "running" and (.plan | .duration == "1h" and .seed == "0x7" and .label == "own")'
	client 1 start
	expect_text err 'run 1 is active'
	await_testing

	client 0 pause
	eventually answer_is /v1/status '.state == "paused" and .run.state == "paused" and .run.devices[0].phase == "paused"'
	local devices tested
	devices=$(jq -c '.run.devices | del(.[].sensors)' answer) tested=$(jq .run.tested_seconds answer)
	sleep 1
	expect_post 200 "(.devices | del(.[].sensors)) == $devices" /v1/runs/1/pause
	client 0 resume 1
	await_testing "$tested"
	client 0 pause

	client 0 stop --json
	expect_json out '.state == "ended" and .verdict == "incomplete" and (.reasons[0] | contains("of the 1h asked"))'
	client 3 wait
	expect_post 200 '.verdict == "incomplete"' /v1/runs/1/stop
	expect_post 409 '.detail == "run 1 has ended"' /v1/runs/1/resume
	expect_post 404 '.detail == "there is no run 5"' /v1/runs/5/stop

	client 0 start --duration 0.2s
	client 0 wait
	expect_text out 'Verdict: pass'
	expect_answer /v1/runs/2 .
	jq '.devices[0] | [.id, .tested_seconds, .workloads[0].bytes_verified]' answer >totals
	expect_answer /v1/runs/2/samples ".samples[-1] | [.device, .tested_seconds, .bytes_verified] == $(<totals)"
	expect_json answer 'any(.samples[]; .bytes_per_second > 0)'
	stop_daemon
	client 3 wait --patience 0.1s
	expect_text err 'cannot reach the daemon'
}

test_run_that_is_stopped_before_it_tests_does_not_pass() {
	inject hang-at-start
	start_daemon --hang-timeout 1h
	expect_post 200 '.state == "paused"' /v1/runs/1/pause
	expect_post 200 '.state == "ended" and .verdict == "incomplete"' /v1/runs/1/stop
	stop_daemon
}

test_profiles() {
	start_daemon --no-autostart --duration 5m --devices 9
	local body plan
	while IFS='|' read -r body plan; do
		expect_post 201 ".plan | [.duration, .emphasis, .strict] == $plan" /v1/runs "$body"
		client 0 stop
	done <<-'END'
		|["5m", "even", false]
		{"profile": "quick"}|["60s", "even", false]
		{"profile": "Burn-In"}|["8h", "memory", false]
		{"profile": "driver"}|["forever", "api", true]
		{"duration": 7200, "profile": "burn-in"}|["2h", "memory", false]
	END
	stop_daemon
}

test_bad_requests_name_the_cause_and_change_nothing() {
	start_daemon --no-autostart
	local body cause
	while IFS='|' read -r body cause; do
		expect_post 400 ".detail | contains(\"$cause\")" /v1/runs "$body"
	done <<-END
		{"duration": "1h",}|not valid JSON: line 1, column 19
		["duration"]|must be a JSON object
		{"duraton": "1h"}|'duraton'; did you mean duration?
		{"duration": "1hh"}|bad duration '1hh'
		{"duration": null}|bad duration: the wrong JSON type
		{"strict": 1}|bad strict: the wrong JSON type
		{"label": 4}|bad label: the wrong JSON type
		{"kinds": ["coarse", {}]}|bad kinds: the wrong JSON type
		{"seed": 1, "seed": 2}|duplicate object key
		{"seed": 1, "SEED": 2}|seed is given twice
		{"workloads": ["nope"]}|bad workloads 'nope'
		{"profile": "slow"}|quick, burn-in or driver
		{"token_file": "other"}|token_file is not a [run] option
		{"config": "other"}|unknown option 'config'
		{"threads": 65}|from 1 to 64
		{"label": "$(printf '%0257d' 0)"}|at most 256 bytes
	END
	expect_post 400 '.detail | contains("force")' /v1/runs/1/stop '{"force": true}'
	client 2 start --kinds fien
	expect_text err "bad kinds 'fien'"
	client 2 stop last
	expect_answer /v1/runs '.runs == []'
	stop_daemon
}

expect_documented() { # METHOD ROUTE STATUS; of the file answer
	expect_json answer 'type == "object"'
	jq -r --slurpfile api openapi.json --arg method "$1" --arg route "$2" --arg status "$3" \
		-f "$SOURCE_DIR/tests/integration/conforms.jq" answer >mismatches
	[[ ! -s mismatches ]] || fail "$*: $(cat mismatches)"
}

test_answers_are_as_the_openapi_document_says() {
	pose_as_nvidia_card part_number=692-2G520 gsp_version=580.178.04 module=2 core_mhz=1980 memory_mhz=2619
	set_files sys/class/dmi/id chassis_serial=CH4551S
	inject dropped-fill 1 50
	start_daemon --no-autostart "${ONE_PAIR[@]}"
	expect_answer /openapi.json '.openapi == "3.1.0"'
	mv answer openapi.json
	expect_documented get /v1/status "$(get /v1/status)"
	expect_documented post /v1/runs "$(post /v1/runs '{"label": "x"}')"
	expect_documented post /v1/runs "$(post /v1/runs)"
	eventually answer_is /v1/status '.run.verdict == "fail"'

	local route path status type
	for route in '/v1/runs/{id}/'{pause,resume,stop,pause}; do
		expect_documented post "$route" "$(post "${route/'{id}'/1}")"
	done
	for route in $(jq -r '.paths | to_entries[] | select(.value.get) | .key' openapi.json); do
		path=${route/'{id}'/1}
		read -r status type < <(get "${path/'{file}'/main.js}" -H "Authorization: Bearer $(<state/read-token)" \
			-w '%{http_code} %{content_type}\n')
		[[ $status == 200 ]] || fail "$route answered $status"
		expect_json openapi.json ".paths[\"$route\"].get.responses[\"200\"].content | has(\"${type%%;*}\")"
		[[ $type != application/json ]] || expect_documented get "$route" 200
	done
	expect_documented get '/v1/runs/{id}' "$(get /v1/runs/9)"
	stop_daemon
}

test_storm_of_miscompares_stays_small() {
	inject dropped-fill 1 2
	start_daemon "${ONE_PAIR[@]}" --max-size 1KiB
	eventually answer_is /v1/status '.run.devices[0].failures > 50'
	local seen checks
	seen=$(jq '.run.devices[0].failures' answer)
	kill_daemon
	checks=$(jq '[.run.failures[] | select(.severity == "failure").check] | unique | length' answer)
	(($(grep -c miscompare daemon.log) <= 5 * checks)) || fail "the log is flooded"
	[[ $(sqlite3 state/svmsoak.db "SELECT count(*) <= 5 * $checks AND sum(json_extract(document, '$.count')) >= $seen
		FROM failures WHERE json_extract(document, '$.severity') = 'failure'") == 1 ]] ||
		fail "the store has too many records, or a lower count than the $seen that a client saw"
}

run_tests
