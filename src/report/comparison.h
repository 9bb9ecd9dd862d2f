/* Many runs' devices side by side. docs/fleets.md has the rules. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* The little that a comparison needs of a saved run, so that thousands fit in memory. */
json_t *comparison_digest(const json_t *run, const char *file);
/* Of an array of digests: {"runs", "cards", "groups", "driver_changes", "not_passed", "warnings"}. */
json_t *comparison_make(const json_t *digests);
void report_comparison(const json_t *comparison, FILE *out);

/*
 * Finds which devices of the digests are one card, and returns for each card an array of them, the newest first. Each
 * gets `runs`, and `failed_earlier`: the files of the card's earlier runs that failed.
 */
json_t *comparison_cards(const json_t *digests);
/* How many have each verdict in their newest run, and in `failed_earlier` those whose failure that would hide. */
json_t *comparison_count_cards(const json_t *cards);
/* Those of all runs, each with its file, host and device. */
json_t *comparison_warnings(const json_t *digests);
/* What differs between two groups of one model and plan. */
json_t *comparison_of_drivers(const json_t *older, const json_t *newer);
