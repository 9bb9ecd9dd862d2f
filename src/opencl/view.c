#include "opencl/view.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "opencl/trace/trace.h"

enum access_path view_access_path(const struct view *view)
{
	const uint32_t needs =
		(view->use & CL_MAP_READ ? CAN_HOST_READ : 0) | (view->use != CL_MAP_READ ? CAN_HOST_WRITE : 0);
	if (block_can(view->block, needs))
		return ACCESS_DIRECT;
	return block_can(view->block, CAN_BE_MAPPED) && !(view->block->denied & needs) ? ACCESS_BY_MAP : ACCESS_BY_COPY;
}

static int read_through_relay(struct queues *queues, struct place from, uint64_t length, void *to)
{
	assert(length <= QUEUES_STAGING_BYTES);
	/* Overwrite the staging buffer first: if the copy were dropped, an earlier read's data could pass the check. */
	if (QUEUES_ENQUEUE(queues, 0, clEnqueueWriteBuffer, queues->staging_buffer, CL_TRUE, 0, length, to) < 0 ||
	    QUEUES_ENQUEUE(queues, 0, clEnqueueCopyBuffer, from.block->buffer, queues->staging_buffer, from.offset, 0,
			   length) < 0)
		return -EIO;
	return QUEUES_ENQUEUE(queues, 0, clEnqueueReadBuffer, queues->staging_buffer, CL_TRUE, 0, length, to);
}

static int read_by_copy(struct queues *queues, struct place from, uint64_t length, void *to)
{
	const struct block destination = block_on_host(to, length);
	return from.block->buffer ? read_through_relay(queues, from, length, to)
				  : block_copy(queues, (struct place){ &destination, 0 }, from, length, true);
}

int view_open(struct queues *queues, struct view *view)
{
	const struct place place = { view->block, view->offset };
	const enum access_path path = view_access_path(view);
	view->bytes = path == ACCESS_BY_COPY ? heap_zeroed(view->length, 1) : view->block->pointer + view->offset;
	int r = 0;
	if (path == ACCESS_BY_MAP)
		r = block_map(queues, place, view->length, view->use, true);
	else if (path == ACCESS_BY_COPY && view->use != CL_MAP_WRITE_INVALIDATE_REGION)
		r = read_by_copy(queues, place, view->length, view->bytes);
	if (r == 0)
		r = queues_wait(queues);
	if (r == -ENOMEM && path == ACCESS_BY_COPY)
		free(view->bytes);
	if (r == 0 && view->use != CL_MAP_WRITE_INVALIDATE_REGION && view->block->pointer)
		trace_host_view(view->block->pointer + view->offset, view->bytes, view->length);
	return r;
}

int view_close(struct queues *queues, struct view *view)
{
	const struct place place = { view->block, view->offset };
	const struct block staging = block_on_host(view->bytes, view->length);
	const enum access_path path = view_access_path(view);
	if (view->use != CL_MAP_READ)
		trace_host_write(view->bytes, view->length);
	int r = 0;
	if (path == ACCESS_BY_MAP)
		r = block_unmap(queues, place);
	else if (path == ACCESS_BY_COPY && view->use != CL_MAP_READ && view->block->buffer)
		r = QUEUES_ENQUEUE(queues, 0, clEnqueueWriteBuffer, view->block->buffer, CL_TRUE, view->offset,
				   view->length, view->bytes);
	else if (path == ACCESS_BY_COPY && view->use != CL_MAP_READ)
		r = block_copy(queues, place, (struct place){ &staging, 0 }, view->length, true);
	if (r == 0)
		r = queues_wait(queues);
	if (r != -EIO && path == ACCESS_BY_COPY)
		free(view->bytes);
	view->bytes = NULL;
	return r;
}

int block_write(struct queues *queues, const struct block *block, const void *from)
{
	struct view view = { block, 0, block->size, CL_MAP_WRITE_INVALIDATE_REGION, NULL };
	const int r = view_open(queues, &view);
	if (r < 0)
		return r;
	memcpy(view.bytes, from, block->size);
	return view_close(queues, &view);
}

int block_read(struct queues *queues, struct place from, uint64_t length, void *to)
{
	if (!block_can(from.block, CAN_HOST_READ) && block_can(from.block, CAN_KERNELS_READ)) {
		const int r = read_by_copy(queues, from, length, to);
		return r < 0 ? r : queues_wait(queues);
	}
	struct view view = { from.block, from.offset, length, CL_MAP_READ, NULL };
	const int r = view_open(queues, &view);
	if (r < 0)
		return r;
	memcpy(to, view.bytes, length);
	trace_host_copy(to, view.bytes, length);
	activity_tick(queues->activity);
	return view_close(queues, &view);
}

void host_store(uint8_t *place, uint8_t value)
{
	*place = value;
	trace_host_write(place, 1);
}
