#include <fnmatch.h>
#include <fts.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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
	const json_t *paths;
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
		const char *path = element_text(inputs->paths, i);
		if (run_source_read_soak(path, &run, &input->error) == 0)
			input->digest = comparison_digest(run, path);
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

static void leave_out(json_t *unreadable, const struct error *error)
{
	if (sentences_add(unreadable, error->message))
		log_error("%s", error->message);
}

static int by_version(const FTSENT **first, const FTSENT **second)
{
	return strverscmp((*first)->fts_name, (*second)->fts_name);
}

/* Adds the JSON files in the folder and below it. Hidden ones are other programs' business. */
static void list_folder(const char *folder, json_t *paths, json_t *unreadable)
{
	char *root = strdup(folder);
	FTS *walk = fts_open((char *[]){ root, NULL }, FTS_LOGICAL, by_version);
	const size_t before = json_array_size(paths);
	struct error error;
	for (FTSENT *entry = NULL; walk && (entry = fts_read(walk));) {
		if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
			fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
			error_format(&error, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
			leave_out(unreadable, &error);
		} else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
			   fnmatch("*.json", entry->fts_name, FNM_CASEFOLD) == 0) {
			json_array_append_new(paths, json_string_nocheck(entry->fts_path));
		}
	}
	error_format(&error, "the folder %s has no .json file", folder);
	if (json_array_size(paths) == before)
		leave_out(unreadable, &error);
	if (walk)
		fts_close(walk);
	free(root);
}

/* A node that died leaves an empty file, which must not hide the rest of the fleet. */
static int compare(const char *const *operands, bool as_json)
{
	if (!*operands) {
		log_error("name the files of saved runs, or their folder; try --help");
		return STATUS_USAGE;
	}
	json_auto_t *paths = json_array();
	json_auto_t *digests = json_array();
	json_auto_t *unreadable = json_array();
	for (struct stat status; *operands; operands++)
		if (stat(*operands, &status) == 0 && S_ISDIR(status.st_mode))
			list_folder(*operands, paths, unreadable);
		else
			json_array_append_new(paths, json_string_nocheck(*operands));

	struct inputs inputs = { .paths = paths, .count = json_array_size(paths) };
	inputs.each = heap_zeroed(inputs.count + 1, sizeof *inputs.each);
	read_all(&inputs);
	for (const struct input *input = inputs.each; input < inputs.each + inputs.count; input++)
		if (input->digest)
			json_array_append_new(digests, input->digest);
		else
			leave_out(unreadable, &input->error);
	free(inputs.each);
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
		{ "", "Files that --json saved, or folders with such *.json", NULL, paths, "FILE..." },
		{ "json", "Print JSON, and only that, on standard output", &as_json, NULL, NULL },
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak compare FILE|FOLDER... [--json]",
		"Rank the devices of saved runs, mark the slow and the hot, and show what changed between drivers.\n"
		"A card counts once, by its newest run. The exit status is 0 whatever the verdicts, and "
		"2 if a file had to be left out.",
		own_flags, NO_OPTIONS, arguments
	};
	command_parse_or_exit(&command_line);
	const int exit_status = compare(paths, as_json);
	free(paths);
	return exit_status;
}
