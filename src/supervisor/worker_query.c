#include "supervisor/worker_query.h"

#include <errno.h>

#include "base/clock.h"

#define TIMEOUT (30 * SECOND)

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct worker_query *query = owner;
	json_decref(query->answer);
	query->answer = json_incref(ending->end.answer);
	query->failure = ending->failure;
	query->is_host_trouble = ending->is_host_trouble;
}

static void on_gone(void *owner)
{
	struct worker_query *query = owner;
	query->child = NULL;
	query->settled(query->owner);
}

int worker_query_ask(struct worker_query *query, sd_event *loop, const char *mode, uint64_t timeout_usec,
		     struct error *error)
{
	static const struct child_listener listener = { .ended = on_ended, .gone = on_gone };
	worker_query_withdraw(query);
	return child_start(loop, mode, timeout_usec, &listener, query, &query->child, error);
}

void worker_query_withdraw(struct worker_query *query)
{
	child_discard(query->child);
	query->child = NULL;
}

void worker_query_clear(struct worker_query *query)
{
	worker_query_withdraw(query);
	json_decref(query->answer);
	query->answer = NULL;
}

static int ask_and_wait(const char *mode, const char *subject, json_t **answer, struct error *error)
{
	struct worker_query query = { 0 };
	const int r = child_run(mode, TIMEOUT, NULL, &(struct child_listener){ .ended = on_ended }, &query, error);
	*answer = query.answer;
	if (r == 0 && !query.answer)
		return error_set(error, -EIO, "cannot get the list of %s: %s", subject, query.failure.message);
	return r;
}

int worker_query_catalog(json_t **catalog, struct error *error)
{
	return ask_and_wait("catalog", "workloads", catalog, error);
}

int worker_query_devices(json_t **inventory, struct error *error)
{
	return ask_and_wait("devices", "devices", inventory, error);
}
