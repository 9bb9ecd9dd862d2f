/* Writing HTML, SVG and XML. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/macros.h"

/* Like fprintf(), but what %s brings is escaped, so it stays text. It knows %s, %d, %zu, PRIu64, %g, %.Nf and %%. */
void markup(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* One entry of a <dl>, unless the text is empty. */
void html_fact(const char *name, const char *text, FILE *out);
/* A <ul>, unless there are none. */
void html_sentences(const json_t *sentences, FILE *out);
/* An option or a reading, as people write it. */
void html_value(const json_t *value, FILE *out);
