#include "harness/queued_free.h"

#include <errno.h>

#include "base/text.h"
#include "opencl/allocators.h"
#include "opencl/trace/trace.h"

/* What an entry of the array is overwritten with. A driver can come by this value only by reading the array late. */
static void *reused_entry(struct callback_state *callback, uint32_t index)
{
	return &callback->pointers[index];
}

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data)
{
	struct callback_state *callback = user_data;
	if (!callback_state_arrive(callback))
		return;
	callback->came_early = callback->last_write && *callback->last_write == callback->value_before;
	callback->got_right_arguments = queue == callback->queue && count == callback->block_count;
	callback->read_array_late = callback->got_right_arguments;
	for (cl_uint i = 0; i < count && callback->read_array_late; i++) {
		const void *pointer = ((void *volatile *)pointers)[i];
		callback->got_right_arguments &= pointer == callback->blocks[i].pointer;
		callback->read_array_late =
			pointer == callback->blocks[i].pointer || pointer == reused_entry(callback, i);
	}
	callback->frees &= !callback->came_early;
	for (uint32_t i = 0; i < callback->block_count && callback->frees; i++)
		allocator_free_plainly(callback->context, &callback->blocks[i]);
	callback_state_leave(callback);
}

static struct callback_state *prepare_callback_state(struct round *round, const struct queued_free *release, bool frees)
{
	struct callback_state *callback = callback_state_take(round);
	callback->context = round->queues->context->handle;
	/*
	 * A callback cannot take the allocator's lock: its holder may be waiting for the driver's callback thread. And
	 * one that comes early would free blocks that are in use.
	 */
	callback->frees = frees && !context_avoids(round->queues->context, "allocator-not-thread-safe") &&
			  !context_avoids(round->queues->context, "free-callback-comes-early");
	callback->queue = round->queues->handles[round->queues->next.queue];
	callback->block_count = release->count;
	callback->last_write = release->last_write;
	callback->value_before = release->value_before;
	for (uint32_t i = 0; i < release->count; i++)
		callback->blocks[i] = *release->blocks[i];
	return callback;
}

int queued_free_enqueue(struct round *round, struct queued_free *release)
{
	struct queues *queues = round->queues;
	const uint64_t mode = rng_below(&round->rng, 3);
	release->has_callback = mode > 0 || memory_kind_is(release->blocks[0]->kind, FAMILY_MALLOC);
	struct callback_state *state = release->state = prepare_callback_state(round, release, mode == 1);

	for (uint32_t i = 0; i < release->count; i++) {
		state->pointers[i] = release->blocks[i]->pointer;
		block_disown(queues, release->blocks[i]);
		release->blocks[i]->pointer = NULL;
	}
	if (release->has_callback)
		trace_callback_watches(state, release->last_write);
	else
		allocator_enter(queues);
	const int r = QUEUES_ENQUEUE(queues, CL_COMMAND_SVM_FREE, clEnqueueSVMFree, release->count, state->pointers,
				     release->has_callback ? on_free : NULL, release->has_callback ? state : NULL);
	/* Reusing the array shows up a driver that reads it late. One that frees the blocks itself would leak them. */
	if (release->has_callback || !context_avoids(queues->context, "free-reads-array-late"))
		for (uint32_t i = 0; i < release->count; i++)
			((void *volatile *)state->pointers)[i] = release->has_callback ? reused_entry(state, i) : NULL;
	release->command = queues_last(queues);
	round->tally.operations += release->count;
	return r;
}

static void check_callback(struct round *round, const struct callback_state *callback)
{
	if (callback->came_early) {
		trace_expect_in_callback(callback, callback->value_before);
		struct failure failure = failure_make(
			"callback.early", "the callback of clEnqueueSVMFree came before the work ahead of it");
		/* Only if the work has been done since. If it never is, an early callback is not what went wrong. */
		if (*callback->last_write != callback->value_before)
			context_excuse(round->queues->context, "free-callback-comes-early", &failure);
		queues_report(round->queues, &failure);
	}
	if (!callback->got_right_arguments) {
		struct failure failure = failure_make(
			"callback.pointers",
			"the callback of clEnqueueSVMFree did not get its queue and the %u pointer%s that it was given",
			callback->block_count, text_plural(callback->block_count));
		if (callback->read_array_late)
			context_excuse(round->queues->context, "free-reads-array-late", &failure);
		queues_report(round->queues, &failure);
	}
}

static int await_callback(struct round *round, struct callback_state *callback)
{
	const int r = callback_state_await(round, callback, "clEnqueueSVMFree");
	if (r < 0)
		return r;
	if (callback->came_early && queues_wait(round->queues) < 0)
		return -EIO;
	check_callback(round, callback);
	for (uint32_t i = 0; i < callback->block_count && !callback->frees; i++)
		callback->blocks[i].kind->allocator->release(round->queues, &callback->blocks[i]);
	return 0;
}

int queued_free_finish(struct round *round, struct queued_free *release)
{
	int r = queues_await(round->queues, release->command);
	if (!release->has_callback)
		allocator_leave(round->queues);
	else if (r == 0)
		r = await_callback(round, release->state);
	if (r == 0)
		callback_state_give_back(round, release->state);
	return r;
}
