/* Bounded, sanitizing string functions. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/macros.h"

/*
 * These always leave one line of printable UTF-8, cut between characters if it does not fit, so that what drivers and
 * users wrote is safe in JSON, in logs and on a terminal.
 */
void text_copy(char *to, size_t size, const char *from);
void text_format(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3);
void text_vformat(char *to, size_t size, const char *format, va_list arguments);
void text_append(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3);

#define TEXT_COPY(array, from) text_copy(array, sizeof(array), from)
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* Drops blanks at both ends, in place. */
char *text_trim(char *text);

/* Finds the first `length` bytes of `word`, in any case, where no letter or digit adjoins them. NULL if nowhere. */
const char *text_find_word(const char *text, const char *word, size_t length);

/* How many letters must be added, dropped or changed to turn one word into the other, whatever their case. */
size_t text_distance(const char *first, const char *second);

static inline const char *text_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
