#!/bin/bash
# The load that keeps a card hot beside the workloads, and the move from plain buffers to SVM that goes with it.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

usual_flags=(--background-load "${ONE_PAIR[@]}")
readonly BACKGROUND='(.devices[0].workloads[] | select(.name == "background"))'
readonly MOVING=(--workloads 'sweep,fill' --kinds 'coarse,buffer' --threads 2)
readonly STILL_BUFFERS='(.devices[0].notes // [] | any(contains("plain buffers only")))'

pose_as_card() {
	use_layer
	export DISGUISE_CARD_BYTES=$((1 << 30))
}

test_it_is_on_for_cards_only_and_counts_as_its_own_work() {
	usual_flags=("${ONE_PAIR[@]}")
	soak 0
	expect_json out '[.devices[0].workloads[].name] == ["fill"]'
	pose_as_card
	soak 0 --background-load=false
	expect_json out '[.devices[0].workloads[].name] == ["fill"]'
	soak_until "$BACKGROUND.rounds > 10" "${ONE_PAIR[@]}"
	expect_json out "$BACKGROUND.bytes_verified > 0 and [.devices[0].workloads[].name] == [\"fill\", \"background\"]"
}

# The bad unit is the sixth, and is wrong once in two million operations.
test_wrong_arithmetic_is_caught() {
	inject rarely-wrong-unit 1 1
	POCL_MAX_PTHREAD_COUNT=8 expect_caught '.workload == "background" and .check == "background.agreement"'
}

test_kernel_that_does_not_run_is_caught_during_the_run() {
	inject skipped-kernel 100 7
	start_daemon "${usual_flags[@]}"
	eventually answer_is /v1/status '.run.failures | any(.workload == "background" and .check == "kernel.receipt")'
	stop_daemon
}

test_it_is_not_enough_for_a_pass() {
	inject refused-allocation 1 1
	soak 3
	expect_json out '.reasons | any(contains("nothing was tested"))'
}

test_card_that_allows_one_context_passes_without_order() {
	use_layer
	export DISGUISE_ONE_CONTEXT=1
	local skips_order='(.devices[0].workloads | any(.name == "order" and (.reason // "" | contains("second context"))))'
	soak_until "$BACKGROUND.rounds > 0" "${usual_flags[@]}"
	expect_json out '.failures == [] and (.devices[0].notes | any(contains("second context")))'
	for load in true false; do
		soak 3 --workloads fill,order --background-load="$load"
		expect_json out ".failures == [] and $skips_order"
	done
	# Nor is such a card taken for lost after a failed call.
	inject failed-call 100
	soak 1 --stop-on-failure --duration 60s
	expect_json out '[.failures[].class] == ["api_error"]'
}

test_it_rests_in_a_pause() {
	start_daemon "${usual_flags[@]}"
	eventually answer_is /v1/status ".run | $BACKGROUND.rounds > 0"
	client 0 pause
	eventually answer_is /v1/status '.run.devices[0].phase == "paused"'
	local rounds
	rounds=$(jq ".run | $BACKGROUND.rounds" answer)
	sleep 1
	expect_answer /v1/status ".run | $BACKGROUND.rounds == $rounds"
	client 0 resume
	eventually answer_is /v1/status ".run | $BACKGROUND.rounds > $rounds"
	stop_daemon
}

test_it_hides_no_hang_and_adds_no_tested_time() {
	inject hang 1
	soak 1 --duration 60s --hang-timeout 3s --stop-on-failure
	expect_json out '.tested_seconds < 1 and (.failures[0] | .class == "hang" and .workload == "fill")'
}

# The load is compiled in two contexts, and then the sweep. A compiler that seems busy would get 20 timeouts.
test_neither_it_nor_the_early_sweep_hides_a_hung_compiler() {
	inject hang-in-compiler 4
	soak 1 --workloads sweep,fill --duration 60s --hang-timeout 2s --stop-on-failure
	expect_json out '.tested_seconds > 0 and (.failures[0] | .class == "hang" and (.message | contains("clBuildProgram")))'
	expect_json out '.tested_seconds < 10'
}

# Eight chunks and a sample of plain buffer. All but the first begin as buffers.
test_buffers_are_moved_to_svm() {
	pose_as_card
	soak_until '.tested_seconds > 3' "${MOVING[@]}"
	expect_json out "($STILL_BUFFERS | not) and (.devices[0] | .covered_bytes > 0.8 * .budget_bytes)"
	# shellcheck disable=SC2016
	expect_json out '[.devices[0].workloads[] | select(.name == "sweep") | {(.kind): .bytes_verified}] | add | .coarse > .buffer'
}

test_short_run_covers_all_and_says_what_was_not_moved() {
	pose_as_card
	soak 0 "${MOVING[@]}" --duration 1ms
	expect_json out "$STILL_BUFFERS and (.devices[0] | .covered_bytes > 0.85 * .budget_bytes and .covered_bytes <= .budget_bytes and all(.workloads[]; .name == \"background\" or .state != \"waiting\"))"
}

# A bad cell that was found in a stand-in must not be looked for in the small sample of buffers alone.
test_replay_on_buffers_covers_the_stand_ins() {
	pose_as_card
	soak 0 "${MOVING[@]}" --duration 1ms
	# With more threads or kinds, a second worker would try the round on those, and allocate again.
	for kind in buffer coarse; do
		jq --arg kind "$kind" '.verdict = "fail" | .devices[0] |= (.threads = 1 | .workloads |= map(select(.kind == $kind)))
			| .failures = [{id: 1, class: "miscompare", severity: "failure",
			check: "sweep.pattern", device: .devices[0].id, workload: "sweep", kind: $kind, round: 0, count: 1}]' out >"$kind.json"
	done
	inject logged-allocations 1 1
	svmsoak replay buffer.json >replayed
	(($(grep -c allocated fault) == 1)) || fail "more than the first chunk was SVM: $(cat fault)"
	inject logged-allocations 1 1
	svmsoak replay coarse.json >replayed
	(($(grep -c allocated fault) > 4)) || fail "the bulk was not SVM: $(cat fault)"
}

test_named_kind_alone_has_no_stand_in() {
	pose_as_card
	for kind in coarse buffer; do
		soak 0 --workloads sweep,compute --kinds "$kind" --duration 1ms
		expect_json out "($STILL_BUFFERS | not) and (.devices[0] | .covered_bytes > 0.7 * .budget_bytes)"
	done
}

run_tests
