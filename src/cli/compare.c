#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/log.h"
#include "cli/run_source.h"
#include "report/comparison.h"

enum {
	MAX_READERS = 16
};

struct input {
	json_t *digest; /* NULL if the file is no saved run */
	struct error error;
};

struct inputs {
	const char *const *paths;
	struct input *each;
	size_t count;
	atomic_size_t next;
};

static void *read_some(void *context)
{
	struct inputs *inputs = context;
	for (size_t i = inputs->next++; i < inputs->count; i = inputs->next++) {
		struct input *input = &inputs->each[i];
		json_auto_t *run = NULL;
		if (run_source_read_soak(inputs->paths[i], &run, &input->error) == 0)
			input->digest = comparison_digest(run, inputs->paths[i]);
	}
	return NULL;
}

/* Parsing the samples takes nearly all of the time, so every core helps. */
static void read_all(struct inputs *inputs)
{
	pthread_t readers[MAX_READERS];
	const size_t wanted = smaller(smaller((uint64_t)get_nprocs(), MAX_READERS), inputs->count);
	size_t started = 0;
	while (started + 1 < wanted && pthread_create(&readers[started], NULL, read_some, inputs) == 0)
		started++;
	read_some(inputs);
	while (started > 0)
		pthread_join(readers[--started], NULL);
}

/* A node that died leaves an empty file, which must not hide the rest of the fleet. */
static int compare(struct inputs *inputs, bool as_json)
{
	if (inputs->count == 0) {
		log_error("name the files of saved runs; try --help");
		return STATUS_USAGE;
	}
	json_auto_t *digests = json_array();
	json_auto_t *unreadable = json_array();
	read_all(inputs);
	for (const struct input *input = inputs->each; input < inputs->each + inputs->count; input++)
		if (input->digest)
			json_array_append_new(digests, input->digest);
		else if (sentences_add(unreadable, input->error.message))
			log_error("%s", input->error.message);
	if (json_array_size(digests) > 0) {
		json_auto_t *comparison = comparison_make(digests);
		json_object_set(comparison, "unreadable", unreadable);
		(as_json ? json_print : report_comparison)(comparison, stdout);
	}
	return json_array_size(unreadable) > 0 ? STATUS_USAGE : EXIT_SUCCESS;
}

int command_compare(char *const *arguments)
{
	const char **paths = command_room_for_operands(arguments);
	bool as_json = false;
	const struct own_flag own_flags[] = {
		{ "", "Files that --json saved", NULL, paths, "FILE..." },
		{ "json", "Print JSON, and only that, on standard output", &as_json, NULL, NULL },
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak compare FILE... [--json]",
		"Rank the devices of saved runs, mark the slow and the hot, and show what "
		"changed between drivers.\nThe exit status is 0 whatever the verdicts, and "
		"2 if a file had to be left out.",
		own_flags, NO_OPTIONS, arguments
	};
	command_parse_or_exit(&command_line);
	struct inputs inputs = { .paths = paths };
	while (paths[inputs.count])
		inputs.count++;
	inputs.each = heap_zeroed(inputs.count + 1, sizeof *inputs.each);
	const int exit_status = compare(&inputs, as_json);
	free(inputs.each);
	free(paths);
	return exit_status;
}
