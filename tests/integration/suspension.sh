#!/bin/bash
# No load runs while its supervisor does not, and that time is not tested time.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

cpu_ticks() { # ID
	awk '{ print $14 + $15 }' "/proc/$1/stat"
}

# Its timers cost it a tick now and then.
is_idle() { # ID
	local before
	before=$(cpu_ticks "$1")
	sleep 1
	(($(cpu_ticks "$1") - before <= 2))
}

is_frozen() { # ID
	[[ $(ps -o stat= -p "$1") == T* ]]
}

test_load_idles_while_the_supervisor_is_stopped() {
	pose_as_nvidia_card core_celsius=50
	start_daemon --workloads sweep,fill --kinds coarse --hang-timeout 3s
	await_testing
	local worker began=$SECONDS before
	worker=$(worker_of "$daemon")
	before=$(jq .run.tested_seconds answer)
	kill -STOP "$daemon"
	eventually is_idle "$worker"
	sleep 4
	is_idle "$worker" || fail "the load came back"
	kill -CONT "$daemon"

	eventually answer_is /v1/status '.run.devices[0].notes | any(contains("was suspended or blocked"))'
	await_testing "$(jq .run.tested_seconds answer)"
	expect_json answer ".run.tested_seconds - $before < $SECONDS - $began - 4"
	client 0 stop --json
	expect_json out '.verdict == "pass" and .failures == []'
	stop_daemon
}

is_thawed() { # ID
	[[ $(ps -o stat= -p "$1") == [RS]* ]]
}

# A call that never returns stands for any long step that does not look at the pause.
test_load_that_does_not_pause_is_frozen() {
	inject hang 20
	in_background svmsoak run "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 60s >out 2>run.log
	eventually test -s fault
	local worker
	worker=$(worker_of "$started")
	kill -STOP "$started"
	eventually is_frozen "$worker"
	kill -CONT "$started"
	eventually is_thawed "$worker"
}

test_load_idles_while_nobody_reads_the_log() {
	mkfifo log
	exec 5<>log
	inject chatter 1 1
	in_background svmsoak run --json --verbose "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 60s --hang-timeout 3s >out 2>log
	local supervisor=$started
	eventually test -s fault
	dd if=/dev/zero of=log bs=1 oflag=nonblock 2>/dev/null || true
	eventually is_idle "$(worker_of "$supervisor")"
	sleep 3
	in_background cat log >run.log
	eventually grep -aq 'was suspended or blocked' run.log
	kill -TERM "$supervisor"
	expect_exit 3 "$supervisor"
	expect_json out '.failures == []'
}

run_tests
