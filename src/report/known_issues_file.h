/* Reads a known-issues file, and writes one from a saved run. docs/known-issues.md describes it. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

/* Both give a new array of lines, as model/known_issue_line.h describes them. `catalog` may be NULL. */
/* NULL for an empty path. */
int known_issues_file_read(const char *path, const json_t *catalog, json_t **lines, struct error *error);
/* From the array of strings that a request carries in the place of a file. */
int known_issues_from_request(const json_t *texts, const json_t *catalog, json_t **lines, struct error *error);
/* That array. Each line keeps its number. */
json_t *known_issues_to_request(const json_t *lines);

/* The lines that the run had, and one more for each check that it broke besides. */
void report_known_issues(const json_t *run, FILE *out);
