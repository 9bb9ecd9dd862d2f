#include "sensors/kernel_log.h"

#include <string.h>

#include "base/text.h"

#define MESSAGE_KEY "MESSAGE="

/* Only journald can set a field with an underscore, so no program can pose as the kernel. */
static bool prepare(struct kernel_log *log, bool *has_messages)
{
	sd_id128_t boot;
	if (sd_id128_get_boot(&boot) < 0 || sd_journal_add_match(log->journal, "_TRANSPORT=kernel", 0) < 0)
		return false;
	/* From this call on it notices new files. */
	sd_journal_get_fd(log->journal);
	*has_messages = sd_journal_next(log->journal) > 0;

	char match[64];
	TEXT_FORMAT(match, "_BOOT_ID=" SD_ID128_FORMAT_STR, SD_ID128_FORMAT_VAL(boot));
	return sd_journal_add_match(log->journal, match, 0) >= 0 &&
	       sd_journal_seek_monotonic_usec(log->journal, boot, log->since_usec) >= 0;
}

bool kernel_log_open(struct kernel_log *log, const char *root, uint64_t since_usec)
{
	*log = (struct kernel_log){ .since_usec = since_usec };
	if (sd_journal_open_directory(&log->journal, *root ? root : "/", SD_JOURNAL_OS_ROOT | SD_JOURNAL_SYSTEM) < 0)
		return false;
	bool has_messages = false;
	if (prepare(log, &has_messages))
		return has_messages;
	kernel_log_close(log);
	return false;
}

static bool advance(sd_journal *journal)
{
	if (sd_journal_next(journal) > 0)
		return true;
	sd_journal_process(journal);
	return sd_journal_next(journal) > 0;
}

bool kernel_log_next(struct kernel_log *log, struct kernel_line *line)
{
	while (log->journal && advance(log->journal)) {
		sd_id128_t boot;
		const void *field = NULL;
		size_t size = 0;
		if (sd_journal_get_monotonic_usec(log->journal, &line->usec, &boot) < 0 ||
		    line->usec < log->since_usec || sd_journal_get_data(log->journal, "MESSAGE", &field, &size) < 0)
			continue;
		TEXT_FORMAT(line->text, "%.*s", (int)smaller(size - strlen(MESSAGE_KEY), sizeof line->text),
			    (const char *)field + strlen(MESSAGE_KEY));
		return true;
	}
	return false;
}

void kernel_log_close(struct kernel_log *log)
{
	sd_journal_close(log->journal);
	log->journal = NULL;
}
