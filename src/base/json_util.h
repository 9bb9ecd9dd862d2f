/* Typed access to the members of a JSON object. A missing member reads as empty, zero or false. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Loops over an array, which may be NULL and is evaluated at each step. The outer loop only declares the index. */
#define FOR_EACH(element, array)                                                                                       \
	for (size_t element##_index = 0; element##_index != SIZE_MAX; element##_index = SIZE_MAX)                      \
		for (json_t * (element); ((element) = json_array_get(array, element##_index)); element##_index++)

const char *text_of(const json_t *value);
const char *member_text(const json_t *object, const char *key);
const char *element_text(const json_t *array, size_t index);
uint64_t member_count(const json_t *object, const char *key);
uint64_t member_usec(const json_t *object, const char *key);
bool member_flag(const json_t *object, const char *key);
bool member_is(const json_t *object, const char *key, const char *text);
bool member_hex(const json_t *object, const char *key, uint64_t *value);

/* What is unknown is left out: empty text sets nothing. */
void member_set_text(json_t *object, const char *key, const char *text);
void member_set_count(json_t *object, const char *key, uint64_t count);
void member_set_seconds(json_t *object, const char *key, uint64_t usec);
void member_set_hex(json_t *object, const char *key, uint64_t value);

/* A new array of the objects whose member `key` is this text. */
json_t *elements_with(const json_t *array, const char *key, const char *text);
bool array_has_text(const json_t *array, const char *text);
/* Adds a sentence to an array, unless it is there already. Returns whether it was new. */
bool sentences_add(json_t *sentences, const char *text);

/* Flags for every JSON text that leaves the programs: enough digits for milliseconds over years, and no noise. */
#define JSON_OUTPUT_FLAGS JSON_REAL_PRECISION(12)

/* Indented, with a newline at the end. */
void json_print(const json_t *value, FILE *out);
