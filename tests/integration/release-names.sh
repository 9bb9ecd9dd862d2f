#!/bin/bash
# Every name of release 0.2.0 is still there, and its command lines still mean the same.
# shellcheck source=tests/integration/lib-release.sh
. "$(dirname "$0")/lib-release.sh"

commands() {
	svmsoak --help | awk '/^  [a-z]/ { print $1 }'
}

flags() {
	local command
	for command in $(commands); do
		svmsoak "$command" --help | awk -v command="$command" '/^  --/ { print command, $1 }'
	done
	svmsoakd --help | awk '/^  --/ { print "svmsoakd", $1 }'
}

test_commands_and_flags() {
	expect_kept command commands
	expect_kept flag flags
}

test_workloads_and_kinds() {
	expect_status 0 svmsoak workloads --json
	expect_kept workload jq -r '.workloads[].name' out
	expect_kept kind jq -r '.kinds[].name' out
}

# Each line is SECTION KEY VALUE. No value is a default, and each is spelt as the daemon gives it back.
test_config_keys() {
	local section key value
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=svmsoak \
		-addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt 2>/dev/null
	export CURL_CA_BUNDLE=$PWD/tls.crt
	pinned key >keys
	while read -r section key value; do
		printf '[%s]\n%s = %s\n' "$section" "$key" "$value"
	done <keys >svmsoak.conf
	# A daemon that ignored the file would take the usual port and folder.
	in_background svmsoakd --config svmsoak.conf --listen 127.0.0.1:0 --state-dir state 2>daemon.log
	daemon=$started
	eventually grep -q 'serving https' daemon.log
	url=$(grep -oE -m1 'https://[^/]*' daemon.log)
	expect_answer /v1/status '.state == "idle"'
	# shellcheck disable=SC2016
	expect_kept key jq -r '.config | keys[] as $section | .[$section] | to_entries[]
		| "\($section) \(.key) \([.value] | flatten | map(tostring) | join(","))"' answer
	stop_daemon
}

routes() {
	jq -r '.paths | to_entries[] | .key as $path | .value | to_entries[] | select(.key != "parameters")
		| "\(.key | ascii_upcase) \($path) \(.value.responses | keys[])"' answer
}

schemas() {
	jq -r '.components.schemas | to_entries[] | .key as $schema | .value | .. | objects
		| (.enum[]? | "\($schema) = \(.)"), (.properties | objects | to_entries[] | "\($schema) \(.key)")' answer
}

# control.sh holds the answers to this document, which also has the fields that are seldom there.
test_openapi_document() {
	start_daemon --no-autostart
	expect_answer /openapi.json '.paths'
	expect_kept route routes
	expect_kept schema schemas
	stop_daemon
}

note_fields() { # NAME FILE
	expect_json "$2" 'type == "object"'
	jq -r --arg name "$1" 'paths as $path
		| "\($name) \($path | map(if type == "number" then "[]" else ".\(.)" end) | add) \(getpath($path) | type)"' "$2" >>fields
}

note_answer() { # ROUTE
	expect_answer "${1/'{id}'/1}" .
	note_fields "$1" answer
}

# The name, the type and each label of the metrics that have a value.
metrics() {
	awk '$2 == "TYPE" { type[$3] = $4 } /^svmsoak_/ {
		gsub(/="[^"]*"/, "")
		count = split($1, words, /[{,}]/)
		print words[1], type[words[1]]
		for (i = 2; i < count; i++) print words[1], type[words[1]], words[i]
	}' answer
}

test_fields_and_metrics_of_a_live_run() {
	local route action
	pose_as_card_with_sensors
	set_sensors vbios=96.00 memory_limit_celsius=95 memory_mhz=2619 throttle_bits=4 used_bytes=1048576 pcie_replays=0 \
		lifetime_ecc_{,un}corrected=1 rows_remapped_{,un}corrected=0 remap_{pending,failed}=0
	inject stuck-bit 30
	start_daemon --no-autostart --workloads sweep --kinds coarse --threads 1 --seed 1 --label x
	expect_post 201 '.id == 1' /v1/runs
	eventually answer_is /v1/runs/1 '.verdict == "fail" and any(.samples[]; .bytes_verified > 0 and .sensors.worker_descriptors)'
	[[ $(get /metrics) == 200 ]]
	expect_kept metric metrics
	note_answer /v1/status
	for action in pause resume stop; do
		expect_post 200 '.id == 1' "/v1/runs/1/$action"
	done
	await_idle
	for route in /v1/{devices,workloads,runs} '/v1/runs/{id}'{,/failures,/samples} /healthz; do
		note_answer "$route"
	done
	expect_problem 404 'no run' /v1/runs/2
	note_fields problem answer
	stop_daemon

	expect_status 0 svmsoak devices --json
	note_fields devices out
	expect_status 0 svmsoak workloads --json
	note_fields workloads out
	jq '.devices[0].driver = "4.0" | .failures = []' "$RELEASE/sensors.json" >upgraded.json
	expect_status 0 svmsoak compare --json "$RELEASE"/{pass,fail,sensors}.json upgraded.json
	note_fields compare out
	inject short-unaligned-fill 1 1
	soak 1 "${ONE_PAIR[@]}" --seed 1 --duration 60s --stop-on-failure
	mv out run.json
	note_fields run run.json
	expect_status 1 svmsoak replay run.json --minimize --json
	note_fields replay out
	expect_kept field cat fields
}

# The first words of the lines in command-lines.txt. There is no driver, so a run ends at once and shows its plan.
plan() {
	timeout 60 svmsoak run --json "$@"
}

check() {
	timeout 60 svmsoakd --config /dev/null --listen 127.0.0.1:0 --state-dir unused --check "$@"
}

ask() { # COMMAND ARGUMENT...
	timeout 60 svmsoak "$1" --url "$url" --token-file state/token "${@:2}"
}

try_command_line() { # LINE STATUS WHERE WANTED
	eval "expect_status $2 $1" || fail "that is no command line"
	case $3 in
	plan) expect_json out ".plan | $4" ;;
	json) expect_json out "$4" ;;
	*) expect_text "$3" "$4" ;;
	esac
	[[ $2 != 2 || ! -s out ]] || fail "output after a mistake: $(cat out)"
}

test_command_lines_and_exit_statuses() {
	local line status where wanted tried=0
	rm vendors/*
	cp "$RELEASE"/{pass,fail}.json .
	cp pass.json ./-odd.json
	printf '[run]\nlabel = file\n' >run.conf
	load_ended_runs
	start_daemon --no-autostart
	while IFS='|' read -r line status where wanted; do
		[[ $line == [a-z]* ]] || continue
		(try_command_line "$line" "$status" "$where" "$wanted" </dev/null) || echo "^ from: $line" | tee -a wrong
		tried=$((tried + 1))
	done <"$RELEASE/command-lines.txt"
	((tried > 0)) || fail "there are no command lines"
	[[ ! -e wrong ]] || fail "$(wc -l <wrong) of $tried command lines have changed"
	stop_daemon
}

run_tests
