#!/bin/bash
# Limits of the host, as batch systems set them, make a run incomplete. They fail no device, and excuse no real crash.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

# The kernel cache is empty, so that the compiler and the linker have work to do.
soak_under() { # STATUS COMMAND...
	POCL_CACHE_DIR=$PWD/cache expect_status "$1" timeout 120 "${@:2}" \
		svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 0.1s
}

expect_host_blamed() { # TEXT
	expect_json out ".failures == [] and (.reasons | any(contains(\"$1\"))) and ([.action, .devices[].action] | any(. == \"fix_host\"))"
}

need_address_space_limit() {
	[[ -z ${SANITIZED-} ]] || skip "a sanitizer reserves more address space than any limit allows"
}

start_long_run() { # FLAG...; sets $worker
	in_background svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 60s "$@" >out 2>run.log
	eventually grep -q ' left' run.log
	worker=$(worker_of "$started")
}

# A driver's own handler may swallow the first signal.
crash() { # ID
	is_gone "$1" || ! kill -SEGV "$1"
}

test_file_size() {
	soak_under 3 prlimit --fsize=$((256 << 10))
	expect_host_blamed 'ulimit -f'
	expect_text err 'File too large'
}

# From too little to load the driver, by way of too little to compile, to too little for the threads.
test_address_space() {
	need_address_space_limit
	local mib
	for mib in 100 300 400; do
		soak_under 3 prlimit --as=$((mib << 20))
		expect_host_blamed 'ulimit -v'
	done
}

test_silent_crash_with_no_address_space_left() {
	need_address_space_limit
	inject hang 20
	in_background prlimit --as=$((64 << 30)) svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 60s >out 2>run.log
	eventually test -s fault
	worker=$(worker_of "$started")
	prlimit --pid "$worker" --as=$((1 << 20))
	eventually crash "$worker"
	eventually grep -q 'ulimit -v' run.log
	kill -TERM "$started"
	expect_exit 3 "$started"
	expect_host_blamed 'ulimit -v'
}

test_open_files() {
	soak_under 3 prlimit --nofile=14
	expect_host_blamed 'Too many open files'
}

test_processes() {
	[[ -z ${SANITIZED-} ]] || skip "the leak checker needs a thread of its own"
	local stranger=(setpriv --reuid "$((50000 + BASHPID % 10000))" --regid 50000 --clear-groups)
	"${stranger[@]}" true || skip "only root can become a user without other processes"
	cp "$BUILD_DIR"/svmsoak{,-worker} .
	chmod 777 .
	PATH=$PWD:$PATH soak_under 3 prlimit --nproc=5 "${stranger[@]}"
	expect_host_blamed 'would not start a thread'
}

# PoCL keeps a work-group's private memory on its threads' stacks.
test_small_stack_is_enough() {
	expect_status 0 prlimit --stack=$((512 << 10)) svmsoak run "${SMALL[@]}" --workloads spaces --kinds coarse --duration 0.1s
}

test_locked_memory_is_not_needed() {
	expect_status 0 prlimit --memlock=0 svmsoak run "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 0.1s
}

test_kill_for_want_of_memory() {
	mkdir proc
	printf 'pgfault 9\noom_kill 4\n' >proc/vmstat
	SVMSOAK_HOST_ROOT=$PWD start_long_run
	printf 'pgfault 9\noom_kill 5\n' >proc/vmstat
	kill -KILL "$worker"
	eventually grep -q 'ran out of memory' run.log
	kill -TERM "$started"
	expect_exit 3 "$started"
	expect_host_blamed 'ran out of memory'
}

test_limits_that_were_not_hit_excuse_nothing() {
	local limits=(prlimit --fsize=$((1 << 30)) --nofile=200 --cpu=3600) fault
	[[ -n ${SANITIZED-} ]] || limits+=(--as=$((64 << 30)))
	for fault in crash exit failed-call; do
		inject "$fault" 20
		expect_status 1 "${limits[@]}" svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 60s --stop-on-failure
		expect_fired
	done
}

test_limit_under_which_a_device_was_found_does_not_explain_its_loss() {
	need_address_space_limit
	inject lost-device 3000
	expect_status 1 prlimit --as=$((64 << 30)) svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 60s
	expect_json out '.failures[-1].check == "device.listed" and all(.reasons[]; contains("ulimit") | not)'
}

test_record_of_a_crash_has_the_last_lines() {
	inject chatter 1 1
	start_long_run --stop-on-failure
	eventually awk '/that prints/ { lines++ } END { exit lines < 100 }' run.log
	kill -KILL "$worker"
	expect_exit 1 "$started"
	expect_json out '.failures[0] | .class == "crash" and (.stderr | split("\n") | length > 10 and length < 100
		and (.[:5] | all(. == "{\"a driver\": \"that prints\"}")))'
}

run_tests
