/* The forms that a saved run can be rendered in. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

#define DEFAULT_FORMAT "text"
#define FORMAT_NAMES "text, html, junit or ocp"
/* The Content-Security-Policy that the HTML report needs. */
#define REPORT_POLICY "default-src 'none'; style-src 'unsafe-inline'"

struct format {
	const char *name;
	const char *media_type;
	void (*render)(const json_t *run, FILE *out);
};

int format_find(const char *name, const struct format **format, struct error *error);

void report_html(const json_t *run, FILE *out);
void report_junit(const json_t *run, FILE *out);
/* OCP Test and Validation 2.0, as JSON lines. */
void report_ocp(const json_t *run, FILE *out);
