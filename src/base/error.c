#include "base/error.h"

#include <errno.h>

#include "base/text.h"

void error_format(struct error *error, const char *format, ...)
{
	const int saved_errno = errno;
	va_list arguments;
	va_start(arguments, format);
	text_vformat(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
	errno = saved_errno;
}
