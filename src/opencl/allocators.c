#include "opencl/allocators.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opencl/trace/trace.h"

#define MAX_WRITE_COMBINED (16 * KIB) /* the host reads such memory very slowly */
#define LOCATION_HOST_NV 1            /* CL_MEM_LOCATION_HOST_NV, which the Khronos headers lack */

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

bool allocator_is_serialized(const struct queues *queues)
{
	return context_avoids(queues->context, "allocator-not-thread-safe");
}

void allocator_enter(const struct queues *queues)
{
	if (allocator_is_serialized(queues))
		activity_lock(queues->activity, &turn);
}

void allocator_leave(const struct queues *queues)
{
	if (allocator_is_serialized(queues))
		pthread_mutex_unlock(&turn);
}

/* Picks one of several equivalent calls or flags. The block's size decides, so that a replay picks the same. */
static uint32_t pick_variant(const struct block *block, uint32_t count)
{
	return (uint32_t)(stream_word(count, block->size) % count);
}

static int check_allocation(struct queues *queues, const void *result, cl_int status)
{
	const bool refused = opencl_lacks_resources(status);
	const int r = context_check(queues->context, queues->activity, refused ? CL_SUCCESS : status);
	return r == 0 && (refused || !result) ? -ENOMEM : r;
}

static cl_mem_flags core_flags(const struct block *block)
{
	if (block->denied & CAN_KERNELS_WRITE)
		return block->kind->selector | CL_MEM_READ_ONLY;
	return block->kind->selector | (block->denied & CAN_KERNELS_READ ? CL_MEM_WRITE_ONLY : CL_MEM_READ_WRITE);
}

static int svm_allocate(struct queues *queues, struct block *block)
{
	allocator_enter(queues);
	activity_enter_call(queues->activity, "clSVMAlloc");
	block->pointer = clSVMAlloc(queues->context->handle, core_flags(block), block->size, block->alignment);
	activity_leave_call(queues->activity);
	allocator_leave(queues);
	return block->pointer ? 0 : -ENOMEM;
}

static void svm_release(struct queues *queues, const struct block *block)
{
	allocator_enter(queues);
	activity_enter_call(queues->activity, "clSVMFree");
	clSVMFree(queues->context->handle, block->pointer);
	activity_leave_call(queues->activity);
	allocator_leave(queues);
}

static int buffer_allocate(struct queues *queues, struct block *block)
{
	cl_int status = CL_SUCCESS;
	activity_enter_call(queues->activity, "clCreateBuffer");
	block->buffer = clCreateBuffer(queues->context->handle, core_flags(block), block->size, NULL, &status);
	return check_allocation(queues, block->buffer, status);
}

static void buffer_release(struct queues *queues, const struct block *block)
{
	QUEUES_CALL(queues, clReleaseMemObject, block->buffer);
}

/* Releases the new buffer if it cannot be mapped. */
static int map_for_good(struct queues *queues, struct block *block)
{
	cl_int status = CL_SUCCESS;
	activity_enter_call(queues->activity, "clEnqueueMapBuffer");
	block->pointer = clEnqueueMapBuffer(queues->handles[QUEUE_MAIN], block->buffer, CL_TRUE,
					    CL_MAP_READ | CL_MAP_WRITE, 0, block->size, 0, NULL, NULL, &status);
	const int r =
		check_allocation(queues, block->pointer, status == CL_MAP_FAILURE ? CL_OUT_OF_HOST_MEMORY : status);
	if (r == -ENOMEM) {
		buffer_release(queues, block);
		block->buffer = NULL;
	}
	return r;
}

static int staging_allocate(struct queues *queues, struct block *block)
{
	const int r = buffer_allocate(queues, block);
	return r < 0 ? r : map_for_good(queues, block);
}

/* The extension has no specification to hold a driver to, so any error is a refusal. */
static int pinned_allocate(struct queues *queues, struct block *block)
{
	cl_int status = CL_SUCCESS;
	activity_enter_call(queues->activity, "clCreateBufferNV");
	block->buffer = queues->context->target->clCreateBufferNV(queues->context->handle, CL_MEM_READ_WRITE,
								  LOCATION_HOST_NV, block->size, NULL, &status);
	activity_leave_call(queues->activity);
	return block->buffer ? map_for_good(queues, block) : -ENOMEM;
}

