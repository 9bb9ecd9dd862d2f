/* Text as a string of C. */
#pragma once

#include <stdio.h>

/* Whatever a driver calls its device stays within the string, and out of comments. */
static inline void c_literal_write(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++)
		fprintf(out, *text < ' ' || *text == '"' || *text == '\\' || *text == '?' ? "\\%03o" : "%c",
			(unsigned char)*text);
	fputc('"', out);
}
