/* The job of the kernel that checks and rewrites single words, spread over one large allocation. */
#ifndef SVMSOAK_STRIDE_H
#define SVMSOAK_STRIDE_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define STRIDE_POINTS 512

/* Point n is the word first + n * stride. It must hold its word of one stream, and gets that of another. */
struct stride {
	u64 first;
	u64 stride;
	u64 key_before;
	u64 key_after;
};

#endif
