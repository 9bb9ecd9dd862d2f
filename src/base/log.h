/* Messages go to the journal when standard error is connected to it, else to standard error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <syslog.h>

#include "base/macros.h"

struct log_field {
	const char *name;
	const char *value;
};

/* The fields reach the journal only; those with an empty value are left out. */
void log_with_fields(int priority, const char *message, const struct log_field *fields, size_t count);
void log_message(int priority, const char *format, ...) PRINTF_LIKE(2);

/* A command that ends with a summary asks for a brief log: one without notes, repeats and what does no harm. */
void log_set_brief(bool brief);
bool log_is_brief(void);

#define log_error(...) log_message(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)
