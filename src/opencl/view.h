/* How the host gets at a block: directly, by map or by copy, whichever comes first among those that it allows. */
#pragma once

#include "opencl/commands.h"

enum access_path {
	ACCESS_DIRECT,
	ACCESS_BY_MAP,
	ACCESS_BY_COPY,
};

/* The caller fills in the first four members. */
struct view {
	const struct block *block;
	uint64_t offset;
	uint64_t length;
	cl_map_flags use;
	uint8_t *bytes; /* the first byte of the range, while the view is open */
};

enum access_path view_access_path(const struct view *view);

/* Between these two the host may use view->bytes. The queue set is idle after either. */
int view_open(struct queues *queues, struct view *view);
int view_close(struct queues *queues, struct view *view);

/* Replaces all of its contents. */
int block_write(struct queues *queues, const struct block *block, const void *from);
/* Reads up to QUEUES_STAGING_BYTES on an idle queue set. Bytes that the driver fails to deliver stay unchanged. */
int block_read(struct queues *queues, struct place from, uint64_t length, void *to);
/* Writes a byte of a block that the host may touch at this moment, with no call and no wait. */
void host_store(uint8_t *place, uint8_t value);
