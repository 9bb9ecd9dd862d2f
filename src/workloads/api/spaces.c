#include "kernels/spaces.h"

#include <assert.h>
#include <errno.h>

#include "base/text.h"
#include "harness/verify/shadow_buffer.h"
#include "harness/workload.h"

enum {
	GROUPS = 3,
	MAX_REGION = 32 * 1024,
	CONSTANT_BYTES = 4096,
};

static_assert(SPACES_SLOTS > MAX_THREADS, "every thread has a slot");

static const char header_text[] = {
#include "kernels/spaces.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/spaces.cl.inc"
	0
};

static const struct program_source program = { header_text, body_text, DIALECT_RICHEST, .widest_groups = GROUPS };
static const uint8_t constants_parameter[] = { POINTER_PARAMETER, 0 };

enum stage {
	THROUGH_PRIVATE,
	THROUGH_LOCAL,
	THROUGH_GENERIC,
	THROUGH_GLOBAL,
	THROUGH_CONSTANT,
	STAGE_COUNT,
};

static const struct kernel_source stages[STAGE_COUNT] = {
	{ &program, "through_private", sizeof(struct spaces_job), true, .more_parameters = NULL },
	{ &program, "through_local", sizeof(struct spaces_job), true, .more_parameters = NULL },
	{ &program, "through_generic", sizeof(struct spaces_job), true, .more_parameters = NULL },
	{ &program, "through_global", sizeof(struct spaces_job), true, .more_parameters = constants_parameter },
	{ &program, "through_constant", sizeof(struct spaces_job), true, .more_parameters = constants_parameter },
};
static const struct kernel_source *const kernels[] = {
	&stages[0], &stages[1], &stages[2], &stages[3], &stages[4], NULL
};

static const struct {
	const char *name;
	uint32_t size;
} scalars[SCALAR_COUNT] = {
	{ "char", 1 }, { "uchar", 1 }, { "short", 2 }, { "ushort", 2 }, { "int", 4 },  { "uint", 4 },
	{ "long", 8 }, { "ulong", 8 }, { "float", 4 }, { "double", 8 }, { "half", 2 },
};
static const uint32_t widths[SPACES_WIDTHS] = { 1, 2, 3, 4, 8, 16 };

struct spaces_test {
	struct round *round;
	struct shadow_buffer *regions; /* the input, and then one for each stage */
	struct shadow_buffer *constants;
	uint32_t region_size;
	uint32_t group_size;
	enum scalar scalar;
	uint32_t width;
	struct spaces_job job;
};

static bool has_stage(const struct spaces_test *test, enum stage stage)
{
	return stage != THROUGH_GENERIC || test->round->queues->context->target->language.generic_pointers;
}

/* Exponents stay in the middle of their range, since a device may flush a denormal or rewrite a NaN. */
static int write_input(struct spaces_test *test)
{
	struct queues *queues = test->round->queues;
	const uint32_t size = scalars[test->scalar].size;
	const struct range range = { 0, (uint64_t)test->job.count * test->job.element_size };
	struct view view = { &test->regions->block, 0, range.length, CL_MAP_WRITE_INVALIDATE_REGION, NULL };
	if (view_open(queues, &view) < 0)
		return -EIO;
	shadow_write(test->round, test->regions, range, view.bytes);
	uint8_t *shadow = test->regions->shadow;
	for (uint64_t top = size - 1; top < range.length && test->scalar >= SCALAR_FLOAT; top += size)
		view.bytes[top] = shadow[top] = (shadow[top] & 0xBF) | 0x20;
	return view_close(queues, &view);
}

static void model_move(const struct spaces_test *test, uint8_t *to, const uint8_t *from, bool flips)
{
	const uint32_t size = scalars[test->scalar].size;
	for (uint32_t i = 0; i < test->job.element_size; i++) {
		const uint8_t sign = (i + 1) % size == 0 ? 0x80 : 0;
		to[i] = from[i] ^ (!flips ? 0 : test->scalar >= SCALAR_FLOAT ? sign : 0xFF);
	}
}

/* An element that makes two moves in one kernel comes out unflipped. */
static void model_stage(const struct spaces_test *test, enum stage stage)
{
	const struct spaces_job job = test->job;
	const uint32_t group = test->group_size;
	uint8_t *shadow = test->regions->shadow;
	for (uint32_t written = 0; written < job.count; written++) {
		const uint32_t item = GROUPS * group - job.count + written;
		const uint32_t reader =
			stage == THROUGH_LOCAL ? item - item % group + (group - 1 - item % group) : item;
		const uint8_t *from = shadow + job.from + (size_t)(reader % job.count) * job.element_size;
		const size_t offset = (size_t)written * job.element_size;
		model_move(test, shadow + job.to + offset, from, stage >= THROUGH_GLOBAL);
		if (stage == THROUGH_GLOBAL && written < job.constant_count)
			model_move(test, test->constants->shadow + offset, from, true);
	}
}

