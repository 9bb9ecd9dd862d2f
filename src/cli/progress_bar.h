/* A bar that redraws itself on a terminal, and a plain line now and then elsewhere. Both go to standard error. */
#pragma once

#include "report/progress.h"

struct progress_bar {
	struct progress progress;
	uint64_t last_line_at;
	uint64_t lines;
};

void progress_bar_show(struct progress_bar *bar, const struct run *run);
void progress_bar_erase(void);
