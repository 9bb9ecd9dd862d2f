/* A random program over several blocks and queues. Only the events that its data flow needs put it in order. */
#include "harness/repro/script.h"
#include "harness/workload.h"

enum {
	CHOICES = 96,
	OWN_BLOCKS = 3, /* of the round's kind; the rest get only copies and kernels, so a fault names its kind */
	HOST_BLOCK = 5,
	BLOCK_COUNT,
	TAPE = BLOCK_COUNT, /* whatever is about to be overwritten is copied here, and compared later */
	TAPE_LENGTHS = 4,
	SHARES_OF_ROOM = 2 * (BLOCK_COUNT + TAPE_LENGTHS), /* each block has a shadow */
};

#define MAX_BLOCK_BYTES (64 * KIB + 1)

struct generator {
	struct rng *rng;
	struct script *script;
	const struct context *context;
	uint64_t tape_used;
	bool varies_forms;
};

static enum queue any_queue(struct rng *rng)
{
	static const enum queue queues[] = { QUEUE_MAIN, QUEUE_SECOND, QUEUE_UNORDERED, QUEUE_UNORDERED };
	return queues[rng_below(rng, COUNT_OF(queues))];
}

static void add(const struct generator *generator, struct step step)
{
	step.queue = any_queue(generator->rng);
	step.second_queue = any_queue(generator->rng);
	step.key = rng_next(generator->rng);
	script_add_step(generator->script, step);
}

static void save_to_tape(struct generator *generator, uint32_t block, struct range range)
{
	if (generator->tape_used + range.length > generator->script->blocks[TAPE].size) {
		add(generator, (struct step){ STEP_CHECK, .to = TAPE });
		generator->tape_used = 0;
	}
	add(generator, (struct step){ STEP_COPY, .to = TAPE, .from = block,
				      .range = { generator->tape_used, range.length }, .from_offset = range.offset });
	generator->tape_used += range.length;
}

/* Another block among the first `choices`, and a place in it that the step's range is cut to fit. */
static void choose_source(const struct generator *generator, struct step *step, uint32_t choices)
{
	step->from = (step->to + 1 + (uint32_t)rng_below(generator->rng, choices - 1)) % choices;
	const uint64_t size = generator->script->blocks[step->from].size;
	step->range.length = smaller(step->range.length, size);
	step->from_offset = rng_below(generator->rng, size - step->range.length + 1);
}

static struct step choose_action(const struct generator *generator)
{
	static const struct {
		enum step_action action;
		uint32_t weight;
		uint32_t blocks; /* it works on one of the first so many */
	} actions[] = {
		{ STEP_FILL, 12, OWN_BLOCKS },        { STEP_COPY, 16, BLOCK_COUNT },  { STEP_KERNEL, 20, HOST_BLOCK },
		{ STEP_HOST_ACCESS, 10, OWN_BLOCKS }, { STEP_MIGRATE, 5, OWN_BLOCKS }, { STEP_REPLACE, 1, OWN_BLOCKS },
	};
	struct rng *rng = generator->rng;
	size_t choice = 0;
	for (uint64_t roll = rng_below(rng, 64); roll >= actions[choice].weight; choice++)
		roll -= actions[choice].weight;
	struct step step = { actions[choice].action, .to = (uint32_t)rng_below(rng, actions[choice].blocks) };
	const struct range whole = { 0, generator->script->blocks[step.to].size };
	step.range = step.action == STEP_REPLACE || rng_one_in(rng, 4) ? whole : rng_range(rng, whole);
	return step;
}

static bool suits_buffer_command(const struct generator *generator, uint32_t block)
{
	return block == HOST_BLOCK || block_can(&generator->script->blocks[block], CAN_BACK_BUFFERS);
}

/* A migration may change the type of USM, and with it what a kernel must declare (docs/drivers.md). */
static bool may_change_type(const struct generator *generator, uint32_t block)
{
	const struct memory_kind *kind = generator->script->blocks[block].kind;
	return memory_kind_is(kind, FAMILY_USM) && memory_kind_can(kind, CAN_MIGRATE);
}