static int launch_stage(struct spaces_test *test, enum stage stage)
{
	struct queues *queues = test->round->queues;
	const struct block *block = &test->regions->block;
	test->job.from = test->job.to;
	test->job.to = (stage + 1) * test->region_size;
	model_stage(test, stage);
	test->round->tally.operations++;
	test->round->tally.bytes_moved += 2 * (uint64_t)test->job.count * test->job.element_size;

	cl_kernel kernel = NULL;
	if (stages[stage].more_parameters &&
	    (kernel_object(queues, &stages[stage], block, &kernel) < 0 ||
	     block_bind(queues, (struct place){ &test->constants->block, 0 }, kernel, FIRST_EXTRA_PARAMETER) < 0))
		return -EIO;
	return kernel_launch(queues, &stages[stage], block, &test->job, GROUPS);
}

/* A vector of three takes the room of four, and storing it may leave anything in the fourth. */
static void compare_region(const struct spaces_test *test, struct shadow_buffer *buffer, struct range range,
			   uint32_t count, const uint8_t *bytes, enum stage stage)
{
	const uint32_t size = scalars[test->scalar].size;
	for (uint64_t i = 0, padding = 3 * (uint64_t)size; i < count && test->width == 3;
	     i++, padding += 4 * (uint64_t)size)
		memcpy(buffer->shadow + range.offset + padding, bytes + padding, size);

	char occasion[160];
	TEXT_FORMAT(occasion, "after the kernel %s, on %s%.0u in work-groups of %u", stages[stage].name,
		    scalars[test->scalar].name, test->width > 1 ? test->width : 0, test->group_size);
	shadow_compare(test->round, buffer, range, bytes,
		       (struct check_label){ .check = stages[stage].name + strlen("through_"), occasion });
}

static int check_regions(const struct spaces_test *test)
{
	struct queues *queues = test->round->queues;
	struct view regions = { &test->regions->block, 0, test->regions->block.size, CL_MAP_READ, NULL };
	struct view constants = { &test->constants->block, 0, CONSTANT_BYTES, CL_MAP_READ, NULL };
	if (queues_wait(queues) < 0 || view_open(queues, &regions) < 0 || view_open(queues, &constants) < 0)
		return -EIO;
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		const struct range range = { (uint64_t)(stage + 1) * test->region_size, test->region_size };
		compare_region(test, test->regions, range, has_stage(test, stage) ? test->job.count : 0,
			       regions.bytes + range.offset, stage);
	}
	compare_region(test, test->constants, shadow_whole(test->constants), test->job.constant_count, constants.bytes,
		       THROUGH_GLOBAL);
	return view_close(queues, &regions) < 0 ? -EIO : view_close(queues, &constants);
}

static int test_type(struct spaces_test *test, enum scalar scalar, uint32_t width_number)
{
	struct rng *rng = &test->round->rng;
	test->scalar = scalar;
	test->width = widths[width_number];
	const uint32_t size = scalars[scalar].size * (test->width == 3 ? 4 : test->width);
	const uint64_t most = smaller(test->region_size / size, (uint64_t)GROUPS * test->group_size);
	const uint32_t count =
		(uint32_t)(rng_one_in(rng, 2) ? most - rng_below(rng, most / 2 + 1) : rng_size(rng, most));
	const uint32_t index = (uint32_t)rng_below(rng, 2);
	test->job = (struct spaces_job){ .type = scalar * SPACES_WIDTHS + width_number,
					 .element_size = size,
					 .count = count,
					 .constant_count = (uint32_t)smaller(count, CONSTANT_BYTES / size),
					 .slot = test->round->queues->number,
					 .private_indices = { index, index } };
	int r = write_input(test);
	for (enum stage stage = 0; stage < STAGE_COUNT && r == 0; stage++)
		r = has_stage(test, stage) ? launch_stage(test, stage) : 0;
	return r < 0 ? r : check_regions(test);
}

/* Every scalar in one width, and the widths in turn. */
static int spaces_round(struct round *round)
{
	const struct language *language = &round->queues->context->target->language;
	struct shadow_buffer buffers[2] = { 0 };
	struct spaces_test test = {
		.round = round,
		.regions = &buffers[0],
		.constants = &buffers[1],
		.region_size =
			(uint32_t)round_down(shadow_reserve(round, STAGE_COUNT + 2, MAX_REGION), WIDEST_ALIGNMENT),
		.group_size = kernel_group_size(round->queues, stages),
	};
	int r = shadow_create(round, test.regions, round->kind, (STAGE_COUNT + 1) * (uint64_t)test.region_size);
	if (r == 0)
		r = shadow_create(round, test.constants, round->kind, CONSTANT_BYTES);
	for (enum scalar scalar = 0; scalar < SCALAR_COUNT && r == 0; scalar++)
		if ((scalar != SCALAR_DOUBLE || language->doubles) && (scalar != SCALAR_HALF || language->halves))
			r = test_type(&test, scalar, round->number % SPACES_WIDTHS);
	return shadow_finish_all(round, buffers, COUNT_OF(buffers), r);
}

static const char *omission(const struct target *target)
{
	const struct language *language = &target->language;
	if (language->generic_pointers)
		return language->program_variables ? NULL : "program-scope variables are skipped: the device has none";
	return language->program_variables
		       ? "generic pointers are skipped: the device has none"
		       : "generic pointers and program-scope variables are skipped: the device has neither";
}

const struct workload workload_spaces = {
	.name = "spaces",
	.summary = "Carry every scalar and vector type through every address space, in the widest work-groups",
	.needs = CAN_BE_SHARED,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { kernels },
	.omission = omission,
	.run = spaces_round,
};
