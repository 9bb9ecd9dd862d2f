/* Failure records, sorted and worded alike for every format. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct record_words {
	char text[2048];
};

bool record_is_warning(const json_t *record);
/* The diagnosis in one sentence, or empty. */
const char *record_diagnosis(const json_t *record);
/* Such as "fill on coarse, round 58, offset 0x1f80"; empty for a record of the whole device. */
struct record_words record_place(const json_t *record);
/* Such as " in fill on coarse, round 58, and 2 more of this check"; it may be empty. */
struct record_words record_place_and_repeats(const json_t *record);
/* All of it, on one line. */
struct record_words record_sentence(const json_t *record);

/* These give new arrays. */
json_t *records_failures(const json_t *records);
/* One record for each device, severity and value of `key`: the first, with the summed count. Those
 * that a known issue excuses stay apart. */
json_t *records_summed(const json_t *records, const char *key);
/* A driver may earn a warning in every round, so the first of each check stands for all, with their summed count.
 * Those of conformance come last. */
json_t *records_folded_warnings(const json_t *records);
/* With NULL, those of no workload. */
json_t *records_of_pair(const json_t *records, const json_t *pair);
