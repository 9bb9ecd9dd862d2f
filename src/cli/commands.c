#include "cli/commands.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/log.h"
#include "report/text.h"

int command_fail(const struct error *error, int exit_status)
{
	log_error("%s", error->message);
	return exit_status;
}

static bool output_is_written(void)
{
	return fflush(stdout) == 0 && !ferror(stdout);
}

int command_flush(int exit_status)
{
	if (output_is_written())
		return exit_status;
	/* A pass whose report was lost must not exit with 0. */
	log_error("cannot write the output: %m");
	return exit_status == STATUS_PASS ? STATUS_INCOMPLETE : exit_status;
}

const char **command_room_for_operands(char *const *arguments)
{
	size_t count = 0;
	while (arguments[count])
		count++;
	return heap_zeroed(count + 1, sizeof(const char *));
}

void command_parse_or_exit(const struct command_line *command_line)
{
	struct error error;
	const int r = command_line_parse(command_line, &error);
	if (r != 0)
		exit(command_flush(r < 0 ? command_fail(&error, STATUS_USAGE) : EXIT_SUCCESS));
}

int command_print_run(const json_t *run, bool as_json, bool verbose)
{
	void (*as_text)(const json_t *, FILE *) = verbose ? report_whole_run : report_run;
	const json_t *reasons = json_object_get(run, "reasons");
	for (size_t i = 0; as_json && i < json_array_size(reasons); i++)
		log_info("%s: %s", member_text(run, "verdict"), element_text(reasons, i));
	command_outlive_output();
	(as_json ? json_print : as_text)(run, stdout);
	if (!output_is_written()) {
		const int cause = errno; /* for command_flush() to name */
		as_text(run, stderr);
		errno = cause;
	}
	return verdict_exit_status(member_text(run, "verdict"));
}

int command_print_verdict(const json_t *run, bool as_json)
{
	return command_print_run(run, as_json, false);
}

static void do_nothing(int signal_number)
{
}

/* A handler, since children would inherit SIG_IGN. */
void command_outlive_output(void)
{
	signal(SIGPIPE, do_nothing);
}

int command_keep_verdict(enum verdict verdict)
{
	if (!output_is_written()) {
		const int cause = errno;
		report_line(stderr, "Verdict: %s", verdict_name(verdict));
		errno = cause;
	}
	return verdict_exit_status(verdict_name(verdict));
}
