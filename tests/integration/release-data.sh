#!/bin/bash
# A store and saved runs that release 0.2.0 wrote are still read whole.
# shellcheck source=tests/integration/lib-release.sh
. "$(dirname "$0")/lib-release.sh"

# Prints each place where the input departs from $old. An object may have gained fields.
# shellcheck disable=SC2016
readonly DEPARTURES='def departures($old; $place):
	if [type, ($old | type)] == ["object", "object"] then
		($old | keys[]) as $key
		| if has($key) then .[$key] | departures($old[$key]; "\($place).\($key)") else "\($place).\($key) is gone" end
	elif [type, ($old | type)] == ["array", "array"] and length == ($old | length) then
		range(length) as $i | .[$i] | departures($old[$i]; "\($place)[\($i)]")
	else select(. != $old) | "\($place) is \(tojson[:200]), not \($old | tojson[:200])" end;'

expect_same_values() { # FILE PART OLD-FILE
	expect_json "$1" 'type == "object"'
	expect_json "$3" 'length > 0'
	jq -r --slurpfile old "$3" "$DEPARTURES $2 | departures(\$old[0]; \"\")" "$1" >departures
	[[ ! -s departures ]] || fail "$1 departs from $3:"$'\n'"$(head -n 20 departures)"
}

# From a copy that no daemon has opened, and so none has migrated.
documents() { # TABLE CONDITION
	[[ -f untouched.db ]] || sqlite3 -bail untouched.db <"$RELEASE/store.sql" >/dev/null
	sqlite3 untouched.db "SELECT document FROM $1 WHERE $2 ORDER BY id" | jq -s .
}

stored_run() { # ID
	documents runs "id = $1" >run
	documents failures "run = $1" >records
	documents samples "run = $1" >taken
	jq -s '.[0][0] + {failures: .[1], samples: .[2]}' run records taken
}

expect_texts() { # RUN-FILE FILTER; the file out has each text that the filter gives
	local text
	jq -r "[$2 | strings] | unique[]" "$1" >texts
	[[ -s texts ]] || fail "$1 has no $2"
	while read -r text; do
		expect_text out "$text"
	done <texts
}

expect_every_format() { # RUN-FILE COMMAND...; the command takes --format, and leaves its report in the file out
	local format verdict
	verdict=$(jq -r .verdict "$1")
	for format in text html junit ocp; do
		"${@:2}" --format "$format"
		expect_texts "$1" '.plan.label, .plan.seed, .host.name, (.devices[] | .name, .serial, .workloads[].name),
			(.failures[] | .check, .message, .diagnosis.summary)'
		mv out "$format"
	done
	expect_text text "Verdict: $verdict"
	expect_text html "Verdict: <b>$verdict</b>"
	expect_text html '</html>'
	expect_no_text html 'no samples to plot'
	expect_text junit '</testsuites>'
	case $verdict in
	pass)
		expect_no_text junit '<failure'
		expect_no_text junit '<error'
		;;
	fail) expect_text junit '<failure' ;;
	*) expect_text junit '<error' ;;
	esac
	jq -s . ocp >lines
	expect_json lines ".[-1].testRunArtifact.testRunEnd.result == ({pass: \"PASS\", fail: \"FAIL\"}.$verdict // \"NOT_APPLICABLE\")"
}

expect_sensors_shown() {
	expect_text text '74 C'
	expect_text html '412 W'
	expect_json lines '[.. | .measurementSeriesElement?.value | numbers] | index(61) and index(74) and index(412)'
}

test_store_serves_every_value() {
	local id
	load_ended_runs
	start_daemon --no-autostart
	for id in 1 2 3; do
		stored_run "$id" >"$id.json"
		expect_answer "/v1/runs/$id" ".id == $id"
		expect_same_values answer . "$id.json"
		jq '{action, devices: [.devices[] | {action}]}' answer >actions
		expect_answer "/v1/runs?after=$((id + 1))" '.runs[0].action != null'
		expect_same_values answer '.runs[0]' actions
		expect_answer "/v1/runs/$id/samples" '.next == null'
		expect_same_values answer .samples taken
		jq '{failures: ., next: null}' records >page
		expect_answer "/v1/runs/$id/failures" '.next == null and all(.failures[]; .action != null)'
		expect_same_values answer . page
	done
	documents runs "id < $UNENDED_RUN" | jq reverse >newest-first
	expect_answer /v1/runs '.next == null'
	expect_same_values answer .runs newest-first
	expect_answer /v1/devices '.history | length == 2'
	expect_same_values answer .history "$RELEASE/history.json"
	expect_answer /v1/status '.state == "idle" and .run.id == 3 and .last_failed_run == 2'
	stop_daemon
	[[ $(sqlite3 state/svmsoak.db 'PRAGMA integrity_check') == ok ]]
}

test_stored_runs_render_in_every_format() {
	local id
	load_ended_runs
	start_daemon --no-autostart
	for id in 1 2 3; do
		stored_run "$id" >run.json
		expect_every_format run.json client 0 report "$id"
	done
	expect_sensors_shown
	stop_daemon
}

# A card is locked under its id, so the run is moved to one of this test's own.
test_run_that_had_not_ended_is_taken_up_and_passes() {
	local old_id new_id
	use_layer
	export DISGUISE_CARD_BYTES=$((512 << 20)) DISGUISE_NAME='Second GPU'
	expect_status 0 svmsoak devices --json
	stored_run "$UNENDED_RUN" >old.json
	old_id=$(jq -r '.devices[0].id' old.json) new_id=$(jq -r '.devices[0].id' out)
	mkdir state
	sed "s/$old_id/$new_id/g" "$RELEASE/store.sql" | sqlite3 -bail state/svmsoak.db >/dev/null

	start_daemon --no-autostart
	eventually answer_is /v1/status '.state == "paused" and .run.devices[0].phase == "paused"'
	expect_json answer ".run.tested_seconds - $(jq .tested_seconds old.json) | . >= 0 and . < 1"
	client 0 resume
	client 0 wait --json
	jq '{id, plan, started}' old.json >kept
	expect_same_values out . kept
	expect_json out '.tested_seconds >= 3 and [.failures[].check] == ["daemon.stopped"]'
	expect_json out ".devices[0].workloads[0].rounds > $(jq '.devices[0].workloads[0].rounds' old.json)"
	stop_daemon
}

test_saved_runs_render_in_every_format() {
	local run
	for run in "$RELEASE"/{pass,fail,sensors}.json; do
		expect_every_format "$run" expect_status 0 svmsoak report "$run"
	done
	expect_sensors_shown
}

test_saved_runs_are_compared() {
	expect_status 0 svmsoak compare "$RELEASE"/{pass,fail,sensors}.json
	expect_text out '2 of 3 runs passed'
	expect_texts "$RELEASE/fail.json" '.reasons[]'
}

run_tests
