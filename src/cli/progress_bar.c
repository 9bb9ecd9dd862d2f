#include "cli/progress_bar.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

enum {
	BAR_CELLS = 20,
	FREQUENT_LINES = 24,
};

static bool can_redraw(void)
{
	const char *terminal = getenv("TERM");
	return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void redraw(const struct progress *progress)
{
	char bar[BAR_CELLS + 16] = "";
	if (progress->fraction >= 0) {
		const int full = (int)(progress->fraction * BAR_CELLS);
		TEXT_FORMAT(bar, "[%.*s%*s] %3.0f%% ", full, "####################", BAR_CELLS - full, "",
			    100 * progress->fraction);
	}
	char line[sizeof bar + sizeof progress->line];
	TEXT_FORMAT(line, "%s%s", bar, progress->line);

	/* A line that wraps could not be erased. */
	struct winsize window = { 0 };
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : 80) - 1, line);
}

void progress_bar_show(struct progress_bar *bar, const struct run *run)
{
	const uint64_t now = clock_usec();
	const uint64_t line_interval = bar->lines < FREQUENT_LINES ? 5 * SECOND : MINUTE;
	if (bar->last_line_at == 0)
		bar->last_line_at = now - line_interval + SECOND;
	if (can_redraw()) {
		progress_update(&bar->progress, run);
		redraw(&bar->progress);
	} else if (now >= bar->last_line_at + line_interval) {
		progress_update(&bar->progress, run);
		log_info("%s", bar->progress.line);
		bar->last_line_at = now;
		bar->lines++;
	}
}

void progress_bar_erase(void)
{
	if (can_redraw())
		fputs("\r\033[K", stderr);
}
