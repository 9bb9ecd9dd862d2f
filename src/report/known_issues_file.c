#include "report/known_issues_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"
#include "model/known_issue_line.h"
#include "model/run.h"

#define MAX_FILE MIB

int known_issues_file_read(const char *path, const json_t *catalog, json_t **lines, struct error *error)
{
	*lines = NULL;
	if (!*path)
		return 0;
	char *content = NULL;
	int r = file_read_text(path, MAX_FILE, &content, error);
	json_auto_t *parsed = json_array();
	char *rest = content;
	for (size_t number = 1; r == 0 && rest; number++) {
		struct error cause;
		if (known_issue_parse(strsep(&rest, "\n"), number, catalog, parsed, &cause) < 0)
			r = error_set(error, -EINVAL, "%s:%zu: %s", path, number, cause.message);
	}
	free(content);
	if (r == 0)
		*lines = json_incref(parsed);
	return r;
}

int known_issues_from_request(const json_t *texts, const json_t *catalog, json_t **lines, struct error *error)
{
	json_auto_t *parsed = json_array();
	FOR_EACH(text, texts) {
		struct error cause = { "it is not a string" };
		if (!json_is_string(text) ||
		    known_issue_parse(text_of(text), text_index + 1, catalog, parsed, &cause) < 0)
			return error_set(error, -EINVAL, "bad known_issues: line %zu: %s", text_index + 1,
					 cause.message);
	}
	*lines = json_incref(parsed);
	return 0;
}

json_t *known_issues_to_request(const json_t *lines)
{
	json_t *texts = json_array();
	FOR_EACH(line, lines) {
		while (json_array_size(texts) + 1 < member_count(line, "line"))
			json_array_append_new(texts, json_string(""));
		json_array_append_new(texts, json_string(known_issue_format(line, false).text));
	}
	return texts;
}

/* A pattern for just this name. For a star or a control character, a question mark is the nearest that one comes. */
static void set_pattern(json_t *line, const char *key, const char *name)
{
	char pattern[KNOWN_ISSUE_FIELD_SIZE];
	TEXT_COPY(pattern, name);
	for (char *at = pattern; *at; at++)
		if (*at == '*' || iscntrl((unsigned char)*at))
			*at = '?';
	const char *trimmed = text_trim(pattern);
	member_set_text(line, key, *trimmed ? trimmed : KNOWN_ISSUE_NONE);
}

/* Without its comment. */
static json_t *line_for(const json_t *run, const json_t *record)
{
	json_t *line = json_object();
	set_pattern(line, "check", member_text(record, "check"));
	set_pattern(line, "workload", member_text(record, "workload"));
	set_pattern(line, "kind", member_text(record, "kind"));
	FOR_EACH(device, json_object_get(run, "devices"))
		if (member_is(record, "device", member_text(device, "id"))) {
			set_pattern(line, "device", member_text(device, "name"));
			set_pattern(line, "driver", member_text(device, "driver"));
		}
	return line;
}

/* A driver's known bug has its name. A message would tell of one round only. */
static const char *comment_for(const json_t *record)
{
	return member_text(record, *member_text(record, "known_issue") ? "known_issue" : "class");
}

static bool is_of_hardware(json_t *record)
{
	json_auto_t *counted = json_copy(record);
	member_set_count(counted, "count", 1);
	struct failure failure;
	return failure_from_json(&failure, counted) == 0 && failure_is_of_hardware(&failure);
}

/* `new_lines` has the text of each line, under that text without its comment. */
static void add_new_lines(const json_t *run, const json_t *records, json_t *new_lines)
{
	FOR_EACH(record, records) {
		if (member_count(record, "known_issue_line"))
			continue;
		json_auto_t *line = line_for(run, record);
		const struct known_issue_text key = known_issue_format(line, true);
		member_set_text(line, "comment", comment_for(record));
		if (is_of_hardware(record))
			json_object_set_new(new_lines, key.text,
					    json_sprintf("# The hardware, which no line can excuse: %s", key.text));
		else if (!json_object_get(new_lines, key.text))
			member_set_text(new_lines, key.text, known_issue_format(line, true).text);
	}
}

static int compare_texts(const void *first, const void *second)
{
	return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* Sorted, so that the files of two runs can be compared. */
static void write_new_lines(const json_t *run, FILE *out)
{
	const json_t *records = json_object_get(run, "failures");
	const json_t *broken_checks = json_object_get(run, "broken_checks");
	json_auto_t *new_lines = json_object();
	add_new_lines(run, records, new_lines);
	add_new_lines(run, broken_checks, new_lines);

	const char **texts = heap_zeroed(json_object_size(new_lines) + 1, sizeof *texts);
	size_t count = 0;
	const char *key = NULL;
	const json_t *text = NULL;
	json_object_foreach(new_lines, key, text)
		texts[count++] = text_of(text);
	qsort((void *)texts, count, sizeof *texts, compare_texts);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%s\n", i == 0 ? "\n" : "", texts[i]);
	free((void *)texts);
	if (json_array_size(records) == FAILURES_IN_RUN && !broken_checks)
		fprintf(out, "# The run holds %d records, and may have had more.\n", FAILURES_IN_RUN);
}

/* A line that is perhaps fixed stays: its failure may just be rare. */
static void write_old_lines(const json_t *known_issues, FILE *out)
{
	FOR_EACH(line, json_object_get(known_issues, "lines")) {
		fputs(line_index == 0 ? "\n" : "", out);
		FOR_EACH(fixed, json_object_get(known_issues, "perhaps_fixed"))
			if (member_count(fixed, "line") == member_count(line, "line"))
				fputs("# Perhaps fixed:\n", out);
		fprintf(out, "%s\n", known_issue_format(line, true).text);
	}
}

void report_known_issues(const json_t *run, FILE *out)
{
	fputs("# Expected failures, for svmsoak's option known_issues. * and ? are wildcards, and - stands for none.\n"
	      "# With 'skip' in the place of the check, the pair is not run.\n"
	      "# check                  workload kind        device driver\n",
	      out);
	write_old_lines(json_object_get(run, "known_issues"), out);
	write_new_lines(run, out);
}
