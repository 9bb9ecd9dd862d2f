#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "harness/queued_free.h"
#include "harness/repro/script.h"
#include "harness/verify/svm_buffer.h"

enum {
	MAX_EVENTS_IN_A_STEP = 5
};

struct script_run {
	struct round *round;
	const struct script *script;
	struct shadow_buffer *buffers;
	struct shadow_buffer *covers; /* the buffer over each block, once a step has needed it */
	command_id *commands;         /* of each step's last command, or 0 if there is nothing to wait for */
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
	const bool has_marker = step->behind_marker && !host_waits;
	int r = queues_select(queues, has_marker ? step->second_queue : step->queue);
	for (uint32_t i = 0; i < count && r == 0; i++) {
		const command_id earlier = run->commands[run->dependencies[i]];
		r = host_waits || i >= QUEUES_MAX_WAITS ? queues_await(queues, earlier)
							: queues_follow(queues, earlier);
	}
	if (r == 0 && has_marker &&
	    (QUEUES_ENQUEUE(queues, CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList) < 0 ||
	     queues_select(queues, step->queue) < 0 || queues_follow(queues, queues_last(queues)) < 0))
		return -EIO;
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

static int run_kernel(struct round *round, const struct step *step, struct shadow_buffer *to,
		      const struct shadow_buffer *from)
{
	const struct transform job = { step->range.offset, step->from_offset, step->range.length,
				       .delay = step->is_slow ? SLOW_KERNEL_DELAY : 0 };
	if (step->has_form && launch_form_is_possible(round->queues, step->form, to->block.kind, from->block.kind))
		return launch_form_transform(round, step->form, to, from, job, NULL);
	/* An object that is kept would hold on to the sub-buffers. */
	if (step->through_buffers)
		return launch_form_transform(round, (struct launch_form){ .object = OBJECT_NEW }, to, from, job, NULL);
	return shadow_transform(round, to, from, job);
}

static int enqueue_step(const struct script_run *run, const struct step *step, struct shadow_buffer *to,
			const struct shadow_buffer *from)
{
	struct round *round = run->round;
	/* Its data must not depend on which other steps are there. */
	round->rng = (struct rng){ step->key };
	switch (step->action) {
	case STEP_FILL:
		return shadow_fill(round, to, step->range, step->pattern_size);
	case STEP_COPY:
		return shadow_copy(round, to, step->range, from, step->from_offset, step->blocking);
	case STEP_KERNEL:
		return run_kernel(round, step, to, from);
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

/* Gives a sub-buffer round the range, and moves the range into it. Plain host memory is given as it is. */
static int take_part(const struct script_run *run, uint32_t block, struct range *range, struct shadow_buffer *part)
{
	const struct shadow_buffer *whole = &run->buffers[block];
	struct shadow_buffer *cover = &run->covers[block];
	if (!block_can(&whole->block, CAN_BACK_BUFFERS)) {
		*part = *whole;
		return 0;
	}
	const int r = cover->block.buffer ? 0 : svm_buffer_create(run->round, whole, whole->block.size, cover);
	return r < 0 ? r : svm_buffer_create_part(run->round, cover, range, 0, part);
}

/* The sub-buffers are released while their command is in flight. */
static int enqueue_through_buffers(const struct script_run *run, struct step step)
{
	struct shadow_buffer to = { 0 };
	struct shadow_buffer from = { 0 };
	struct range source = { step.from_offset, step.range.length };
	run->round->rng = (struct rng){ step.key };
	int r = take_part(run, step.to, &step.range, &to);
	if (r == 0 && step.from != step.to)
		r = take_part(run, step.from, &source, &from);
	step.from_offset = source.offset;
	if (r == 0)
		r = enqueue_step(run, &step, &to, &from);
	run->round->queues->next = (struct next_command){ 0 };
	return svm_buffer_release(run->round, &to) < 0 || svm_buffer_release(run->round, &from) < 0 ? -EIO : r;
}

/* A buffer must be gone before the SVM under it is freed. */
static int uncover(const struct script_run *run, uint32_t block)
{
	if (!run->covers[block].block.buffer)
		return 0;
	return drain(run) < 0 ? -EIO : svm_buffer_release(run->round, &run->covers[block]);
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

	if ((step->action == STEP_REPLACE && uncover(run, step->to) < 0) || select_queue_and_waits(run, index) < 0)
		return -EIO;
	const command_id before = queues_last(round->queues);
	const int r = step->through_buffers
			      ? enqueue_through_buffers(run, *step)
			      : enqueue_step(run, step, &run->buffers[step->to], &run->buffers[step->from]);
	run->commands[index] =
		step->action != STEP_REPLACE && queues_last(round->queues) > before ? queues_last(round->queues) : 0;
	return r;
}

int script_run(struct round *round, const struct script *script)
{
	const struct script_run run = { round,
					script,
					heap_zeroed(script->block_count + 1, sizeof(struct shadow_buffer)),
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
	for (uint32_t i = 0; i < script->block_count; i++)
		r = uncover(&run, i) < 0 ? -EIO : r;
	r = shadow_finish_all(round, run.buffers, script->block_count, r);
	free(run.dependencies);
	free(run.commands);
	free(run.covers);
	free(run.buffers);
	return r;
}
