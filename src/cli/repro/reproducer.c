#include "cli/repro/reproducer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"

enum {
	MIN_TRIES = 3,
	MAX_TRIES = 6, /* for a program that does not fail every time */
};

struct reproducer reproducer_make(const struct reproducer_goal *goal, char *program, json_t *steps)
{
	struct reproducer reproducer = { .steps = steps, .threads = 1 };
	reproducer.program = program;
	TEXT_COPY(reproducer.check, member_text(goal->failure, "check"));
	TEXT_COPY(reproducer.message, member_text(goal->failure, "message"));
	return reproducer;
}

enum trial_outcome reproducer_wanted_outcome(const struct reproducer_goal *goal)
{
	if (member_is(goal->failure, "class", failure_class_name(CLASS_HANG)))
		return TRIAL_HANG;
	return member_is(goal->failure, "class", failure_class_name(CLASS_CRASH)) ? TRIAL_CRASH : TRIAL_WRONG;
}

int reproducer_confirm(struct reproducer *reproducer, enum trial_outcome wanted, uint64_t timeout_usec,
		       struct error *error)
{
	struct trial trial;
	const int r = trial_open(&trial, reproducer->program, error);
	reproducer->tries = reproducer->failed = 0;
	for (; r == 0 && reproducer->tries < (reproducer->failed == reproducer->tries ? MIN_TRIES : MAX_TRIES);
	     reproducer->tries++)
		reproducer->failed += trial_run(&trial, timeout_usec).outcome == wanted;
	trial_close(&trial);
	if (r == 0 && reproducer->failed == 0)
		return error_set(error, -ESRCH, "the program did not fail in %" PRIu64 " tries", reproducer->tries);
	return r;
}

/* What a driver or a saved run wrote must neither end the comment nor continue its line. */
static void write_in_comment(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc(strchr("*\\?", *text) || (unsigned char)*text < ' ' ? '_' : *text, out);
}

static json_t *program_with_heading(const struct reproducer *reproducer, const struct reproducer_goal *goal)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = heap_stream(&text, &length);
	fprintf(out, "/*\n * From round %" PRIu64 " of svmsoak's workload ", goal->round.round);
	const char *const parts[] = { goal->round.workload, " on ", goal->round.kind,
				      " memory: ", reproducer->message };
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		write_in_comment(out, parts[i]);
	fprintf(out,
		".\n * The run's seed was 0x%" PRIx64 ". This program failed %" PRIu64 " of %" PRIu64
		" times when tried.\n"
		" * Build with cc FILE -pthread -lOpenCL. Exit status: 0 if all is right, 1 or a signal if not, 2 if "
		"it "
		"cannot run.\n */\n%s",
		goal->setup->assignment.plan.seed.value, reproducer->failed, reproducer->tries, reproducer->program);
	fclose(out);
	json_t *program = json_string(text);
	free(text);
	return program;
}

json_t *reproducer_to_json(const struct reproducer *reproducer, const struct reproducer_goal *goal)
{
	json_t *result = json_pack("{sOso*}", "steps", reproducer->steps, "c",
				   reproducer->failed ? program_with_heading(reproducer, goal) : NULL);
	member_set_count(result, "steps_in_round", reproducer->steps_in_round);
	member_set_text(result, "workload", goal->round.workload);
	member_set_text(result, "kind", goal->round.kind);
	member_set_count(result, "round", goal->round.round);
	member_set_text(result, "check", reproducer->check);
	member_set_count(result, "threads", reproducer->threads);
	member_set_count(result, "tries", reproducer->tries);
	member_set_count(result, "failed", reproducer->failed);
	return result;
}

void reproducer_clear(struct reproducer *reproducer)
{
	free(reproducer->program);
	free(reproducer->keep);
	json_decref(reproducer->steps);
	*reproducer = (struct reproducer){ 0 };
}
