#!/bin/bash
# The real faults of the CPU runtimes (docs/drivers.md) come out of replay as programs that fail.
# Where the other runtime lacks the fault, the program passes there.
# shellcheck source=tests/integration/lib-reproducers.sh
. "$(dirname "$0")/lib-reproducers.sh"

patience=300 replays=3

# Odd rounds of `random` have uneven groups, so their programs do not run on PoCL.
next_seed_shows() { # CHECK FLAG...
	timeout 120 svmsoak run --json "${SMALL[@]}" --duration 0.3s --threads 1 --seed $((++seed)) "${@:2}" >run.json 2>run.log || true
	json_is run.json "any(.failures[]; .check == \"$1\" and (.workload != \"random\" or .round % 2 == 0))"
}

expect_program_of() { # RUNTIME CHECK WORKLOAD KIND [FLAG]...
	local seed=0
	use_runtime "$1"
	eventually next_seed_shows "$2" --workloads "$3" --kinds "$4" "${@:5}"
	expect_program "$1-$3-$2" --check "$2"
	expect_json replay.json ".minimized.check == \"$2\""
}

expect_pass_on() { # RUNTIME
	use_runtime "$1"
	expect_status 0 ./fault.out ''
}

test_pocl_fill_of_malloc_memory() {
	expect_program_of pocl worker.signal fill system
	expect_json replay.json '.minimized.steps | length == 1 and (.[0] | startswith("clEnqueueSVMMemFill"))'
	expect_pass_on intel
}

test_pocl_map_of_malloc_memory_that_does_not_wait() {
	need_two_cores
	expect_program_of pocl order.map order system --threads 8
	expect_pass_on intel
}

test_pocl_map_without_an_event() {
	expect_program_of pocl event.missing map system
	expect_pass_on intel
}

test_pocl_list_that_is_read_past_its_end() {
	expect_program_of pocl worker.signal chase usm-device
	expect_text fault.c CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
	expect_pass_on intel
}

test_pocl_host_usm_that_names_a_device() {
	for check in query.info_base query.info_interior; do
		expect_program_of pocl "$check" query usm-host
		expect_pass_on intel
	done
}

test_pocl_invalid_calls() {
	expect_program_of pocl query.map_flags query coarse
	expect_program_of pocl query.copy_overlap query system
	expect_pass_on intel
}

test_pocl_command_buffers() {
	expect_program_of pocl event.type cmdbuf coarse
	expect_program_of pocl clCommandSVMMemcpyKHR cmdbuf system
}

test_pocl_recorded_fill_of_malloc_memory() {
	expect_program_of pocl worker.signal cmdbuf system
	expect_text fault.c clCommandSVMMemFillKHR
}

test_debians_pocl_rectangle_between_sub_buffers() {
	local seed=0
	eventually next_seed_shows worker.signal --workloads buffers --kinds coarse --no-avoid-known-bugs
	expect_program old-pocl-rectangle --check worker.signal
	expect_text fault.c clEnqueueCopyBufferRect
	expect_pass_on pocl
}

# The symptom of an excused bug is told apart from other wrong data, and must still be recorded.
test_imitated_bug_that_is_excused() {
	local seed=0
	need_two_cores
	use_layer
	export DISGUISE_DRIVER=nvidia
	eventually next_seed_shows order.unmap --workloads order --kinds coarse
	expect_json run.json '.verdict == "pass"'
	expect_program nvidia-unmap --check order.unmap
	OPENCL_LAYERS='' expect_status 0 ./fault.out
}

# The refusal comes late in its round, and needs only the SVM under the image and the kernel that it waits for.
test_refused_call_leaves_out_its_data() {
	local seed=0
	use_layer
	export DISGUISE_DRIVER=nvidia
	eventually next_seed_shows clEnqueueReadImage --workloads buffers --kinds coarse --no-avoid-known-bugs
	expect_program nvidia-image --check clEnqueueReadImage
	expect_json replay.json '.minimized.steps | length <= 4'
	OPENCL_LAYERS='' expect_status 0 ./fault.out
}

test_intel_lost_wake_up() {
	need_two_cores
	expect_program_of intel worker.progress random coarse --threads 4 --duration 30s --hang-timeout 3s --stop-on-failure
	expect_text said hang
	sed -i 's/^#define SECONDS .*/#define SECONDS 2/' fault.c
	compile_program
	expect_pass_on pocl
}

test_intel_copy_that_reads_early() {
	need_two_cores
	expect_program_of intel random.contents random coarse,system --duration 10s --hang-timeout 3s --stop-on-failure
}

test_intel_command_that_is_overtaken_on_a_sub_device() {
	need_two_cores
	expect_program_of intel subdevices.handover subdevices coarse --duration 10s --stop-on-failure
	expect_pass_on pocl
}

# A round on malloc memory fails only in a queue that an earlier round on SVM has used.
test_intel_failure_that_needs_another_kind_is_replayed() {
	need_two_cores
	use_runtime intel
	run_until 'any(.failures[]; .kind == "system")' --workloads subdevices --kinds fine,system --threads 1
	jq '.failures |= map(select(.kind == "system"))' out >run.json
	expect_status 1 svmsoak replay run.json --json
	expect_json out '.failures | length > 0 and all(.check == "subdevices.handover" and .kind == "system")'
}

test_intel_global_id_of_32_bits() {
	expect_program_of intel launch.far_offset launch coarse
	expect_pass_on pocl
}

test_intel_sub_buffer_that_forgets_its_svm() {
	for check in buffers.uses_svm buffers.host_pointer; do
		expect_program_of intel "$check" buffers coarse
		expect_pass_on pocl
	done
}

test_intel_refused_hints() {
	expect_program_of intel allocation.hint alloc usm-shared
	expect_pass_on pocl
	expect_program_of intel migration.hint random usm-shared --hang-timeout 3s
}

test_intel_invalid_calls() {
	expect_program_of intel query.map_flags query coarse
	expect_program_of intel query.migrate_flags query coarse
	expect_pass_on pocl
}

run_tests
