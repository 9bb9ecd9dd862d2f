/*
 * An OpenCL layer that offers cl_khr_unified_svm over the core SVM of a CPU device (docs/testing.md). Its pages are
 * closed to the host unless the type, the access flags and the open maps allow the access, or a pending command uses
 * them. So an illegal touch crashes, as does a kernel that follows a pointer that it was not told of. A command on a
 * mapped allocation, or against the access flags, aborts with a message. The draft's numbers are written out again
 * here, so that a slip in the product's header shows.
 *
 *   UNIFIED_REVISION  the revision to report; default 0.9.0
 *   UNIFIED_LOG       a file that notes the loading, and each allocation's type and properties
 *   UNIFIED_FAULT     a wrong answer or a broken promise, by the name that fault_is() is asked for
 */
#pragma once

#include "src/faults/entry.h"

enum name {
	PLATFORM_TYPES = 0x0909,
	DEVICE_TYPES = 0x1077,
	DEVICE_ATOM_SIZE = 0x1078,
	KERNEL_INDIRECT_ACCESS = 0x11BB,
	ALLOC_DEVICE = 0x2078,
	ALLOC_ACCESS_FLAGS = 0x2079,
	ALLOC_ALIGNMENT = 0x207A,
	INFO_TYPE_INDEX = 0x2088,
	INFO_CAPABILITIES = 0x2089,
	INFO_PROPERTIES = 0x208A,
	INFO_ACCESS_FLAGS = 0x208B,
	INFO_BASE = 0x419B,
	INFO_SIZE = 0x419C,
	INFO_DEVICE = 0x419D,
};

enum access_flag {
	HOST_NOREAD = 0x1,
	HOST_NOWRITE = 0x2,
	DEVICE_NOREAD = 0x100,
	DEVICE_NOWRITE = 0x200,
};

enum capability {
	DEVICE_UNASSOCIATED = 0x0008,
	CONTEXT_ACCESS = 0x0010,
	HOST_READ = 0x0040,
	HOST_WRITE = 0x0080,
	HOST_MAP = 0x0100,
	CONCURRENT_ATOMICS = 0x2000,
	INDIRECT_ACCESS = 0x4000,
};

/* By how the host reaches them. Type N is the kind unified-N. */
enum type {
	TYPE_BY_COPY,
	TYPE_BY_MAP,     /* also the type of coarse clSVMAlloc memory, which is not guarded */
	TYPE_DIRECT,     /* and cannot be mapped */
	TYPE_WRITE_ONLY, /* a read crashes on x86-64 only, and only before the first write since the last command */
	TYPE_FINE,       /* directly or by map */
	TYPE_SYSTEM,     /* where the driver has system SVM */
	TYPE_COUNT,
};

enum {
	MAX_PROPERTIES = 7,
	MAX_MAPS = 16,
};

struct map {
	const void *pointer;
	bool writes;
};

struct allocation {
	cl_context context;
	uint8_t *pointer;
	size_t size;
	cl_uint type;
	cl_bitfield capabilities;
	cl_device_id device;
	cl_bitfield access_flags;
	size_t alignment;
	cl_properties properties[MAX_PROPERTIES];
	size_t property_count;

	void *real;     /* as the driver knows it */
	uint8_t *pages; /* that it has to itself; NULL if it came from clSVMAlloc, and is not guarded */
	size_t page_bytes;

	/* The rest belongs to pages.c. */
	struct allocation *next;
	int protection;
	uint32_t users;
	struct map maps[MAX_MAPS];
	uint32_t map_count;
	bool is_freed;
};

/* The allocations that one command keeps open. Starts as zero. */
struct lease {
	struct allocation **allocations;
	size_t count;
};

enum use {
	USE_READ = 1,
	USE_WRITE = 2,
	USE_UNKNOWN = 4, /* by a kernel */
	USE_NO_DATA = 8,
};

/* layer.c */
bool fault_is(const char *name);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The program has done what the draft leaves undefined. */
_Noreturn void reject_program(const char *deed);

/* types.c; gives how many types the device has */
cl_uint list_types(cl_device_id device, cl_bitfield types[TYPE_COUNT]);
void install_types(cl_icd_dispatch *table);

/* pages.c */
void pages_adopt(const struct allocation *allocation);
/* Copies the allocation around the pointer, if there is one. */
bool pages_describe(const void *pointer, struct allocation *allocation);
/* Gives the pointer that the driver must free. */
void *pages_forget(void *pointer);
void pages_map(const void *pointer, cl_map_flags use);
void pages_unmap(const void *pointer);
void lease_add(struct lease *lease, const void *pointer, enum use use);
void lease_add_indirect(struct lease *lease);
/* Takes the result of the enqueue, and passes its event on if one is wanted. The lease ends with the command. */
cl_int lease_hand_over(struct lease *lease, cl_int status, cl_event command, cl_event *wanted);

/* allocator.c */
void *find_extension_function(const char *name);
void install_allocator(cl_icd_dispatch *table);

/* commands.c and kernels.c */
void install_commands(cl_icd_dispatch *table);
void install_kernels(cl_icd_dispatch *table);
