/* The kernel's messages of this boot, from the journal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <systemd/sd-journal.h>

#include "base/bounds.h"

struct kernel_log {
	sd_journal *journal;
	uint64_t since_usec;
};

struct kernel_line {
	uint64_t usec; /* on the monotonic clock */
	char text[SENTENCE_SIZE / 2];
};

/*
 * Returns whether any message of the kernel's can be read: to a user without the right, the journal just looks empty.
 * Either way the log may be read, and must be closed. `root` is where the host's journal is found, as a rule "".
 */
bool kernel_log_open(struct kernel_log *log, const char *root, uint64_t since_usec);
/* False when there is no more for now. */
bool kernel_log_next(struct kernel_log *log, struct kernel_line *line);
void kernel_log_close(struct kernel_log *log);
