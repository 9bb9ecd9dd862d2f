#include "harness/verify/launch_form.h"

#include <errno.h>

#include "base/text.h"
#include "opencl/trace/trace.h"

enum parameter {
	TARGET_PARAMETER,
	SOURCE_PARAMETER,
	RECEIPT_PARAMETER,
	JOB_PARAMETER,
};

enum {
	/* `chase` finds a driver that reads past the end of a list. Here it would only hide what else is wrong. */
	LIST_ROOM = 2 * sizeof(void *)
};

static const char header_text[] = {
#include "kernels/transform.h.inc"

#include "kernels/shaped.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/shaped.cl.inc"
	0
};

static int launch_idle(struct queues *queues, const struct kernel_source *kernel);

/* Uneven groups need the richest dialect. `widest_groups` makes the build ask how large a group may be. */
#define SHAPED_KERNEL(from)                                                                                            \
	{                                                                                                              \
		&(const struct program_source){ header_text, body_text, DIALECT_RICHEST, .widest_groups = 1,           \
						.origin = (from) },                                                    \
			"shaped", .launch_idle = launch_idle                                                           \
	}

static const struct kernel_source from_source = SHAPED_KERNEL(PROGRAM_FROM_SOURCE);
static const struct kernel_source from_binary = SHAPED_KERNEL(PROGRAM_FROM_BINARY);
static const struct kernel_source linked = SHAPED_KERNEL(PROGRAM_LINKED);
const struct kernel_source *const launch_form_kernels[] = { &from_source, NULL };
const struct kernel_source *const other_program_kernels[] = { &from_binary, &linked, NULL };

static const struct shaped_job idle_job;

static const struct {
	const char *check;
	const char *words;
} objects[OBJECT_FORM_COUNT] = {
	[OBJECT_KEPT] = { "object", "a kernel object that has been used before" },
	[OBJECT_NEW] = { "object", "a new kernel object that is released at once" },
	[OBJECT_RETAINED] = { "object", "a kernel object that was retained and released" },
	[OBJECT_IN_PROGRAM] = { "object", "a kernel object from clCreateKernelsInProgram" },
	[OBJECT_CLONE] = { "clone", "a clone" },
	[OBJECT_CLONED] = { "clone", "a kernel object whose clone was changed" },
	[OBJECT_RELAUNCHED] = { "object", "a kernel object that is launched twice" },
	[OBJECT_FROM_BINARY] = { "program", "a kernel from a binary" },
	[OBJECT_LINKED] = { "program", "a kernel that was compiled and linked" },
};

static const struct kernel_source *source_of(enum object_form object)
{
	return object == OBJECT_FROM_BINARY ? &from_binary : object == OBJECT_LINKED ? &linked : &from_source;
}

static bool clones(enum object_form object)
{
	return object == OBJECT_CLONE || object == OBJECT_CLONED;
}

struct launch_form rng_launch_form(struct rng *rng)
{
	struct launch_form form = { .shape = (enum shape)rng_below(rng, USUAL_SHAPE_COUNT) };
	form.object = (enum object_form)rng_below(rng, USUAL_OBJECT_COUNT);
	form.reach = form.object == OBJECT_KEPT ? REACH_BY_ARGUMENTS : (enum reach)rng_below(rng, REACH_COUNT);
	return form;
}

bool launch_form_is_possible(const struct queues *queues, struct launch_form form, const struct memory_kind *target,
			     const struct memory_kind *source)
{
	const struct context *context = queues->context;
	const struct kernel_source *kernel = source_of(form.object);
	if (!kernel_program(context, kernel) || (clones(form.object) && !target_is_at_least(context->target, 2, 1)))
		return false;
	/* Another thread could set its arguments between the two launches. */
	if (form.object == OBJECT_RELAUNCHED && context_avoids(context, "kernel-objects-share-state"))
		return false;
	/* A list cannot be emptied, so it must not outlive its blocks on an object that is kept. */
	if (form.reach != REACH_BY_ARGUMENTS &&
	    (form.object == OBJECT_KEPT || !memory_kind_can(target, CAN_HOLD_POINTERS) ||
	     !memory_kind_can(source, CAN_HOLD_POINTERS)))
		return false;
	return shape_is_possible(context, form.shape, kernel_group_size(queues, kernel));
}

