#include "base/json_util.h"

#include <string.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/units.h"

const char *text_of(const json_t *value)
{
	return json_is_string(value) ? json_string_value(value) : "";
}

const char *member_text(const json_t *object, const char *key)
{
	return text_of(json_object_get(object, key));
}

const char *element_text(const json_t *array, size_t index)
{
	return text_of(json_array_get(array, index));
}

uint64_t member_count(const json_t *object, const char *key)
{
	const json_int_t count = json_integer_value(json_object_get(object, key));
	return count > 0 ? (uint64_t)count : 0;
}

uint64_t member_usec(const json_t *object, const char *key)
{
	const double seconds = json_number_value(json_object_get(object, key));
	return seconds > 0 && seconds < 1e12 ? (uint64_t)(seconds * 1000 + 0.5) * MSEC : 0;
}

bool member_flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

bool member_is(const json_t *object, const char *key, const char *text)
{
	return strcmp(member_text(object, key), text) == 0;
}

bool member_hex(const json_t *object, const char *key, uint64_t *value)
{
	return units_parse_integer(member_text(object, key), value) == 0;
}

void member_set_text(json_t *object, const char *key, const char *text)
{
	if (text && *text)
		json_object_set_new(object, key, json_string(text));
}

void member_set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, json_integer((json_int_t)smaller(count, INT64_MAX)));
}

void member_set_seconds(json_t *object, const char *key, uint64_t usec)
{
	json_object_set_new(object, key, json_real((double)round_down(usec, MSEC) / SECOND));
}

void member_set_hex(json_t *object, const char *key, uint64_t value)
{
	member_set_text(object, key, units_hex(value).text);
}

json_t *elements_with(const json_t *array, const char *key, const char *text)
{
	json_t *chosen = json_array();
	FOR_EACH(element, array)
		if (member_is(element, key, text))
			json_array_append(chosen, element);
	return chosen;
}

bool array_has_text(const json_t *array, const char *text)
{
	FOR_EACH(element, array)
		if (strcmp(text_of(element), text) == 0)
			return true;
	return false;
}

bool sentences_add(json_t *sentences, const char *text)
{
	return !array_has_text(sentences, text) && json_array_append_new(sentences, json_string(text)) == 0;
}

void json_print(const json_t *value, FILE *out)
{
	json_dumpf(value, out, JSON_INDENT(2) | JSON_OUTPUT_FLAGS);
	fputc('\n', out);
}
