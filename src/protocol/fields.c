#include "protocol/fields.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "config/options.h"

/* NOLINTBEGIN(misc-no-recursion): lists nest only as deep as the tables do, whatever the input */
static json_t *encode_list(const struct field *field, const char *values)
{
	const char *items = *(char *const *)(values + field->offset);
	json_t *array = json_array();
	for (size_t i = 0; i < *(const size_t *)(values + field->count_offset); i++)
		json_array_append_new(array, fields_encode(field->item_fields, items + i * field->item_size));
	return array;
}

static int decode_list(const struct field *field, char *values, const json_t *array)
{
	const size_t count = *(size_t *)(values + field->count_offset) = json_array_size(array);
	char *items = *(char **)(values + field->offset) = count ? heap_zeroed(count, field->item_size) : NULL;
	int r = 0;
	for (size_t i = 0; i < count && r == 0; i++)
		r = fields_decode(field->item_fields, items + i * field->item_size, json_array_get(array, i));
	return r;
}

/* clang-format off */
static json_t *encode(const struct field *field, const char *values)
{
	const void *place = values + field->offset;
	switch (field->type) {
	case FIELD_COUNT: return json_integer((json_int_t)smaller(*(const uint64_t *)place, INT64_MAX));
	case FIELD_FLAG: return json_boolean(*(const bool *)place);
	case FIELD_TEXT: return json_string(*(const char *const *)place);
	case FIELD_DOCUMENT: return json_incref(*(json_t *const *)place);
	case FIELD_PHASE: return json_string(phase_name(*(const enum phase *)place));
	case FIELD_PLAN: return plan_to_json(place);
	case FIELD_DEVICE: return device_to_json(place);
	case FIELD_FAILURE: return failure_to_json(place);
	case FIELD_MEASURES: return measures_to_json(place);
	case FIELD_READING: return reading_to_json(place);
	case FIELD_LIST: return encode_list(field, values);
	case FIELD_COUNTERS: break;
	}
	json_t *object = json_object();
	counters_write(place, object);
	return object;
}

static int decode(const struct field *field, char *values, const json_t *object)
{
	void *place = values + field->offset;
	json_t *value = json_object_get(object, field->key);
	switch (field->type) {
	case FIELD_COUNT: *(uint64_t *)place = member_count(object, field->key); break;
	case FIELD_FLAG: *(bool *)place = json_is_true(value); break;
	case FIELD_TEXT: *(const char **)place = member_text(object, field->key); break;
	case FIELD_DOCUMENT: *(json_t **)place = value; break;
	case FIELD_PHASE: *(enum phase *)place = phase_from_name(member_text(object, field->key)); break;
	case FIELD_PLAN: return plan_from_json(place, value, &(struct error){ "" });
	case FIELD_DEVICE: device_from_json(place, value); break;
	case FIELD_FAILURE: return failure_from_json(place, value);
	case FIELD_MEASURES: *(struct measures *)place = measures_from_json(value); break;
	case FIELD_READING: *(struct reading *)place = reading_from_json(value); break;
	case FIELD_LIST: return decode_list(field, values, value);
	case FIELD_COUNTERS: *(struct counters *)place = counters_read(value); break;
	}
	return 0;
}
/* clang-format on */

json_t *fields_encode(const struct field *fields, const void *values)
{
	json_t *object = json_object();
	for (const struct field *field = fields; field && field->key; field++)
		json_object_set_new(object, field->key, encode(field, values));
	return object;
}

int fields_decode(const struct field *fields, void *values, const json_t *object)
{
	int r = 0;
	for (const struct field *field = fields; field && field->key && r == 0; field++)
		r = decode(field, values, object);
	return r;
}

/* NOLINTEND(misc-no-recursion) */

void fields_free(const struct field *fields, void *values)
{
	for (const struct field *field = fields; field && field->key; field++)
		if (field->type == FIELD_LIST)
			free(*(void **)((char *)values + field->offset));
}
