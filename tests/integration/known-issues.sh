#!/bin/bash
# The option known_issues, and the files that 'svmsoak report' writes for it.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

usual_flags=(--kinds coarse --threads 1 --strict --known-issues known)

know() { # LINE...
	printf '%s\n' "$@" >known
}

pair() { # WORKLOAD; prints a filter
	echo "(.devices[0].workloads[] | select(.name == \"$1\"))"
}

test_only_a_match_is_excused() {
	know '# a comment' 'fill.* fill coarse  # fills are short' 'event.type fill coarse' 'copy.guard copy *' 'map.guard map *'
	inject short-fill 1 1
	soak 0 --workloads fill,copy --fail-on miscompare --stop-on-failure
	expect_json out 'all(.failures[]; .severity == "warning" and .class == "miscompare" and .known_issue_line == 2
		and .known_issue == "fills are short") and .known_issues.excused == (.failures | length) and .known_issues.excused > 0'
	expect_json out '.known_issues.perhaps_fixed == [{line: 3, text: "event.type fill coarse"}, {line: 4, text: "copy.guard copy *"}]'
	mv out run.json
	expect_status 0 svmsoak report run.json --format junit
	expect_text out 'name="fill on coarse"><skipped message="known issue: fills are short (fill.'
	expect_text out '<testsuites name="svmsoak" tests="4" failures="0" errors="0" skipped="1"'
	expect_text out 'Perhaps fixed: line 4: copy.guard copy *'

	local line
	for line in 'copy.* * *' '* copy *' '* * fine' '* * * "another card"' '* * * * 0.1'; do
		know "$line"
		soak 1 --workloads fill --duration 10ms
		expect_json out '.known_issues.excused == 0'
	done
}

test_known_breakdown_leaves_the_run_complete() {
	local fault check
	while read -r fault check; do
		know "$check fill *"
		inject "$fault" 1 1
		soak 0 --workloads fill,copy,alloc --kinds coarse,fine,fine-atomic --hang-timeout 3s
		expect_json out "all(.failures[]; .check == \"$check\") and ([$(pair fill) | .excused > 0] == [true, true, true])"
		expect_json out "[$(pair copy), $(pair alloc) | .state] | unique == [\"ran\"]"
	done <<-END
		crash worker.signal
		failed-call clEnqueueSVMMemFill
	END
}

# The sweep has its round and uses up the time, and then the worker dies before its last check of that memory.
test_worker_after_a_known_breakdown_makes_up_for_its_checks() {
	know 'clEnqueueSVMMemFill fill coarse'
	inject failed-call
	soak 0 --workloads sweep,fill --duration 1ms
	expect_json out "$(pair sweep).rounds >= 2 and .known_issues.excused == 1"
}

test_known_crash_at_exit_passes() {
	know 'worker.signal - -'
	inject crash-at-exit
	soak 0 --workloads fill
	expect_json out '.known_issues.excused == 1'
}

test_known_hang_sets_its_pair_aside() {
	know 'worker.progress fill coarse'
	inject hang 1 1
	run_until "$(pair fill).state == \"set_aside\"" --workloads copy,fill "${usual_flags[@]}" --hang-timeout 3s
	expect_json out '.verdict == "pass" and .known_issues.excused == 2 and any(.devices[0].notes[]; contains("not verified"))'
}

test_stop_during_a_hang_passes_only_if_that_is_known() {
	local line verdict
	inject hang
	for verdict in pass incomplete; do
		[[ $verdict == pass ]] && line='worker.progress fill *' || line='worker.progress copy *'
		know "$line"
		rm -rf fault state
		start_daemon --workloads sweep,fill "${usual_flags[@]}"
		eventually test -s fault
		client 0 stop --json
		expect_json out ".verdict == \"$verdict\""
		stop_daemon
	done
}

test_known_error_does_not_excuse_a_lost_device() {
	know 'clEnqueueSVMMemFill fill *'
	inject lost-device 3000
	soak 1 --workloads fill --duration 60s --stop-on-failure
	expect_json out "[${FAILURES}[].check] == [\"device.fresh_context\"] and .known_issues.excused == 1"
}

# `order` tries a map first in each round.
# The fault spoils every trial. A race would not do: only a check's first records name their rounds.
test_known_failure_hides_none_later_in_its_round() {
	know 'order.map order coarse' 'event.type order coarse'
	inject skipped-kernel 1 1
	soak 1 --workloads order --seed 1
	expect_json out '[.failures[] | select(.round == 0 and (.check | startswith("order."))) | [.check, .severity]][:2]
		== [["order.map", "warning"], ["order.read", "failure"]]'
}

test_skipped_pair_is_not_run_and_no_pass_by_itself() {
	know 'skip fill coarse # it crashes' 'worker.signal fill *'
	inject crash 1 1
	soak 0 --workloads fill,copy
	[[ ! -e fault ]] || fail "a fill was issued"
	expect_json out "$(pair fill) | .state == \"skipped\" and .known_issue_line == 1 and (.reason | endswith(\"it crashes\"))"
	expect_json out '.known_issues | .skipped == 1 and .perhaps_fixed == []'
	soak 3 --workloads fill
	expect_json out 'any(.reasons[]; contains("the known issues skip all"))'
	know 'skip * *'
	soak 3
	know '* * *'
	soak 3 --workloads fill
}

