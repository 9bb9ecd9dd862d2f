#include "report/text.h"

#include "base/text.h"

void report_line(FILE *out, const char *format, ...)
{
	char line[2048];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(line, sizeof line, format, arguments);
	va_end(arguments);
	fprintf(out, "%s\n", line);
}
