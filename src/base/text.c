#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum {
	MAX_FORMATTED = 4096,
	MAX_COMPARED = 63
};

static locale_t utf8_locale;

static void open_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

void text_copy(char *to, size_t size, const char *from)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, open_utf8_locale);
	const locale_t previous = uselocale(utf8_locale);

	size_t used = 0;
	for (size_t left = strlen(from); left > 0;) {
		wchar_t character = 0;
		const size_t decoded = mbrtowc(&character, from, left, &(mbstate_t){ 0 });
		const bool printable = decoded <= left && iswprint((wint_t)character);
		const size_t length = printable ? decoded : 1;
		if (used + length >= size)
			break;
		const char *stand_in = isspace((unsigned char)*from) ? " " : "?";
		memcpy(to + used, printable ? from : stand_in, length);
		used += length;
		from += length;
		left -= length;
	}
	to[used] = '\0';
	uselocale(previous);
}

void text_vformat(char *to, size_t size, const char *format, va_list arguments)
{
	char raw[MAX_FORMATTED];
	vsnprintf(raw, sizeof raw, format, arguments);
	text_copy(to, size, raw);
}

void text_format(char *to, size_t size, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	text_vformat(to, size, format, arguments);
	va_end(arguments);
}

void text_append(char *to, size_t size, const char *format, ...)
{
	const size_t used = strlen(to);
	va_list arguments;
	va_start(arguments, format);
	text_vformat(to + used, size - used, format, arguments);
	va_end(arguments);
}

const char *text_find_word(const char *text, const char *word, size_t length)
{
	for (const char *at = text; *at && length > 0; at++)
		if (strncasecmp(at, word, length) == 0 && (at == text || !isalnum((unsigned char)at[-1])) &&
		    !isalnum((unsigned char)at[length]))
			return at;
	return NULL;
}

char *text_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	size_t length = strlen(text);
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

size_t text_distance(const char *first, const char *second)
{
	const size_t width = strnlen(second, MAX_COMPARED);
	size_t row[MAX_COMPARED + 1] = { 0 };
	for (size_t column = 0; column <= width; column++)
		row[column] = column;

	for (; *first; first++) {
		size_t diagonal = row[0]++;
		for (size_t column = 1; column <= width; column++) {
			const size_t changed = diagonal + (strncasecmp(first, &second[column - 1], 1) != 0);
			diagonal = row[column];
			row[column] = smaller(changed, smaller(row[column], row[column - 1]) + 1);
		}
	}
	return row[width];
}
