/* Converts a struct to and from a JSON object, by a table of its members. */
#pragma once

#include <stddef.h>

#include "config/plan.h"
#include "model/counters.h"
#include "model/device.h"
#include "model/failure.h"
#include "model/measures.h"
#include "model/phase.h"

enum field_type {
	FIELD_COUNT,
	FIELD_FLAG,
	FIELD_TEXT,
	FIELD_DOCUMENT,
	FIELD_PHASE,
	FIELD_PLAN,
	FIELD_DEVICE,
	FIELD_FAILURE,
	FIELD_COUNTERS,
	FIELD_MEASURES,
	FIELD_READING,
	FIELD_LIST,
};

/* A table ends with a row of zeros. */
struct field {
	const char *key;
	size_t offset;
	enum field_type type;
	const struct field *item_fields; /* these three describe a list */
	size_t item_size;
	size_t count_offset;
};

/* clang-format off */
/* The member's C type selects its conversion, so a table cannot disagree with its struct. */
#define FIELD(owner, member) { .key = #member, .offset = offsetof(struct owner, member), \
	.type = _Generic(((struct owner *)NULL)->member, uint64_t: FIELD_COUNT, bool: FIELD_FLAG, \
		const char *: FIELD_TEXT, json_t *: FIELD_DOCUMENT, enum phase: FIELD_PHASE, struct plan: FIELD_PLAN, \
		struct device: FIELD_DEVICE, struct failure: FIELD_FAILURE, struct counters: FIELD_COUNTERS, \
		struct measures: FIELD_MEASURES, struct reading: FIELD_READING) }
/* A pointer to structs, whose number is in the size_t MEMBER_count. */
#define LIST_FIELD(owner, member, fields) { #member, offsetof(struct owner, member), FIELD_LIST, fields, \
	sizeof *((struct owner *)NULL)->member, offsetof(struct owner, member##_count) }
/* clang-format on */

json_t *fields_encode(const struct field *fields, const void *values);
/* `values` must be zeroed. Its texts and documents point into `object`; its lists need fields_free(), on error too. */
int fields_decode(const struct field *fields, void *values, const json_t *object);
void fields_free(const struct field *fields, void *values);
