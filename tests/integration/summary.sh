#!/bin/bash
# The summary of a run opens with the answer: which card is bad, and what to do.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"
readonly H100_RUN=$SOURCE_DIR/tests/data/h100-run.json

# The real run of an H100, as if the server had eight.
# shellcheck disable=SC2016
readonly EIGHT_H100S='.failures as $records | .devices[0] as $card
	| .devices = [range(8) as $n | $card + {index: $n, id: "card-\($n)", pci: "0000:\($n + 1)b:00.0", serial: "165172408017\($n)"}]
	| .failures = ([range(8) as $n | $records[] + {device: "card-\($n)"}] | to_entries | map(.value + {id: (.key + 1)}))'

expect_line() { # NUMBER PATTERN; of the file out
	sed -n "$1p" out | grep -qE -- "$2" || fail "line $1 is not '$2' in:"$'\n'"$(cat out)"
}

expect_count() { # NUMBER TEXT; of the lines of the file out
	[[ $(grep -cF -- "$2" out) == "$1" ]] || fail "'$2' is not in $1 lines of:"$'\n'"$(head -n 60 out)"
}

expect_one_screen() {
	(($(wc -l <out) <= 24 && $(wc -L <out) <= 80)) || fail "more than 24 lines of 80 columns:"$'\n'"$(cat out)"
}

summarize() { # FILTER [FLAG]...; of the eight H100s
	jq "$EIGHT_H100S | $1" "$H100_RUN" >run.json
	expect_status 0 svmsoak report run.json "${@:2}"
}

test_eight_sound_h100s_fit_one_screen() {
	summarize '.host.name = "gpu-r12-n07.lab.example.org" | .plan.label = "delivery of 3 March, rack 12"'
	expect_one_screen
	expect_line 1 '^Verdict: pass$'
	expect_line 10 '^GPU 7 +0000:8b:00.0 1651724080177 pass +3002 GB/s 687 W +78 C -$'
	expect_count 1 'driver issues: callback.early, args.rebind and 6 more'
	expect_count 1 "Not watched: the kernel's log; PCIe errors above the card;"
	expect_count 1 '8 x NVIDIA H100 80GB HBM3, driver 580.178.04, 89.9% of memory covered'
	summarize . --verbose
	expect_line 1 '^Verdict: pass$'
	expect_count 8 'its count was cut to 32 bits'
	expect_count 8 'run as root, or in the group systemd-journal'
}

test_what_only_some_cards_hide_names_them() {
	summarize '.devices[].unwatched = [] | .devices[2, 5].unwatched = [{what: "temperature", advice: "none"}]'
	expect_count 1 'Not watched: temperature on GPU 2, 5'
}

test_power_is_a_mean_where_one_is_known() {
	summarize '.devices[] |= (.mean_watts = 671.4 | .sensors_peak.power_watts = 804) | del(.devices[1].measured.heat_watts)'
	expect_line 3 '^GPU 0 .* 687 W '
	expect_line 4 '^GPU 1 .* 671 W '
}

test_run_and_check_of_eight_sound_cards_fit_one_screen() {
	pose_as_eight_cards
	expect_status 0 svmsoak run "${SMALL[@]}" "${EIGHT_CARDS[@]}" --workloads sweep,query --duration 0.3s
	expect_one_screen
	expect_count 8 ' pass '
	expect_count 1 'driver issues: '
	! grep GPU err || fail "notes or harmless warnings came before the summary"
	expect_status 0 svmsoak check
	expect_one_screen
	expect_line 5 "^GPU 2 +${bus%:*}:02.0 1651724080172 pass +- 683 W +72 C -$"
	expect_status 0 svmsoak check --verbose
	expect_count 8 'VBIOS 96.00.99.00.0D'
}

test_while_it_runs_a_failure_is_logged_once_and_the_rest_under_verbose() {
	local flags=("${SMALL[@]}" "${EIGHT_CARDS[@]}" --devices '4,5' --workloads 'sweep,query' --duration 0.3s)
	pose_as_eight_cards
	spoil_card 5
	expect_status 1 svmsoak run "${flags[@]}"
	[[ $(grep -o 'GPU .: [a-z]* in sweep\|conformance\|known bugs' err) == 'GPU 5: miscompare in sweep' ]] || fail "$(cat err)"
	rm fault
	expect_status 1 svmsoak run "${flags[@]}" --verbose --json
	expect_text err 'GPU 4: this driver has known bugs'
	expect_text err 'GPU 4: conformance in query'
	expect_json out "$FAILURES | length == $(grep -c '^svmsoak: GPU 5: miscompare' err)"
	expect_status 1 svmsoak run "${flags[@]}" --strict
	expect_text err 'GPU 4: conformance in query'
}

