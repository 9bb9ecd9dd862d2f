#!/bin/bash
# svmsoak status of several daemons, and wait --fail-fast.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

serve() { # FILE...; sets the array $hosts
	command -v python3 >/dev/null || skip "python3 is missing"
	in_background python3 "$SOURCE_DIR/tests/integration/canned-hosts.py" "$@" >ports
	eventually awk -v count=$# 'END { exit NR != count }' ports
	mapfile -t hosts < <(sed 's/^/127.0.0.1:/' ports)
	printf '%s\n' "${hosts[@]}" >hosts
}

status_of_old_run() { # NAME FILE [FILTER]; what release 0.2.0 answers after that run
	jq "{version: \"0.2.0\", state: \"idle\", run: (del(.samples) | ${3:-.})}" "$SOURCE_DIR/tests/data/0.2.0/$1.json" >"$2"
}

expect_line() { # NUMBER PATTERN
	sed -n "$1p" out | grep -qE -- "$2" || fail "line $1 is not '$2':"$'\n'"$(cat out)"
}

test_each_gpu_has_a_line_and_the_bad_one_is_first() {
	status_of_old_run pass sound
	serve sound
	pose_as_eight_cards
	spoil_card 5
	start_daemon "${EIGHT_CARDS[@]}" --duration 0.3s
	await_idle
	expect_status 0 svmsoak status --url "http://${hosts[0]}" --url="$url"
	expect_line 1 '^Hosts: 1 fail, 1 pass. Devices: 1 fail, 8 pass.$'
	expect_line 3 "^${url#http://} +GPU 5 .* 1651724080175 fail .* replace$"
	(($(wc -l <out) == 11 && $(wc -L <out) <= 100)) || fail "$(cat out)"
	expect_status 0 svmsoak status --hosts hosts --url "$url" --verbose
	expect_text out 'stuck at'

	client 0 start --devices 2
	client 0 wait
	expect_status 0 svmsoak status --url "$url" --hosts hosts
	expect_line 1 '^Hosts: 1 fail, 1 pass. Devices: 1 fail, 8 pass.$'
	expect_line 3 'GPU 5 .* replace \(run 1\)$'
	expect_status 0 svmsoak status --url "$url" --hosts hosts --json
	expect_json out '[.hosts[].verdict] == ["fail", "pass"] and (.hosts[0].status.earlier_devices | length == 7)'
	client 0 status
	grep -qE '^GPU 5 .* replace \(run 1\)$' out || fail "$(cat out)"
	stop_daemon
}

test_summed_status_gives_the_same_lines() {
	start_daemon --workloads fill,copy --duration 0.2s
	await_idle
	[[ $(get /v1/status) == 200 ]]
	mv answer whole
	[[ $(get '/v1/status?workloads=summed') == 200 ]]
	expect_json answer ".run.devices[0].workloads | length == 1
		and .[0].bytes_moved == $(jq '[.run.devices[0].workloads[].bytes_moved] | add' whole)"
	[[ $(get '/v1/status?workloads=some') == 400 ]]
	serve whole
	expect_status 0 svmsoak status --url "$url" --hosts hosts
	expect_line 4 ' pass .* GB/s'
	(($(awk 'NR > 2 { $1 = ""; print }' out | uniq | wc -l) == 1)) || fail "$(cat out)"
	stop_daemon
}

