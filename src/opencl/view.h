/* How the host gets at a block: directly, by map or by copy, whichever comes first among those that it allows. */
#pragma once

#include "opencl/commands.h"

enum way {
	WAY_DIRECT,
	WAY_MAP,
	WAY_COPY,
};

/* The caller fills in the first four members. */
struct view {
	const struct block *block;
	uint64_t offset;
	uint64_t length;
	cl_map_flags use;
	uint8_t *bytes; /* of the range */
};

enum way view_way(const struct view *view);

/* Between these two the host may use view->bytes. The lane is idle after either. */
int view_open(struct lane *lane, struct view *view);
int view_close(struct lane *lane, struct view *view);

/* Replaces all of its contents. */
int block_write(struct lane *lane, const struct block *block, const void *from);
/* Brings up to LANE_RELAY_BYTES to the host, from an idle lane. What the driver fails to deliver keeps its value. */
int block_read(struct lane *lane, struct place from, uint64_t length, void *to);
