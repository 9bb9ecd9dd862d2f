/* What reading wrong data again, and rewriting it, showed about its cause. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum cause {
	CAUSE_NOT_EXAMINED,
	CAUSE_UNKNOWN,
	CAUSE_BAD_READ,   /* read again, the data was right */
	CAUSE_WRONG_DATA, /* it was wrong again, and the cells took new data */
	CAUSE_STUCK_CELL, /* it was wrong again, and so was new data */
	CAUSE_COUNT,
};

enum {
	DIAGNOSIS_BITS = 64,
	DIAGNOSIS_RANGES = 8,
};

/* Ends the summary when the wrong bytes follow the edges of commands, as no fault of the memory would. */
#define BLAMES_DRIVER ": likely the driver"

struct wrong_range {
	uint64_t offset; /* in bytes, within the allocation */
	uint64_t length;
};

struct diagnosis {
	enum cause cause;
	char summary[320];
	char origin[128]; /* where the wrong data belongs, if that was found */
	uint64_t wrong_bytes;
	/* How often each bit of an eight-byte word was wrongly 1, and wrongly 0. */
	uint32_t to_one[DIAGNOSIS_BITS];
	uint32_t to_zero[DIAGNOSIS_BITS];
	uint32_t range_count; /* only the first are kept */
	struct wrong_range ranges[DIAGNOSIS_RANGES];
	uint64_t stride; /* from each range to the next, if there are three or more and it is always the same */
};

bool diagnosis_blames_driver(const struct diagnosis *diagnosis);

json_t *diagnosis_to_json(const struct diagnosis *diagnosis);
/* Takes NULL too. */
void diagnosis_from_json(struct diagnosis *diagnosis, const json_t *object);
