/* The forms that a saved run can be rendered in. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

#define DEFAULT_FORMAT "text"
#define FORMAT_NAMES "text, html, json, junit, ocp or known-issues"

struct format {
	const char *name;
	const char *media_type;
	void (*render)(const json_t *run, FILE *out);
};

int format_find(const char *name, const struct format **format, struct error *error);
