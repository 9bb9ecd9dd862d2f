#include "report/markup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"

static void write_escaped(FILE *out, const char *raw)
{
	const size_t size = strlen(raw) + 1;
	char *printable = heap_zeroed(size, 1);
	text_copy(printable, size, raw);
	for (const char *next = printable; *next; next++)
		if (strchr("<>&\"'", *next))
			fprintf(out, "&#%d;", *next);
		else
			fputc(*next, out);
	free(printable);
}

void markup(FILE *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	for (const char *next = format; *next; next++) {
		if (*next != '%') {
			fputc(*next, out);
			continue;
		}
		const char *modifiers = next + 1;
		next = modifiers + strspn(modifiers, ".0123456789lz");
		if (*next == 's')
			write_escaped(out, va_arg(arguments, const char *));
		else if (*next == 'd')
			fprintf(out, "%d", va_arg(arguments, int));
		else if (*next == 'u')
			fprintf(out, "%" PRIu64,
				*modifiers == 'z' ? (uint64_t)va_arg(arguments, size_t) : va_arg(arguments, uint64_t));
		else if (*next == 'g')
			fprintf(out, "%g", va_arg(arguments, double));
		else if (*next == 'f')
			fprintf(out, "%.*f", modifiers[1] - '0', va_arg(arguments, double));
		else if (*next == '%')
			fputc('%', out);
		else
			abort();
	}
	va_end(arguments);
}

void html_fact(const char *name, const char *text, FILE *out)
{
	if (*text)
		markup(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, text);
}

void html_sentences(const json_t *sentences, FILE *out)
{
	for (size_t i = 0; i < json_array_size(sentences); i++) {
		fputs(i == 0 ? "<ul>\n" : "", out);
		markup(out, "<li>%s</li>\n", element_text(sentences, i));
	}
	fputs(json_array_size(sentences) > 0 ? "</ul>\n" : "", out);
}

void html_value(const json_t *value, FILE *out)
{
	if (json_is_string(value))
		markup(out, "%s", json_string_value(value));
	else if (json_is_number(value))
		fprintf(out, "%.15g", json_number_value(value));
	else if (json_is_boolean(value))
		fputs(json_is_true(value) ? "yes" : "no", out);
	else if (json_array_size(value) == 0)
		fputs(value ? "none" : "", out);
	for (size_t i = 0; i < json_array_size(value); i++)
		markup(out, "%s%s", i ? ", " : "", element_text(value, i));
}
