#!/bin/bash
# Operating the dashboard in Chromium: tokens, commands, focus and addresses.
# shellcheck source=tests/integration/lib-browser.sh
. "$(dirname "$0")/lib-browser.sh"

readonly IS_LOCKED="find('#start').hidden && !find('[data-action=stop]') && find('[data-action=unlock]')"

expect_focus() { # TEXT
	page await "document.activeElement.innerText === '$1'"
}

# No device is selected, so it ends at once.
make_empty_run() {
	client 0 start --devices 9
	await_idle
}

test_a_run_is_started_watched_and_stopped() {
	open_browser
	pose_as_card_with_sensors
	DISGUISE_NAME=$AWKWARD_TEXT start_daemon --no-autostart "${ONE_PAIR[@]}" --kinds all
	open_unlocked
	expect_shown '.device h2' "$AWKWARD_TEXT"
	enter start duration 1h
	enter start label "$AWKWARD_TEXT"
	page click '#start button'
	expect_shown '#run h2' "PENDING Run 1: $AWKWARD_TEXT"
	page await "find('td.pass') && !find('img') && text('.device').includes('Skipped pairs')"
	page await "/s of 1h tested, 59m \d+s left/.test(text('#run')) && find('progress').value > 0 && find('progress').max === 3600"

	page click '.device summary'
	page await "window.drawn = find('.line').getAttribute('d')"
	page await "find('.line').getAttribute('d') !== window.drawn && find('.device details').open"
	screenshot running

	page click '[data-action=stop]'
	page await "/^INCOMPLETE .* STOPPED$/.test(text('#run h2')) && !find('progress') && text('#runs').includes('stopped')"
	expect_shown main 'of the 1h asked'
	screenshot stopped

	stop_daemon
	expect_shown '#notices' 'The daemon is unreachable'
	page await "find('main.stale') && find('#start').hidden"
	expect_legible unreachable
	start_daemon --no-autostart --listen "${url#http://}"
	page await "text('#notices') === '' && !find('.stale')"
	page errors
	stop_daemon
}

test_a_wrong_or_read_only_token_is_refused_at_once() {
	open_browser
	start_daemon --no-autostart
	page open "$url"
	page click '[data-action=unlock]'
	give_token wrong
	expect_shown '#notices' "not one of this daemon's"
	page await "$IS_LOCKED"
	give_token "$(<state/read-token)"
	expect_shown '#notices' 'read-only token'
	page await "$IS_LOCKED && sessionStorage.length === 0"
	give_token "$(<state/token)"
	page await "!find('#start').hidden && text('#notices') === ''"

	# The daemon comes back with a new token.
	stop_daemon
	rm state/token
	start_daemon --no-autostart --listen "${url#http://}"
	expect_shown '#notices' "not one of this daemon's"
	page await "$IS_LOCKED && !find('.stale')"
	stop_daemon
}

test_the_read_only_token_over_tls_shows_all_and_controls_nothing() {
	open_browser
	make_certificate ours
	start_daemon --listen 0.0.0.0:0 --tls-cert ours.crt --tls-key ours.key "${ONE_PAIR[@]}" --label secret
	url=https://127.0.0.1:${url##*:}
	page trust-any-certificate
	page open "$url"
	expect_shown '#notices' 'nothing without a token'
	give_token wrong
	expect_shown '#notices' "not one of this daemon's"
	page await "!document.body.innerHTML.includes('secret') && text('main') === ''"

	give_token "$(<state/read-token)"
	expect_shown '#run h2' 'PENDING Run 1: secret'
	expect_shown '#notices' 'read-only token'
	page await "$IS_LOCKED && location.protocol === 'https:'"
	page click '[data-action=report]'
	eventually grep -qs '</html>' "svmsoak-$(uname -n)-1.html"
	expect_text "svmsoak-$(uname -n)-1.html" secret

	page click '[data-action=unlock]'
	give_token "$(<state/token)"
	page await "find('[data-action=stop]') && text('#notices') === ''"
	page click '[data-action=lock]'
	page await "text('main') === ''"
	page errors

	[[ $(get / -D headers --cacert ours.crt) == 200 ]]
	expect_text headers "Content-Security-Policy: default-src 'none'; script-src 'self';"
	stop_daemon
}

test_the_form_says_how_long_the_run_will_be() {
	open_browser
	start_daemon --no-autostart
	open_unlocked
	page await "find('[name=duration]').placeholder === 'forever'"
	expect_shown '#start' 'until it is stopped. Give a duration such as 90s, 30m, 8h or 2d.'
	page await "(find('[name=profile]').focus(), true)"
	page key ArrowDown
	page key ArrowDown
	page key ArrowDown
	page await "find('[name=profile]').value === 'burn-in' && find('[name=duration]').placeholder === '8h'"
	expect_shown '#start' 'will test for 8h.'
	expect_legible start
	enter start duration 8
	expect_shown '#start' 'will test for 8 seconds.'
	stop_daemon
}

