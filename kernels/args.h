#ifndef SVMSOAK_ARGS_H
#define SVMSOAK_ARGS_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define ARGS_POINTERS 4 /* the last is to constant memory */
#define ARGS_VALUES 7
#define ARGS_VALUE_BYTES 64

/* What the kernel got. Pointer n reads word n behind it and, unless constant, writes that word's inverse back. */
struct args_report {
	u8 values[ARGS_VALUES][ARGS_VALUE_BYTES];
	u64 addresses[ARGS_POINTERS];
	u32 words[ARGS_POINTERS];
};

#endif