void launch_form_describe(struct launch_form form, char *text, size_t room)
{
	static const char *const reaches[REACH_COUNT] = { "", ", with its target listed before its source",
							  ", with its source listed before its target" };
	text_append(text, room, "%s, of %s%s", shape_words(form.shape), objects[form.object].words,
		    reaches[form.reach]);
}

const char *object_form_check(enum object_form object)
{
	return objects[object].check;
}

static int set_buffer(struct queues *queues, cl_kernel kernel, enum parameter parameter, cl_mem buffer)
{
	context_lock_arguments(queues->context, queues->activity);
	return QUEUES_CALL(queues, clSetKernelArg, kernel, parameter, sizeof(cl_mem), buffer ? &buffer : NULL);
}

static int set_job(struct queues *queues, cl_kernel kernel, const struct shaped_job *job)
{
	return QUEUES_CALL(queues, clSetKernelArg, kernel, JOB_PARAMETER, sizeof *job, job);
}

static int create_object(struct queues *queues, const struct kernel_source *source, cl_kernel *kernel)
{
	return QUEUES_CREATE(queues, *kernel, clCreateKernel, kernel_program(queues->context, source), source->name);
}

/* A driver that compiles for each shape does so now, and not in a round, where that would look like a leak. */
static int launch_idle(struct queues *queues, const struct kernel_source *kernel)
{
	cl_kernel object = NULL;
	int r = create_object(queues, kernel, &object);
	const enum shape last = kernel == &from_source ? SHAPE_TASK : SHAPE_LINE;
	for (enum shape shape = SHAPE_LINE; shape <= last && r == 0; shape++) {
		if (!shape_is_possible(queues->context, shape, kernel_group_size(queues, kernel)))
			continue;
		for (enum parameter parameter = 0; parameter < JOB_PARAMETER && r == 0; parameter++)
			r = set_buffer(queues, object, parameter, NULL);
		const struct grid grid = shape_grid(shape, 0);
		if (r < 0 || set_job(queues, object, &idle_job) < 0 || grid_launch(queues, object, shape, &grid) < 0)
			return -EIO;
		r = queues_wait(queues);
	}
	return r < 0 ? r : QUEUES_CALL(queues, clReleaseKernel, object);
}

static int obtain_object(struct queues *queues, enum object_form object, const struct block *target, cl_kernel *kernel)
{
	const struct kernel_source *source = source_of(object);
	if (object == OBJECT_KEPT)
		return kernel_object(queues, source, target, kernel);
	if (object == OBJECT_IN_PROGRAM)
		return QUEUES_CALL(queues, clCreateKernelsInProgram, kernel_program(queues->context, source), 1, kernel,
				   NULL);
	return create_object(queues, source, kernel);
}

/* Each call replaces the list of its family, so two blocks of one family are listed together, by their interiors. */
static int list_blocks(struct queues *queues, cl_kernel kernel, const struct place places[2])
{
	for (size_t i = 0; i < 2; i++) {
		const struct memory_kind *kind = places[i].block->kind;
		void *list[LIST_ROOM] = { 0 };
		size_t count = 0;
		for (const struct place *other = places; other < places + 2; other++)
			if (!memory_kind_is(other->block->kind, FAMILY_MALLOC) &&
			    memory_kind_is(other->block->kind, FAMILY_USM) == memory_kind_is(kind, FAMILY_USM))
				list[count++] = other->block->pointer + other->offset;
		if (blocks_declare(queues, kind, kernel, list, count, false) < 0)
			return -EIO;
	}
	return 0;
}

/* Says outright whether the kernel follows pointers into malloc memory. That must leave the lists alone. */
static int declare_system_memory(struct queues *queues, cl_kernel kernel, const struct place places[2])
{
	const struct memory_kind *first = places[0].block->kind;
	const struct memory_kind *second = places[1].block->kind;
	const cl_bool follows = memory_kind_is(first, FAMILY_MALLOC) || memory_kind_is(second, FAMILY_MALLOC);
	const bool may_say = follows ? queues->context->target->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
				     : memory_kind_is(first, FAMILY_SVM) && memory_kind_is(second, FAMILY_SVM);
	return may_say ? QUEUES_CALL(queues, clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
				     sizeof follows, &follows)
		       : 0;
}

