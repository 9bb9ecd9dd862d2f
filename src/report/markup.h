/* Writing HTML, SVG and XML. */
#pragma once

#include <stdio.h>

#include "base/macros.h"

/* Like fprintf(), but what %s brings is escaped, so it stays text. It knows %s, %d, %zu, PRIu64, %g, %.Nf and %%. */
void markup(FILE *out, const char *format, ...) PRINTF_LIKE(2);
