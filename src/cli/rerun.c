#include "cli/rerun.h"

#include <errno.h>

#include "base/json_util.h"
#include "supervisor/child.h"

struct listening {
	const struct rerun *rerun;
	struct rerun_result *result;
	sd_event *loop;
};

static void take_failure(const struct listening *listening, struct failure *failure)
{
	failure->time = time(NULL);
	failure->id = json_array_size(listening->result->failures) + 1;
	if (!failure_is_warning(failure) || listening->rerun->is_strict)
		json_array_append_new(listening->result->failures, failure_to_json(failure));
}

static void on_message(void *owner, const json_t *message)
{
	const struct listening *listening = owner;
	struct failure failure;
	if (member_is(message, "type", "shortfall"))
		sentences_add(listening->result->incomplete_reasons, member_text(message, "text"));
	else if (member_is(message, "type", "script"))
		json_object_update(listening->result->script, (json_t *)message);
	else if (member_is(message, "type", "failure") && failure_from_json(&failure, message) == 0)
		take_failure(listening, &failure);
}

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct failure failure = ending->failure;
	if (ending->fate != CHILD_FINISHED)
		take_failure(owner, &failure);
}

static void on_gone(void *owner)
{
	const struct listening *listening = owner;
	sd_event_exit(listening->loop, 0);
}

int rerun_rounds(const struct rerun *rerun, json_t *entries, struct rerun_result *result, struct error *error)
{
	static const struct child_listener listener = { on_message, on_ended, on_gone };
	*result = (struct rerun_result){ json_array(), json_array(), json_object() };
	struct listening listening = { rerun, result, NULL };
	struct child *child = NULL;
	int r = loop_open(&listening.loop, error);
	if (r == 0)
		r = child_start(listening.loop, "soak", rerun->hang_timeout_usec, &listener, &listening, &child, error);
	if (r == 0) {
		json_t *assignment = json_pack("{sssOsssO}", "type", "order", "plan", rerun->plan, "device",
					       rerun->device_id, "replay", entries);
		member_set_count(assignment, "host_share_bytes", rerun->host_share);
		child_send(child, assignment);
		loop_require(sd_event_loop(listening.loop));
	}
	sd_event_unref(listening.loop);
	return r;
}

void rerun_result_clear(struct rerun_result *result)
{
	json_decref(result->failures);
	json_decref(result->incomplete_reasons);
	json_decref(result->script);
	*result = (struct rerun_result){ 0 };
}
