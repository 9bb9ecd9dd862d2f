#include "report/markup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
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
