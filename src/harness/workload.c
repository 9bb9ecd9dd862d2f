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
	{ CAN_CROSS_DEVICES, "other devices are not promised access to this memory" },
	{ CAN_TAKE_SVM_COMMANDS, "the SVM commands do not serve this memory" },
	{ CAN_BACK_BUFFERS, "no buffer can lie over this memory" },
	{ LIVES_ON_DEVICE, "this memory may be on the host, so a transfer need not cross the link" },
};

const char *workload_unmet_need(const struct workload *workload, uint32_t capabilities)
{
	if (capabilities & CAN_HOST_WATCH)
		return workload->pinned_kernels ? NULL : "this memory serves only to race the host against a kernel";
	for (size_t i = 0; i < COUNT_OF(needs); i++)
		if (workload->needs & needs[i].capabilities & ~capabilities)
			return needs[i].if_lacking;
	return NULL;
}

const char *workload_skip_reason(const struct workload *workload, const struct target *target,
				 const struct memory_kind *kind)
{
	const char *reason = workload->device_skip_reason ? workload->device_skip_reason(target) : NULL;
	if (reason)
		return reason;
	return kind->skip_reason ? kind->skip_reason : workload_unmet_need(workload, kind->capabilities);
}
