#include "opencl/view.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"

enum way view_way(const struct view *view)
{
	const uint32_t needs =
		(view->use & CL_MAP_READ ? CAN_HOST_READ : 0) | (view->use != CL_MAP_READ ? CAN_HOST_WRITE : 0);
	if (block_can(view->block, needs))
		return WAY_DIRECT;
	return block_can(view->block, CAN_BE_MAPPED) && !(view->block->denied & needs) ? WAY_MAP : WAY_COPY;
}

static int read_through_relay(struct lane *lane, struct place from, uint64_t length, void *to)
{
	assert(length <= LANE_RELAY_BYTES);
	/* The relay starts as a copy of the destination, or an earlier read could pass for this one. */
	if (LANE_ENQUEUE(lane, 0, clEnqueueWriteBuffer, lane->relay_buffer, CL_TRUE, 0, length, to) < 0 ||
	    LANE_ENQUEUE(lane, 0, clEnqueueCopyBuffer, from.block->buffer, lane->relay_buffer, from.offset, 0, length) <
		    0)
		return -EIO;
	return LANE_ENQUEUE(lane, 0, clEnqueueReadBuffer, lane->relay_buffer, CL_TRUE, 0, length, to);
}

static int read_by_copy(struct lane *lane, struct place from, uint64_t length, void *to)
{
	const struct block landing = block_on_host(to, length);
	return from.block->buffer ? read_through_relay(lane, from, length, to)
				  : block_copy(lane, (struct place){ &landing, 0 }, from, length, true);
}

int view_open(struct lane *lane, struct view *view)
{
	const struct place place = { view->block, view->offset };
	const enum way way = view_way(view);
	view->bytes = way == WAY_COPY ? heap_zeroed(view->length, 1) : view->block->pointer + view->offset;
	int r = 0;
	if (way == WAY_MAP)
		r = block_map(lane, place, view->length, view->use, true);
	else if (way == WAY_COPY && view->use != CL_MAP_WRITE_INVALIDATE_REGION)
		r = read_by_copy(lane, place, view->length, view->bytes);
	if (r == 0)
		r = lane_wait(lane);
	if (r == -ENOMEM && way == WAY_COPY)
		free(view->bytes);
	return r;
}

int view_close(struct lane *lane, struct view *view)
{
	const struct place place = { view->block, view->offset };
	const struct block staging = block_on_host(view->bytes, view->length);
	const enum way way = view_way(view);
	int r = 0;
	if (way == WAY_MAP)
		r = block_unmap(lane, place);
	else if (way == WAY_COPY && view->use != CL_MAP_READ && view->block->buffer)
		r = LANE_ENQUEUE(lane, 0, clEnqueueWriteBuffer, view->block->buffer, CL_TRUE, view->offset,
				 view->length, view->bytes);
	else if (way == WAY_COPY && view->use != CL_MAP_READ)
		r = block_copy(lane, place, (struct place){ &staging, 0 }, view->length, true);
	if (r == 0)
		r = lane_wait(lane);
	if (r != -EIO && way == WAY_COPY)
		free(view->bytes);
	view->bytes = NULL;
	return r;
}

int block_write(struct lane *lane, const struct block *block, const void *from)
{
	struct view view = { block, 0, block->size, CL_MAP_WRITE_INVALIDATE_REGION, NULL };
	const int r = view_open(lane, &view);
	if (r < 0)
		return r;
	memcpy(view.bytes, from, block->size);
	return view_close(lane, &view);
}

int block_read(struct lane *lane, struct place from, uint64_t length, void *to)
{
	if (!block_can(from.block, CAN_HOST_READ) && block_can(from.block, CAN_KERNELS_READ)) {
		const int r = read_by_copy(lane, from, length, to);
		return r < 0 ? r : lane_wait(lane);
	}
	struct view view = { from.block, from.offset, length, CL_MAP_READ, NULL };
	const int r = view_open(lane, &view);
	if (r < 0)
		return r;
	memcpy(to, view.bytes, length);
	activity_tick(lane->activity);
	return view_close(lane, &view);
}
