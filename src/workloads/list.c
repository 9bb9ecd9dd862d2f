#include "workloads/workload.h"

/* In the order of their turns. */
#define EVERY_WORKLOAD(X)                                                                                              \
	X(sweep)                                                                                                       \
	X(heat)                                                                                                        \
	X(pulse)                                                                                                       \
	X(fill)                                                                                                        \
	X(copy)                                                                                                        \
	X(alloc)                                                                                                       \
	X(atomics)                                                                                                     \
	X(map)                                                                                                         \
	X(share)                                                                                                       \
	X(free)                                                                                                        \
	X(chase)                                                                                                       \
	X(args)                                                                                                        \
	X(order)                                                                                                       \
	X(spaces)                                                                                                      \
	X(query)                                                                                                       \
	X(litmus)                                                                                                      \
	X(random)                                                                                                      \
	X(large)

#define DECLARE(name) extern const struct workload workload_##name;
#define LIST(name) &workload_##name,

EVERY_WORKLOAD(DECLARE)
const struct workload *const workloads[] = { EVERY_WORKLOAD(LIST) NULL };

static const struct {
	uint32_t capabilities;
	const char *if_lacking;
} needs[] = {
	{ CAN_BE_POINTED_AT, "the workload needs memory that host and device share" },
	{ CAN_RUN_KERNELS, "kernels cannot both read and write this memory" },
	{ CAN_HOST_TOUCH, "the host cannot read and write this memory directly" },
	{ CAN_BE_MAPPED, "this memory cannot be mapped" },
	{ CAN_DO_ATOMICS, "this memory has no atomics" },
	{ CAN_HOLD_POINTERS, "pointers to this memory are not the same on host and device" },
	{ CAN_FREE_IN_QUEUE, "no queued command frees this memory" },
};

const char *workload_obstacle(const struct workload *workload, const struct memory_kind *kind)
{
	if (kind->obstacle)
		return kind->obstacle;
	for (size_t i = 0; i < COUNT_OF(needs); i++)
		if (!memory_kind_can(kind, workload->needs & needs[i].capabilities))
			return needs[i].if_lacking;
	return NULL;
}
