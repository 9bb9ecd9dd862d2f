#include "supervisor/question.h"

#include <errno.h>

#include "base/clock.h"

#define PATIENCE (30 * SECOND)

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct question *question = owner;
	json_decref(question->answer);
	question->answer = json_incref(ending->last_message);
	json_object_del(question->answer, "type");
	question->failure = ending->failure;
}

static void on_gone(void *owner)
{
	struct question *question = owner;
	question->child = NULL;
	question->settled(question->owner);
}

int question_ask(struct question *question, sd_event *loop, const char *mode, uint64_t timeout_usec,
		 struct error *error)
{
	static const struct child_listener listener = { .ended = on_ended, .gone = on_gone };
	question_withdraw(question);
	return child_start(loop, mode, timeout_usec, &listener, question, &question->child, error);
}

void question_withdraw(struct question *question)
{
	child_discard(question->child);
	question->child = NULL;
}

void question_clear(struct question *question)
{
	question_withdraw(question);
	json_decref(question->answer);
	question->answer = NULL;
}

static void leave_loop(void *loop)
{
	sd_event_exit(loop, 0);
}

static int ask_and_wait(const char *mode, const char *subject, json_t **answer, struct error *error)
{
	sd_event *loop = NULL;
	int r = loop_open(&loop, error);
	if (r < 0)
		return r;

	struct question question = { .settled = leave_loop, .owner = loop };
	r = question_ask(&question, loop, mode, PATIENCE, error);
	if (r == 0)
		loop_require(sd_event_loop(loop));
	if (r == 0 && !question.answer)
		r = error_set(error, -EIO, "cannot get the list of %s: %s", subject, question.failure.message);
	if (r == 0)
		*answer = json_incref(question.answer);
	question_clear(&question);
	sd_event_unref(loop);
	return r;
}

int question_catalog(json_t **catalog, struct error *error)
{
	return ask_and_wait("catalog", "workloads", catalog, error);
}

int question_devices(json_t **inventory, struct error *error)
{
	return ask_and_wait("devices", "devices", inventory, error);
}
