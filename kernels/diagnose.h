/* The job of the kernel that reads or writes one byte, to examine a miscompare. */
#ifndef SVMSOAK_PROBE_H
#define SVMSOAK_PROBE_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define PROBE_TILE_BYTES 16384

enum probe_action {
	PROBE_READ,
	PROBE_WRITE,
	PROBE_EVICT, /* reads the launch's tiles, all but the byte's own, to push that out of the caches */
};

struct probe {
	u64 offset;
	u32 action;
	u32 value;
};

#endif
