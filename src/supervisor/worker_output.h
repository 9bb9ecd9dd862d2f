/* Passes what a worker prints on to our standard error, and keeps the end of it for the record of a crash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/clock.h"

/* How long before a failure a sign of trouble may have come, and still be taken for its cause. */
#define RECENT_TROUBLE (5 * SECOND)

struct worker_output {
	char tail[1000]; /* what it printed last, without a long silence in between */
	uint64_t printed_at;
};

/* Takes what is waiting in the pipe. Returns false once that is closed. */
bool worker_output_read(struct worker_output *output, int pipe);
/* The tail, if it was printed so lately that it may tell of a failure that has just happened; else "". */
const char *worker_output_recent(const struct worker_output *output);
/* The tail as lines of printable UTF-8. */
void worker_output_lines(const struct worker_output *output, char *lines, size_t size);
