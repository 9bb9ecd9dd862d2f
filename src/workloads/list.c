#include "workloads/list.h"

/* The Makefile writes one WORKLOAD(name) for each of the workload_files in sources.am. */
#define WORKLOAD(name) extern const struct workload workload_##name;
#include "src/workloads/list.inc"
#undef WORKLOAD

#define WORKLOAD(name) &workload_##name,
const struct workload *const workloads[] = {
#include "src/workloads/list.inc"
	NULL
};