static void mapped_release(struct queues *queues, const struct block *block)
{
	if (QUEUES_ENQUEUE(queues, 0, clEnqueueUnmapMemObject, block->buffer, block->pointer) == 0 &&
	    queues_wait(queues) == 0)
		buffer_release(queues, block);
}

size_t unified_properties(const struct target *target, const struct block *block, cl_properties *properties)
{
	const cl_bitfield flags = (block->denied & CAN_HOST_READ ? UNIFIED_HOST_NOREAD : 0) |
				  (block->denied & CAN_HOST_WRITE ? UNIFIED_HOST_NOWRITE : 0) |
				  (block->denied & CAN_KERNELS_READ ? UNIFIED_DEVICE_NOREAD : 0) |
				  (block->denied & CAN_KERNELS_WRITE ? UNIFIED_DEVICE_NOWRITE : 0);
	const bool names_device =
		!(target->unified.types[block->kind->selector] & UNIFIED_DEVICE_UNASSOCIATED) || pick_variant(block, 2);
	const cl_properties pairs[][2] = { { UNIFIED_ALLOC_DEVICE, names_device ? (uintptr_t)target->handle : 0 },
					   { UNIFIED_ALLOC_ACCESS_FLAGS, flags },
					   { UNIFIED_ALLOC_ALIGNMENT, block->alignment } };
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (pairs[i][1]) {
			properties[count++] = pairs[i][0];
			properties[count++] = pairs[i][1];
		}
	properties[count] = 0;
	return count ? count + 1 : 0;
}

static int unified_allocate(struct queues *queues, struct block *block)
{
	const struct target *target = queues->context->target;
	cl_properties properties[MAX_UNIFIED_PROPERTIES];
	const bool has_properties = unified_properties(target, block, properties) > 0;
	cl_int status = CL_SUCCESS;
	allocator_enter(queues);
	activity_enter_call(queues->activity, "clSVMAllocWithPropertiesKHR");
	block->pointer = target->unified.functions.clSVMAllocWithPropertiesKHR(
		queues->context->handle, has_properties ? properties : NULL, (cl_uint)block->kind->selector,
		block->size, &status);
	allocator_leave(queues);
	return check_allocation(queues, block->pointer, status);
}

static void unified_release(struct queues *queues, const struct block *block)
{
	if (pick_variant(block, 5) == 0) {
		svm_release(queues, block);
		return;
	}
	allocator_enter(queues);
	QUEUES_CALL_VIA(queues, &queues->context->target->unified.functions, clSVMFreeWithPropertiesKHR,
			queues->context->handle, NULL, 0, block->pointer);
	allocator_leave(queues);
}

static cl_mem_alloc_flags_intel usm_flags(const struct block *block)
{
	static const cl_mem_alloc_flags_intel placements[] = { 0, CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL,
							       CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL };
	if (block->kind->selector == USM_SHARED)
		return placements[pick_variant(block, COUNT_OF(placements))];
	const bool combines = block->kind->selector == USM_HOST && block->size <= MAX_WRITE_COMBINED;
	return combines && pick_variant(block, 4) == 0 ? CL_MEM_ALLOC_WRITE_COMBINED_INTEL : 0;
}

cl_int call_usm_allocator(struct queues *queues, struct block *block, cl_mem_alloc_flags_intel flags)
{
	static const char *const calls[] = { [USM_DEVICE] = "clDeviceMemAllocINTEL",
					     [USM_HOST] = "clHostMemAllocINTEL",
					     [USM_SHARED] = "clSharedMemAllocINTEL" };
	const struct target *target = queues->context->target;
	const struct usm_support *usm = &target->usm;
	const uint64_t type = block->kind->selector;
	const cl_mem_properties_intel list[] = { CL_MEM_ALLOC_FLAGS_INTEL, flags, 0 };
	const cl_mem_properties_intel *properties = flags ? list : NULL;
	cl_context context = queues->context->handle;
	cl_int status = CL_SUCCESS;
	activity_enter_call(queues->activity, calls[type]);
	if (type == USM_HOST)
		block->pointer = usm->clHostMemAllocINTEL(context, properties, block->size, block->alignment, &status);
	else
		block->pointer = (type == USM_DEVICE ? usm->clDeviceMemAllocINTEL : usm->clSharedMemAllocINTEL)(
			context, target->handle, properties, block->size, block->alignment, &status);
	return status;
}

