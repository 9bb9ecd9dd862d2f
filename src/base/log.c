#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "base/text.h"

enum {
	MAX_FIELDS = 24,
	MAX_LINE = 1536
};

struct entry {
	char lines[MAX_FIELDS][MAX_LINE];
	struct iovec vectors[MAX_FIELDS];
	int count;
};

static bool is_brief;

void log_set_brief(bool brief)
{
	is_brief = brief;
}

bool log_is_brief(void)
{
	return is_brief;
}

static bool stderr_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat status;
	if (!stream || fstat(STDERR_FILENO, &status) < 0)
		return false;

	char identity[64];
	TEXT_FORMAT(identity, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return strcmp(stream, identity) == 0;
}

static void entry_add(struct entry *entry, const char *name, const char *value)
{
	if (entry->count == MAX_FIELDS || !*value)
		return;
	char *line = entry->lines[entry->count];
	text_format(line, MAX_LINE, "%s=%s", name, value);
	entry->vectors[entry->count++] = (struct iovec){ line, strlen(line) };
}

static int send_to_journal(int priority, const char *message, const struct log_field *fields, size_t count)
{
	struct entry entry = { .count = 0 };
	char level[4];
	TEXT_FORMAT(level, "%d", priority);
	entry_add(&entry, "MESSAGE", message);
	entry_add(&entry, "PRIORITY", level);
	entry_add(&entry, "SYSLOG_IDENTIFIER", program_invocation_short_name);
	for (size_t i = 0; i < count; i++)
		entry_add(&entry, fields[i].name, fields[i].value);
	return sd_journal_sendv(entry.vectors, entry.count);
}

void log_with_fields(int priority, const char *message, const struct log_field *fields, size_t count)
{
	if (stderr_is_journal() && send_to_journal(priority, message, fields, count) >= 0)
		return;
	/* A progress bar may be on the terminal's last line. */
	const char *erase_line = isatty(STDERR_FILENO) ? "\r\033[K" : "";
	fprintf(stderr, "%s%s: %s\n", erase_line, program_invocation_short_name, message);
}

void log_message(int priority, const char *format, ...)
{
	char message[MAX_LINE];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(message, sizeof message, format, arguments);
	va_end(arguments);
	log_with_fields(priority, message, NULL, 0);
}
