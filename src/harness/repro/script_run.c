#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "harness/queued_free.h"
#include "harness/repro/script.h"

enum {
	MAX_EVENTS_IN_A_STEP = 4
};

struct performance {
	struct round *round;
	const struct script *script;
	struct shadow_buffer *buffers;
	ticket *tickets; /* of each step's last command, or 0 if there is nothing to wait for */
	uint32_t *dependencies;
};

static int drain(const struct performance *performance)
{
	memset(performance->tickets, 0, performance->script->step_count * sizeof(ticket));
	return queues_wait(performance->round->queues);
}

static int aim_behind_dependencies(const struct performance *performance, uint32_t index)
{
	const struct script *script = performance->script;
	const struct step *step = &script->steps[index];
	struct queues *queues = performance->round->queues;
	/* A driver that is known to ignore a migration's wait list is held to it by `order`, where no data is lost. */
	const bool host_waits =
		script_host_waits(script, step) || (step->action == STEP_MIGRATE && queues->context->avoids_known_bugs);
	const uint32_t count = script_dependencies(script, index, performance->dependencies);
	int r = queues_aim(queues, step->queue);
	for (uint32_t i = 0; i < count && r == 0; i++) {
		const ticket earlier = performance->tickets[performance->dependencies[i]];
		r = host_waits || i >= QUEUES_MAX_WAITS ? queues_await(queues, earlier)
							: queues_follow(queues, earlier);
	}
	queues->aim.needs_no_event = step->needs_no_event;
	return r;
}

static int visit(struct round *round, struct shadow_buffer *buffer, const struct step *step)
{
	struct queues *queues = round->queues;
	const struct place place = { &buffer->block, step->range.offset };
	uint8_t *bytes = buffer->block.pointer + step->range.offset;
	if (step->maps && (block_map(queues, place, step->range.length, CL_MAP_READ | CL_MAP_WRITE, false) < 0 ||
			   queues_await(queues, queues_last(queues)) < 0))
		return -EIO;
	shadow_compare(round, buffer, step->range, bytes,
		       (struct suspicion){ .check = "visit", "in the middle of a random program" });
	shadow_write(round, buffer, step->range, bytes);
	if (!step->maps)
		return queues_aim(queues, QUEUE_MAIN);
	round->tally.operations += 2;
	return queues_aim(queues, step->second_queue) < 0 ? -EIO : block_unmap(queues, place);
}

static int replace(const struct performance *performance, struct shadow_buffer *buffer)
{
	struct round *round = performance->round;
	struct queued_free release = { .blocks = { &buffer->block }, .count = 1 };
	int r = 0;
	if (block_can(&buffer->block, CAN_FREE_IN_QUEUE))
		r = queued_free_enqueue(round, &release) < 0 ? -EIO : queued_free_finish(round, &release);
	round->queues->aim = (struct aim){ 0 };
	if (r == 0)
		r = drain(performance);
	if (r < 0)
		return r;
	shadow_free(round, buffer);
	return shadow_create(round, buffer, buffer->block.kind, buffer->block.size);
}

static int act(const struct performance *performance, const struct step *step)
{
	struct round *round = performance->round;
	struct shadow_buffer *to = &performance->buffers[step->to];
	const struct shadow_buffer *from = &performance->buffers[step->from];
	switch (step->action) {
	case STEP_FILL:
		return shadow_fill(round, to, step->range, step->pattern_size);
	case STEP_COPY:
		return shadow_copy(round, to, step->range, from, step->from_offset, step->blocking);
	case STEP_KERNEL:
		return shadow_transform(round, to, from,
					(struct transform){ step->range.offset, step->from_offset, step->range.length,
							    .delay = step->is_slow ? SLOW_KERNEL_DELAY : 0 });
	case STEP_VISIT:
		return visit(round, to, step);
	case STEP_MIGRATE:
		round->tally.operations++;
		return block_migrate(round->queues, (struct place){ &to->block, step->range.offset },
				     step->range.length, step->to_host ? CL_MIGRATE_MEM_OBJECT_HOST : 0);
	default:
		return replace(performance, to);
	}
}

static int take_step(const struct performance *performance, uint32_t index)
{
	struct round *round = performance->round;
	const struct step *step = &performance->script->steps[index];
	const bool checks = step->action == STEP_CHECK;
	if ((checks || queues_last(round->queues) > QUEUES_MAX_EVENTS - MAX_EVENTS_IN_A_STEP) && drain(performance) < 0)
		return -EIO;
	const struct shadow_buffer *buffer = &performance->buffers[step->to];
	if (checks)
		return shadow_check(round, buffer, shadow_whole(buffer),
				    (struct suspicion){ .check = "tape", "in copies taken during a random program" });

	/* Its data must not depend on which other steps are there. */
	round->rng = (struct rng){ step->key };
	const ticket before = queues_last(round->queues);
	const int r = aim_behind_dependencies(performance, index) < 0 ? -EIO : act(performance, step);
	performance->tickets[index] =
		step->action != STEP_REPLACE && queues_last(round->queues) > before ? queues_last(round->queues) : 0;
	return r;
}

int script_run(struct round *round, const struct script *script)
{
	const struct performance performance = { round, script,
						 heap_zeroed(script->block_count + 1, sizeof(struct shadow_buffer)),
						 heap_zeroed(script->step_count + 1, sizeof(ticket)),
						 heap_zeroed(script->step_count + 1, sizeof(uint32_t)) };
	int r = 0;
	for (uint32_t i = 0; i < script->block_count && r == 0; i++) {
		r = shadow_create(round, &performance.buffers[i], script->blocks[i].kind, script->blocks[i].size);
		if (r == 0 && script->blocks[i].kind == &host_pages)
			block_seal(&performance.buffers[i].block);
	}
	for (uint32_t i = 0; i < script->step_count && r == 0; i++)
		r = take_step(&performance, i);
	r = shadow_finish_all(round, performance.buffers, script->block_count, r);
	free(performance.dependencies);
	free(performance.tickets);
	free(performance.buffers);
	return r;
}
