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

static_assert(SPACES_SHELVES > MAX_THREADS, "every lane has a shelf");

static const char header_text[] = {
#include "kernels/spaces.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/spaces.cl.inc"
	0
};

static const struct program_source program = { header_text, body_text, DIALECT_RICHEST, GROUPS };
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
	{ &program, "through_private", sizeof(struct relay), true, .more_parameters = NULL },
	{ &program, "through_local", sizeof(struct relay), true, .more_parameters = NULL },
	{ &program, "through_generic", sizeof(struct relay), true, .more_parameters = NULL },
	{ &program, "through_global", sizeof(struct relay), true, .more_parameters = constants_parameter },
	{ &program, "through_constant", sizeof(struct relay), true, .more_parameters = constants_parameter },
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

struct journey {
	struct round *round;
	struct shadow_buffer *regions; /* the input, and then one for each stage */
	struct shadow_buffer *constants;
	uint32_t region_size;
	uint32_t group_size;
	enum scalar scalar;
	uint32_t width;
	struct relay job;
};

static bool has_stage(const struct journey *journey, enum stage stage)
{
	return stage != THROUGH_GENERIC || journey->round->queues->context->target->language.generic_pointers;
}

/* Exponents stay in the middle of their range, since a device may flush a denormal or rewrite a NaN. */
static int write_input(struct journey *journey)
{
	struct queues *queues = journey->round->queues;
	const uint32_t size = scalars[journey->scalar].size;
	const struct range range = { 0, (uint64_t)journey->job.count * journey->job.element_size };
	struct view view = { &journey->regions->block, 0, range.length, CL_MAP_WRITE_INVALIDATE_REGION, NULL };
	if (view_open(queues, &view) < 0)
		return -EIO;
	shadow_write(journey->round, journey->regions, range, view.bytes);
	uint8_t *shadow = journey->regions->shadow;
	for (uint64_t top = size - 1; top < range.length && journey->scalar >= SCALAR_FLOAT; top += size)
		view.bytes[top] = shadow[top] = (shadow[top] & 0xBF) | 0x20;
	return view_close(queues, &view);
}

static void model_move(const struct journey *journey, uint8_t *to, const uint8_t *from, bool flips)
{
	const uint32_t size = scalars[journey->scalar].size;
	for (uint32_t i = 0; i < journey->job.element_size; i++) {
		const uint8_t sign = (i + 1) % size == 0 ? 0x80 : 0;
		to[i] = from[i] ^ (!flips ? 0 : journey->scalar >= SCALAR_FLOAT ? sign : 0xFF);
	}
}

/* An element that makes two moves in one kernel comes out unflipped. */
static void model_stage(const struct journey *journey, enum stage stage)
{
	const struct relay job = journey->job;
	const uint32_t group = journey->group_size;
	uint8_t *shadow = journey->regions->shadow;
	for (uint32_t written = 0; written < job.count; written++) {
		const uint32_t item = GROUPS * group - job.count + written;
		const uint32_t reader =
			stage == THROUGH_LOCAL ? item - item % group + (group - 1 - item % group) : item;
		const uint8_t *from = shadow + job.from + (size_t)(reader % job.count) * job.element_size;
		const size_t offset = (size_t)written * job.element_size;
		model_move(journey, shadow + job.to + offset, from, stage >= THROUGH_GLOBAL);
		if (stage == THROUGH_GLOBAL && written < job.constant_count)
			model_move(journey, journey->constants->shadow + offset, from, true);
	}
}

static int launch_stage(struct journey *journey, enum stage stage)
{
	struct queues *queues = journey->round->queues;
	const struct block *block = &journey->regions->block;
	journey->job.from = journey->job.to;
	journey->job.to = (stage + 1) * journey->region_size;
	model_stage(journey, stage);
	journey->round->tally.operations++;
	journey->round->tally.bytes_moved += 2 * (uint64_t)journey->job.count * journey->job.element_size;

	cl_kernel kernel = NULL;
	if (stages[stage].more_parameters &&
	    (kernel_object(queues, &stages[stage], block, &kernel) < 0 ||
	     block_bind(queues, (struct place){ &journey->constants->block, 0 }, kernel, FIRST_EXTRA_PARAMETER) < 0))
		return -EIO;
	return kernel_launch(queues, &stages[stage], block, &journey->job, GROUPS);
}

