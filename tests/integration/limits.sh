#!/bin/bash
# svmsoak baseline, and the limits that it prints.
# shellcheck source=tests/integration/lib-reports.sh
. "$(dirname "$0")/lib-reports.sh"

good_run() { # FILE SWEEP-GB/S [FILTER]
	make_up_run "$1" ".devices |= .[:1] | .verdict = \"pass\" | .reasons = []
		| (.failures, .samples) |= map(select(.device == \"card-0\"))
		| .devices[0].measured = {sweep_bytes_per_second: ($2 * 1e9)} | ${3:-.}"
}

test_baseline_lies_a_margin_beyond_each_model() {
	good_run a.json 3000 '.samples[3].sensors.core_celsius = 77 | .devices[0].measured.heat_watts = 700'
	good_run b.json 2900
	good_run c.json 500 '.devices[0] += {name: "Small GPU", sensors_peak: {core_celsius: 72}}'
	expect_status 0 svmsoak baseline a.json b.json c.json
	sed -E 's/ +# .*//' out | grep -E '^\[|sweep|core|watts' >limits
	diff limits - <<-END
		[Example GPU]
		min_sweep_bytes_per_second = 2610 GB/s
		#min_heat_watts = 560 W
		max_core_celsius = 85 C
		[Small GPU]
		min_sweep_bytes_per_second = 450 GB/s
		max_core_celsius = 80 C
	END
	touch svmsoak.conf
	mv out printed.conf
	expect_status 0 svmsoakd --check --config svmsoak.conf --limits printed.conf
	expect_status 0 svmsoak baseline --margin 50% c.json
	expect_text out '= 250 GB/s'
	expect_no_text out min_bytes_per_second
	good_run unmeasured.json 0 '.devices[0].measured = {}'
	expect_status 0 svmsoak baseline unmeasured.json
	grep -q '^min_bytes_per_second = 500 GB/s' out
	expect_status 2 svmsoak baseline --margin 100% c.json
}

# The best and the worst that one sound H100 has given.
test_baseline_allows_for_what_varies_on_a_sound_card() {
	good_run best.json 3041 '.devices[0].measured += {heat_watts: 751, link_both_ways_bytes_per_second: 99.5e9,
		fp32_per_second: 64.2e12, fp64_per_second: 32.5e12}'
	expect_status 0 svmsoak baseline best.json
	awk '/^min_(heat|link|fp)/ { print $3 }' out | jq -s '{minimums: .}' >printed
	expect_json printed '[.minimums, [85.8, 58.5, 29.6, 646]] | transpose[] | .[0] / .[1] | . > 0.8 and . < 0.95'
}

test_baseline_refuses_what_is_not_a_known_good_soak() {
	good_run good.json 3000
	make_up_run failed.json
	good_run check.json 3000 '.check = true'
	good_run narrow.json 3000 '.failures[0] += {class: "degraded", check: "rating.link"}'
	expect_status 2 svmsoak baseline good.json failed.json check.json narrow.json absent.json
	[[ ! -s out ]] || fail "limits were printed"
	expect_text err 'failed.json is not a run of known-good cards: its verdict is fail'
	expect_text err 'check.json is a check only'
	expect_text err 'narrow.json is not a run of known-good cards: it has a degraded warning'
	expect_text err 'cannot open absent.json'
	expect_status 2 svmsoak baseline
}

test_card_passes_its_own_baseline_and_fails_when_hotter() {
	pose_as_card_with_sensors
	soak 0 "${ONE_PAIR[@]}" --no-background-load
	mv out good.json
	expect_status 0 svmsoak baseline good.json --margin 99%
	mv out limits.conf
	soak 0 "${ONE_PAIR[@]}" --no-background-load --limits limits.conf
	set_sensors core_celsius=70
	soak 1 "${ONE_PAIR[@]}" --no-background-load --limits limits.conf
	expect_json out '.reasons[0] | contains("70 C, above the limit of 69 C") and contains("serial S1")'
	expect_json out '.devices[0].action == "check_cooling" and any(.failures[]; .check == "limit.core_celsius")'

	echo 'max_core_celsius = hot' >>limits.conf
	soak 2 --limits limits.conf
	expect_text err "limits.conf:$(wc -l <limits.conf): bad max_core_celsius 'hot'"
}

write_limit() { # FILE LINE
	[[ -f devices.json ]] || svmsoak devices --json >devices.json
	printf '[%s]\n%s\n' "$(jq -r '.devices[0].name' devices.json)" "$2" >"$1"
}

test_resumed_run_keeps_its_limits() {
	write_limit limits.conf 'min_memory_bytes = 900 TiB'
	start_daemon "${ONE_PAIR[@]}" --limits limits.conf
	await_testing 0
	kill_daemon
	rm limits.conf
	start_daemon "${ONE_PAIR[@]}"
	await_testing 0
	client 0 stop --json
	expect_json out '.id == 1 and .verdict == "fail" and (.reasons[0] | contains("below the limit of"))'
	stop_daemon
}

test_request_sends_limits_and_names_no_file() {
	write_limit own.conf 'min_memory_bytes = 900 TiB'
	write_limit sent.conf 'min_memory_bytes = 1 MiB'
	echo 'a secret' >secret
	start_daemon "${ONE_PAIR[@]}" --no-autostart --duration 0.1s --limits own.conf
	local body
	for body in '{"limits": "secret"}' '{"LIMITS": "sent.conf"}' '{"limits": "absent"}'; do
		expect_post 400 '.detail | contains("cannot name a file") and (contains("secret") | not)' /v1/runs "$body"
	done
	expect_post 400 '.detail | contains("unknown limit")' /v1/runs '{"limits": {"a": {"speed": 1}}}'
	expect_post 400 '.detail | contains("must be a number")' /v1/runs '{"limits": {"a": {"min_heat_watts": "1"}}}'

	client 0 start
	client 1 wait
	client 0 start --limits sent.conf
	client 0 wait --json
	expect_json out '[.limits[]] == [{min_memory_bytes: 1048576}]'
	client 0 start --limits none
	client 0 wait --json
	expect_json out '.limits == null'

	echo 'nonsense' >>own.conf
	kill -HUP "$daemon"
	eventually answer_is /v1/status '.reload_error // "" | contains("own.conf:3")'
	stop_daemon
}

run_tests
