#include "model/counters.h"

#include <stddef.h>

#include "base/json_util.h"
#include "base/macros.h"

#define FIELD(name) .key = #name, .offset = offsetof(struct counters, name)

static const struct {
	const char *key;
	size_t offset;
	bool is_outcome; /* those are left out until there is one */
} fields[] = {
	{ FIELD(rounds) },
	{ FIELD(operations) },
	{ FIELD(giga_operations) },
	{ FIELD(bytes_moved) },
	{ FIELD(bytes_verified) },
	{ FIELD(overlaps) },
	{ FIELD(inconclusive) },
	{ FIELD(refused) },
	{ FIELD(sequential_outcomes), true },
	{ FIELD(interleaved_outcomes), true },
	{ FIELD(weak_outcomes), true },
};

static uint64_t *place_of(struct counters *counters, size_t field)
{
	return (uint64_t *)((char *)counters + fields[field].offset);
}

static uint64_t value_of(const struct counters *counters, size_t field)
{
	return *(const uint64_t *)((const char *)counters + fields[field].offset);
}

void counters_add(struct counters *sum, const struct counters *more)
{
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		*place_of(sum, i) += value_of(more, i);
}

void counters_write(const struct counters *counters, json_t *object)
{
	const bool has_outcomes =
		counters->sequential_outcomes || counters->interleaved_outcomes || counters->weak_outcomes;
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (has_outcomes || !fields[i].is_outcome)
			member_set_count(object, fields[i].key, value_of(counters, i));
}

struct counters counters_read(const json_t *object)
{
	struct counters counters = { 0 };
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		*place_of(&counters, i) = member_count(object, fields[i].key);
	return counters;
}
