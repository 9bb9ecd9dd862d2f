/* Many runs' devices side by side. docs/fleets.md has the rules. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* The little that a comparison needs of a saved run, so that thousands fit in memory. */
json_t *comparison_digest(const json_t *run, const char *file);
/* Of an array of digests: {"groups", "driver_changes", "not_passed"}. */
json_t *comparison_make(const json_t *digests);
void report_comparison(const json_t *comparison, FILE *out);

/* What differs between two groups of one model and plan. */
json_t *comparison_of_drivers(const json_t *older, const json_t *newer);
