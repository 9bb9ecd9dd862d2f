/* Faults of transfers from and to pinned host memory, and cl_nv_create_buffer for a CPU device that lacks it. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "faults/layer.h"

enum {
	MAX_MAPS = 1024,
	BAD_BIT = 0x08,
};

static cl_icd_dispatch inner;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map {
	uint8_t *bytes;
	size_t size;
} maps[MAX_MAPS];
static _Atomic bool has_unmapped;

/* The map that holds the pointer; with NULL, a free entry. Call it with the lock held. */
static struct map *find_map(const void *pointer)
{
	for (struct map *map = maps; map < maps + MAX_MAPS; map++)
		if (pointer ? (uintptr_t)pointer - (uintptr_t)map->bytes < map->size : !map->bytes)
			return map;
	return NULL;
}

static bool is_pinned(const void *pointer)
{
	pthread_mutex_lock(&lock);
	const bool found = pointer && find_map(pointer);
	pthread_mutex_unlock(&lock);
	return found;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags use, size_t offset,
			size_t size, EVENT_PARAMETERS, cl_int *status)
{
	if (fault_fires("unshared-pinned"))
		return allocate_zeroed(size);
	void *bytes = inner.clEnqueueMapBuffer(queue, buffer, blocking, use, offset, size, EVENT_ARGUMENTS, status);
	cl_mem_flags flags = 0;
	driver->clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
	pthread_mutex_lock(&lock);
	struct map *map = bytes && (flags & CL_MEM_ALLOC_HOST_PTR) ? find_map(NULL) : NULL;
	if (map)
		*map = (struct map){ bytes, size };
	pthread_mutex_unlock(&lock);
	return bytes;
}

static cl_int unmap_buffer(cl_command_queue queue, cl_mem buffer, void *bytes, EVENT_PARAMETERS)
{
	pthread_mutex_lock(&lock);
	struct map *map = find_map(bytes);
	if (map)
		*map = (struct map){ 0 };
	pthread_mutex_unlock(&lock);
	has_unmapped = true;
	if (map || !fault_is("unshared-pinned"))
		return inner.clEnqueueUnmapMemObject(queue, buffer, bytes, EVENT_ARGUMENTS);
	free(bytes);
	return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
}

/* A transfer as the faults have changed it. One with a bad byte is made to block, so that the byte can be flipped. */
struct transfer {
	size_t size;
	uint8_t *bad_byte;
};

/* "wrong-both-ways" flips the same bit going up and going down, so data that has been both ways is right again. */
static struct transfer begin_transfer(const void *host, size_t size, bool is_upload)
{
	struct transfer transfer = { size, NULL };
	if (!is_pinned(host))
		return transfer;
	if (fault_fires(is_upload ? "wrong-upload" : "wrong-download") || fault_fires("wrong-both-ways"))
		transfer.bad_byte = (uint8_t *)host + size / 2;
	if (size > 8 && fault_fires(is_upload ? "short-upload" : "short-download"))
		transfer.size -= 8;
	if (fault_fires(is_upload ? "long-upload" : "long-download"))
		transfer.size += 8;
	if (fault_fires("slow-link"))
		usleep((useconds_t)(size / fault_setting("FAULT_BYTES", 1000)));
	if (is_upload && transfer.bad_byte)
		*transfer.bad_byte ^= BAD_BIT;
	return transfer;
}

/* This mends an upload's source, and spoils a download's destination. */
static cl_int end_transfer(struct transfer transfer, cl_int status)
{
	if (transfer.bad_byte)
		*transfer.bad_byte ^= BAD_BIT;
	return status;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
			   const void *from, EVENT_PARAMETERS)
{
	const struct transfer transfer = begin_transfer(from, size, true);
	return end_transfer(transfer, inner.clEnqueueWriteBuffer(queue, buffer, blocking || transfer.bad_byte, offset,
								 transfer.size, from, EVENT_ARGUMENTS));
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void *to,
			  EVENT_PARAMETERS)
{
	const struct transfer transfer = begin_transfer(to, size, false);
	return end_transfer(transfer, inner.clEnqueueReadBuffer(queue, buffer, blocking || transfer.bad_byte, offset,
								transfer.size, to, EVENT_ARGUMENTS));
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	const bool is_upload = is_pinned(from);
	const struct transfer transfer = begin_transfer(is_upload ? from : to, size, is_upload);
	return end_transfer(transfer, inner.clEnqueueSVMMemcpy(queue, blocking || transfer.bad_byte, to, from,
							       transfer.size, EVENT_ARGUMENTS));
}

/* A kernel is over before the host can race it. That begins after the first unmap, so a trial buffer still works. */
static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	const cl_int status =
		inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
	const bool blocks = status == CL_SUCCESS && has_unmapped && may_block() && fault_fires("blocking-launch");
	return blocks ? driver->clFinish(queue) : status;
}

/* All of a CPU device's buffers are in host memory. */
static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield location, size_t size, void *host,
			       cl_int *status)
{
	return driver->clCreateBuffer(context, flags | CL_MEM_ALLOC_HOST_PTR, size, host, status);
}

static void *find_function(cl_platform_id platform, const char *name)
{
	return strcmp(name, "clCreateBufferNV") == 0 ? (void *)create_buffer_nv
						     : inner.clGetExtensionFunctionAddressForPlatform(platform, name);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
	if (name != CL_DEVICE_EXTENSIONS)
		return inner.clGetDeviceInfo(device, name, room, value, size);
	char extensions[8192] = "cl_nv_create_buffer ";
	const size_t length = strlen(extensions);
	const cl_int status =
		inner.clGetDeviceInfo(device, name, sizeof extensions - length, extensions + length, NULL);
	return status == CL_SUCCESS ? answer(extensions, strlen(extensions) + 1, room, value, size) : status;
}

void install_pinned_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueMapBuffer = map_buffer;
	table->clEnqueueUnmapMemObject = unmap_buffer;
	table->clEnqueueWriteBuffer = write_buffer;
	table->clEnqueueReadBuffer = read_buffer;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clEnqueueNDRangeKernel = launch;
	if (fault_setting("DISGUISE_PINNED", 0)) {
		table->clGetExtensionFunctionAddressForPlatform = find_function;
		table->clGetDeviceInfo = get_device_info;
	}
}
