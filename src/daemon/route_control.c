/* The routes that start, stop, pause and resume a run. */
#include <errno.h>
#include <inttypes.h>

#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "config/catalog.h"
#include "daemon/call.h"
#include "model/limits.h"
#include "report/known_issues_file.h"

/* No body counts as an empty object. */
static json_t *read_object(struct request *request)
{
	if (request->content_length == 0)
		return json_object();
	json_error_t mistake;
	json_t *object = json_loadb(request->content, request->content_length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY,
				    &mistake);
	if (json_is_object(object))
		return object;
	if (object)
		error_format(&request->problem, "the body must be a JSON object");
	else
		error_format(&request->problem, "the body is not valid JSON: line %d, column %d: %s", mistake.line,
			     mistake.column, mistake.text);
	json_decref(object);
	return NULL;
}

static unsigned int refuse_while_exiting(const struct call *call)
{
	return error_set(&call->request->problem, MHD_HTTP_SERVICE_UNAVAILABLE, "the daemon is shutting down");
}

/* Takes what a request sends in the place of a file, if it is of this type. The result belongs to `request`. */
static json_t *take_sent(const json_t *request, json_t *options, const char *key, json_type type)
{
	json_t *sent = json_object_get(request, key);
	if (!sent || json_typeof(sent) != type)
		return NULL;
	member_set_text(options, key, "the request");
	return sent;
}

/*
 * A client must not make the daemon read a file. It can keep the daemon's limits and known issues, turn them off, or
 * send its own. The caller frees `sent_issues`, on error too.
 */
static int read_plan(const struct daemon *daemon, json_t *request, struct plan *plan, json_t **sent_issues,
		     struct error *error)
{
	json_auto_t *options = json_copy(request);
	json_t *sent_limits = take_sent(request, options, "limits", JSON_OBJECT);
	const json_t *sent_lines = take_sent(request, options, "known_issues", JSON_ARRAY);
	struct settings settings = daemon->settings;
	if (settings_from_json(&settings, options, error) < 0 || limits_check(sent_limits, error) < 0 ||
	    (sent_lines && known_issues_from_request(sent_lines, daemon->catalog, sent_issues, error) < 0))
		return -EINVAL;
	*plan = settings.plan;
	if (sent_limits || !*plan->limits_file)
		plan->limits = sent_limits;
	else if (strcmp(plan->limits_file, daemon->settings.plan.limits_file) != 0)
		return error_set(error, -EINVAL,
				 "bad limits: a request cannot name a file; send the limits as an object, as 'svmsoak "
				 "start --limits FILE' does");
	if (sent_lines || !*plan->known_issues_file)
		plan->known_issues = *sent_issues;
	else if (strcmp(plan->known_issues_file, daemon->settings.plan.known_issues_file) != 0)
		return error_set(error, -EINVAL,
				 "bad known_issues: a request cannot name a file; send its lines as an array, as "
				 "'svmsoak start --known-issues FILE' does");
	return catalog_check_plan(daemon->catalog, plan, error);
}

unsigned int post_run(const struct call *call)
{
	struct daemon *daemon = call->daemon;
	struct request *request = call->request;
	struct plan plan;
	json_auto_t *options = read_object(request);
	json_auto_t *sent_issues = NULL;
	if (!options || read_plan(daemon, options, &plan, &sent_issues, &request->problem) < 0)
		return MHD_HTTP_BAD_REQUEST;
	if (daemon->exiting)
		return refuse_while_exiting(call);
	if (supervisor_is_running(&daemon->supervisor))
		return error_set(&request->problem, MHD_HTTP_CONFLICT, "run %" PRIu64 " is active; stop it first",
				 daemon->supervisor.recorder.run->id);
	if (daemon_start_run(daemon, &plan, &request->problem) < 0) {
		log_error("no run could be started: %s", request->problem.message);
		return MHD_HTTP_INSUFFICIENT_STORAGE;
	}

	const struct run *run = daemon->supervisor.recorder.run;
	request->header_name = MHD_HTTP_HEADER_LOCATION;
	TEXT_FORMAT(request->header_value, "/v1/runs/%" PRIu64, run->id);
	call_answer(call, run_to_json_with_failures(run));
	return MHD_HTTP_CREATED;
}

/* What stop, pause and resume all require. */
static unsigned int check_command(const struct call *call)
{
	struct request *request = call->request;
	json_auto_t *options = read_object(request);
	if (!options)
		return MHD_HTTP_BAD_REQUEST;
	if (json_object_size(options) > 0)
		return error_set(&request->problem, MHD_HTTP_BAD_REQUEST,
				 "unknown option '%.80s': this route takes none",
				 json_object_iter_key(json_object_iter(options)));
	if (call->daemon->exiting)
		return refuse_while_exiting(call);
	return call_status_of(
		call_live_run(call) ? 0 : store_require_run(call->daemon->store, call->run_id, &request->problem));
}

static bool is_active(const struct call *call)
{
	return call_live_run(call) && supervisor_is_running(&call->daemon->supervisor);
}

unsigned int post_stop(const struct call *call)
{
	const unsigned int status = call->request->is_retry ? MHD_HTTP_OK : check_command(call);
	if (status != MHD_HTTP_OK)
		return status;
	if (is_active(call))
		supervisor_stop_run(&call->daemon->supervisor);
	return is_active(call) && call->request->can_wait ? HTTP_LATER : get_run(call);
}

static unsigned int set_paused(const struct call *call, bool paused)
{
	const unsigned int status = check_command(call);
	if (status != MHD_HTTP_OK)
		return status;
	if (!is_active(call) || call_live_run(call)->stopping)
		return error_set(&call->request->problem, MHD_HTTP_CONFLICT, "run %" PRIu64 " %s", call->run_id,
				 is_active(call) ? "is stopping" : "has ended");
	if (call_live_run(call)->paused != paused)
		log_info("run %" PRIu64 " %s", call->run_id, paused ? "is paused" : "goes on");
	supervisor_set_paused(&call->daemon->supervisor, paused);
	return MHD_HTTP_OK;
}

static bool is_finishing_rounds(const struct run *run)
{
	for (size_t i = 0; i < run->device_count; i++)
		if (run->paused && run->devices[i].phase == PHASE_TESTING)
			return true;
	return false;
}

unsigned int post_pause(const struct call *call)
{
	const unsigned int status = call->request->is_retry ? MHD_HTTP_OK : set_paused(call, true);
	if (status != MHD_HTTP_OK)
		return status;
	return is_active(call) && is_finishing_rounds(call_live_run(call)) && call->request->can_wait ? HTTP_LATER
												      : get_run(call);
}

unsigned int post_resume(const struct call *call)
{
	const unsigned int status = set_paused(call, false);
	return status == MHD_HTTP_OK ? get_run(call) : status;
}
