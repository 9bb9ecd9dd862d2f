#!/bin/bash
# The forms of a call: for each, a fault that only it meets, and the check and the words that name it.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

# Reads lines of FAULT CHECK WORDS. Each fault fires at every opportunity.
expect_each_caught() { # WORKLOAD [FLAG]...
	local fault check words
	while read -r fault check words; do
		inject "$fault" 1 1
		expect_caught "$IN_A_ROUND and (.check | test(\"^$1[.]($check)$\")) and (.message | contains(\"$words\"))" \
			--workloads "$1" --kinds coarse --threads 1 "${@:2}"
	done
}

test_shapes_of_a_grid() {
	expect_each_caught launch <<-'END'
		dropped-global-offset offset get_global_offset gave 0x0
		narrow-global-offset far_offset with an offset beyond 32 bits
		swapped-dimensions dimensions in two dimensions
		dropped-third-offset dimensions for dimension 2, get_global_offset
		uneven-chosen-group any_group get_global_size gave 0x3c0, not 0x3e8
		dropped-task task by clEnqueueTask
		empty-grid-runs empty with a global size of 0
	END
}

# A small device has its first wide grids in rounds 1024 and 1025, so a failure is moved there and replayed.
test_grids_beyond_32_bits() {
	expect_each_caught launch <<<'dropped-task task by clEnqueueTask'
	mv out run.json
	local fault round words
	while read -r fault round words; do
		jq ".failures |= [.[0] | .round = $round]" run.json >wide.json
		inject "$fault" 1 1
		expect_status 1 svmsoak replay wide.json --json
		expect_json out ".failures[0] | .check == \"launch.wide\" and (.message | contains(\"$words\"))"
	done <<-'END'
		narrow-global-size 1024 get_global_size gave 0x100, not 0x100000100
		narrow-item-count 1025 of 2^32 items in three dimensions
	END
}

test_uneven_groups() {
	use_runtime intel
	expect_each_caught launch <<<'dropped-uneven-group uneven get_global_size gave 0x12, not 0x13'
}

test_refused_empty_grid_is_a_warning() {
	inject refused-empty-grid 1 1
	soak 0 --workloads launch,order --kinds coarse --threads 1
	expect_fired
	expect_json out '[.failures[] | [.check, .severity]] | unique == [["launch.refused", "warning"]]'
}

# A known failure of one form must not hide another's, nor be blamed on it.
test_each_form_is_judged_by_itself() {
	local checks="($FAILURES | map(.check) | unique)"
	inject dropped-global-offset 1 1
	soak 1 --workloads launch --kinds coarse --threads 1 --seed 1
	expect_json out "$checks == ([\"any_group\", \"dimensions\", \"far_offset\", \"mixed\", \"offset\"] | map(\"launch.\" + .))"
	inject skipped-kernel 1 1
	soak 1 --workloads launch,buffers --kinds coarse --threads 1 --seed 1
	expect_json out "$checks | contains([\"launch.grid\", \"launch.lists\", \"buffers.kernel\", \"buffers.image\"])"
}

test_kernel_objects() {
	expect_each_caught launch <<-'END'
		first-release-kills-kernel object retained and released
		dead-kernel-in-program object from clCreateKernelsInProgram
		dropped-second-launch object launched twice
		clone-shares-arguments clone of a clone
		clone-loses-pointer-list clone of a clone, with its target listed
		dead-binary-program program from a binary
		dead-linked-program program compiled and linked
		ignored-pointer-list lists listed before
	END
}

test_list_of_usm_that_replaces_the_list_of_svm() {
	use_runtime pocl
	expect_each_caught launch --kinds coarse,usm-device <<<'usm-list-replaces-svm-list lists with its target listed before its source'
}

test_buffers_over_svm() {
	expect_each_caught buffers <<-'END'
		sub-buffer-at-base kernel|read|write|copy|fill on a sub-buffer over SVM
		misplaced-sub-buffer-read read clEnqueueReadBuffer on a sub-buffer
		misplaced-sub-buffer-write write clEnqueueWriteBuffer on a sub-buffer
		misplaced-sub-buffer-copy copy clEnqueueCopyBuffer on a sub-buffer
		misplaced-sub-buffer-fill fill clEnqueueFillBuffer on a sub-buffer
		misplaced-sub-buffer-rectangle rectangle clEnqueueReadBufferRect on a sub-buffer
		misplaced-image-read image clEnqueueReadImage
		buffer-map-ignores-wait-list map clEnqueueMapBuffer
	END
}

test_wait_lists_and_events() {
	need_two_cores
	expect_each_caught order <<-'END'
		unmap-ignores-wait-list unmap after an unmap
		marker-ignores-wait-list marker after a marker
		empty-launch-ignores-wait-list empty after an empty launch
		shortened-wait-list read|copy by one event of a long wait list
	END
	# A marker that follows a barrier may show this fault first, so the run goes on until the link by a marker has.
	inject marker-ignores-queue 1 1
	run_until 'any(.failures[]; .severity == "failure" and (.message | contains("by a marker in an out-of-order queue")))' \
		--workloads order --kinds coarse --threads 1 --seed 1
	expect_fired
	expect_json out ".verdict == \"fail\" and (.reasons | length > 0)
		and all(${FAILURES}[]; $IN_A_ROUND and (.check | startswith(\"order.\")))"
	# This fault also lets a kernel past its user event, and either may be seen first.
	inject kernel-ignores-wait-list 1 1
	run_until 'any(.failures[]; .check == "order.kernel" and (.message | contains("after a kernel")))
		and any(.failures[]; .check == "order.gate")' --workloads order --kinds coarse --threads 1
	expect_json out '.verdict == "fail"'
	expect_each_caught buffers <<<'buffer-migration-ignores-wait-list migration clEnqueueMigrateMemObjects'
}

test_overlapping_maps_and_migrations_of_several_ranges() {
	expect_each_caught map <<-'END'
		wrong-overlapping-map overlap two read maps that overlap
		lossy-second-range contents at the end
	END
}

test_random_varies_the_forms() {
	local fault
	for fault in dropped-global-offset swapped-dimensions uneven-chosen-group clone-shares-arguments \
		dropped-second-launch ignored-pointer-list sub-buffer-at-base misplaced-sub-buffer-fill; do
		inject "$fault" 1 1
		expect_caught '.class == "miscompare" and .round % 2 == 1' --workloads random --kinds coarse --threads 1
	done
}

run_tests
