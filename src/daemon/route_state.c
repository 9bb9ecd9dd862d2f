/* The routes that read the state of the daemon, its runs and its devices. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "daemon/call.h"

/* Counters come no more often than this. Whatever else changes is saved, which outdates the cache at once. */
#define CACHE_LIFE (250 * MSEC)

/* The newest run is fresher in memory than in the store. */
static int load_run(const struct call *call, uint64_t id, json_t **run)
{
	struct recorder *recorder = &call->daemon->supervisor.recorder;
	if (!recorder->run || recorder->run->id != id)
		return store_load_run(recorder->store, id, run, &call->request->problem);
	recorder_flush(recorder);
	*run = run_to_json_with_failures(recorder->run);
	return 0;
}

json_t *call_make_status(const struct call *call)
{
	const struct daemon *daemon = call->daemon;
	const struct recorder *recorder = &daemon->supervisor.recorder;
	struct error *problem = &call->request->problem;
	uint64_t newest = recorder->run ? recorder->run->id : 0;
	uint64_t last_failed = 0;
	json_auto_t *run = NULL;
	json_auto_t *earlier_devices = json_array();
	if ((!newest && store_find(daemon->store, NEWEST_RUN, &newest, problem) < 0) ||
	    store_find(daemon->store, NEWEST_FAILED_RUN, &last_failed, problem) < 0 ||
	    (newest && load_run(call, newest, &run) < 0) ||
	    store_load_earlier_devices(daemon->store, run, earlier_devices, problem) < 0)
		return NULL;
	if (member_is(run, "verdict", "fail"))
		last_failed = newest;

	json_t *status = json_pack(
		"{ss ss sO? so? sb s{soso}}", "version", PACKAGE_VERSION, "state",
		supervisor_is_running(&daemon->supervisor) ? run_state(recorder->run) : "idle", "run", run,
		"last_failed_run", last_failed ? json_integer((json_int_t)last_failed) : NULL, "autostart_held",
		daemon->autostart_held, "config", "run", settings_to_json(&daemon->settings, SECTION_RUN), "daemon",
		settings_to_json(&daemon->settings, SECTION_DAEMON));
	if (json_array_size(earlier_devices) > 0)
		json_object_set(status, "earlier_devices", earlier_devices);
	member_set_text(status, "reload_error", daemon->reload_error.message);
	member_set_text(status, "store_error", recorder->store_error.message);
	return status;
}

/* The pairs are nearly all of a status, and a client that asks a whole rack needs only their totals. */
static void sum_workloads(const json_t *devices)
{
	FOR_EACH(device, devices) {
		json_t *sum = json_pack("{ssssss}", "name", "all", "kind", "all", "state", "summed");
		FOR_EACH(pair, json_object_get(device, "workloads")) {
			const char *key = NULL;
			const json_t *value = NULL;
			json_object_foreach(pair, key, value)
				if (json_is_integer(value) && strcmp(key, "known_issue_line") != 0)
					member_set_count(
						sum, key,
						add_saturating(member_count(sum, key), member_count(pair, key)));
		}
		json_object_set_new(device, "workloads", json_pack("[o]", sum));
	}
}

static int refresh_cache(const struct call *call, bool is_summed, struct status_cache *cache)
{
	json_auto_t *status = call_make_status(call);
	if (!status)
		return -EIO;
	if (is_summed) {
		sum_workloads(json_object_get(json_object_get(status, "run"), "devices"));
		sum_workloads(json_object_get(status, "earlier_devices"));
	}
	char *text = json_dumps(status, JSON_INDENT(2) | JSON_OUTPUT_FLAGS);
	if (!text)
		return error_set(&call->request->problem, -ENOMEM, "out of memory");
	free(cache->text);
	*cache = (struct status_cache){ text, call->daemon->supervisor.recorder.revision, clock_usec() + CACHE_LIFE };
	return 0;
}

unsigned int get_status(const struct call *call)
{
	const char *workloads =
		MHD_lookup_connection_value(call->request->connection, MHD_GET_ARGUMENT_KIND, "workloads");
	const bool is_summed = workloads && strcmp(workloads, "summed") == 0;
	if (workloads && !is_summed && strcmp(workloads, "each") != 0)
		return error_set(&call->request->problem, MHD_HTTP_BAD_REQUEST,
				 "bad workloads '%.80s': expected each or summed", workloads);
	struct status_cache *cache = is_summed ? &call->daemon->summed_status_cache : &call->daemon->status_cache;
	const bool is_good =
		cache->revision == call->daemon->supervisor.recorder.revision && clock_usec() < cache->good_until;
	if (!is_good && refresh_cache(call, is_summed, cache) < 0)
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	fprintf(call->request->body, "%s\n", cache->text);
	return MHD_HTTP_OK;
}

unsigned int get_run(const struct call *call)
{
	json_t *run = NULL;
	const int r = call_load_run(call, &run);
	return r < 0 ? call_status_of(r) : call_answer(call, run);
}

static json_t *copy_inventory(const struct daemon *daemon)
{
	const struct worker_query *listing = &daemon->supervisor.listing;
	if (listing->answer)
		return json_deep_copy(listing->answer);
	const char *problem = listing->child ? "the devices are still being listed" : listing->failure.message;
	return json_pack("{s[]ss}", "devices", "problem",
			 *problem ? problem : "the devices are listed when a run starts");
}

unsigned int get_devices(const struct call *call)
{
	json_auto_t *history = json_array();
	if (store_load_history(call->daemon->store, history, &call->request->problem) < 0)
		return MHD_HTTP_INTERNAL_SERVER_ERROR;

	json_t *inventory = copy_inventory(call->daemon);
	json_object_set(inventory, "history", history);
	FOR_EACH(device, json_object_get(inventory, "devices"))
		FOR_EACH(past, history)
			if (member_is(past, "id", member_text(device, "id")))
				json_object_set(device, "history", past);
	return call_answer(call, inventory);
}

unsigned int get_workloads(const struct call *call)
{
	return call_answer(call, json_incref(call->daemon->catalog));
}

unsigned int get_profiles(const struct call *call)
{
	json_auto_t *plans = json_array();
	for (const char *const *name = option_find("profile")->choices; *name; name++) {
		struct settings settings = call->daemon->settings;
		json_auto_t *options = json_pack("{ss}", "profile", *name);
		if (settings_from_json(&settings, options, &call->request->problem) < 0)
			return MHD_HTTP_INTERNAL_SERVER_ERROR;
		json_array_append_new(plans, plan_to_json(&settings.plan));
	}
	return call_answer(call, json_pack("{sO}", "profiles", plans));
}

unsigned int get_token(const struct call *call)
{
	enum right held = RIGHT_TO_PROBE;
	const unsigned int status = access_identify(&call->daemon->access, call->request, &held);
	if (status != MHD_HTTP_OK)
		return status;
	return call_answer(call, json_pack("{ss}", "allows", held == RIGHT_TO_CONTROL ? "control" : "read"));
}

/* Anyone may ask, so the cause, which names a path, is left to /v1/status. */
unsigned int get_health(const struct call *call)
{
	if (recorder_is_failing(&call->daemon->supervisor.recorder))
		return error_set(&call->request->problem, MHD_HTTP_SERVICE_UNAVAILABLE,
				 "results cannot be stored; the log and /v1/status say why");
	return call_answer(call, json_pack("{ss}", "status", "ok"));
}
