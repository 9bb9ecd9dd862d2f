#!/bin/bash
# Tokens, TLS and limits.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

bearer() { # FILE
	echo "Authorization: Bearer $(<"$1")"
}

test_tokens_on_loopback() {
	start_daemon --no-autostart --devices 9
	[[ $(stat -c %a state/token state/read-token) == $'640\n640' ]] || fail "$(ls -l state)"
	local token wrong route
	token=$(<state/token)
	[[ $token =~ ^[0-9a-f]{64}$ ]] || fail "a token of ${#token} characters"

	for route in /v1/runs /v1/runs/1/{stop,pause,resume}; do
		expect_problem 401 'needs a token' "$route" -d ''
		expect_problem 403 'read-only token' "$route" -d '' -H "$(bearer state/read-token)"
	done
	for wrong in "${token%?}" "${token}0" "x${token#?}"; do
		expect_problem 401 "not one of this daemon's" /v1/runs -d '' -H "Authorization: Bearer $wrong"
	done
	[[ $(get /v1/runs -d '' -H 'Authorization: Bearer ') == 401 ]]
	for wrong in "Basic $token" "$token"; do
		expect_problem 401 "must be 'Bearer TOKEN'" /v1/runs -d '' -H "Authorization: $wrong"
	done
	expect_text headers 'WWW-Authenticate: Bearer'
	expect_answer /v1/runs '.runs == []'

	expect_problem 401 'needs a token' /v1/token
	expect_problem 401 "not one of this daemon's" /v1/token -H "Authorization: Bearer ${token}0"
	[[ $(get /v1/token -H "$(bearer state/token)") == 200 ]]
	expect_json answer '.allows == "control"'
	[[ $(get /v1/token -H "$(bearer state/read-token)") == 200 ]]
	expect_json answer '.allows == "read"'

	expect_problem 403 'Host' /v1/status -H 'Host: 127.0.0.1.rebound.example'
	expect_problem 403 'Host' /v1/status -H 'Host:' --http1.0
	[[ $(get /v1/status -H 'Host: lab4.example' -H "$(bearer state/read-token)") == 200 ]]
	! grep -F -f state/token -f state/read-token daemon.log answer || fail "a token has leaked"

	stop_daemon
	start_daemon --no-autostart --devices 9
	[[ $(<state/token) == "$token" ]] || fail "the token changed with a restart"
	stop_daemon
}

test_client_finds_the_token() {
	export XDG_STATE_HOME=$PWD/home
	start_daemon --no-autostart --devices 9 --state-dir home/svmsoak
	expect_status 0 svmsoak start --url "$url"
	XDG_STATE_HOME=$PWD/elsewhere expect_status 1 svmsoak stop --url "$url"
	expect_text err 'elsewhere/svmsoak/token'

	printf '[daemon]\nlisten = %s\ntoken_file = home/svmsoak/token\n' "${url#http://}" >client.conf
	XDG_STATE_HOME=$PWD/elsewhere expect_status 0 svmsoak stop --daemon-config client.conf
	stop_daemon
}

test_token_of_the_operators_own() {
	printf 'a-token-that-we-chose\r\n' >ours
	start_daemon --no-autostart --devices 9 --token-file ours
	[[ $(get /v1/runs -d '' -H 'authorization: bearer a-token-that-we-chose') == 201 ]]
	stop_daemon

	local daemon_flags=(--config svmsoak.conf --state-dir state --listen 127.0.0.1:0 --no-autostart)
	expect_status 1 timeout 60 svmsoakd "${daemon_flags[@]}" --token-file ours --read-token-file ours
	expect_text err 'must hold different tokens'
	echo >ours
	expect_status 1 timeout 60 svmsoakd "${daemon_flags[@]}" --token-file ours
	expect_text err 'ours must hold a token'
}

test_off_loopback_needs_tls_and_tokens() {
	make_certificate ours
	make_certificate other
	local check=(svmsoakd --config /dev/null --check --listen 0.0.0.0:0) route
	expect_status 2 "${check[@]}"
	expect_text err 'not a loopback address'
	expect_status 0 "${check[@]}" --allow-plain-http
	expect_status 2 "${check[@]}" --tls-cert ours.crt
	expect_status 2 "${check[@]}" --tls-cert ours.crt --tls-key absent.key
	expect_text err 'bad tls_key: cannot open absent.key'
	expect_status 2 "${check[@]}" --tls-cert ours.crt --tls-key other.key
	expect_text err 'a PEM certificate and its key'

	start_daemon --no-autostart --listen 0.0.0.0:0 --tls-cert ours.crt --tls-key ours.key "${ONE_PAIR[@]}"
	url=https://127.0.0.1:${url##*:}
	export CURL_CA_BUNDLE=$PWD/ours.crt
	[[ $(get /healthz -H 'Host: lab4.example') == 200 ]]
	[[ $(get /openapi.json -H "$(bearer state/read-token)") == 200 ]]
	expect_json answer '.paths | has("/v1/status")'
	for route in $(jq -r '.paths | keys[] | sub("{id}"; "1")' answer) /nothing; do
		[[ $route =~ ^/(healthz|web/.*|)$ ]] || expect_problem 401 'needs a token' "$route"
	done
	# What is open is what was compiled in, and so holds no data.
	[[ $(get /) == 200 ]]
	cmp answer "$SOURCE_DIR/src/web/index.html"
	for route in "$SOURCE_DIR"/src/web/*; do
		[[ $(get "/web/${route##*/}") == 200 ]]
		cmp answer "$route"
	done
	expect_problem 404 'no file' /web/../v1/status --path-as-is
	expect_problem 403 'read-only token' /v1/runs -d '' -H "$(bearer state/read-token)"
	! curl -s --max-time 10 "${url/https/http}/healthz" || fail "it answers in the clear"

	client 1 start --ca-file other.crt
	expect_text err 'cannot trust'
	client 0 start --ca-file ours.crt --duration 0.1s
	expect_status 0 svmsoak wait --url "$url" --ca-file ours.crt --token-file state/read-token
	stop_daemon
}

test_body_and_page_limits() {
	start_daemon --no-autostart --devices 9
	printf '{}%65535s' '' >large
	expect_problem 413 '64 KiB' /v1/runs -H "$(bearer state/token)" --data-binary @large
	expect_problem 413 '64 KiB' /v1/runs -H "$(bearer state/token)" --data-binary @large -H 'Transfer-Encoding: chunked'
	expect_problem 413 '64 KiB' /v1/runs -H "$(bearer state/token)" -d '' -H 'Content-Length: 9999999999'
	expect_problem 400 'from 1 to 1000' '/v1/runs?limit=1001'
	expect_answer /v1/runs '.runs == []'
	truncate -s 65536 large
	expect_post 201 '.id == 1' /v1/runs @large
	stop_daemon
}

test_slow_and_idle_clients_lock_nobody_out() {
	start_daemon --no-autostart
	local connections=() connection
	while ((${#connections[@]} < 500)); do
		exec {connection}<>"/dev/tcp/127.0.0.1/${url##*:}"
		connections+=("$connection")
		((${#connections[@]} % 2)) || printf 'GET /v1/status HTTP/1.1\r\nHost: local' >&"$connection"
	done
	expect_answer /v1/status '.state == "idle"'
	timeout 10 cat <&"${connections[0]}" >dismissal
	expect_text dismissal 'HTTP/1.1 429'
	expect_text dismissal 'the limit is 256 connections'
	stop_daemon
}

run_tests
