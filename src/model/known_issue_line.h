/*
 * The lines of a known-issues file (docs/known-issues.md), as text and as JSON. A line's JSON has `line`, which is its
 * number; the patterns `check`, `workload` and `kind`; and perhaps `device`, `driver` and `comment`.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

/* In the place of the check: the pair is not run. */
#define KNOWN_ISSUE_SKIP "skip"
/* The pattern for what a record lacks, such as the workload of a leak. */
#define KNOWN_ISSUE_NONE "-"

enum {
	KNOWN_ISSUE_FIELD_SIZE = 256,
	MAX_KNOWN_ISSUES = 2000,
};

/*
 * Adds the line to the array, unless it is blank, a comment or a heading. `catalog` is NULL if the names of workloads
 * and kinds are not at hand. The error does not say which line it was.
 */
int known_issue_parse(const char *text, size_t number, const json_t *catalog, json_t *lines, struct error *error);

struct known_issue_text {
	char text[8 * KNOWN_ISSUE_FIELD_SIZE];
};

/* What parses to the same line. With `in_columns` it is padded to line up with others. */
struct known_issue_text known_issue_format(const json_t *line, bool in_columns);

bool known_issue_is_skip(const json_t *line);
/* The wildcards are * and ?. Letter case and blanks at the ends of the name make no difference. */
bool known_issue_pattern_matches(const char *pattern, const char *name);