static int usm_allocate(struct queues *queues, struct block *block)
{
	const cl_mem_alloc_flags_intel flags = block->gives_hints ? usm_flags(block) : 0;
	cl_int status = call_usm_allocator(queues, block, flags);
	if (flags && status == CL_INVALID_PROPERTY) {
		struct failure failure =
			failure_make("allocation.hint", "%s refused the valid hint 0x%x with CL_INVALID_PROPERTY",
				     queues->activity->call, (unsigned)flags);
		queues_report(queues, &failure);
		status = call_usm_allocator(queues, block, 0);
	}
	return check_allocation(queues, block->pointer, status);
}

static void usm_release(struct queues *queues, const struct block *block)
{
	QUEUES_CALL_VIA(queues, &queues->context->target->usm, clMemFreeINTEL, queues->context->handle, block->pointer);
}

static bool takes_whole_pages(const struct block *block)
{
	return block->kind == &host_pages || (block->size >= 4 * KIB && pick_variant(block, 3) == 0);
}

static int malloc_allocate(struct queues *queues, struct block *block)
{
	void *pointer = NULL;
	if (takes_whole_pages(block)) {
		pointer = mmap(NULL, block->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (pointer == MAP_FAILED)
			return -ENOMEM;
	} else if (block->alignment && block->alignment <= sizeof(uint64_t)) {
		pointer = malloc(block->size);
	} else if (posix_memalign(&pointer, block->alignment ? block->alignment : WIDEST_ALIGNMENT, block->size) != 0) {
		return -ENOMEM;
	}
	block->pointer = pointer;
	trace_host_allocation(pointer, block->size);
	return pointer ? 0 : -ENOMEM;
}

void allocator_free_plainly(cl_context context, const struct block *block)
{
	if (!memory_kind_is(block->kind, FAMILY_MALLOC))
		clSVMFree(context, block->pointer);
	else if (takes_whole_pages(block))
		munmap(block->pointer, block->size);
	else
		free(block->pointer);
}

static void malloc_release(struct queues *queues, const struct block *block)
{
	trace_host_release(block->pointer);
	allocator_free_plainly(NULL, block);
}

void block_make_read_only(const struct block *block)
{
	mprotect(block->pointer, block->size, PROT_READ);
}

void *block_allocate_before_fence(struct queues *queues, struct block *pages, uint64_t size)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	*pages = (struct block){ .kind = &host_pages, .size = round_up(size, page) + page };
	if (malloc_allocate(queues, pages) < 0)
		return NULL;
	uint8_t *fence = pages->pointer + pages->size - page;
	mprotect(fence, page, PROT_NONE);
	return fence - size;
}

const struct allocator svm_allocator = { FAMILY_SVM, svm_allocate, svm_release };
const struct allocator malloc_allocator = { FAMILY_MALLOC, malloc_allocate, malloc_release };
const struct allocator unified_allocator = { FAMILY_UNIFIED, unified_allocate, unified_release };
const struct allocator usm_allocator = { FAMILY_USM, usm_allocate, usm_release };
const struct allocator buffer_allocator = { FAMILY_BUFFER, buffer_allocate, buffer_release };
const struct allocator staging_allocator = { FAMILY_BUFFER, staging_allocate, mapped_release };
const struct allocator pinned_allocator = { FAMILY_BUFFER, pinned_allocate, mapped_release };

const struct memory_kind host_memory = { "host", .capabilities = CAN_HOST_TOUCH, .allocator = &malloc_allocator };
const struct memory_kind host_pages = { "read-only host", .capabilities = CAN_HOST_TOUCH,
					.allocator = &malloc_allocator };
