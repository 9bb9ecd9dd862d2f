/* Prometheus's text format. */
#pragma once

#include <stdio.h>

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct metric_writer {
	FILE *out;
	const char *name; /* of the metric being written */
};

/* The name lacks "svmsoak_". It makes a counter if it ends in "_total", else a gauge. */
void metric_begin(struct metric_writer *writer, const char *name, const char *help);
/* `labels` has names and values in turn, or is NULL. NAN, for what is unknown, is left out. */
void metric_put(const struct metric_writer *writer, const char *const *labels, double value);
