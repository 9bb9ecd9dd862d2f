#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "workloads/release.h"
#include "workloads/script.h"

enum {
	MOST_EVENTS_IN_A_STEP = 4
};

struct performance {
	struct round *round;
	const struct script *script;
	struct mirror *mirrors;
	ticket *tickets; /* of each step's last command, or 0 if there is nothing to wait for */
	uint32_t *dependencies;
};

static int drain(const struct performance *performance)
{
	memset(performance->tickets, 0, performance->script->step_count * sizeof(ticket));
	return lane_wait(performance->round->lane);
}

static int aim_behind_dependencies(const struct performance *performance, uint32_t index)
{
	const struct script *script = performance->script;
	const struct step *step = &script->steps[index];
	struct lane *lane = performance->round->lane;
	/* A driver that is known to ignore a migration's wait list is held to it by `order`, where no data is lost. */
	const bool host_waits =
		script_host_waits(script, step) || (step->action == ACTION_MIGRATE && lane->context->avoids_known_bugs);
	const uint32_t count = script_dependencies(script, index, performance->dependencies);
	int r = lane_aim(lane, step->queue);
	for (uint32_t i = 0; i < count && r == 0; i++) {
		const ticket earlier = performance->tickets[performance->dependencies[i]];
		r = host_waits || i >= LANE_MOST_WAITS ? lane_await(lane, earlier) : lane_follow(lane, earlier);
	}
	lane->aim.needs_no_event = step->needs_no_event;
	return r;
}

static int visit(struct round *round, struct mirror *mirror, const struct step *step)
{
	struct lane *lane = round->lane;
	const struct place place = { &mirror->block, step->range.offset };
	uint8_t *bytes = mirror->block.pointer + step->range.offset;
	if (step->maps && (block_map(lane, place, step->range.length, CL_MAP_READ | CL_MAP_WRITE, false) < 0 ||
			   lane_await(lane, lane_last(lane)) < 0))
		return -EIO;
	mirror_compare(round, mirror, step->range, bytes,
		       (struct suspicion){ CLASS_MISCOMPARE, "visit", "in the middle of a random program" });
	mirror_write(round, mirror, step->range, bytes);
	if (!step->maps)
		return lane_aim(lane, QUEUE_MAIN);
	round->tally.operations += 2;
	return lane_aim(lane, step->second_queue) < 0 ? -EIO : block_unmap(lane, place);
}

static int replace(const struct performance *performance, struct mirror *mirror)
{
	struct round *round = performance->round;
	struct release release = { .blocks = { &mirror->block }, .count = 1 };
	int r = 0;
	if (block_can(&mirror->block, CAN_FREE_IN_QUEUE))
		r = release_enqueue(round, &release) < 0 ? -EIO : release_finish(round, &release);
	round->lane->aim = (struct aim){ 0 };
	if (r == 0)
		r = drain(performance);
	if (r < 0)
		return r;
	mirror_free(round, mirror);
	return mirror_create(round, mirror, mirror->block.kind, mirror->block.size);
}

static int act(const struct performance *performance, const struct step *step)
{
	struct round *round = performance->round;
	struct mirror *to = &performance->mirrors[step->to];
	const struct mirror *from = &performance->mirrors[step->from];
	switch (step->action) {
	case ACTION_FILL:
		return mirror_fill(round, to, step->range, step->pattern_size);
	case ACTION_COPY:
		return mirror_copy(round, to, step->range, from, step->from_offset, step->blocking);
	case ACTION_KERNEL:
		return mirror_stir(round, to, from,
				   (struct stir){ step->range.offset, step->from_offset, step->range.length,
						  .delay = step->is_slow ? SLOW_KERNEL_DELAY : 0 });
	case ACTION_VISIT:
		return visit(round, to, step);
	case ACTION_MIGRATE:
		round->tally.operations++;
		return block_migrate(round->lane, (struct place){ &to->block, step->range.offset }, step->range.length,
				     step->to_host ? CL_MIGRATE_MEM_OBJECT_HOST : 0);
	default:
		return replace(performance, to);
	}
}

static int take_step(const struct performance *performance, uint32_t index)
{
	struct round *round = performance->round;
	const struct step *step = &performance->script->steps[index];
	const bool checks = step->action == ACTION_CHECK;
	if ((checks || lane_last(round->lane) > LANE_MOST_EVENTS - MOST_EVENTS_IN_A_STEP) && drain(performance) < 0)
		return -EIO;
	const struct mirror *mirror = &performance->mirrors[step->to];
	if (checks)
		return mirror_check(
			round, mirror, mirror_whole(mirror),
			(struct suspicion){ CLASS_MISCOMPARE, "tape", "in copies taken during a random program" });

	/* Its data must not depend on which other steps are there. */
	round->dice = (struct dice){ step->key };
	const ticket before = lane_last(round->lane);
	const int r = aim_behind_dependencies(performance, index) < 0 ? -EIO : act(performance, step);
	performance->tickets[index] =
		step->action != ACTION_REPLACE && lane_last(round->lane) > before ? lane_last(round->lane) : 0;
	return r;
}

int script_run(struct round *round, const struct script *script)
{
	const struct performance performance = { round, script,
						 heap_zeroed(script->block_count + 1, sizeof(struct mirror)),
						 heap_zeroed(script->step_count + 1, sizeof(ticket)),
						 heap_zeroed(script->step_count + 1, sizeof(uint32_t)) };
	int r = 0;
	for (uint32_t i = 0; i < script->block_count && r == 0; i++) {
		r = mirror_create(round, &performance.mirrors[i], script->blocks[i].kind, script->blocks[i].size);
		if (r == 0 && script->blocks[i].kind == &host_pages)
			block_seal(&performance.mirrors[i].block);
	}
	for (uint32_t i = 0; i < script->step_count && r == 0; i++)
		r = take_step(&performance, i);
	r = mirrors_finish(round, performance.mirrors, script->block_count, r);
	free(performance.dependencies);
	free(performance.tickets);
	free(performance.mirrors);
	return r;
}
