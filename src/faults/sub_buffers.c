/* Commands that forget where a sub-buffer, a rectangle or a part of an image begins. */
#include "faults/layer.h"

static cl_icd_dispatch inner;

/* If the fault fires, a sub-buffer that does not begin with its buffer is taken for that. */
static cl_mem misplace(cl_mem buffer, const char *fault)
{
	cl_mem parent = buffer;
	size_t origin = 0;
	if (fault_is(fault))
		inner.clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
	if (origin && fault_fires(fault))
		inner.clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
	return parent;
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
				cl_int *status)
{
	const cl_buffer_region *region = info;
	const cl_buffer_region at_base = { 0, region ? region->size : 0 };
	const bool misplaces = region && region->origin && fault_fires("sub-buffer-at-base");
	return inner.clCreateSubBuffer(buffer, flags, type, misplaces ? &at_base : info, status);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void *to,
			  EVENT_PARAMETERS)
{
	return inner.clEnqueueReadBuffer(queue, misplace(buffer, "misplaced-sub-buffer-read"), blocking, offset, size,
					 to, EVENT_ARGUMENTS);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
			   const void *from, EVENT_PARAMETERS)
{
	return inner.clEnqueueWriteBuffer(queue, misplace(buffer, "misplaced-sub-buffer-write"), blocking, offset, size,
					  from, EVENT_ARGUMENTS);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
			  size_t size, EVENT_PARAMETERS)
{
	return inner.clEnqueueCopyBuffer(queue, misplace(from, "misplaced-sub-buffer-copy"), to, from_offset, to_offset,
					 size, EVENT_ARGUMENTS);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
			  size_t offset, size_t size, EVENT_PARAMETERS)
{
	return inner.clEnqueueFillBuffer(queue, misplace(buffer, "misplaced-sub-buffer-fill"), pattern, pattern_size,
					 offset, size, EVENT_ARGUMENTS);
}

static cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
			     const size_t *host_origin, const size_t *region, size_t row, size_t slice, size_t host_row,
			     size_t host_slice, void *to, EVENT_PARAMETERS)
{
	return inner.clEnqueueReadBufferRect(queue, misplace(buffer, "misplaced-sub-buffer-rectangle"), blocking,
					     origin, host_origin, region, row, slice, host_row, host_slice, to,
					     EVENT_ARGUMENTS);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
			 const size_t *region, size_t row, size_t slice, void *to, EVENT_PARAMETERS)
{
	static const size_t corner[3];
	const bool misplaces = origin && origin[0] && fault_fires("misplaced-image-read");
	return inner.clEnqueueReadImage(queue, image, blocking, misplaces ? corner : origin, region, row, slice, to,
					EVENT_ARGUMENTS);
}

void install_sub_buffer_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clCreateSubBuffer = create_sub_buffer;
	table->clEnqueueReadBuffer = read_buffer;
	table->clEnqueueWriteBuffer = write_buffer;
	table->clEnqueueCopyBuffer = copy_buffer;
	table->clEnqueueFillBuffer = fill_buffer;
	table->clEnqueueReadBufferRect = read_rectangle;
	table->clEnqueueReadImage = read_image;
}
