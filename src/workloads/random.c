/* A random program over several blocks and queues. Only the events that its data flow needs put it in order. */
#include <errno.h>

#include "workloads/mirror.h"
#include "workloads/release.h"
#include "workloads/workload.h"

enum {
	STEPS = 96,
	OWN_PARTIES =
		3, /* of the round's kind; the others only meet copies and kernels, so that a fault names its kind */
	HOST_PARTY = 5,
	PARTY_COUNT,
	TAPE = PARTY_COUNT, /* on the host: whatever is about to be overwritten is copied here, and compared later */
	TAPE_LENGTHS = 4,
	MOST_READERS = 3,
};

/* The commands that use a block and may be pending. */
struct users {
	ticket writer;
	ticket readers[MOST_READERS];
	uint32_t reader_count;
};

struct script {
	struct round *round;
	uint64_t largest;
	struct mirror mirrors[PARTY_COUNT + 1];
	struct users users[PARTY_COUNT];
	uint64_t tape_used;
};

static const struct suspicion on_visit = { CLASS_MISCOMPARE, "visit", "in the middle of a random program" };

static struct dice *dice_of(const struct script *script)
{
	return &script->round->dice;
}

static int aim_anywhere(const struct script *script)
{
	static const enum queue queues[] = { QUEUE_MAIN, QUEUE_SECOND, QUEUE_UNORDERED, QUEUE_UNORDERED };
	return lane_aim(script->round->lane, queues[dice_below(dice_of(script), COUNT_OF(queues))]);
}

/* Makes the next command wait for the users that it conflicts with, and counts it among them. */
static int join_by(struct script *script, uint32_t party, bool writes, int (*wait)(struct lane *lane, ticket command))
{
	struct lane *lane = script->round->lane;
	struct users *users = &script->users[party];
	const ticket next = lane_last(lane) + 1;
	int r = wait(lane, users->writer);
	if (!writes && users->reader_count < MOST_READERS) {
		users->readers[users->reader_count++] = next;
		return r;
	}
	for (uint32_t i = 0; i < users->reader_count && r == 0; i++)
		r = wait(lane, users->readers[i]);
	*users = (struct users){ .writer = next };
	return r;
}

/* From the call on, a copy's end in host memory must be left alone, by other commands too. */
static int join(struct script *script, uint32_t party, bool writes)
{
	return join_by(script, party, writes, party == HOST_PARTY ? lane_await : lane_follow);
}

static int drain(struct script *script)
{
	const struct mirror *tape = &script->mirrors[TAPE];
	const int r = lane_wait(script->round->lane);
	if (r == 0)
		mirror_compare(
			script->round, tape, mirror_whole(tape), tape->block.pointer,
			(struct suspicion){ CLASS_MISCOMPARE, "tape", "in copies taken during a random program" });
	memset(script->users, 0, sizeof script->users);
	script->tape_used = 0;
	return r;
}

static int record(struct script *script, uint32_t party, struct range range)
{
	struct mirror *tape = &script->mirrors[TAPE];
	if ((script->tape_used + range.length > tape->block.size && drain(script) < 0) || aim_anywhere(script) < 0 ||
	    join(script, party, false) < 0)
		return -EIO;
	const struct range slot = { script->tape_used, range.length };
	script->tape_used += range.length;
	return mirror_copy(script->round, tape, slot, &script->mirrors[party], range.offset, false);
}

static struct range any_range(const struct script *script, uint32_t party)
{
	const struct range whole = mirror_whole(&script->mirrors[party]);
	return dice_one_in(dice_of(script), 4) ? whole : dice_range(dice_of(script), whole);
}

/* A range of one party, cut to fit somewhere in another, which is among the first `choices`. */
static uint32_t choose_source(const struct script *script, uint32_t party, uint32_t choices, struct range *range,
			      uint64_t *source_offset)
{
	const uint32_t source = (party + 1 + (uint32_t)dice_below(dice_of(script), choices - 1)) % choices;
	const uint64_t size = script->mirrors[source].block.size;
	*range = any_range(script, party);
	range->length = smaller(range->length, size);
	*source_offset = dice_below(dice_of(script), size - range->length + 1);
	return source;
}

static int step_fill(struct script *script, uint32_t party)
{
	const struct range range = any_range(script, party);
	if (record(script, party, range) < 0 || aim_anywhere(script) < 0 || join(script, party, true) < 0)
		return -EIO;
	return mirror_fill(script->round, &script->mirrors[party], range);
}

static int step_copy(struct script *script, uint32_t party)
{
	struct range range;
	uint64_t offset = 0;
	const uint32_t source = choose_source(script, party, PARTY_COUNT, &range, &offset);
	if (record(script, party, range) < 0 || aim_anywhere(script) < 0 || join(script, source, false) < 0 ||
	    join(script, party, true) < 0)
		return -EIO;
	return mirror_copy(script->round, &script->mirrors[party], range, &script->mirrors[source], offset,
			   dice_one_in(dice_of(script), 8));
}

static int step_kernel(struct script *script, uint32_t party)
{
	struct range range;
	struct stir job = { .delay = dice_one_in(dice_of(script), 8) ? SLOW_KERNEL_DELAY : 0 };
	const uint32_t source = choose_source(script, party, HOST_PARTY, &range, &job.source_offset);
	job.offset = range.offset;
	job.length = range.length;
	if (aim_anywhere(script) < 0 || join(script, source, false) < 0 || join(script, party, true) < 0)
		return -EIO;
	return mirror_stir(script->round, &script->mirrors[party], &script->mirrors[source], job);
}

