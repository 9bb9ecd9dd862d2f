/* Building and launching our kernels, each of which has to prove by its receipt that it ran whole. */
#pragma once

#include "opencl/commands.h"

enum {
	DATA_PARAMETER = 0,
	TABLE_PARAMETER = 1,
	FIRST_EXTRA_PARAMETER = 5
};

/* Builds the kernel and launches it once. One thread at a time may call it. */
int kernel_prepare(struct queues *queues, const struct kernel_source *kernel);

/* Whether it has been prepared, and with its inline PTX. One that requires PTX cannot be launched otherwise. */
bool kernel_has_ptx(const struct context *context, const struct kernel_source *kernel);

/* NULL if it has not been prepared, or the driver could not make its program. */
cl_program kernel_program(const struct context *context, const struct kernel_source *kernel);

/* Launches a prepared kernel with nothing to do, to see whether the device still answers. */
int kernel_probe(struct queues *queues);

/* The object that a launch on this block uses, for setting further arguments and lists first. */
int kernel_object(struct queues *queues, const struct kernel_source *kernel, const struct block *block,
		  cl_kernel *object);
/* Releases the queue set's objects of the kernel, and with them whatever was set on them. */
int kernel_forget(struct queues *queues, const struct kernel_source *kernel);
uint32_t kernel_group_size(const struct queues *queues, const struct kernel_source *kernel);

/* Sends the first bytes of queues->table ahead of the next launch. They must not change until the next wait. */
int kernel_send_table(struct queues *queues, size_t bytes);

/* The nth launch since the last kernel_collect() answers in queues->receipts[n]. */
int kernel_launch(struct queues *queues, const struct kernel_source *kernel, const struct block *block, const void *job,
		  uint32_t tiles);

/* The same with fewer work-groups than tiles. */
int kernel_launch_groups(struct queues *queues, const struct kernel_source *kernel, const struct block *block,
			 const void *job, uint32_t tiles, uint32_t groups);

/* Waits, and fetches the receipts. A kernel that did not run whole is reported, and gives -EBADMSG. */
int kernel_collect(struct queues *queues);

/* One launch and its collection. */
int kernel_run(struct queues *queues, const struct kernel_source *kernel, const struct block *block, const void *job,
	       uint32_t tiles);

static inline uint32_t kernel_tiles(uint64_t items, uint64_t items_per_tile)
{
	return (uint32_t)(round_up(items, items_per_tile) / items_per_tile);
}
/* As kernel_launch(), for a kernel that touches only the first bytes of the block. */
int kernel_launch_within(struct queues *queues, const struct kernel_source *kernel, const struct block *block,
			 uint64_t bytes, const void *job, uint32_t tiles);
