/* What there is to say of a device's pairs of workload and kind, beyond their counters. */
#pragma once

#include <jansson.h>

struct remarks {
	char text[512];
};

/* Each begins with the separator. */
struct remarks pair_remarks(const json_t *pair, const char *separator);
/* A new array of {"reason", "what"}: the kinds that the reason rules out altogether, or else workloads and kinds. */
json_t *pairs_skips(const json_t *pairs);
