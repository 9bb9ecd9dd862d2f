/* Lays out a batch of fills or copies: disjoint ranges of one allocation, with guard bytes between them. */
#pragma once

#include "harness/verify/oracle.h"

/* The rounds take turns, so that small commands are most of the count and large ones still come often. */
enum size_class {
	SMALL_COMMANDS,
	MEDIUM_COMMANDS,
	ONE_LARGE_COMMAND,
};

struct batch_request {
	enum size_class size_class;
	uint64_t room;         /* the most that the allocation may take */
	uint32_t widest_grain; /* each range is aligned to, and a multiple of, a power of two up to this */
	bool keep_off_ends;    /* of the allocation */
};

struct batch {
	struct overlay overlays[MAX_OVERLAYS]; /* with their places, and their grain as `period` */
	struct image image;                    /* has the overlays */
	uint64_t size;
	uint64_t longest;
};

enum size_class batch_size_class(const struct round *round);
/*
 * Call these around a batch's enqueues. Threads that contend for the driver's lock lose a quarter of their
 * rate. So long batches go one thread at a time, except in one round of 32.
 */
void batch_begin_commands(const struct batch *batch, struct round *round);
void batch_end_commands(const struct batch *batch, struct round *round);
/* Whether to enqueue this command with no event, as most of a long batch are. */
bool batch_goes_without_event(const struct batch *batch, const struct round *round, uint32_t command);
/* How often the round's batch is run on one allocation, which can cost as much as hundreds of small commands. */
uint32_t batch_repeats(const struct round *round);
void batch_lay_out(struct batch *batch, struct round *round, const struct batch_request *request);
/* Allocates the block and writes its background, which it verifies before the commands overwrite any of it. */
int batch_create_block(const struct batch *batch, struct round *round, struct block *block);
/* The same for a block that it has already, with another background. */
int batch_reuse_block(struct batch *batch, struct round *round, const struct block *block);
