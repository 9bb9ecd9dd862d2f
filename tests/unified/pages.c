/* The live allocations. Their pages allow what the host may do, and all else only while a command has a lease. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "unified.h"

enum {
	OPEN = PROT_READ | PROT_WRITE
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation *live;

static struct allocation *find(const void *pointer)
{
	struct allocation *allocation = live;
	while (allocation && (uintptr_t)pointer - (uintptr_t)allocation->pointer >= allocation->size)
		allocation = allocation->next;
	return allocation;
}

static bool is_mapped_for_writing(const struct allocation *allocation)
{
	for (uint32_t i = 0; i < allocation->map_count; i++)
		if (allocation->maps[i].writes)
			return true;
	return false;
}

static int host_rights(const struct allocation *allocation)
{
	const bool reads = (allocation->capabilities & HOST_READ) && !(allocation->access_flags & HOST_NOREAD);
	const bool writes = (allocation->capabilities & HOST_WRITE) && !(allocation->access_flags & HOST_NOWRITE);
	return (reads || allocation->map_count ? PROT_READ : 0) | (writes ? PROT_WRITE : 0) |
	       (is_mapped_for_writing(allocation) ? OPEN : 0);
}

static void set_protection(struct allocation *allocation, int protection)
{
	if (allocation->pages && protection != allocation->protection &&
	    mprotect(allocation->pages, allocation->page_bytes, protection) != 0)
		abort();
	allocation->protection = protection;
}

#ifdef __x86_64__

/* A page that can be written can be read. So write-only memory is closed, and the host's first write opens it. */
#define WRITE_ONLY PROT_NONE

static struct sigaction earlier_action;

static void on_fault(int number, siginfo_t *info, void *context)
{
	bool is_allowed = false;
	if (((const ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & 2) {
		pthread_mutex_lock(&lock);
		struct allocation *allocation = find(info->si_addr);
		is_allowed = allocation && (host_rights(allocation) & PROT_WRITE);
		if (is_allowed)
			set_protection(allocation, OPEN);
		pthread_mutex_unlock(&lock);
	}
	if (!is_allowed)
		sigaction(number, &earlier_action, NULL);
}

static void watch_for_writes(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO }, &earlier_action);
}

#else

#define WRITE_ONLY PROT_WRITE

static void watch_for_writes(void)
{
}

#endif

static void protect(struct allocation *allocation)
{
	const int rights = allocation->users ? OPEN : host_rights(allocation);
	set_protection(allocation, rights == PROT_WRITE ? WRITE_ONLY : rights);
}

void pages_adopt(const struct allocation *allocation)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, watch_for_writes);
	struct allocation *kept = allocate_zeroed(sizeof *kept);
	*kept = *allocation;
	kept->protection = OPEN;
	pthread_mutex_lock(&lock);
	kept->next = live;
	live = kept;
	protect(kept);
	pthread_mutex_unlock(&lock);
}

bool pages_describe(const void *pointer, struct allocation *allocation)
{
	pthread_mutex_lock(&lock);
	const struct allocation *found = find(pointer);
	if (found)
		*allocation = *found;
	pthread_mutex_unlock(&lock);
	return found;
}

/* A lease may end later than the wait for its command, so the record stays until then. */
void *pages_forget(void *pointer)
{
	pthread_mutex_lock(&lock);
	struct allocation *allocation = find(pointer);
	if (allocation) {
		if (allocation->pointer != pointer || allocation->map_count)
			reject_program("freed an allocation that is mapped, or not by its base");
		struct allocation **link = &live;
		while (*link != allocation)
			link = &(*link)->next;
		*link = allocation->next;
		set_protection(allocation, OPEN);
		pointer = allocation->real;
		allocation->is_freed = true;
		if (allocation->users == 0)
			free(allocation);
	}
	pthread_mutex_unlock(&lock);
	return pointer;
}

void pages_map(const void *pointer, cl_map_flags use)
{
	pthread_mutex_lock(&lock);
	struct allocation *allocation = find(pointer);
	if (allocation) {
		const bool writes = use != CL_MAP_READ;
		if (allocation->access_flags & ((use & CL_MAP_READ ? HOST_NOREAD : 0) | (writes ? HOST_NOWRITE : 0)))
			reject_program("mapped an allocation against its access flags");
		if (allocation->map_count == MAX_MAPS)
			reject_program("has more maps of one allocation than this layer can keep");
		allocation->maps[allocation->map_count++] = (struct map){ pointer, writes };
		protect(allocation);
	}
	pthread_mutex_unlock(&lock);
}

void pages_unmap(const void *pointer)
{
	pthread_mutex_lock(&lock);
	struct allocation *allocation = find(pointer);
	if (allocation) {
		uint32_t i = 0;
		while (i < allocation->map_count && allocation->maps[i].pointer != pointer)
			i++;
		if (i == allocation->map_count)
			reject_program("unmapped what is not mapped");
		allocation->maps[i] = allocation->maps[--allocation->map_count];
		protect(allocation);
	}
	pthread_mutex_unlock(&lock);
}

static void open_for(struct lease *lease, struct allocation *allocation)
{
	if (!allocation->pages || host_rights(allocation) == OPEN)
		return;
	struct allocation **longer = reallocarray(lease->allocations, lease->count + 1, sizeof(struct allocation *));
	if (!longer)
		abort();
	lease->allocations = longer;
	lease->allocations[lease->count++] = allocation;
	allocation->users++;
	protect(allocation);
}

void lease_add(struct lease *lease, const void *pointer, enum use use)
{
	pthread_mutex_lock(&lock);
	struct allocation *allocation = find(pointer);
	if (allocation) {
		if (is_mapped_for_writing(allocation) || (allocation->map_count && (use & (USE_WRITE | USE_NO_DATA))))
			reject_program("gave a command an allocation that is mapped");
		if (allocation->pages && (allocation->access_flags & ((use & USE_READ ? DEVICE_NOREAD : 0) |
								      (use & USE_WRITE ? DEVICE_NOWRITE : 0))))
			reject_program("filled or copied against an allocation's access flags");
		open_for(lease, allocation);
	}
	pthread_mutex_unlock(&lock);
}

void lease_add_indirect(struct lease *lease)
{
	pthread_mutex_lock(&lock);
	for (struct allocation *allocation = live; allocation; allocation = allocation->next)
		if (allocation->capabilities & INDIRECT_ACCESS)
			open_for(lease, allocation);
	pthread_mutex_unlock(&lock);
}

static void CL_CALLBACK end_lease(cl_event command, cl_int status, void *user_data)
{
	struct lease *lease = user_data;
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < lease->count; i++) {
		struct allocation *allocation = lease->allocations[i];
		allocation->users--;
		if (!allocation->is_freed)
			protect(allocation);
		else if (allocation->users == 0)
			free(allocation);
	}
	pthread_mutex_unlock(&lock);
	free(lease->allocations);
	free(lease);
}

cl_int lease_hand_over(struct lease *lease, cl_int status, cl_event command, cl_event *wanted)
{
	if (lease->count) {
		struct lease *kept = allocate_zeroed(sizeof *kept);
		*kept = *lease;
		if (status != CL_SUCCESS)
			end_lease(NULL, status, kept);
		else if (driver->clSetEventCallback(command, CL_COMPLETE, end_lease, kept) != CL_SUCCESS)
			abort();
	}
	if (status == CL_SUCCESS && wanted)
		*wanted = command;
	else if (status == CL_SUCCESS)
		driver->clReleaseEvent(command);
	return status;
}
