#include "kernels/args.h"

#include <errno.h>

#include "base/text.h"
#include "harness/workload.h"
#include "workloads/api/overlaid_buffers.h"

enum {
	TARGET_BYTES = 4096,
	LAUNCHES = 8,
	REPORT_SPACING = 512,
};

enum binding {
	BOUND_TO_BASE,
	BOUND_TO_INTERIOR,
	BOUND_TO_BUFFER,
	BOUND_TO_NULL,
	BINDING_COUNT,
};

/* What kernels write through a pointer is kept apart from what they take for constant. */
enum role {
	REPORTS,
	WRITABLE,
	WRITABLE_BUFFER,
	CONSTANT,
	CONSTANT_BUFFER,
	ROLE_COUNT,
};

static const char header_text[] = {
#include "kernels/args.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/args.cl.inc"
	0
};

#define P POINTER_PARAMETER
static const uint8_t parameters[] = { 1, P, 16, 2, P, 2, 64, P, 4, P, 16, 0 };
static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source args_kernel = { &program, "args", sizeof(uint32_t), true,
						  .more_parameters = parameters };
static const struct kernel_source *const kernels[] = { &args_kernel, NULL };

struct call {
	uint32_t report_offset;
	uint64_t value_key;
	enum binding bindings[ARGS_POINTERS];
	uint64_t interior;
	bool null_as_svm;
};

static struct shadow_buffer *target_of(struct shadow_buffer *buffers, const struct call *call, uint32_t pointer)
{
	const enum role role = pointer == ARGS_POINTERS - 1 ? CONSTANT : WRITABLE;
	return &buffers[role + (call->bindings[pointer] == BOUND_TO_BUFFER)];
}

static uint64_t offset_of(const struct call *call, uint32_t pointer)
{
	return call->bindings[pointer] == BOUND_TO_INTERIOR ? call->interior : 0;
}

/* Any four bytes of it are an ordinary float, which no driver has cause to change. */
static void make_value(const struct call *call, uint32_t number, uint64_t value[ARGS_VALUE_BYTES / 8])
{
	for (uint32_t i = 0; i < ARGS_VALUE_BYTES / 8; i++)
		value[i] = (stream_word(call->value_key, number * 8 + i) & ~0x4000000040000000U) | 0x2000000020000000U;
}

/* Only unified SVM promises that the SVM call takes NULL. */
static int bind_null(struct queues *queues, cl_kernel kernel, cl_uint argument, bool as_svm)
{
	context_lock_arguments(queues->context, queues->activity);
	if (as_svm)
		return QUEUES_CALL(queues, clSetKernelArgSVMPointer, kernel, argument, NULL);
	return QUEUES_CALL(queues, clSetKernelArg, kernel, argument, sizeof(cl_mem), &(cl_mem){ NULL });
}

static int set_arguments(struct queues *queues, struct shadow_buffer *buffers, const struct call *call)
{
	cl_kernel kernel = NULL;
	int r = kernel_object(queues, &args_kernel, &buffers[REPORTS].block, &kernel);
	/* One place for all values, so that a driver that reads them late finds another. */
	uint64_t value[ARGS_VALUE_BYTES / 8];
	for (uint32_t i = 0, values = 0, pointers = 0; parameters[i] && r == 0; i++) {
		const cl_uint argument = FIRST_EXTRA_PARAMETER + i;
		if (parameters[i] != P) {
			make_value(call, values++, value);
			r = QUEUES_CALL(queues, clSetKernelArg, kernel, argument, parameters[i], value);
			continue;
		}
		const struct place place = { &target_of(buffers, call, pointers)->block, offset_of(call, pointers) };
		r = call->bindings[pointers++] == BOUND_TO_NULL ? bind_null(queues, kernel, argument, call->null_as_svm)
								: block_bind(queues, place, kernel, argument);
	}
	return r;
}

static int launch(struct queues *queues, struct shadow_buffer *buffers, const struct call *call)
{
	const int r = set_arguments(queues, buffers, call);
	return r < 0 ? r : kernel_launch(queues, &args_kernel, &buffers[REPORTS].block, &call->report_offset, 1);
}

/* A driver that refuses new arguments on a used kernel object, and takes them on a new one, has harmed no data. */
static int launch_again(struct round *round, struct shadow_buffer *buffers, const struct call *call)
{
	struct queues *queues = round->queues;
	queues->expected_error = CL_INVALID_KERNEL_ARGS;
	const int r = launch(queues, buffers, call);
	queues->expected_error = CL_SUCCESS;
	if (r != -EAGAIN)
		return r;
	if (kernel_forget(queues, &args_kernel) < 0 || launch(queues, buffers, call) < 0)
		return -EIO;
	struct failure failure = round_finding(round, "rebind");
	TEXT_COPY(failure.message, "a launch was refused with CL_INVALID_KERNEL_ARGS after its pointers were bound to "
				   "another sort of memory; a new kernel object took the same arguments");
	queues_report(queues, &failure);
	return 0;
}