static int give_memory(struct queues *queues, cl_kernel kernel, enum reach reach, struct place target,
		       struct place source)
{
	if (reach == REACH_BY_ARGUMENTS)
		return block_bind(queues, (struct place){ source.block, 0 }, kernel, SOURCE_PARAMETER) < 0
			       ? -EIO
			       : block_bind(queues, (struct place){ target.block, 0 }, kernel, TARGET_PARAMETER);
	const bool target_first = reach == REACH_TARGET_LISTED_FIRST;
	const struct place places[] = { target_first ? target : source, target_first ? source : target };
	if (set_buffer(queues, kernel, TARGET_PARAMETER, NULL) < 0 ||
	    set_buffer(queues, kernel, SOURCE_PARAMETER, NULL) < 0 || list_blocks(queues, kernel, places) < 0)
		return -EIO;
	return target_first ? 0 : declare_system_memory(queues, kernel, places);
}

/* What happens to the object between its arguments and its launch. It may be exchanged for another. */
static int handle_object(struct queues *queues, enum object_form object, cl_kernel *kernel)
{
	if (object == OBJECT_RETAINED)
		return QUEUES_CALL(queues, clRetainKernel, *kernel) < 0 ? -EIO
									: QUEUES_CALL(queues, clReleaseKernel, *kernel);
	if (!clones(object))
		return 0;
	cl_kernel clone = NULL;
	if (QUEUES_CREATE(queues, clone, clCloneKernel, *kernel) < 0)
		return -EIO;
	cl_kernel unused = object == OBJECT_CLONE ? *kernel : clone;
	*kernel = object == OBJECT_CLONE ? clone : *kernel;
	return set_job(queues, unused, &idle_job) < 0 ? -EIO : QUEUES_CALL(queues, clReleaseKernel, unused);
}

int launch_form_transform(struct round *round, struct launch_form form, struct shadow_buffer *target,
			  const struct shadow_buffer *source, struct transform transform, cl_mem receipt)
{
	struct queues *queues = round->queues;
	transform.key = (uint32_t)rng_next(&round->rng);
	transform.has_source = true;
	struct shaped_job job = { .transform = transform, .grid = shape_grid(form.shape, rng_next(&round->rng)) };
	job.last_group = grid_groups(&job.grid) - 1;
	job.workers = larger(grid_workers(&job.grid), 1);
	if (form.reach != REACH_BY_ARGUMENTS) {
		job.target = (uintptr_t)target->block.pointer;
		job.source = (uintptr_t)source->block.pointer;
	}

	cl_kernel kernel = NULL;
	if (obtain_object(queues, form.object, &target->block, &kernel) < 0 ||
	    give_memory(queues, kernel, form.reach, (struct place){ &target->block, transform.offset },
			(struct place){ &source->block, transform.source_offset }) < 0 ||
	    set_buffer(queues, kernel, RECEIPT_PARAMETER, receipt) < 0 || set_job(queues, kernel, &job) < 0 ||
	    handle_object(queues, form.object, &kernel) < 0)
		return -EIO;

	const enum queue queue = queues->next.queue;
	int r = 0;
	for (uint32_t launch = 0; launch < (form.object == OBJECT_RELAUNCHED ? 2 : 1) && r == 0; launch++) {
		if (launch > 0 && (queues_select(queues, queue) < 0 || queues_follow(queues, queues_last(queues)) < 0))
			return -EIO;
		r = grid_launch(queues, kernel, form.shape, &job.grid);
		trace_launch_uses(TARGET_PARAMETER, TRACE_CHANGES_BYTEWISE, transform.offset, transform.length);
		trace_launch_uses(SOURCE_PARAMETER, TRACE_READS_BYTEWISE, transform.source_offset, transform.length);
		trace_launch_uses(RECEIPT_PARAMETER, TRACE_CHANGES, 0, sizeof(struct receipt));
		if (r == 0 && grid_items(&job.grid))
			shadow_note_transform(round, target, source, transform);
	}
	/* A launch has its own copy of the arguments. */
	if (r == -EIO || set_job(queues, kernel, &idle_job) < 0 ||
	    (form.object != OBJECT_KEPT && QUEUES_CALL(queues, clReleaseKernel, kernel) < 0))
		return -EIO;
	return r;
}