static int step_visit(struct script *script, uint32_t party)
{
	struct lane *lane = script->round->lane;
	struct mirror *mirror = &script->mirrors[party];
	const struct range range = any_range(script, party);
	const struct place place = { &mirror->block, range.offset };
	const bool touches = block_can(&mirror->block, CAN_HOST_TOUCH);
	const bool maps = block_can(&mirror->block, CAN_BE_MAPPED) && (!touches || dice_one_in(dice_of(script), 2));
	if (!maps && !touches)
		return record(script, party, range);

	if (aim_anywhere(script) < 0 || join(script, party, true) < 0 ||
	    (maps ? block_map(lane, place, range.length, CL_MAP_READ | CL_MAP_WRITE, false)
		  : LANE_ENQUEUE(lane, CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList)) < 0 ||
	    lane_await(lane, lane_last(lane)) < 0)
		return -EIO;
	mirror_compare(script->round, mirror, range, mirror->block.pointer + range.offset, on_visit);
	mirror_write(script->round, mirror, range, mirror->block.pointer + range.offset);
	if (!maps)
		return 0;
	script->round->tally.operations += 2;
	return aim_anywhere(script) < 0 || join(script, party, true) < 0 ? -EIO : block_unmap(lane, place);
}

static int step_migrate(struct script *script, uint32_t party)
{
	const struct block *block = &script->mirrors[party].block;
	if (!block_can(block, CAN_MIGRATE))
		return 0;
	const struct range range = any_range(script, party);
	/* A driver that is known to ignore a migration's wait list is held to it by `order`, where no data is lost. */
	const bool on_host = script->round->lane->context->avoids_known_bugs;
	if (aim_anywhere(script) < 0 || join_by(script, party, true, on_host ? lane_await : lane_follow) < 0)
		return -EIO;
	script->round->tally.operations++;
	return block_migrate(script->round->lane, (struct place){ block, range.offset }, range.length,
			     dice_one_in(dice_of(script), 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0);
}

static int step_replace(struct script *script, uint32_t party)
{
	struct round *round = script->round;
	struct mirror *mirror = &script->mirrors[party];
	int r = record(script, party, mirror_whole(mirror));
	if (r == 0 && block_can(&mirror->block, CAN_FREE_IN_QUEUE)) {
		struct release release = { .blocks = { &mirror->block }, .count = 1 };
		if (aim_anywhere(script) < 0 || join(script, party, true) < 0 || release_enqueue(round, &release) < 0)
			return -EIO;
		r = release_finish(round, &release);
	}
	if (r < 0 || drain(script) < 0)
		return r < 0 ? r : -EIO;
	mirror_free(round, mirror);
	return mirror_create(round, mirror, round->kind, dice_size(&round->dice, script->largest));
}

static int take_step(struct script *script)
{
	static const struct {
		uint32_t weight;
		uint32_t parties; /* it works on one of the first so many */
		int (*run)(struct script *script, uint32_t party);
	} steps[] = {
		{ 12, OWN_PARTIES, step_fill },  { 16, PARTY_COUNT, step_copy },   { 20, HOST_PARTY, step_kernel },
		{ 10, OWN_PARTIES, step_visit }, { 5, OWN_PARTIES, step_migrate }, { 1, OWN_PARTIES, step_replace },
	};
	size_t step = 0;
	for (uint64_t roll = dice_below(dice_of(script), 64); roll >= steps[step].weight; step++)
		roll -= steps[step].weight;
	return steps[step].run(script, (uint32_t)dice_below(dice_of(script), steps[step].parties));
}

static const struct memory_kind *choose_kind(struct round *round, uint32_t party)
{
	if (party >= HOST_PARTY)
		return &host_memory;
	const struct memory_kind *other = round->ground->kinds[dice_below(&round->dice, round->ground->kind_count)];
	return party >= OWN_PARTIES && memory_kind_can(other, CAN_BE_SHARED) ? other : round->kind;
}

static int random_round(struct round *round)
{
	struct script script = { .round = round,
				 .largest = mirror_reserve(round, PARTY_COUNT + TAPE_LENGTHS, 64 * KIB + 1) };
	int r = mirror_create(round, &script.mirrors[TAPE], &host_memory, TAPE_LENGTHS * script.largest);
	for (uint32_t party = 0; party < PARTY_COUNT && r == 0; party++) {
		const struct memory_kind *kind = choose_kind(round, party);
		r = mirror_create(round, &script.mirrors[party], kind, dice_size(&round->dice, script.largest));
	}
	for (uint32_t step = 0; step < STEPS && r == 0; step++)
		r = take_step(&script);
	return mirrors_finish(round, script.mirrors, COUNT_OF(script.mirrors), r);
}

const struct workload workload_random = {
	.name = "random",
	.summary = "Run a random program of commands over several blocks, kinds and queues, ordered only by events",
	.needs = CAN_BE_SHARED,
	.least_pool = MIRROR_LEAST_POOL,
	.kernels = { mirror_kernels },
	.run = random_round,
};