/* A vector of three takes the room of four, and storing it may leave anything in the fourth. */
static void compare_region(const struct journey *journey, struct shadow_buffer *buffer, struct range range,
			   uint32_t count, const uint8_t *bytes, enum stage stage)
{
	const uint32_t size = scalars[journey->scalar].size;
	for (uint64_t i = 0, padding = 3 * (uint64_t)size; i < count && journey->width == 3;
	     i++, padding += 4 * (uint64_t)size)
		memcpy(buffer->shadow + range.offset + padding, bytes + padding, size);

	char occasion[160];
	TEXT_FORMAT(occasion, "after the kernel %s, on %s%.0u in work-groups of %u", stages[stage].name,
		    scalars[journey->scalar].name, journey->width > 1 ? journey->width : 0, journey->group_size);
	shadow_compare(journey->round, buffer, range, bytes,
		       (struct suspicion){ .check = stages[stage].name + strlen("through_"), occasion });
}

static int check_journey(const struct journey *journey)
{
	struct queues *queues = journey->round->queues;
	struct view regions = { &journey->regions->block, 0, journey->regions->block.size, CL_MAP_READ, NULL };
	struct view constants = { &journey->constants->block, 0, CONSTANT_BYTES, CL_MAP_READ, NULL };
	if (queues_wait(queues) < 0 || view_open(queues, &regions) < 0 || view_open(queues, &constants) < 0)
		return -EIO;
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		const struct range range = { (uint64_t)(stage + 1) * journey->region_size, journey->region_size };
		compare_region(journey, journey->regions, range, has_stage(journey, stage) ? journey->job.count : 0,
			       regions.bytes + range.offset, stage);
	}
	compare_region(journey, journey->constants, shadow_whole(journey->constants), journey->job.constant_count,
		       constants.bytes, THROUGH_GLOBAL);
	return view_close(queues, &regions) < 0 ? -EIO : view_close(queues, &constants);
}

static int carry(struct journey *journey, enum scalar scalar, uint32_t width_number)
{
	struct rng *rng = &journey->round->rng;
	journey->scalar = scalar;
	journey->width = widths[width_number];
	const uint32_t size = scalars[scalar].size * (journey->width == 3 ? 4 : journey->width);
	const uint64_t most = smaller(journey->region_size / size, (uint64_t)GROUPS * journey->group_size);
	const uint32_t count =
		(uint32_t)(rng_one_in(rng, 2) ? most - rng_below(rng, most / 2 + 1) : rng_size(rng, most));
	const uint32_t twist = (uint32_t)rng_below(rng, 2);
	journey->job = (struct relay){ .type = scalar * SPACES_WIDTHS + width_number,
				       .element_size = size,
				       .count = count,
				       .constant_count = (uint32_t)smaller(count, CONSTANT_BYTES / size),
				       .shelf = journey->round->queues->number,
				       .twists = { twist, twist } };
	int r = write_input(journey);
	for (enum stage stage = 0; stage < STAGE_COUNT && r == 0; stage++)
		r = has_stage(journey, stage) ? launch_stage(journey, stage) : 0;
	return r < 0 ? r : check_journey(journey);
}

/* Every scalar in one width, and the widths in turn. */
static int spaces_round(struct round *round)
{
	const struct language *language = &round->queues->context->target->language;
	struct shadow_buffer buffers[2] = { 0 };
	struct journey journey = {
		.round = round,
		.regions = &buffers[0],
		.constants = &buffers[1],
		.region_size =
			(uint32_t)round_down(shadow_reserve(round, STAGE_COUNT + 2, MAX_REGION), WIDEST_ALIGNMENT),
		.group_size = kernel_group_size(round->queues, stages),
	};
	int r = shadow_create(round, journey.regions, round->kind, (STAGE_COUNT + 1) * (uint64_t)journey.region_size);
	if (r == 0)
		r = shadow_create(round, journey.constants, round->kind, CONSTANT_BYTES);
	for (enum scalar scalar = 0; scalar < SCALAR_COUNT && r == 0; scalar++)
		if ((scalar != SCALAR_DOUBLE || language->doubles) && (scalar != SCALAR_HALF || language->halves))
			r = carry(&journey, scalar, round->number % SPACES_WIDTHS);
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
