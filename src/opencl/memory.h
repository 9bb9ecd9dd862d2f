/* Every kind of memory behind one interface. Workloads ask a kind for capabilities, never for its name. */
#pragma once

#include "opencl/queues.h"

enum capability {
	CAN_KERNELS_READ = 1 << 0,
	CAN_KERNELS_WRITE = 1 << 1,
	CAN_RUN_KERNELS = CAN_KERNELS_READ | CAN_KERNELS_WRITE,
	CAN_HOST_READ = 1 << 2, /* directly, between commands */
	CAN_HOST_WRITE = 1 << 3,
	CAN_HOST_TOUCH = CAN_HOST_READ | CAN_HOST_WRITE,
	CAN_BE_POINTED_AT = 1 << 4, /* it has an address, as the SVM commands need */
	CAN_BE_SHARED = CAN_RUN_KERNELS | CAN_BE_POINTED_AT,
	CAN_BE_MAPPED = 1 << 5,
	CAN_DO_ATOMICS = 1 << 6,
	CAN_HOST_RACE = 1 << 7,     /* with atomics, while a kernel runs */
	CAN_HOLD_POINTERS = 1 << 8, /* that host and device can both follow */
	CAN_GO_UNLISTED = 1 << 9,   /* kernels may follow pointers into blocks that were not declared */
	CAN_MIGRATE = 1 << 10,
	CAN_FREE_IN_QUEUE = 1 << 11,
	CAN_BACK_BUFFERS = 1 << 12,
	LIVES_ON_DEVICE = 1 << 13,       /* so a copy between it and the host crosses the link */
	LIVES_ON_HOST = 1 << 14,         /* testing it covers none of a card's memory */
	CAN_CROSS_DEVICES = 1 << 15,     /* every device of the context may use it */
	CAN_TAKE_SVM_COMMANDS = 1 << 16, /* which USM cannot: it has fills and copies of its own */
	/* While a kernel runs, the host may load any word, and modify those that the kernel only loads. */
	CAN_HOST_WATCH = 1 << 17,
};

/* The set of API calls that allocates and frees a kind. */
enum family {
	FAMILY_SVM,
	FAMILY_MALLOC,
	FAMILY_UNIFIED,
	FAMILY_USM,
	FAMILY_BUFFER,
};

enum {
	WIDEST_ALIGNMENT = 128
};

/* The caller fills in the first five members, and block_allocate() the rest. */
struct block {
	const struct memory_kind *kind;
	uint64_t size;
	uint32_t alignment; /* 0 for the widest */
	uint32_t denied;    /* capabilities given up by access flags; some of the kind's `deniable` */
	bool gives_hints;   /* pass placement hints to the allocator, if it takes any */
	uint8_t *pointer;
	cl_mem buffer; /* what kernels are given, for a kind that they cannot point at */
};

struct allocator {
	enum family family;
	int (*allocate)(struct queues *queues, struct block *block);
	void (*release)(struct queues *queues, const struct block *block);
};

struct memory_kind {
	char name[24];
	const char *skip_reason; /* why the device does not offer it, or NULL */
	uint32_t capabilities;
	uint32_t deniable; /* the capabilities that access flags can take away */
	uint32_t granule;  /* host and device may write neighbouring pieces of this size at once; 0 if not */
	const struct allocator *allocator;
	uint64_t selector; /* what tells the allocator the kind: flags, or a type's index */
};

/* Plain host memory, as the other end of a copy. The second is whole pages, and can be sealed. */
extern const struct memory_kind host_memory, host_pages;

static inline bool memory_kind_can(const struct memory_kind *kind, uint32_t capabilities)
{
	return (kind->capabilities & capabilities) == capabilities;
}

static inline bool memory_kind_is(const struct memory_kind *kind, enum family family)
{
	return kind->allocator->family == family;
}

static inline bool block_can(const struct block *block, uint32_t capabilities)
{
	return memory_kind_can(block->kind, capabilities) && !(block->denied & capabilities);
}

static inline bool block_covers_device(const struct block *block, const struct target *target)
{
	return (block->kind->capabilities & CAN_RUN_KERNELS) &&
	       (target->device.in_host_memory || !memory_kind_can(block->kind, LIVES_ON_HOST));
}

/* Whether some side can write it and some side can read it. */
bool block_is_usable(const struct block *block);

/* Memory that the caller owns, as an end of a copy. */
static inline struct block block_on_host(const void *bytes, uint64_t size)
{
	return (struct block){ .kind = &host_memory, .size = size, .pointer = (uint8_t *)bytes };
}

/* -ENOMEM is a refusal. An address that is misaligned or in use is reported and not kept: -EBADMSG. */
int block_allocate(struct queues *queues, struct block *block);
/* Waits for the queue set's commands first. Does nothing to a block that is not allocated. */
void block_free(struct queues *queues, struct block *block);
/* For a block that is about to be freed in some other way: from now on its address may come again. */
void block_disown(struct queues *queues, const struct block *block);
/* Makes a block of host_pages read-only. */
void block_make_read_only(const struct block *block);
/* Room on the host that ends at a page that cannot be read, or NULL. Free it by freeing `pages`. */
void *block_allocate_before_fence(struct queues *queues, struct block *pages, uint64_t size);
