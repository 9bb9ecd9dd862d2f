#include "harness/workload.h"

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

const char *workload_skip_reason(const struct workload *workload, const struct memory_kind *kind)
{
	if (kind->skip_reason)
		return kind->skip_reason;
	for (size_t i = 0; i < COUNT_OF(needs); i++)
		if (!memory_kind_can(kind, workload->needs & needs[i].capabilities))
			return needs[i].if_lacking;
	return NULL;
}
