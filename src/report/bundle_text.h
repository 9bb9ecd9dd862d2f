/* The text files of a return bundle. */
#pragma once

#include <jansson.h>
#include <stdio.h>

struct bundle {
	json_t *run;          /* of the one card */
	json_t *read_later;   /* the titles of the facts that the run lacked, and that were read for the bundle */
	json_t *sensors_now;  /* or NULL */
	json_t *kernel_lines; /* from the journal, or NULL */
	json_t *gaps;         /* sentences on what could not be read */
};

/* Adds a gap for each fact and for the counters that the run lacks. `why` says why they were not read now, or is NULL.
 */
void bundle_find_gaps(struct bundle *bundle, const char *why);
void bundle_write_cover(const struct bundle *bundle, FILE *out);
void bundle_write_kernel_lines(const struct bundle *bundle, FILE *out);