test_one_stuck_bit_among_eight_cards_is_told_first_and_once() {
	local command
	pose_as_eight_cards
	spoil_card 5
	start_daemon "${EIGHT_CARDS[@]}"
	eventually answer_is /v1/status '.run.devices | .[5].failures > 3 and all(.workloads[0].state == "ran")'
	for command in '0 stop' '1 wait' '0 status' '0 report 1'; do
		# shellcheck disable=SC2086
		client $command
		expect_line 1 '^Verdict: fail$'
		expect_line 3 "^GPU 5 +${bus%:*}:05.0 1651724080175 fail .* 686 W +75 C replace$"
		expect_line 12 '^GPU 5: [0-9]+ miscompares in sweep'
		expect_line 14 '^  Diagnosis: bit 21 stuck at 1'
		expect_line 15 '^  Action: replace. Replace the card'
		expect_count 1 'stuck at'
		expect_count 1 'To return GPU '
		expect_count 1 'To return GPU 5: svmsoak bundle FILE|ID --devices 5 FOLDER'
	done
	client 1 wait --verbose
	(($(grep -c 'stuck at' out) > 4)) || fail "$(cat out)"
	# shellcheck disable=SC2016
	expect_answer /v1/runs/1 '[.failures[].id] as $ids | [.devices[].findings[] | [.effect, .records]] == [["fails", $ids]]'
	client 0 report 1 --format html
	sed -n '/<header/,/<\/header/p' out | sed 's/<[^>]*>/ /g' | tr -s ' ' >header
	grep -m 1 '^ GPU' header | grep -qE '^ GPU 5 .* 1651724080175 fail .* replace' || fail "$(cat header)"
	expect_text header 'Replace the card : GPU 5 '
	expect_text header 'Diagnosis: bit 21 stuck at 1'
	expect_text out '<title>bit 21 wrongly 1'
	stop_daemon
}

test_strict_run_shows_the_records_that_failed_it() {
	local format text
	for format in '' html; do
		summarize '.plan.strict = true | (., .devices[]) |= (.verdict = "fail" | del(.action))' ${format:+--format "$format"}
		expect_text out 'and the plan is strict'
		expect_text out 'GPU 1, GPU 2, GPU 3, GPU 4, GPU 5, GPU 6, GPU 7'
		while read -r text; do
			expect_count "$([[ $format ]] && echo 9 || echo 1)" "$text"
		done < <(jq -r '.failures[].message' "$H100_RUN")
	done
	expect_count 8 '<h3>Failures</h3>'
}

test_each_bad_card_has_its_own_finding_and_a_warning_shows_with_a_pass() {
	# shellcheck disable=SC2016
	local add='def add($id; $n; $check; $severity; $text): .failures += [{id: $id, device: "card-\($n)", class: "hardware",
		severity: $severity, check: $check, count: 1, message: $text, time: .ended}] | del(.action);'
	summarize "$add"'add(70; 6; "card.inforom"; "failure"; "of six") | add(71; 2; "card.inforom"; "failure"; "of two")
		| add(72; 4; "card.pcie_replays"; "warning"; "of four") | (., .devices[2, 6]).verdict = "fail"'
	[[ $(awk 'NR > 2 && NR < 7 { printf "%s %s;", $2, $NF }' out) == '2 replace;6 replace;4 reseat;0 -;' ]] || fail "$(cat out)"
	[[ $(grep -o 'Finding: .*' out | xargs) == 'Finding: of two Finding: of six Finding: of four' ]] || fail "$(cat out)"
}

test_cards_that_were_stopped_together_are_told_once() {
	summarize '(., .devices[]) |= (.verdict = "incomplete" | del(.action))
		| .reasons = ["found 8 of the 9 devices expected", "GPU \(range(8)): it was tested for 1.\(1)s of the 1h asked"]'
	expect_count 1 'of the 1h asked'
	expect_count 1 'Reason: found 8 of the 9 devices expected'
	expect_count 1 'Action: retest.'
}

test_excused_records_and_lines_that_are_perhaps_fixed_show() {
	local format
	echo 'query.map_flags query coarse # a known one' >known
	echo 'fill.range fill coarse # mended long ago' >>known
	soak 0 --workloads query,fill --kinds coarse --known-issues known
	mv out run.json
	for format in '' html; do
		expect_status 0 svmsoak report run.json ${format:+--format "$format"}
		expect_text out 'Known issues: 1 record excused'
		expect_text out 'Perhaps fixed: line 2: fill.range fill coarse'
	done
}

run_tests
