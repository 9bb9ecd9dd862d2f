#include <stdlib.h>

#include "base/heap.h"
#include "base/log.h"
#include "cli/run_source.h"
#include "model/json_util.h"
#include "report/comparison.h"

static bool is_flag(const char *argument)
{
	return argument[0] == '-';
}

static bool parse_flags(char *const *arguments, bool *as_json, int *exit_status)
{
	size_t count = 0;
	while (arguments[count])
		count++;
	char **flags = heap_zeroed(count + 1, sizeof *flags);
	for (size_t i = 0, taken = 0; i < count; i++)
		if (is_flag(arguments[i]))
			flags[taken++] = arguments[i];
	const struct own_flag own_flags[] = {
		{ "json", "Print JSON, and only that, on standard output", as_json, NULL, NULL }, { 0 }
	};
	const struct invocation invocation = {
		"svmsoak compare FILE... [--json]",
		"Rank the devices of saved runs, mark the slow and the hot, and show what "
		"changed between drivers.\nThe exit status is 0 whatever the verdicts, and "
		"2 if a file had to be left out.",
		own_flags, NO_OPTIONS, flags
	};
	const bool goes_on = command_parse(&invocation, exit_status);
	free(flags);
	return goes_on;
}

int command_compare(char *const *arguments)
{
	bool as_json = false;
	int exit_status = 0;
	if (!parse_flags(arguments, &as_json, &exit_status))
		return exit_status;

	/* A node that died leaves an empty file, which must not hide the rest of the fleet. */
	json_auto_t *digests = json_array();
	json_auto_t *unreadable = json_array();
	for (char *const *path = arguments; *path; path++) {
		struct error error;
		json_auto_t *run = NULL;
		if (is_flag(*path))
			continue;
		if (run_source_read(*path, &run, &error) == 0) {
			json_array_append_new(digests, comparison_digest(run, *path));
		} else {
			exit_status = command_fail(&error, STATUS_USAGE);
			sentences_add(unreadable, error.message);
		}
	}
	if (json_array_size(digests) == 0) {
		if (json_array_size(unreadable) == 0)
			log_error("name the files of saved runs; try --help");
		return STATUS_USAGE;
	}
	json_auto_t *comparison = comparison_make(digests);
	json_object_set(comparison, "unreadable", unreadable);
	(as_json ? json_print : report_comparison)(comparison, stdout);
	return exit_status;
}
