#!/bin/bash
# The dashboard in Chromium. With SCREENSHOTS naming a folder, it leaves pictures there.
# shellcheck source=tests/integration/lib-reports.sh
. "$(dirname "$0")/lib-reports.sh"

close_browser() {
	exec {to_browser}>&-
	wait "$browser" || true
}

open_browser() {
	local program=${CHROMIUM:-chromium}
	need "$program" chromium
	need python3 python3
	mkfifo commands answers
	HOME=$PWD python3 "$SOURCE_DIR/tests/integration/browser.py" "$program" <commands >answers 2>browser.log &
	browser=$!
	exec {to_browser}>commands {from_browser}<answers
	trap 'end_started_processes; close_browser' EXIT
}

page() { # COMMAND ARGUMENT...
	local line=$* answer
	echo "${line//$'\n'/ }" >&"$to_browser"
	read -r answer <&"$from_browser" || answer=$(tail browser.log)
	[[ $answer == ok ]] || fail "$*: $answer"
}

expect_shown() { # SELECTOR TEXT
	[[ $2 ]] || fail "every page shows an empty text"
	page await "text('$1').includes($(jq -n --arg text "$2" '$text'))"
}

enter() { # FORM FIELD TEXT
	page click "#$1 [name=$2]"
	page await "(document.activeElement.select(), true)"
	page type "$3"
}

give_token() { # TEXT
	enter unlock token "$1"
	page click '#unlock button'
}

screenshot() { # NAME
	[[ -z ${SCREENSHOTS-} ]] || page shot "$SCREENSHOTS/$1.png"
}

test_a_run_is_started_watched_and_controlled() {
	open_browser
	pose_as_card_with_sensors
	DISGUISE_NAME=$AWKWARD_TEXT start_daemon --no-autostart "${ONE_PAIR[@]}" --kinds all
	page size 1100 900
	page open "$url"
	expect_shown main 'There has been no run'
	expect_shown '.device h2' "$AWKWARD_TEXT"
	page await "find('#start').hidden && !find('[data-action=stop]')"

	page click '[data-action=unlock]'
	give_token "$(<state/read-token)"
	page click '#start button'
	expect_shown '#notices' 'read-only token'
	page click '[data-action=lock]'
	page click '[data-action=unlock]'
	give_token "$(<state/token)"
	enter start duration soon
	page click '#start button'
	expect_shown '#notices' 'duration'
	expect_answer /v1/runs '.runs == []'
	enter start duration 1h
	enter start label "$AWKWARD_TEXT"
	page click '#start button'
	expect_shown '#run h2' "PENDING Run 1: $AWKWARD_TEXT"
	page await "find('td.pass') && !find('img') && text('.device').includes('Skipped pairs')"
	expect_shown .plots '412 W'

	page click '.device summary'
	page await "window.drawn = find('.line').getAttribute('d')"
	set_sensors core_celsius=73
	expect_shown .plots '73 °C'
	page await "find('.line').getAttribute('d') !== window.drawn && find('.device details').open"
	screenshot running

	page click '[data-action=pause]'
	expect_shown '#state' paused
	expect_answer /v1/status '.state == "paused"'
	page click '[data-action=resume]'
	expect_shown '#state' running
	page click '[data-action=stop]'
	expect_shown '#run h2' INCOMPLETE
	expect_shown '#run' 'of the 1h asked'

	stop_daemon
	expect_shown '#notices' 'The daemon is unreachable'
	page await "find('main.stale') && find('#start').hidden"
	screenshot unreachable
	start_daemon --no-autostart --listen "${url#http://}"
	page await "text('#notices') === '' && !find('.stale')"
	page errors
	stop_daemon
}

test_off_loopback_it_asks_for_the_token_and_then_shows_the_failure() {
	open_browser
	pose_as_card_with_sensors
	inject stuck-bit 30
	start_daemon --listen 0.0.0.0:0 --allow-plain-http --workloads sweep --kinds coarse --stop-on-failure --label secret
	url=http://127.0.0.1:${url##*:}
	page size 360 800
	page open "$url"
	expect_shown '#notices' 'nothing without a token'
	give_token wrong
	expect_shown '#notices' "not one of this daemon's"
	page await "!document.body.innerHTML.includes('secret') && text('main') === ''"

	client 1 wait --json
	give_token "$(<state/token)"
	expect_shown '#run h2' 'FAIL Run 1: secret'
	expect_shown '#failures' "$(jq -r '.failures[0].message' out)"
	expect_shown '#failures .diagnosis' "$(jq -r '.failures[0].diagnosis.summary' out)"
	expect_shown '#run .action' 'Replace the card'
	expect_shown '.device .action' 'Replace the card'
	expect_shown '#run' "Not watched:"
	expect_shown '#run' "$(jq -r '.devices[0].unwatched[0].advice' out)"
	page await "find('td.fail') && find('.mark') && document.title === 'svmsoak: fail'"
	page await 'innerWidth === 360 && document.documentElement.scrollWidth === 360'
	local lightness='parseInt(getComputedStyle(document.body).backgroundColor.slice(4))'
	page scheme light
	page await "$lightness > 200"
	page scheme dark
	page await "$lightness < 50"
	screenshot phone

	page click '[data-action=report]'
	eventually grep -qs '</html>' "svmsoak-$(uname -n)-1.html"
	expect_text "svmsoak-$(uname -n)-1.html" 'Verdict: <b>fail</b>'

	client 0 start --devices 9
	expect_shown '#runs' 'Run 2'
	expect_shown '#notices' 'Run 1 is the last that failed'
	page click '#runs [href="#run=1"]'
	expect_shown '#run h2' 'FAIL Run 1'
	page click '[data-action=lock]'
	page await "text('main') === ''"
	page errors

	[[ $(get / -D headers) == 200 ]]
	expect_text headers "Content-Security-Policy: default-src 'none'; script-src 'self';"
	stop_daemon
}

run_tests
