#!/bin/bash
# The workload `link` and the kind `pinned`, which the layer offers on PoCL.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly PINNED_PAIRS='.devices[0].workloads | map(select(.kind == "pinned"))'

expect_finding() { # WORKLOAD KIND CLASS CHECK [FLAG]...
	expect_caught "$IN_A_ROUND and [.workload, .kind, .class, .check] == [\"$1\", \"$2\", \"$3\", \"$4\"]" \
		--workloads "$1" --kinds "$2" --threads 1 --memory 8MiB "${@:5}"
}

expect_message() { # PATTERN
	expect_json out "${FAILURES}[0].message | test(\"$1\")"
}

offer_pinned() {
	use_layer
	export DISGUISE_PINNED=1
}

test_link_runs_on_memory_of_the_device() {
	soak_until '.devices[0].workloads | all(.[]; .state == "skipped" or .rounds >= 2)' --workloads link --memory 8MiB
	expect_json out '.failures == [] and (.devices[0].workloads | map(select(.name == "link"))
		| map(select(.state == "ran" and .operations > 1000) | .kind) == ["coarse", "buffer"]
		and (.[] | select(.kind == "fine") | .reason | contains("need not cross the link")))'
}

test_link_is_measured_only_with_long_transfers() {
	soak 0 --workloads link --kinds buffer --threads 1 --duration 1ms
	expect_json out '.devices[0].measured.link_to_device_bytes_per_second == null'
	# The layer takes a microsecond for each 500 bytes, so 500 MB/s is the most in any direction.
	inject slow-link 1 1
	FAULT_BYTES=500 soak 0 --workloads link --kinds buffer --threads 1 --duration 1ms --memory 72MiB
	expect_json out '.devices[0].measured | [.["link_\("to_device", "to_host", "both_ways")_bytes_per_second"]]
		| all(. > 1e7 and . <= 5e8)'
}

# Each large transfer takes about a tenth of a second here, and a round has 66 of them.
test_slow_link_does_not_hold_up_a_stop() {
	inject slow-link 1 1
	FAULT_BYTES=12 DISGUISE_CARD_BYTES=$((1 << 30)) \
		start_daemon --workloads link --kinds buffer --threads 1 --memory 10MiB --background-load=false
	eventually test -s fault
	client 0 stop --json
	expect_json out '.failures == [] and all(.devices[0].workloads[]; (.rounds // 0) == 0)'
	stop_daemon
}

# The third upload is the first of data that came from the device, and the second download runs beside it.
test_link_tells_which_way_the_data_went_wrong() {
	for kind in coarse buffer; do
		for at in 1 3; do
			inject wrong-upload "$at"
			expect_finding link "$kind" miscompare link.to_device
			inject wrong-download $((at / 2 + 1))
			expect_finding link "$kind" miscompare link.to_host
			expect_message '^the host found 1 wrong word .* within a transfer to the host'
		done
	done
}

test_link_with_a_fault_that_the_way_back_undoes() {
	inject wrong-both-ways 1 1
	expect_finding link buffer miscompare link.to_device
	inject wrong-both-ways 3 1
	expect_finding link buffer miscompare link.to_host
}

# The large piece makes a handful of transfers, so the fiftieth is a small one.
test_link_with_short_and_long_pieces() {
	for direction in upload:device download:host; do
		for length in short:within long:outside; do
			inject "${length%:*}-${direction%:*}" 50
			expect_finding link coarse miscompare "link.to_${direction#*:}"
			expect_message "${length#*:} a transfer to the ${direction#*:}"
		done
	done
}

# On such a card, the threads of `copy` and `alloc` take turns in the driver.
test_faults_are_caught_while_threads_take_turns() {
	export DISGUISE_CARD_BYTES=$((1 << 30)) DISGUISE_PLATFORM='NVIDIA CUDA'
	usual_flags=(--kinds coarse --threads 4 --max-size 1KiB --background-load false)
	inject short-copy 60000
	expect_caught '.check == "copy.range"' --workloads copy
	inject overlapping-allocation 300
	expect_caught '.check == "allocation.overlap"' --workloads alloc
}

test_pinned_needs_the_extension() {
	soak 3 --workloads share --kinds pinned
	expect_json out "$PINNED_PAIRS"' | any(.name == "share" and (.reason | contains("cl_nv_create_buffer")))'
}

test_pinned_needs_a_kernel_that_answers_while_it_runs() {
	offer_pinned
	inject unshared-pinned 1 1
	soak 0 --workloads share,fill --threads 1
	expect_json out ".failures == [] and ($PINNED_PAIRS"' | any(.name == "share" and (.reason | contains("in a trial"))))'
}

test_pinned_with_a_wrong_answer_in_its_trial() {
	need_two_cores
	offer_pinned
	inject wrong-pinned-answer 1 1
	expect_finding share pinned miscompare share.value
	expect_message 'in the trial'
}

test_pinned_races_host_and_device_and_covers_nothing_of_a_card() {
	need_two_cores
	offer_pinned
	DISGUISE_CARD_BYTES=$((1 << 30)) soak_until "$PINNED_PAIRS"' | all(.state == "skipped" or .overlaps > 0)' \
		--kinds pinned --threads 1 --background-load=false
	expect_json out "$PINNED_PAIRS"' | (map(select(.mode == "concurrent") | .name) | sort) == ["atomics", "litmus", "share"]
		and any(.name == "sweep" and (.reason | contains("only to race")))'
	expect_json out '.failures == [] and .devices[0].covered_bytes == 0'
}

test_pinned_without_overlap_is_inconclusive() {
	need_two_cores
	offer_pinned
	inject blocking-launch 1 1
	soak 0 --kinds pinned --threads 1 --duration 1ms
	expect_json out "$PINNED_PAIRS"' | map(select(.name == "atomics" or .name == "litmus")) | length == 2
		and all(.state == "ran" and .mode != "concurrent" and .overlaps == 0 and .operations == 0 and .inconclusive > 0)'
}

# With one thread the device cannot disturb itself, so only the watching host can tell.
test_pinned_with_a_torn_atomic() {
	need_two_cores
	offer_pinned
	inject torn-atomic 1 1
	POCL_MAX_PTHREAD_COUNT=1 expect_finding atomics pinned atomicity atomics.watched
	expect_message 'the host loaded'
}

test_pinned_with_a_lost_atomic() {
	need_two_cores
	offer_pinned
	inject lost-atomic 1 1
	expect_finding atomics pinned atomicity atomics.final
}

test_pinned_with_a_weakened_fence() {
	need_two_cores
	offer_pinned
	inject weakened-memory-order 1 1
	expect_finding litmus pinned ordering litmus.outcome
	expect_message '^sequentially consistent store buffering between host and device'
}

test_pinned_with_a_wait_that_returns_early() {
	need_two_cores
	offer_pinned
	inject unblocked-finish 1 1
	expect_finding share pinned miscompare share.exchange
}

run_tests
