/* Every kind of memory behind one interface. Workloads ask a kind for capabilities, never for its name. */
#pragma once

#include "opencl/lane.h"

enum capability {
	CAN_RUN_KERNELS = 1 << 0,
	CAN_BE_POINTED_AT = 1 << 1, /* one address for host and device, as the SVM commands need */
	CAN_HOST_TOUCH = 1 << 2,    /* directly, between commands */
	CAN_HOST_RACE = 1 << 3,     /* with atomics, while a kernel runs */
};

enum kernel_access {
	KERNELS_READ_WRITE,
	KERNELS_READ_ONLY,
	KERNELS_WRITE_ONLY,
};

enum {
	WIDEST_ALIGNMENT = 128,
	MOST_KINDS = 16,
};

/* The caller fills in the first four members, and block_allocate() the rest. */
struct block {
	const struct memory_kind *kind;
	uint64_t size;
	uint32_t alignment; /* 0 for the widest */
	enum kernel_access access;
	uint8_t *pointer;
	cl_mem buffer; /* in place of the pointer, for a kind that has none */
};

struct memory_kind {
	const char *name;
	const char *summary;
	uint32_t capabilities;
	cl_device_svm_capabilities device_needs;
	const char *if_lacking; /* the reason for skipping it */
	cl_svm_mem_flags flags;
	int (*allocate)(struct lane *lane, struct block *block);
	void (*release)(struct lane *lane, const struct block *block);
};

/* The kinds that users can name, the one best fit to hold bulk first. Ends with NULL. */
extern const struct memory_kind *const memory_kinds[];
/* Plain host memory, as the other end of a copy. */
extern const struct memory_kind host_memory;

/* Why the device does not offer the kind, or NULL if it does. */
const char *memory_kind_obstacle(const struct memory_kind *kind, const struct target *target);

static inline bool memory_kind_can(const struct memory_kind *kind, uint32_t capabilities)
{
	return (kind->capabilities & capabilities) == capabilities;
}

/* -ENOMEM is a refusal. An address that is misaligned or in use is reported and not kept: -EBADMSG. */
int block_allocate(struct lane *lane, struct block *block);
/* Waits for the lane's commands first. Does nothing to a block that is not allocated. */
void block_free(struct lane *lane, struct block *block);

int block_bind(struct lane *lane, const struct block *block, cl_kernel kernel, cl_uint argument);

/* Between these two the host may use the range at block->pointer + offset. The lane is idle after either. */
int block_open(struct lane *lane, const struct block *block, uint64_t offset, uint64_t length, cl_map_flags use);
int block_close(struct lane *lane, const struct block *block, uint64_t offset);

/* Brings up to LANE_RELAY_BYTES to the host, from an idle lane. Bytes that the driver fails to deliver keep their
 * value. */
int block_read(struct lane *lane, const struct block *block, uint64_t offset, uint64_t length, void *to);
