/* Error messages. Functions return 0 or a negative errno; the one that knows the cause words the message. */
#pragma once

#include "base/macros.h"

struct error {
	char message[1024];
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Words the message and yields `code`. It leaves errno alone, so `-errno` and `%m` both work. */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), (code))
