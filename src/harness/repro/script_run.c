#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "harness/queued_free.h"
#include "harness/repro/script.h"

enum {
	MAX_EVENTS_IN_A_STEP = 4
};

struct script_run {
	struct round *round;
	const struct script *script;
	struct shadow_buffer *buffers;
	command_id *commands; /* of each step's last command, or 0 if there is nothing to wait for */
	uint32_t *dependencies;
};

static int drain(const struct script_run *run)
{
	memset(run->commands, 0, run->script->step_count * sizeof(command_id));
	return queues_wait(run->round->queues);
}

static int select_queue_and_waits(const struct script_run *run, uint32_t index)
{
	const struct script *script = run->script;
	const struct step *step = &script->steps[index];
	struct queues *queues = run->round->queues;
	/* A migration that ignores its wait list would spoil the data here. `order` tests that bug safely. */
	const bool host_waits =
		script_host_waits(script, step) ||
		(step->action == STEP_MIGRATE && context_avoids(queues->context, "migration-ignores-wait-list"));
	const uint32_t count = script_dependencies(script, index, run->dependencies);
	int r = queues_select(queues, step->queue);
	for (uint32_t i = 0; i < count && r == 0; i++) {
		const command_id earlier = run->commands[run->dependencies[i]];
		r = host_waits || i >= QUEUES_MAX_WAITS ? queues_await(queues, earlier)
							: queues_follow(queues, earlier);
	}
	queues->next.needs_no_event = step->needs_no_event;
	return r;
}

static int access_from_host(struct round *round, struct shadow_buffer *buffer, const struct step *step)
{
	struct queues *queues = round->queues;
	const struct place place = { &buffer->block, step->range.offset };
	uint8_t *bytes = buffer->block.pointer + step->range.offset;
	if (step->maps && (block_map(queues, place, step->range.length, CL_MAP_READ | CL_MAP_WRITE, false) < 0 ||
			   queues_await(queues, queues_last(queues)) < 0))
		return -EIO;
	shadow_compare(round, buffer, step->range, bytes,
		       (struct check_label){ .check = "visit", "in the middle of a random program" });
	shadow_write(round, buffer, step->range, bytes);
	if (!step->maps)
		return queues_select(queues, QUEUE_MAIN);
	round->tally.operations += 2;
	return queues_select(queues, step->second_queue) < 0 ? -EIO : block_unmap(queues, place);
}

static int replace(const struct script_run *run, struct shadow_buffer *buffer)
{
	struct round *round = run->round;
	struct queued_free release = { .blocks = { &buffer->block }, .count = 1 };
	int r = 0;
	if (block_can(&buffer->block, CAN_FREE_IN_QUEUE))
		r = queued_free_enqueue(round, &release) < 0 ? -EIO : queued_free_finish(round, &release);
	round->queues->next = (struct next_command){ 0 };
	if (r == 0)
		r = drain(run);
	if (r < 0)
		return r;
	shadow_free(round, buffer);
	return shadow_create(round, buffer, buffer->block.kind, buffer->block.size);
}

static int enqueue_step(const struct script_run *run, const struct step *step)
{
	struct round *round = run->round;
	struct shadow_buffer *to = &run->buffers[step->to];
	const struct shadow_buffer *from = &run->buffers[step->from];
	switch (step->action) {
	case STEP_FILL:
		return shadow_fill(round, to, step->range, step->pattern_size);
	case STEP_COPY:
		return shadow_copy(round, to, step->range, from, step->from_offset, step->blocking);
	case STEP_KERNEL:
		return shadow_transform(round, to, from,
					(struct transform){ step->range.offset, step->from_offset, step->range.length,
							    .delay = step->is_slow ? SLOW_KERNEL_DELAY : 0 });
	case STEP_HOST_ACCESS:
		return access_from_host(round, to, step);
	case STEP_MIGRATE:
		round->tally.operations++;
		return block_migrate(round->queues, (struct place){ &to->block, step->range.offset },
				     step->range.length, step->to_host ? CL_MIGRATE_MEM_OBJECT_HOST : 0);
	default:
		return replace(run, to);
	}
}

static int run_step(const struct script_run *run, uint32_t index)
{
	struct round *round = run->round;
	const struct step *step = &run->script->steps[index];
	const bool checks = step->action == STEP_CHECK;
	if ((checks || queues_last(round->queues) > QUEUES_MAX_EVENTS - MAX_EVENTS_IN_A_STEP) && drain(run) < 0)
		return -EIO;
	const struct shadow_buffer *buffer = &run->buffers[step->to];
	if (checks)
		return shadow_check(round, buffer, shadow_whole(buffer),
				    (struct check_label){ .check = "tape", "in copies taken during a random program" });

	/* Its data must not depend on which other steps are there. */
	round->rng = (struct rng){ step->key };
	const command_id before = queues_last(round->queues);
	const int r = select_queue_and_waits(run, index) < 0 ? -EIO : enqueue_step(run, step);
	run->commands[index] =
		step->action != STEP_REPLACE && queues_last(round->queues) > before ? queues_last(round->queues) : 0;
	return r;
}

int script_run(struct round *round, const struct script *script)
{
	const struct script_run run = { round, script,
					heap_zeroed(script->block_count + 1, sizeof(struct shadow_buffer)),
					heap_zeroed(script->step_count + 1, sizeof(command_id)),
					heap_zeroed(script->step_count + 1, sizeof(uint32_t)) };
	int r = 0;
	for (uint32_t i = 0; i < script->block_count && r == 0; i++) {
		r = shadow_create(round, &run.buffers[i], script->blocks[i].kind, script->blocks[i].size);
		if (r == 0 && script->blocks[i].kind == &host_pages)
			block_make_read_only(&run.buffers[i].block);
	}
	for (uint32_t i = 0; i < script->step_count && r == 0; i++)
		r = run_step(&run, i);
	r = shadow_finish_all(round, run.buffers, script->block_count, r);
	free(run.dependencies);
	free(run.commands);
	free(run.buffers);
	return r;
}
