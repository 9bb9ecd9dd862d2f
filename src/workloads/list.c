#include "workloads/workload.h"

extern const struct workload workload_sweep, workload_fill, workload_copy, workload_alloc, workload_atomics;

const struct workload *const workloads[] = {
	&workload_sweep, &workload_fill, &workload_copy, &workload_alloc, &workload_atomics, NULL,
};

const char *workload_obstacle(const struct workload *workload, const struct memory_kind *kind,
			      const struct target *target)
{
	const char *obstacle = memory_kind_obstacle(kind, target);
	if (!obstacle && !memory_kind_can(kind, workload->needs))
		return "the workload needs memory that host and device share";
	return obstacle;
}
