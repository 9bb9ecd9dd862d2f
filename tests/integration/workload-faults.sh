#!/bin/bash
# For each workload, the faults that it is there to find. Those that depend on timing fire at every opportunity.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly LARGE_BYTES=$((12 << 20))

expect_finding() { # WORKLOAD KIND CLASS CHECK-PATTERN [FLAG]...
	expect_caught "$IN_A_ROUND and .workload == \"$1\" and .kind == \"$2\" and .class == \"$3\" and (.check | test(\"^($4)$\"))" \
		--workloads "$1" --kinds "$2" --threads 1 "${@:5}"
}

expect_message() { # PATTERN
	expect_json out "${FAILURES}[0].message | test(\"$1\")"
}

# The run passes, and has this warning beside those that the driver earns by itself.
expect_warning() { # WORKLOAD CHECK [FLAG]...
	soak 0 --workloads "$1" --kinds coarse --threads 1 --seed 1 "${@:3}"
	expect_fired
	expect_json out "(.failures | all(.class == \"conformance\" and .severity == \"warning\"))
		and ([.failures[].check] | unique) - $POCL_WARNINGS == [\"$2\"]"
}

test_map_write_lost_at_unmap() {
	inject lost-write-at-unmap 20
	expect_finding map coarse miscompare 'map.window|map.contents'
}

test_map_that_is_stale() {
	inject stale-map 5
	expect_finding map coarse miscompare 'map.window|map.contents'
}

test_map_that_does_not_block() {
	inject unblocked-map 1 1
	expect_finding map coarse miscompare 'map.window|map.contents'
}

test_map_after_a_lossy_migration() {
	inject lossy-migration 5
	expect_finding map coarse miscompare 'map.window|map.contents'
}

test_share_after_waits_that_return_early() {
	inject unblocked-finish 1 1
	expect_finding share fine miscompare share.exchange
	expect_message 'after clFinish'
	inject unblocked-wait 20 1
	expect_caught '[.class, .check] | . == ["miscompare", "share.exchange"] or . == ["ordering", "event.complete"]' \
		--workloads share --kinds fine
}

test_share_with_a_kernel_that_writes_back_its_neighbours() {
	inject written-back-neighbours 1 1
	expect_finding share fine miscompare share.neighbours
}

test_share_with_a_lost_or_repeated_callback() {
	inject lost-event-callback 3
	expect_finding share fine hang callback.lost --hang-timeout 3s
	inject repeated-event-callback 3
	expect_finding share fine ordering callback.once
}

test_free_callback_that_is_lost() {
	inject lost-free-callback 5
	expect_finding free coarse hang callback.lost --hang-timeout 3s
}

test_free_callback_that_is_repeated() {
	inject repeated-free-callback 5
	expect_finding free coarse ordering callback.once
}

test_free_callback_that_is_early() {
	inject early-free-callback 1 1
	expect_finding free coarse ordering callback.early
}

test_free_that_reads_its_pointers_late() {
	inject late-read-of-pointers 1 1
	expect_finding free coarse api_error callback.pointers
}

test_chase_with_an_ignored_list() {
	inject ignored-pointer-list 1 1
	expect_finding chase coarse miscompare 'chase.value|chase.link'
}

test_chase_with_an_overread_list() {
	inject overread-pointer-list 5
	expect_finding chase coarse crash '.*'
	expect_message 'clSetKernelExecInfo'
}

test_large_with_numbers_cut_short() {
	export DISGUISE_MAX_ALLOCATION=$LARGE_BYTES FAULT_BITS=22
	inject narrow-fill-length
	expect_finding large coarse miscompare large.range
	expect_message 'within a fill'
	for number in length offset; do
		inject "narrow-copy-$number"
		expect_finding large coarse miscompare large.range
		expect_message 'within a copy'
	done
}

# The pool is a fifth of the budget, so only the sweep can make room.
test_large_borrows_from_the_sweep_and_gives_back() {
	inject logged-allocations 1 1
	DISGUISE_MAX_ALLOCATION=$LARGE_BYTES soak 0 --workloads sweep,large --kinds coarse --threads 2 --duration 2s
	expect_json out '.failures == [] and (.devices[0].workloads | length == 2 and all(.state == "ran" and .rounds > 0))'
	expect_json out '.devices[0] | .covered_bytes > 0 and .covered_bytes <= .budget_bytes'
	awk -v large="$LARGE_BYTES" -v budget=$((32 << 20)) '
		$1 != "allocated" { next }
		$4 > budget { over = 1 }
		$2 == large { loans++; next }
		!loans { field = $4 }
		loans && $4 == field { repaid = 1 }
		END { exit !(field + large > budget && repaid && !over) }' fault || fail "$(head -n 60 fault)"
}

test_large_is_skipped_when_the_budget_is_too_small() {
	soak 3 --workloads sweep,large --kinds coarse
	expect_json out '.devices[0].workloads[1] | .state == "skipped" and (.reason | contains("no room for an allocation of 1 GiB"))'
	expect_json out '.reasons | any(contains("the workload large was asked for and cannot run"))'
}

test_args_that_are_wrong() {
	for fault in wrong-vector-argument interior-argument-at-base ignored-null-argument; do
		inject "$fault" 10
		expect_finding args coarse miscompare args.report
	done
}

test_args_that_cannot_be_rebound() {
	inject refused-rebinding 1 1
	expect_warning args args.rebind
}

test_args_with_wrong_answers_on_buffers() {
	inject wrong-uses-svm
	expect_warning args args.uses_svm_whole
	inject wrong-answer-size
	expect_warning args args.uses_svm_size
}

test_order_with_ignored_wait_lists() {
	local command checks
	while read -r command checks; do
		inject "$command-ignores-wait-list" 1 1
		expect_finding order coarse ordering "$checks"
	done <<-'END'
		map order.map
		copy order.read|order.copy
		fill order.fill
		migration order.migration
	END
}

test_order_with_a_barrier_or_callback_that_does_not_wait() {
	for fault in barrier-ignores-wait-list early-event-callback; do
		inject "$fault" 1 1
		expect_finding order coarse ordering 'order.(map|read|copy|fill|free|migration|kernel|unmap|marker|empty)'
		expect_message 'a user event that a callback sets'
	done
}

test_order_with_a_free_that_does_not_wait() {
	inject free-ignores-wait-list 1 1
	expect_finding order coarse ordering order.free
}

test_spaces_without_a_barrier_or_in_narrower_groups() {
	for fault in missing-barrier halved-work-group; do
		inject "$fault" 1 1
		expect_finding spaces coarse miscompare spaces.local
	done
}

test_spaces_with_a_stage_left_out() {
	inject skipped-kernel 30
	expect_finding spaces coarse miscompare 'spaces.(private|local|global|constant)'
}

test_query_with_wrong_answers() {
	local fault at check
	while read -r fault at check; do
		inject "$fault" "$at"
		expect_warning query "$check"
	done <<-'END'
		wrong-capabilities 2 query.capabilities
		empty-allocation 1 query.alloc_size
		accepted-overlap 1 query.copy_overlap
		wrong-error 1 query.copy_overlap
	END
}

test_query_with_a_refused_copy_that_writes() {
	inject refused-copy-that-writes
	expect_finding query coarse miscompare query.contents
}

test_litmus_with_a_weakened_order() {
	need_two_cores
	inject weakened-memory-order 1 1
	expect_finding litmus coarse ordering litmus.outcome
	expect_message '^sequentially consistent store buffering'
}

test_litmus_with_a_lost_store() {
	inject lost-atomic-store 1 1
	expect_finding litmus coarse ordering litmus.outcome
}

test_race_without_overlap_is_inconclusive() {
	# atomics also has races of the device alone. litmus has then tested nothing, though it was asked for by name.
	for case in atomics:0 litmus:3; do
		inject lazy-kernel 1 1
		DISGUISE_HOST_ATOMICS=1 soak "${case#*:}" --workloads "${case%:*}" --kinds fine-atomic --threads 1 --duration 1ms
		expect_json out '.devices[0].workloads[0] | .mode != "concurrent" and .overlaps == 0 and .inconclusive > 0'
	done
}

test_random_with_ignored_wait_lists() {
	allow_driver_to_copy_freed_memory
	for command in copy fill kernel; do
		inject "$command-ignores-wait-list" 1 1
		expect_finding random coarse miscompare 'random.(tape|visit|contents)'
	done
}

test_random_with_one_wrong_command() {
	for fault in wrong-fill short-copy skipped-kernel lossy-migration; do
		inject "$fault" 40
		expect_finding random coarse miscompare 'random.(tape|visit|contents)'
	done
}

test_heat_with_a_wrong_fma() {
	inject unfused-fma 1 1
	run_until 'any(.failures[]; .check == "heat.arithmetic")' --workloads heat --kinds coarse --threads 1 --seed 1
	expect_fired
	expect_json out ".verdict == \"fail\" and any(.failures[]; $IN_A_ROUND and [.workload, .kind, .class, .check] == [\"heat\", \"coarse\", \"miscompare\",
		\"heat.arithmetic\"] and (.message | contains(\"the host's\")))"
	inject unsteady-fma 1 1
	expect_finding heat coarse miscompare heat.arithmetic
	expect_message 'its own second try'
	inject steadily-wrong-fma 1 1
	expect_finding heat coarse miscompare heat.audit
}

test_heat_and_pulse_with_a_flipped_bit() {
	for workload in heat pulse; do
		inject flipped-bit 40
		expect_finding "$workload" coarse miscompare "$workload.pattern"
	done
}

# A wide race may come upon the fault first, so the run goes on. Only the storm takes 16 steps by itself.
test_storm_of_atomics() {
	local fault check
	while read -r fault check; do
		inject "$fault" 1 1
		run_until "any(.failures[]; .check == \"$check\" and (.message | test(\"xor, 16 times .* by the device\")))" \
			--workloads atomics --kinds coarse --threads 1 --memory 4MiB --seed 1
		expect_fired
		expect_json out ".verdict == \"fail\" and (${FAILURES}[] | $IN_A_ROUND and .class == \"atomicity\"
			and .workload == \"atomics\" and .kind == \"coarse\" and (.check | IN(\"atomics.final\", \"atomics.returned\")))"
	done <<-'END'
		rarely-lost-atomic atomics.final
		rarely-wrong-atomic-return atomics.returned
	END
}

test_known_faults_of_nvidia_warn_unless_told_otherwise() {
	export DISGUISE_PLATFORM='NVIDIA CUDA'
	local fault workload class check
	while read -r fault workload class check; do
		inject "$fault" 1 1
		soak 0 --workloads "$workload" --kinds coarse --threads 1 --seed 1
		expect_fired
		# The fault may take many rounds to win its race, and only a strict run stops at a warning.
		inject "$fault" 1 1
		soak 1 --workloads "$workload" --kinds coarse --threads 1 --seed 1 --duration 60s --strict --stop-on-failure
		expect_json out ".failures | map([.class, .severity, .check]) | unique == [[\"conformance\", \"warning\", \"$check\"]]"
		inject "$fault" 1 1
		expect_finding "$workload" coarse "$class" "$check" --no-avoid-known-bugs
	done <<-'END'
		early-free-callback free ordering callback.early
		late-read-of-pointers free api_error callback.pointers
		migration-ignores-wait-list order ordering order.migration
	END
}

test_other_faults_of_nvidia_still_fail() {
	export DISGUISE_PLATFORM='NVIDIA CUDA'
	inject lossy-migration 1 1
	expect_finding map coarse miscompare 'map.window|map.contents'
	inject repeated-free-callback 5
	expect_finding free coarse ordering callback.once
	inject fill-ignores-wait-list 1 1
	expect_finding order coarse ordering order.fill
}

run_tests
