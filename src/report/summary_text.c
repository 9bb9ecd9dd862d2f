/* The summary of a run for a terminal. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/checks.h"
#include "report/device_line.h"
#include "report/saved_run.h"
#include "report/summary.h"
#include "report/text.h"

enum {
	COLUMNS = 80
};

/* Breaks at blanks. A word that is longer than a line stays whole. */
static void print_wrapped(const char *text, const char *indent, FILE *out)
{
	for (const char *lead = ""; *text; lead = indent) {
		const size_t room = COLUMNS - strlen(lead);
		const char *blank = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
		const size_t length = blank && blank > text + strspn(text, " ") ? (size_t)(blank - text) : strlen(text);
		report_line(out, "%s%.*s", lead, (int)length, text);
		text += length + strspn(text + length, " ");
	}
}

/* In a file or a pipe, a finding stays on one line, where grep finds it whole. */
static void print_problem(const json_t *problem, FILE *out)
{
	fputc('\n', out);
	report_line(out, "%s", member_text(problem, "heading"));
	FOR_EACH(line, json_object_get(problem, "lines")) {
		char text[4 * SENTENCE_SIZE];
		TEXT_FORMAT(text, "  %s: %s", member_text(line, "label"), member_text(line, "text"));
		if (isatty(fileno(out)))
			print_wrapped(text, "    ", out);
		else
			report_line(out, "%s", text);
	}
}

void report_summary(const json_t *run, FILE *out)
{
	report_line(out, "Verdict: %s%s", member_text(run, "verdict"),
		    member_flag(run, "check") ? " (" CHECK_ONLY ")" : "");
	json_auto_t *devices = devices_worst_first(run);
	if (json_array_size(devices) > 0)
		report_line(out, "%s", device_line(&device_headings).text);
	FOR_EACH(device, devices) {
		const struct device_cells cells = device_cells(run, device);
		report_line(out, "%s", device_line(&cells).text);
	}
	json_auto_t *problems = summary_problems(run);
	FOR_EACH(problem, problems)
		print_problem(problem, out);
	fputc('\n', out);
	json_auto_t *remarks = summary_remarks(run);
	FOR_EACH(remark, remarks)
		print_wrapped(text_of(remark), "  ", out);
}

static void print_how_to_return(const json_t *run, FILE *out)
{
	json_auto_t *cards = elements_with(json_object_get(run, "devices"), "action", action_name(ACTION_REPLACE));
	FOR_EACH(card, cards)
		report_line(out, "To return %s: svmsoak bundle FILE|ID --devices %" PRIu64 " FOLDER",
			    saved_device_title(card).text, member_count(card, "index"));
}

void report_run(const json_t *run, FILE *out)
{
	report_summary(run, out);
	print_how_to_return(run, out);
	if (json_array_size(json_object_get(run, "devices")) > 0)
		fputs("--verbose adds the notes, workloads and records, and how to watch more.\n", out);
}
