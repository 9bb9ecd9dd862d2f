/* The kinds of memory that users can name, and which of them a device offers. */
#pragma once

#include "opencl/memory.h"

enum {
	MAX_KINDS = 10 + 2 * MAX_UNIFIED_TYPES
};

/* The best kind for the resident set comes first. Kinds that the device lacks are listed with a skip reason. */
struct kind_list {
	struct memory_kind kinds[MAX_KINDS];
	size_t count;
};

void kind_list_find(struct kind_list *list, const struct target *target);

struct kind_summary {
	const char *name;
	const char *summary;
	const char *member_suffix; /* of "unified-0" and so on, if the name stands for those */
	uint32_t capabilities;     /* the most that a device can give it */
};

/* Ends with a NULL name. */
extern const struct kind_summary kind_summaries[];

/* A cl_mem that kernels alone use. */
extern const struct memory_kind plain_buffer;
/* One that the host may write as well. */
extern const struct memory_kind open_buffer;
/* Host memory that a card can reach by DMA, as the other end of a copy. */
extern const struct memory_kind pinned_staging;