test_no_line_excuses_the_hardware() {
	know '* * *'
	pose_as_nvidia_card remap_failed=1
	soak 1 --workloads fill --no-background-load
	expect_json out "any(${FAILURES}[]; .check == \"card.remap_failed\" and .known_issue == null)"
	mv out run.json
	expect_status 0 svmsoak report run.json --format known-issues
	grep -q '^# The hardware, which no line can excuse: card.remap_failed' out
	know '' 'card.remap_failed - -'
	soak 2
	expect_text err 'known:2: card.remap_failed reports the hardware'
}

test_written_file_passes_its_run_and_no_other() {
	inject short-fill 1 1
	export DISGUISE_NAME=' A "fast", #1; it'\''s [0x56a0] \ é* '$'\e[0m '
	soak 1 --workloads fill,query --known-issues none --seed 1
	mv out run.json
	expect_status 0 svmsoak report run.json --format known-issues
	mv out known
	soak 0 --workloads fill,query --seed 1
	expect_json out '.known_issues.excused > 2'
	mv out again.json
	expect_status 0 svmsoak report again.json --format known-issues
	grep -v '^# Perhaps' out | diff known -
	DISGUISE_NAME=${DISGUISE_NAME}2 soak 1 --workloads fill,query --seed 1
}

test_bad_file_is_an_error() {
	know 'fill.guard fill coarse' 'fill.guard fil coarse'
	soak 2
	expect_text err "known:2: unknown workload 'fil'"
	touch svmsoak.conf
	expect_status 2 svmsoakd --check --config svmsoak.conf --known-issues known
	expect_text err "known:2: unknown workload 'fil'"
	soak 2 --known-issues absent
	expect_text err 'cannot open absent'
}

test_resumed_run_keeps_its_lines() {
	know 'skip copy *' 'fill.* fill *' 'daemon.alive - -'
	inject short-fill 1 1
	start_daemon --workloads fill,copy "${usual_flags[@]}"
	eventually answer_is /v1/status ".run | $(pair fill).rounds > 0 and .known_issues.excused > 0"
	kill_daemon
	know 'alloc.* * *'
	start_daemon --workloads fill,copy "${usual_flags[@]}"
	await_testing 0
	client 0 stop --json
	expect_json out ".id == 1 and .verdict == \"pass\" and $(pair copy).state == \"skipped\" and $(pair fill).excused == $(pair fill).warnings"
	expect_json out '[.failures[].known_issue_line] | unique == [2, 3]'
	[[ $(get '/v1/runs/1/report?format=junit') == 200 ]]
	expect_text answer 'name="daemon.alive"><skipped'
	stop_daemon
}

test_request_sends_lines_and_names_no_file() {
	know 'fill.* fill *'
	printf '\n\ncopy.*, copy, *, A card  # sent\n' >sent
	echo 'a secret' >secret
	inject short-fill 1 1
	start_daemon --workloads fill "${usual_flags[@]}" --no-autostart --duration 0.1s
	local body
	for body in '{"known_issues": "secret"}' '{"KNOWN-ISSUES": "sent"}' '{"known_issues": "absent"}'; do
		expect_post 400 '.detail | contains("cannot name a file") and (contains("secret") | not)' /v1/runs "$body"
	done
	expect_post 400 '.detail | contains("line 2: unknown kind")' /v1/runs '{"known_issues": ["", "* * corse"]}'
	expect_post 400 '.detail | contains("line 1: it is not a string")' /v1/runs '{"known_issues": [{}]}'

	client 0 start --profile quick --duration 0.1s
	client 0 wait
	client 0 start --known-issues sent
	client 1 wait --json
	expect_json out '.known_issues.lines == [{line: 3, check: "copy.*", workload: "copy", kind: "*", device: "A card", comment: "sent"}]'
	client 0 start --known-issues none
	client 1 wait --json
	expect_json out '.known_issues == null'

	echo 'nonsense' >>known
	kill -HUP "$daemon"
	eventually answer_is /v1/status '.reload_error // "" | contains("known:2")'
	stop_daemon
}

test_replay_passes_over_what_the_run_excused() {
	inject refused-copy-that-writes 1 1
	know 'query.map_flags query *' 'query.exec_info_* query *' 'query.copy_overlap query *'
	soak 1 --workloads query --seed 1
	mv out run.json
	expect_json run.json 'any(.failures[]; .check == "query.map_flags" and .known_issue_line == 1)'
	expect_status 1 svmsoak replay run.json --json
	expect_json out '.failures | length > 0 and all(.class == "miscompare")'
	FAULT='' expect_status 0 svmsoak replay run.json
	FAULT='' expect_status 1 svmsoak replay run.json --check query.map_flags
}

run_tests
