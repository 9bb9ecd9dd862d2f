/* A random program over several blocks and queues. Only the events that its data flow needs put it in order. */
#include "workloads/script.h"
#include "workloads/workload.h"

enum {
	CHOICES = 96,
	OWN_BLOCKS =
		3, /* of the round's kind; the others only meet copies and kernels, so that a fault names its kind */
	HOST_BLOCK = 5,
	BLOCK_COUNT,
	TAPE = BLOCK_COUNT, /* whatever is about to be overwritten is copied here, and compared later */
	TAPE_LENGTHS = 4,
	SHARES_OF_ROOM = 2 * (BLOCK_COUNT + TAPE_LENGTHS), /* each block has a shadow */
};

#define LARGEST_BLOCK (64 * KIB + 1)

struct author {
	struct dice *dice;
	struct script *script;
	uint64_t tape_used;
};

static enum queue any_queue(struct dice *dice)
{
	static const enum queue queues[] = { QUEUE_MAIN, QUEUE_SECOND, QUEUE_UNORDERED, QUEUE_UNORDERED };
	return queues[dice_below(dice, COUNT_OF(queues))];
}

static void add(const struct author *author, struct step step)
{
	step.queue = any_queue(author->dice);
	step.second_queue = any_queue(author->dice);
	step.key = dice_roll(author->dice);
	script_add_step(author->script, step);
}

static void record(struct author *author, uint32_t block, struct range range)
{
	if (author->tape_used + range.length > author->script->blocks[TAPE].size) {
		add(author, (struct step){ ACTION_CHECK, .to = TAPE });
		author->tape_used = 0;
	}
	add(author, (struct step){ ACTION_COPY, .to = TAPE, .from = block, .range = { author->tape_used, range.length },
				   .from_offset = range.offset });
	author->tape_used += range.length;
}

/* Another block among the first `choices`, and a place in it that the step's range is cut to fit. */
static void choose_source(const struct author *author, struct step *step, uint32_t choices)
{
	step->from = (step->to + 1 + (uint32_t)dice_below(author->dice, choices - 1)) % choices;
	const uint64_t size = author->script->blocks[step->from].size;
	step->range.length = smaller(step->range.length, size);
	step->from_offset = dice_below(author->dice, size - step->range.length + 1);
}

static struct step choose_action(const struct author *author)
{
	static const struct {
		enum action action;
		uint32_t weight;
		uint32_t blocks; /* it works on one of the first so many */
	} actions[] = {
		{ ACTION_FILL, 12, OWN_BLOCKS },  { ACTION_COPY, 16, BLOCK_COUNT },  { ACTION_KERNEL, 20, HOST_BLOCK },
		{ ACTION_VISIT, 10, OWN_BLOCKS }, { ACTION_MIGRATE, 5, OWN_BLOCKS }, { ACTION_REPLACE, 1, OWN_BLOCKS },
	};
	struct dice *dice = author->dice;
	size_t choice = 0;
	for (uint64_t roll = dice_below(dice, 64); roll >= actions[choice].weight; choice++)
		roll -= actions[choice].weight;
	struct step step = { actions[choice].action, .to = (uint32_t)dice_below(dice, actions[choice].blocks) };
	const struct range whole = { 0, author->script->blocks[step.to].size };
	step.range = step.action == ACTION_REPLACE || dice_one_in(dice, 4) ? whole : dice_range(dice, whole);
	return step;
}

static void add_choice(struct author *author)
{
	struct dice *dice = author->dice;
	struct step step = choose_action(author);
	const struct block *block = &author->script->blocks[step.to];
	const bool touches = block_can(block, CAN_HOST_TOUCH);
	if (step.action == ACTION_COPY || step.action == ACTION_KERNEL)
		choose_source(author, &step, step.action == ACTION_COPY ? BLOCK_COUNT : HOST_BLOCK);
	if (step.action == ACTION_FILL)
		step.pattern_size = dice_narrow_for_fill(dice, &step.range);
	step.blocking = step.action == ACTION_COPY && dice_one_in(dice, 8);
	step.is_slow = dice_one_in(dice, 8);
	step.to_host = dice_one_in(dice, 2);
	step.maps = block_can(block, CAN_BE_MAPPED) && (!touches || dice_one_in(dice, 2));

	const bool is_possible = step.action == ACTION_VISIT
					 ? step.maps || touches
					 : step.action != ACTION_MIGRATE || block_can(block, CAN_MIGRATE);
	if (!is_possible || step.action == ACTION_FILL || step.action == ACTION_COPY || step.action == ACTION_REPLACE)
		record(author, step.to, step.range);
	if (is_possible)
		add(author, step);
}

static const struct memory_kind *choose_kind(struct round *round, uint32_t block)
{
	if (block == HOST_BLOCK)
		return &host_memory;
	const struct memory_kind *other = round->ground->kinds[dice_below(&round->dice, round->ground->kind_count)];
	return block >= OWN_BLOCKS && memory_kind_can(other, CAN_BE_SHARED) ? other : round->kind;
}

static uint64_t largest_block(const struct round *round)
{
	return smaller(LARGEST_BLOCK, round_room(round) / SHARES_OF_ROOM);
}

static void write_script(struct round *round, struct script *script)
{
	for (uint32_t block = 0; block < BLOCK_COUNT; block++) {
		const struct memory_kind *kind = choose_kind(round, block);
		script_add_block(script, kind, dice_size(&round->dice, largest_block(round)));
	}
	script->tape = script_add_block(script, &host_memory, TAPE_LENGTHS * largest_block(round));
	struct author author = { &round->dice, script, 0 };
	for (uint32_t choice = 0; choice < CHOICES; choice++)
		add_choice(&author);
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
	.least_pool = MIRROR_LEAST_POOL,
	.kernels = { mirror_kernels },
	.write_script = write_script,
	.run = random_round,
};
