#include "daemon/routes.h"

#include <errno.h>

#include "base/text.h"
#include "base/units.h"
#include "daemon/daemon.h"
#include "model/json_util.h"

enum {
	DEFAULT_PAGE = 100,
	LARGEST_PAGE = 1000,
};

struct call {
	struct daemon *daemon;
	struct request *request;
	uint64_t run_id; /* from the path */
};

/* Takes the reference. */
static unsigned int answer(const struct call *call, json_t *body)
{
	json_print(body, call->request->body);
	json_decref(body);
	return MHD_HTTP_OK;
}

static unsigned int status_of(int result)
{
	if (result == -EINVAL)
		return MHD_HTTP_BAD_REQUEST;
	if (result == -ENOENT)
		return MHD_HTTP_NOT_FOUND;
	return result < 0 ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_OK;
}

/* The newest run is fresher in memory than in the store. */
static int load_run(const struct call *call, uint64_t id, json_t **run)
{
	const struct run *newest = call->daemon->supervisor.recorder.run;
	if (!newest || newest->id != id)
		return store_load_run(call->daemon->store, id, run, &call->request->problem);
	*run = run_to_json_with_failures(newest);
	return 0;
}

static unsigned int get_status(const struct call *call)
{
	const struct daemon *daemon = call->daemon;
	struct error *problem = &call->request->problem;
	uint64_t newest = 0;
	uint64_t last_failed = 0;
	json_t *run = NULL;
	if (store_find(daemon->store, NEWEST_RUN, &newest, problem) < 0 ||
	    store_find(daemon->store, NEWEST_FAILED_RUN, &last_failed, problem) < 0 ||
	    (newest && load_run(call, newest, &run) < 0))
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	if (strcmp(member_text(run, "verdict"), "fail") == 0)
		last_failed = newest;

	json_t *status = json_pack("{ss ss so? so? s{soso}}", "version", PACKAGE_VERSION, "state",
				   supervisor_is_running(&daemon->supervisor) ? "running" : "idle", "run", run,
				   "last_failed_run", last_failed ? json_integer((json_int_t)last_failed) : NULL,
				   "config", "run", settings_to_json(&daemon->settings, SECTION_RUN), "daemon",
				   settings_to_json(&daemon->settings, SECTION_DAEMON));
	member_set_text(status, "reload_error", daemon->reload_error.message);
	return answer(call, status);
}

static unsigned int get_devices(const struct call *call)
{
	const struct question *listing = &call->daemon->supervisor.listing;
	if (listing->answer)
		return answer(call, json_incref(listing->answer));
	const char *problem = listing->child ? "the devices are still being listed" : listing->failure.message;
	return answer(call, json_pack("{s[]ss}", "devices", "problem", problem));
}

static unsigned int get_workloads(const struct call *call)
{
	return answer(call, json_incref(call->daemon->catalog));
}

static unsigned int get_health(const struct call *call)
{
	if (call->daemon->supervisor.recorder.store_is_failing)
		return error_set(&call->request->problem, MHD_HTTP_SERVICE_UNAVAILABLE,
				 "results cannot be stored; the log says why");
	return answer(call, json_pack("{ss}", "status", "ok"));
}

struct page_reading {
	struct page page;
	struct error *problem;
	int result;
};

static enum MHD_Result read_parameter(void *userdata, enum MHD_ValueKind kind, const char *key, const char *value)
{
	struct page_reading *reading = userdata;
	const bool is_limit = strcmp(key, "limit") == 0;
	uint64_t *place = is_limit ? &reading->page.limit : &reading->page.after;
	if (!is_limit && strcmp(key, "after") != 0)
		reading->result = error_set(reading->problem, -EINVAL,
					    "unknown parameter '%.80s'; there are limit and after", key);
	else if (!value || units_parse_integer(value, place) < 0)
		reading->result = error_set(reading->problem, -EINVAL, "%s must be a whole number", key);
	else if (reading->page.limit < 1 || reading->page.limit > LARGEST_PAGE)
		reading->result = error_set(reading->problem, -EINVAL, "limit must be from 1 to %d", LARGEST_PAGE);
	return reading->result < 0 ? MHD_NO : MHD_YES;
}

static int read_page(struct request *request, struct page *page)
{
	struct page_reading reading = { .page = { .limit = DEFAULT_PAGE }, .problem = &request->problem };
	MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, read_parameter, &reading);
	*page = reading.page;
	return reading.result;
}

static unsigned int get_runs(const struct call *call)
{
	struct request *request = call->request;
	struct page page;
	const int r = read_page(request, &page);
	return status_of(r < 0 ? r : store_write_runs(call->daemon->store, page, request->body, &request->problem));
}

static unsigned int get_run(const struct call *call)
{
	json_t *run = NULL;
	const int r = load_run(call, call->run_id, &run);
	return r < 0 ? status_of(r) : answer(call, run);
}

static unsigned int get_failures(const struct call *call)
{
	struct request *request = call->request;
	struct page page;
	json_auto_t *run = NULL;
	int r = read_page(request, &page);
	if (r == 0)
		r = load_run(call, call->run_id, &run);
	return status_of(r < 0 ? r
			       : store_write_failures(call->daemon->store, call->run_id, page, request->body,
						      &request->problem));
}

static const struct {
	const char *pattern; /* # stands for a run's id */
	unsigned int (*get)(const struct call *call);
} routes[] = {
	{ "/v1/status", get_status }, { "/v1/devices", get_devices }, { "/v1/workloads", get_workloads },
	{ "/v1/runs", get_runs },     { "/v1/runs/#", get_run },      { "/v1/runs/#/failures", get_failures },
	{ "/healthz", get_health },
};

static bool matches(const char *pattern, const char *path, uint64_t *run_id)
{
	for (; *pattern; pattern++) {
		const size_t length = *pattern == '#' ? strspn(path, "0123456789") : *path == *pattern;
		char digits[32];
		TEXT_FORMAT(digits, "%.*s", (int)length, path);
		if (length == 0 || (*pattern == '#' && units_parse_integer(digits, run_id) < 0))
			return false;
		path += length;
	}
	return *path == '\0';
}

unsigned int routes_answer(void *owner, struct request *request)
{
	struct call call = { .daemon = owner, .request = request };
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		if (matches(routes[i].pattern, request->path, &call.run_id))
			return routes[i].get(&call);
	return error_set(&request->problem, MHD_HTTP_NOT_FOUND, "there is no route %.200s; try /v1/status",
			 request->path);
}
