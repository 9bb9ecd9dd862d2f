/* Faults of clSVMAlloc, and the list of live allocations that the other faults look addresses up in. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults/layer.h"

#define PAGE_BYTES ((size_t)getpagesize())

enum {
	MAX_ALLOCATIONS = 8192
};

struct allocation {
	uint8_t *pointer; /* as the program got it */
	size_t size;
	cl_svm_mem_flags flags;
	void *real;
	uint8_t *aliased_pages;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation live[MAX_ALLOCATIONS];
static size_t live_count;
static uint64_t live_bytes;

/* Zero outside any. */
static struct allocation find_around(const void *pointer)
{
	struct allocation found = { 0 };
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < live_count && !found.pointer; i++)
		if ((uintptr_t)pointer - (uintptr_t)live[i].pointer < live[i].size)
			found = live[i];
	pthread_mutex_unlock(&lock);
	return found;
}

size_t allocation_room(const void *pointer)
{
	const struct allocation found = find_around(pointer);
	return found.pointer ? (size_t)(found.pointer + found.size - (const uint8_t *)pointer) : 0;
}

size_t allocation_offset(const void *pointer)
{
	const struct allocation found = find_around(pointer);
	return found.pointer ? (size_t)((const uint8_t *)pointer - found.pointer) : 0;
}

cl_svm_mem_flags allocation_flags(const void *pointer)
{
	return find_around(pointer).flags;
}

static void *find_live_allocation(size_t at_least)
{
	void *found = NULL;
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < live_count && !found; i++)
		found = live[i].size >= at_least ? live[i].pointer : NULL;
	pthread_mutex_unlock(&lock);
	return found;
}

/* Two neighbouring pages in the middle become one. That works where the device's memory is the host's. */
static void alias_pages(struct allocation *allocation)
{
	uint8_t *middle = allocation->pointer + allocation->size / 2;
	uint8_t *pages = middle - (uintptr_t)middle % PAGE_BYTES;
	if (mmap(pages, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		    MAP_FAILED ||
	    mremap(pages, 0, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, pages + PAGE_BYTES) == MAP_FAILED)
		fault_log("cannot alias pages");
	allocation->aliased_pages = pages;
}

static bool refuses(size_t size)
{
	pthread_mutex_lock(&lock);
	const bool is_full = live_bytes + size > fault_setting("FAULT_BYTES", 0);
	pthread_mutex_unlock(&lock);
	return fault_fires("refused-allocation") || (is_full && fault_fires("full-device"));
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
	if (refuses(size))
		return NULL;
	void *in_use = fault_is("overlapping-allocation") ? find_live_allocation(size) : NULL;
	if (in_use && fault_fires("overlapping-allocation"))
		return in_use;
	if (fault_fires("slow-allocation"))
		usleep(300 * 1000);

	const size_t shift =
		alignment != 1 && fault_fires("misaligned-allocation") ? (alignment ? alignment : 128) / 2 : 0;
	struct allocation allocation = { .size = size,
					 .flags = flags,
					 .real = driver->clSVMAlloc(context, flags, size + shift, alignment) };
	if (!allocation.real)
		return NULL;
	allocation.pointer = (uint8_t *)allocation.real + shift;
	if (size >= 8 * PAGE_BYTES && fault_fires("aliased-pages"))
		alias_pages(&allocation);

	pthread_mutex_lock(&lock);
	if (live_count < MAX_ALLOCATIONS) {
		live[live_count++] = allocation;
		live_bytes += size;
	}
	if (fault_fires("logged-allocations"))
		fault_log("allocated %zu of %" PRIu64, size, live_bytes);
	pthread_mutex_unlock(&lock);
	return allocation.pointer;
}

/* Gives the pointer that the driver knows it by. */
static void *forget(void *pointer)
{
	struct allocation allocation = { .real = pointer };
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < live_count; i++)
		if (live[i].pointer == pointer) {
			allocation = live[i];
			live[i] = live[--live_count];
			break;
		}
	live_bytes -= allocation.size;
	pthread_mutex_unlock(&lock);

	if (allocation.aliased_pages && mmap(allocation.aliased_pages, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		fault_log("cannot part the aliased pages");
	return allocation.real;
}

static void svm_free(cl_context context, void *pointer)
{
	driver->clSVMFree(context, forget(pointer));
}

/* With a callback, the driver frees nothing. The caller's array is passed on if it can be, as a driver may keep it. */
static cl_int enqueue_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
			   void *user_data, EVENT_PARAMETERS)
{
	void **real = allocate_zeroed(count * sizeof *real);
	bool differs = false;
	for (cl_uint i = 0; i < count && pointers && !callback; i++) {
		real[i] = forget(pointers[i]);
		differs |= real[i] != pointers[i];
	}
	const cl_int status =
		driver->clEnqueueSVMFree(queue, count, differs ? real : pointers, callback, user_data, EVENT_ARGUMENTS);
	free(real);
	return status;
}

void install_allocation_faults(cl_icd_dispatch *table)
{
	table->clSVMAlloc = svm_alloc;
	table->clSVMFree = svm_free;
	table->clEnqueueSVMFree = enqueue_free;
}
