/* Five kernels hand elements of one type on, from region to region of an allocation, each by another address space. */
#ifndef SVMSOAK_SPACES_H
#define SVMSOAK_SPACES_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define SPACES_WIDTHS 6 /* 1, 2, 3, 4, 8 and 16 */
#define SPACES_LOCAL_BYTES 16384
#define SPACES_SLOTS 65 /* of program-scope memory, one for each thread */
#define SPACES_SLOT_BYTES 512

enum scalar {
	SCALAR_CHAR,
	SCALAR_UCHAR,
	SCALAR_SHORT,
	SCALAR_USHORT,
	SCALAR_INT,
	SCALAR_UINT,
	SCALAR_LONG,
	SCALAR_ULONG,
	SCALAR_FLOAT,
	SCALAR_DOUBLE,
	SCALAR_HALF,
	SCALAR_COUNT,
};

/*
 * Work-item g reads element g modulo `count`, and the last `count` items of the grid write the result. Each move
 * flips the element: it inverts an integer and negates any other.
 */
struct spaces_job {
	u32 type; /* a scalar times SPACES_WIDTHS, plus a width's number */
	u32 element_size;
	u32 count;
	u32 from;
	u32 to;
	u32 constant_count; /* so many go through the constant allocation as well */
	u32 slot;
	u32 private_indices[2]; /* equal, which a compiler cannot know, so it has to keep a private array in memory */
};

#endif