test_errors_and_labels_do_not_outlast_their_command() {
	open_browser
	start_daemon --no-autostart --devices 9
	open_unlocked
	enter start duration soon
	enter start label first
	page click '#start button'
	expect_shown '#notices' "bad duration 'soon'"
	page await "find('[name=label]').value === 'first'"
	enter start duration 1s
	page point '#start button'
	page mouse 1
	expect_shown '#run h2' 'INCOMPLETE Run 1: first'
	page await "text('#notices') === '' && !find('#start').hidden && find('[name=label]').value === ''"

	# The next command may come from elsewhere.
	enter start duration soon
	page click '#start button'
	expect_shown '#notices' 'bad duration'
	page await "window.seen ??= performance.getEntriesByType('resource').length"
	page await "performance.getEntriesByType('resource').slice(seen).filter((it) => it.name.endsWith('status')).length > 1"
	expect_shown '#notices' 'bad duration'
	make_empty_run
	page await "text('#run h2').includes('Run 2') && text('#notices') === ''"
	stop_daemon
}

test_a_second_click_on_resume_does_not_pause() {
	open_browser
	start_daemon "${ONE_PAIR[@]}"
	await_testing 0
	client 0 pause
	open_unlocked
	page await "text('#run h2').includes('PAUSED') && document.title.includes('paused')"
	expect_shown '#notices' 'nothing is being tested'
	expect_legible paused
	screenshot paused

	# Slow enough for the page to change between the clicks, which is the worst case.
	page point '[data-action=resume]'
	page mouse 1
	expect_shown '#state' running
	page await "(window.posts = 0, window.fetch = ((send) => (path, options) =>
		(posts += options.method === 'POST', send(path, options)))(fetch))"
	page mouse 2
	page mouse 1
	page await "posts === 0 && !text('#run h2').includes('PAUSED')"
	expect_answer /v1/status '.state == "running"'
	stop_daemon
}

test_the_keyboard_keeps_its_place() {
	open_browser
	start_daemon "${ONE_PAIR[@]}"
	await_testing 0
	page open "$url"
	page await "find('#run')"
	page key Tab
	page key Tab
	expect_focus 'Unlock controls'
	page key Enter
	page await "document.activeElement.name === 'token'"
	page type "$(<state/token)"
	page key Enter
	page await "(find('[data-action=pause]').focus(), true)"
	page key Enter
	expect_shown '#state' paused
	expect_focus Pause
	page key Tab
	page key Enter
	expect_shown '#state' running
	expect_focus Resume
	page key Tab
	page key Enter
	expect_shown '#state' idle
	page await "document.activeElement === find('main')"

	page await "(find('#runs a').focus(), true)"
	make_empty_run
	expect_shown '#runs' 'Run 2'
	expect_focus 'Run 1'
	stop_daemon
}

test_the_address_names_the_run() {
	open_browser
	start_daemon --no-autostart
	make_empty_run
	page open "$url"
	page await "location.hash === '#run=1'"
	# This tab follows the newest run, and a copy of its address does not.
	make_empty_run
	page await "location.hash === '#run=2' && text('#run h2').includes('Run 2')"
	page open "$url/#run=1"
	expect_shown '#run h2' 'Run 1'
	page click '#notices a'
	page await "location.hash === '#run=2' && text('#run h2').includes('Run 2') && text('#notices') === ''"
	page await '(history.back(), true)'
	expect_shown '#run h2' 'Run 1'
	stop_daemon
}

test_a_run_that_is_not_there_is_no_outage() {
	local is_missing="text('main').includes('no such run') && !find('#run') && !find('.stale') && text('#notices') === ''" id
	open_browser
	start_daemon --no-autostart
	make_empty_run
	make_empty_run
	for id in 999 0 99999999999999999999999 seven; do
		page open "$url/#run=$id"
		page await "$is_missing && text('#runs').includes('Run 2')"
	done
	page click '#runs [href="#run=1"]'
	expect_shown '#run h2' 'Run 1'
	sqlite3 -cmd '.timeout 10000' state/svmsoak.db 'DELETE FROM runs WHERE id = 1'
	page await "$is_missing && !text('#runs').includes('Run 1')"
	stop_daemon
}

test_before_the_first_run_it_says_how_to_start_one() {
	open_browser
	start_daemon --no-autostart --devices cpu
	page open "$url"
	page await "find('.device') && text('main').includes('svmsoak start') && !text('main').includes('GPU')"
	stop_daemon
	start_daemon --no-autostart --devices gpu
	page open "$url"
	expect_shown main 'CUDA_VISIBLE_DEVICES'
	stop_daemon
}

run_tests
