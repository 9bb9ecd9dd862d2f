#include "workloads/release.h"

#include <errno.h>

#include "base/text.h"
#include "opencl/allocators.h"

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data)
{
	struct notice *notice = user_data;
	if (!notice_arrive(notice))
		return;
	notice->came_early = notice->proof && *notice->proof == notice->proof_before;
	notice->got_right_arguments = queue == notice->queue && count == notice->block_count;
	for (cl_uint i = 0; i < count && notice->got_right_arguments; i++)
		notice->got_right_arguments = pointers[i] == notice->blocks[i].pointer;
	notice->frees &= !notice->came_early;
	for (uint32_t i = 0; i < notice->block_count && notice->frees; i++)
		allocator_free_plainly(notice->context, &notice->blocks[i]);
	notice_leave(notice);
}

static struct notice *prepare_notice(struct round *round, const struct release *release, bool frees)
{
	struct notice *notice = notice_take(round);
	notice->context = round->lane->context->handle;
	/* A callback cannot wait for its turn in the allocator: the holder may be waiting for the callback's thread. */
	notice->frees = frees && !round->lane->context->avoids_known_bugs;
	notice->queue = round->lane->queues[round->lane->aim.queue];
	notice->block_count = release->count;
	notice->proof = release->proof;
	notice->proof_before = release->proof_before;
	for (uint32_t i = 0; i < release->count; i++)
		notice->blocks[i] = *release->blocks[i];
	return notice;
}

int release_enqueue(struct round *round, struct release *release)
{
	struct lane *lane = round->lane;
	const uint64_t way = dice_below(&round->dice, 3);
	const bool has_callback = way > 0 || memory_kind_is(release->blocks[0]->kind, FAMILY_MALLOC);
	release->notice = has_callback ? prepare_notice(round, release, way == 1) : NULL;

	void **pointers = release->pointers;
	for (uint32_t i = 0; i < release->count; i++) {
		pointers[i] = release->blocks[i]->pointer;
		block_disown(lane, release->blocks[i]);
		release->blocks[i]->pointer = NULL;
	}
	if (!has_callback)
		allocator_enter(lane);
	const int r = LANE_ENQUEUE(lane, CL_COMMAND_SVM_FREE, clEnqueueSVMFree, release->count, pointers,
				   has_callback ? on_free : NULL, release->notice);
	/* The array is ours again. A driver that is known to read it late would leak the blocks, if it is to free them.
	 */
	if (has_callback || !lane->context->avoids_known_bugs)
		memset(pointers, 0, sizeof release->pointers);
	release->command = lane_last(lane);
	round->tally.operations += release->count;
	return r;
}

static void judge_callback(struct round *round, const struct notice *notice)
{
	if (notice->came_early) {
		struct failure failure =
			failure_make(round_class_of_known_bug(round, CLASS_ORDERING), "callback.early",
				     "the callback of clEnqueueSVMFree came before the work ahead of it");
		lane_report(round->lane, &failure);
	}
	if (!notice->got_right_arguments) {
		struct failure failure = failure_make(
			round_class_of_known_bug(round, CLASS_API_ERROR), "callback.pointers",
			"the callback of clEnqueueSVMFree did not get its queue and the %u pointer%s that it was given",
			notice->block_count, text_plural(notice->block_count));
		lane_report(round->lane, &failure);
	}
}

int release_finish(struct round *round, struct release *release)
{
	struct lane *lane = round->lane;
	struct notice *notice = release->notice;
	int r = lane_await(lane, release->command);
	if (!notice)
		allocator_leave(lane);
	if (r == 0 && notice)
		r = notice_await(round, notice, "clEnqueueSVMFree");
	if (r < 0 || !notice)
		return r;

	judge_callback(round, notice);
	if (notice->came_early && lane_wait(lane) < 0)
		return -EIO;
	for (uint32_t i = 0; i < notice->block_count && !notice->frees; i++)
		notice->blocks[i].kind->allocator->release(lane, &notice->blocks[i]);
	notice_give_back(round, notice);
	return 0;
}