test_host_that_shows_no_run_is_a_line_and_changes_the_status() {
	status_of_old_run pass sound
	status_of_old_run fail false-pass '.verdict = "pass"'
	echo '{"version": "0.3.0", "state": "idle", "run": null}' >unused
	echo '<html>' >page
	echo '{"status": "ok"}' >other
	serve sound false-pass unused page other endless
	local i causes=('' 'its verdict is pass, which' 'there has been no run' 'that is not svmsoakd' 'not the status of svmsoakd'
		'larger than 64')
	for i in {1..5}; do
		expect_status 1 svmsoak status --url "${hosts[0]}" --url "${hosts[i]}" --timeout 1m
		expect_line 1 '^Hosts: 1 unknown, 1 pass'
		expect_line 3 "^${hosts[i]} .*${causes[i]}"
	done
	start_daemon --no-autostart
	stop_daemon
	expect_status 1 svmsoak status --url "${hosts[0]}" --url "$url" --json
	expect_json out ".hosts | (.[0] | has(\"error\") | not) and (.[1] | .url == \"$url\" and .verdict == \"unknown\"
		and (.error | startswith(\"no answer\")))"
}

# One after the other, they would take five minutes. There are more than are asked at once.
test_silent_hosts_are_awaited_side_by_side() {
	local silent
	mapfile -t silent < <(yes silent | head -n 300)
	serve "${silent[@]}"
	expect_status 1 timeout 60 svmsoak status --hosts hosts --timeout 1s
	(($(grep -c ' no answer in 1s$' out) == 300)) || fail "$(head out)"
}

test_older_daemons_and_what_is_wrong_with_no_device() {
	status_of_old_run fail failed
	status_of_old_run pass short '.verdict = "incomplete" | .reasons = ["found 1 of the 8 devices expected\u001b[2J"]'
	serve short failed
	expect_status 0 svmsoak status --hosts hosts
	expect_line 3 "^${hosts[1]} .* fail .* [a-z_]+$"
	expect_line 4 "^${hosts[0]} +incomplete: found 1 of the 8 devices expected\?\[2J$"
}

test_tokens_and_tls() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=svmsoak \
		-addext subjectAltName=IP:127.0.0.1,DNS:localhost -keyout lab.key -out lab.crt 2>/dev/null
	start_daemon --listen 0.0.0.0:0 --tls-cert lab.crt --tls-key lab.key "${ONE_PAIR[@]}"
	printf '%s\n' {127.0.0.1,localhost}:"${url##*:}" >hosts
	expect_status 0 svmsoak status --hosts hosts --ca-file lab.crt --token-file state/read-token
	expect_line 1 '^Hosts: 2 pending'
	echo wrong >wrong
	expect_status 1 svmsoak status --hosts hosts --ca-file lab.crt --token-file wrong
	expect_line 3 "status 401: the token is not one of this daemon's"
	expect_status 1 svmsoak status --hosts hosts --token-file state/read-token
	expect_line 3 'does it need https'
	sed -i 's|^|https://|' hosts
	expect_status 1 svmsoak status --hosts hosts --token-file state/read-token
	expect_line 3 'cannot trust'
	stop_daemon
}

test_hosts_as_people_type_them() {
	status_of_old_run pass sound
	serve sound sound sound sound
	printf '\xef\xbb\xbf# rack 4\r\n\r\n  %s  # top\r\n"HTTP://%s/", %s,\r\n; spare\r\nhttp://%s/v1/status\r\n%s' \
		"${hosts[@]}" "${hosts[0]}" >typed
	expect_status 0 svmsoak status --hosts typed --json
	[[ $(jq -r '.hosts[].url' out) == "$(sed 's|^|http://|' hosts)" ]] || fail "$(jq '.hosts[].url' out)"

	local mistake
	for mistake in '127.0.0.1 localhost|several words' 'localhost[1-4]|is a range' 'localhost:99999|is not a host' \
		'file:///dev/null|is not a host' 'root@localhost|is not a host'; do
		printf '%s\n' "${hosts[0]}" "${mistake%|*}" >typed
		expect_status 2 svmsoak status --hosts typed
		expect_text err "typed:2: '${mistake%|*}'"
		expect_text err "${mistake#*|}"
	done
	echo '# none yet' >typed
	expect_status 2 svmsoak status --hosts typed
	expect_text err 'typed names no host'
	expect_status 2 svmsoak status --hosts absent
	expect_status 2 svmsoak status --hosts hosts --timeout 0s
}

test_other_commands_keep_the_last_url_and_say_so() {
	start_daemon --no-autostart
	client 0 runs --url "$url/elsewhere"
	expect_text err "--url $url/elsewhere is ignored"
	client 0 runs --url "$url"
	[[ ! -s err ]] || fail "$(cat err)"
	stop_daemon
}

test_wait_returns_at_the_first_failure() {
	inject dropped-fill 5
	start_daemon "${ONE_PAIR[@]}"
	client 1 wait --fail-fast --json
	expect_json out '.verdict == "fail" and .state == "running"'
	expect_answer /v1/status '.state == "running"'
	stop_daemon
	unset OPENCL_LAYERS
	start_daemon --state-dir sound "${ONE_PAIR[@]}" --duration 0.3s
	expect_status 0 svmsoak wait --url "$url" --fail-fast --json
	expect_json out '.state == "ended"'
	stop_daemon
}

run_tests
