#!/bin/bash
# What the dashboard and the HTML report show of a run, in Chromium.
# shellcheck source=tests/integration/lib-browser.sh
. "$(dirname "$0")/lib-browser.sh"

open_report() { # RUN-FILE
	expect_status 0 svmsoak report "$1" --format html
	mv out report.html
	page open "file://$PWD/report.html"
}

# The innermost element that holds the text.
expect_on_first_screen() { # TEXT
	page await "all('body *').filter((it) => it.innerText?.includes('$1')
		&& ![...it.children].some((child) => child.innerText?.includes('$1'))).some(isOnFirstScreen)"
}

expect_answer_first() { # NAME, for the pictures
	local size text
	for size in '360 740' '1100 800'; do
		page size "$size"
		for text in 'GPU 5' 1651724080175 'Replace the card'; do
			expect_on_first_screen "$text"
		done
	done
	expect_on_first_screen 'stuck at'
	screenshot "$1"
	expect_legible "$1"
}

test_of_eight_cards_the_bad_one_comes_first() {
	open_browser
	pose_as_eight_cards
	spoil_card 5
	start_daemon "${EIGHT_CARDS[@]}" --duration 5s
	client 1 wait --json
	mv out run.json
	expect_json run.json '.devices[5].findings[0].records | length > 1'
	page open "$url"
	expect_shown '#run h2' 'FAIL Run 1'
	page await "all('#devices th:first-child').map((it) => it.innerText.at(-1)).join('').endsWith('50123467')"
	page await "/^GPU 5\s+$(jq -r '.devices[5].pci' run.json)\s+1651724080175\s+FAIL\s+[\d.]+ .B.s\s+686 W\s+75 °C\s+replace$/
		.test(text('#devices tr:nth-child(2)'))"
	expect_shown '#failures' "$(jq -r '.devices[5].findings[0].message' run.json)"
	expect_shown '#failures .diagnosis' "$(jq -r '.devices[5].findings[0].summary' run.json)"
	expect_shown '#failures .action' "$(jq -r '.devices[5].advice' run.json)"
	page await "text('#failures').split('Diagnosis').length === 2"
	expect_shown '#run' "Not watched: $(jq -r '.devices[0].unwatched[0].what' run.json)"
	page await "text('.device h2').startsWith('GPU 5') && find('td.fail') && find('.mark') && document.title === 'svmsoak: fail'"
	expect_answer_first eight

	client 0 start --devices 9
	expect_shown '#notices' 'Run 1 is the last that failed'
	page errors
	stop_daemon

	open_report run.json
	expect_answer_first eight-report
}

test_sensors_are_on_the_page_and_in_the_report() {
	open_browser
	pose_as_card_with_sensors
	set_sensors memory_mhz=2619 ecc_corrected=4
	start_daemon "${ONE_PAIR[@]}"
	page open "$url"
	local shown
	for shown in '61 °C' 'memory 66 °C' 'limit 90 °C' '412 W' 'limit 700 W' '1980 MHz' 'memory 2619 MHz' '4 corrected'; do
		expect_shown .device "$shown"
	done
	page await "/412 W/.test(text('#devices'))"
	eventually answer_is /v1/status '.run.devices[0].mean_watts == 412'
	set_sensors core_celsius=73 core_mhz=1410 instant_milliwatts=300000
	for shown in '73 °C' '1410 MHz' 'peak 1980 MHz' '300 W'; do
		expect_shown .plots "$shown"
	done
	page await "((watts) => watts > 300 && watts < 412)(text('#devices').match(/(\d+) W\s+73 °C/)?.[1])"
	page await "all('figure').slice(1).every((it) => it.querySelector('.line').getBBox().height > 0)"

	client 0 stop --json
	mv out run.json
	stop_daemon
	open_report run.json
	for shown in 'Temperature.*73.*66.*90' 'Power.*412.*700' 'Clock.*1980.*2619'; do
		page await "all('figure').some((it) => /$shown/s.test(it.textContent)
			&& [...it.querySelectorAll('.line')].some((line) => line.getBBox().height > 0))"
	done
}

# Stores of earlier versions hold such samples: one a moment after the last, and one when testing is over.
test_throughput_is_true_despite_a_short_sample() {
	open_browser
	start_daemon "${ONE_PAIR[@]}" --duration 0.1s
	await_idle
	stop_daemon
	sqlite3 state/svmsoak.db "DELETE FROM samples;
		WITH given(id, seconds, bytes) AS (VALUES (1, 0.05, 15e7), (2, 1, 1e9), (3, 2, 2e9), (4, 2.02, 206e7), (5, 2.02, 206e7))
		INSERT INTO samples(run, id, tick, document) SELECT 1, given.id, given.id, json_object('id', given.id,
			'time', document ->> 'started', 'device', document ->> '$.devices[0].id', 'tested_seconds', seconds,
			'bytes_moved', CAST(bytes AS INTEGER)) FROM given, runs;
		UPDATE runs SET document = json_set(document, '$.devices[0].tested_seconds', 2.02,
			'$.devices[0].workloads[0].bytes_moved', 2060000000)"
	start_daemon --no-autostart
	page open "$url"
	expect_shown figure 'peak 1.0 GB/s'
	expect_shown figure 'mean 1.0 GB/s'
	expect_answer /v1/runs/1 '.samples | length == 5'
	open_report answer
	page await "/peak 1\.0/.test(text('figure'))"
	stop_daemon
}

test_warnings_are_failures_exactly_when_they_fail_the_run() {
	local check=query.exec_info_name flags
	open_browser
	start_daemon --no-autostart --workloads query --kinds coarse --threads 1 --duration 0.1s
	for flags in --strict --fail-on=conformance; do
		client 0 start "$flags"
		client 1 wait --json
		page open "$url"
		expect_shown '#failures' "$check"
		expect_shown '#failures' "$(jq -r '.failures[0].message' out)"
		page await "find('td.fail') && !find('#warnings')"
	done

	printf '%s * *\n' query.exec_info_name worker.signal >known
	client 0 start --strict --known-issues known
	client 1 wait
	page open "$url"
	expect_shown '#failures' query.map_flags
	page await "!text('#failures').includes('$check') && text('#warnings').includes('$check')"
	expect_shown '#warnings' 'excused 1 record'
	expect_shown '#warnings' 'line 2: worker.signal'
	screenshot strict

	client 0 start
	client 0 wait
	page open "$url"
	page await "!find('#failures') && all('#warnings summary').length === 1 && /Known driver issues.*$check/.test(text('#warnings'))"
	stop_daemon
}

test_a_printed_report_has_every_record_or_counts_the_rest() {
	open_browser
	# shellcheck disable=SC2016
	make_up_run run.json '.failures = [range(186) as $n | .failures[-1] + {id: ($n + 1), message: "finding \($n) of many"}]'
	open_report run.json
	expect_legible report
	page media print
	page await "((shown) => shown === 186 || new RegExp('\\\\b' + (186 - shown) + ' (more|other|records)').test(text('body')))
		(new Set(text('body').match(/finding \d+ of many/g)).size)"
}

run_tests