/* Only the host's own pointers have an address that it can know. */
static void expect_pointer(struct shadow_buffer *buffers, const struct call *call, uint32_t pointer,
			   struct args_report *expected, const struct args_report *actual)
{
	struct shadow_buffer *target = target_of(buffers, call, pointer);
	if (call->bindings[pointer] == BOUND_TO_NULL) {
		expected->addresses[pointer] = 0;
		return;
	}
	expected->addresses[pointer] = block_can(&target->block, CAN_HOLD_POINTERS)
					       ? (uintptr_t)target->block.pointer + offset_of(call, pointer)
					       : actual->addresses[pointer];
	uint32_t *word = (uint32_t *)(target->shadow + offset_of(call, pointer)) + pointer;
	expected->words[pointer] = *word;
	*word = pointer == ARGS_POINTERS - 1 ? *word : ~*word;
}

static int check_report(struct round *round, struct shadow_buffer *buffers, const struct call *call)
{
	static const char *const bindings[] = { "an allocation", "its interior", "a buffer", "NULL" };
	struct shadow_buffer *reports = &buffers[REPORTS];
	const struct range range = { call->report_offset, sizeof(struct args_report) };
	struct args_report *expected = (struct args_report *)(reports->shadow + range.offset);
	struct args_report actual = *expected;
	if (queues_wait(round->queues) < 0 ||
	    block_read(round->queues, (struct place){ &reports->block, range.offset }, range.length, &actual) < 0)
		return -EIO;

	char occasion[256] = "in what a kernel reported of its arguments, with pointers to";
	for (uint32_t i = 0, values = 0; parameters[i]; i++)
		if (parameters[i] != P) {
			uint64_t value[ARGS_VALUE_BYTES / 8];
			make_value(call, values, value);
			memcpy(expected->values[values++], value, parameters[i]);
		}
	for (uint32_t pointer = 0; pointer < ARGS_POINTERS; pointer++) {
		expect_pointer(buffers, call, pointer, expected, &actual);
		TEXT_APPEND(occasion, "%s %s", pointer ? "," : "", bindings[call->bindings[pointer]]);
	}
	shadow_compare(round, reports, range, (const uint8_t *)&actual,
		       (struct check_label){ .check = "report", occasion });
	round->tally.operations++;
	return 0;
}

static int try_bindings(struct round *round)
{
	struct rng *rng = &round->rng;
	struct shadow_buffer buffers[ROLE_COUNT] = { 0 };
	int r = 0;
	for (size_t role = 0; role < ROLE_COUNT && r == 0; role++)
		r = shadow_create(round, &buffers[role],
				  role == WRITABLE_BUFFER || role == CONSTANT_BUFFER ? &open_buffer : round->kind,
				  TARGET_BYTES);

	/* In turn, so that every pointer gets every binding, and then at random, so that any may follow any. */
	for (uint32_t number = 0; number < LAUNCHES && r == 0; number++) {
		struct call call = { .report_offset = number * REPORT_SPACING, .value_key = rng_next(rng) };
		call.null_as_svm = memory_kind_is(round->kind, FAMILY_UNIFIED) && rng_one_in(rng, 2);
		call.interior = sizeof(uint32_t) * rng_size(rng, TARGET_BYTES / sizeof(uint32_t) - ARGS_POINTERS);
		for (uint32_t pointer = 0; pointer < ARGS_POINTERS; pointer++)
			call.bindings[pointer] = number < BINDING_COUNT ? (number + pointer) % BINDING_COUNT
									: rng_below(rng, BINDING_COUNT);
		r = number ? launch_again(round, buffers, &call) : launch(round->queues, buffers, &call);
		if (r == 0)
			r = check_report(round, buffers, &call);
	}
	r = kernel_forget(round->queues, &args_kernel) < 0 ? -EIO : r;
	return shadow_finish_all(round, buffers, ROLE_COUNT, r);
}

static int args_round(struct round *round)
{
	round_reserve(round, SHADOW_MIN_POOL);
	const int r = try_bindings(round);
	return r == 0 && memory_kind_can(round->kind, CAN_BACK_BUFFERS) ? try_overlaid_buffers(round) : r;
}

const struct workload workload_args = {
	.name = "args",
	.summary = "Bind a kernel's pointers to SVM, its interior, buffers and NULL, and lay buffers over SVM",
	.needs = CAN_BE_SHARED,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { kernels, shadow_kernels },
	.run = args_round,
};