static void choose_form(const struct generator *generator, struct step *step)
{
	struct rng *rng = generator->rng;
	const bool takes_buffers = step->action == STEP_FILL || step->action == STEP_KERNEL ||
				   (step->action == STEP_COPY && suits_buffer_command(generator, step->from));
	step->through_buffers = takes_buffers && suits_buffer_command(generator, step->to) && rng_one_in(rng, 4);
	step->form = rng_launch_form(rng);
	/* A buffer has no address to list, and an object that is kept would hold on to it. */
	if (step->through_buffers) {
		step->form.reach = REACH_BY_ARGUMENTS;
		step->form.object = step->form.object == OBJECT_KEPT ? OBJECT_NEW : step->form.object;
	}
	if (may_change_type(generator, step->to) || may_change_type(generator, step->from))
		step->form.reach = REACH_BY_ARGUMENTS;
	const struct context *context = generator->context;
	step->has_form = step->action == STEP_KERNEL && rng_one_in(rng, 2) &&
			 shape_is_possible(context, step->form.shape, context->target->widest_group);
	step->behind_marker = rng_one_in(rng, 8);
}

static void add_choice(struct generator *generator)
{
	struct rng *rng = generator->rng;
	struct step step = choose_action(generator);
	const struct block *block = &generator->script->blocks[step.to];
	const bool touches = block_can(block, CAN_HOST_TOUCH);
	if (step.action == STEP_COPY || step.action == STEP_KERNEL)
		choose_source(generator, &step, step.action == STEP_COPY ? BLOCK_COUNT : HOST_BLOCK);
	if (step.action == STEP_FILL)
		step.pattern_size = rng_narrow_for_fill(rng, &step.range);
	/* A driver may read the source of a blocking copy early. That fault is to show in the rounds of its kind. */
	const bool is_from_other_kind = step.from >= OWN_BLOCKS && step.from != HOST_BLOCK;
	step.blocking = step.action == STEP_COPY && rng_one_in(rng, 8) && !is_from_other_kind;
	step.is_slow = rng_one_in(rng, 8);
	step.to_host = rng_one_in(rng, 2);
	step.maps = block_can(block, CAN_BE_MAPPED) && (!touches || rng_one_in(rng, 2));
	if (generator->varies_forms)
		choose_form(generator, &step);

	const bool is_possible = step.action == STEP_HOST_ACCESS
					 ? step.maps || touches
					 : step.action != STEP_MIGRATE || block_can(block, CAN_MIGRATE);
	if (!is_possible || step.action == STEP_FILL || step.action == STEP_COPY || step.action == STEP_REPLACE)
		save_to_tape(generator, step.to, step.range);
	if (is_possible)
		add(generator, step);
}

static const struct memory_kind *choose_kind(struct round *round, uint32_t block)
{
	if (block == HOST_BLOCK)
		return &host_memory;
	const struct memory_kind *other = round->state->kinds[rng_below(&round->rng, round->state->kind_count)];
	return block >= OWN_BLOCKS && memory_kind_can(other, CAN_BE_SHARED) ? other : round->kind;
}

static uint64_t largest_block(const struct round *round)
{
	return smaller(MAX_BLOCK_BYTES, round_room(round) / SHARES_OF_ROOM);
}

static void write_script(struct round *round, struct script *script)
{
	for (uint32_t block = 0; block < BLOCK_COUNT; block++) {
		const struct memory_kind *kind = choose_kind(round, block);
		script_add_block(script, kind, rng_size(&round->rng, largest_block(round)));
	}
	script->tape = script_add_block(script, &host_memory, TAPE_LENGTHS * largest_block(round));
	/* Every other round keeps to the plainest forms, so that a fault of another form hides none of theirs. */
	struct generator generator = { &round->rng, script, round->queues->context, .varies_forms = round->number % 2 };
	for (uint32_t choice = 0; choice < CHOICES; choice++)
		add_choice(&generator);
}

static int random_round(struct round *round)
{
	struct script script = { .tape = NO_BLOCK };
	write_script(round, &script);
	round_reserve(round, SHARES_OF_ROOM * largest_block(round));
	const int r = script_run(round, &script);
	script_clear(&script);
	return r;
}

const struct workload workload_random = {
	.name = "random",
	.summary = "Run a random program of commands over several blocks, kinds and queues, ordered only by events",
	.needs = CAN_BE_SHARED,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { shadow_kernels, launch_form_kernels },
	.write_script = write_script,
	.run = random_round,
};
