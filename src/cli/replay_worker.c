#include "cli/replay_worker.h"

#include "base/json_util.h"
#include "model/known_issues.h"
#include "supervisor/child.h"

struct collector {
	const struct replay_setup *setup;
	struct replay_worker_result *result;
};

static void take_failure(const struct collector *collector, struct failure failure)
{
	const struct plan *plan = &collector->setup->assignment.plan;
	known_issues_excuse(plan, collector->setup->device, &failure);
	if (failure.known_issue_line &&
	    (failure.category == CLASS_CRASH || failure.category == CLASS_HANG || failure.category == CLASS_API_ERROR))
		sentences_add(collector->result->incomplete_reasons, "a known issue cut the replay short");
	failure.time = time(NULL);
	failure.id = json_array_size(collector->result->failures) + 1;
	if (plan_fails_on(plan, &failure))
		json_array_append_new(collector->result->failures, failure_to_json(&failure));
}

static void on_message(void *owner, const struct message *message)
{
	const struct collector *collector = owner;
	struct replay_worker_result *result = collector->result;
	if (message->type == MESSAGE_INCOMPLETE || message->type == MESSAGE_HOST_TROUBLE) {
		sentences_add(result->incomplete_reasons, message->text);
	} else if (message->type == MESSAGE_FAILURE) {
		take_failure(collector, message->failure);
	} else if (message->type == MESSAGE_SCRIPT && !result->script) {
		result->script = json_pack("{sO*ss}", "steps", message->script.steps, "c", message->script.program);
		result->step_count = message->script.step_count;
	}
}

static void on_ended(void *owner, const struct child_ending *ending)
{
	const struct collector *collector = owner;
	if (ending->is_host_trouble)
		sentences_add(collector->result->incomplete_reasons, ending->failure.message);
	else if (ending->fate != CHILD_FINISHED)
		take_failure(collector, ending->failure);
}

int replay_worker_rounds(const struct replay_setup *setup, struct replay_round *rounds, size_t count,
			 struct replay_worker_result *result, struct error *error)
{
	static const struct child_listener listener = { on_message, on_ended, NULL };
	*result = (struct replay_worker_result){ json_array(), json_array(), NULL, 0 };
	struct message message = { MESSAGE_ASSIGNMENT, .assignment = setup->assignment };
	message.assignment.replay = rounds;
	message.assignment.replay_count = count;
	return child_run("soak", setup->assignment.plan.hang_timeout_usec, &message, &listener,
			 &(struct collector){ setup, result }, error);
}

void replay_worker_result_clear(struct replay_worker_result *result)
{
	json_decref(result->failures);
	json_decref(result->incomplete_reasons);
	json_decref(result->script);
	*result = (struct replay_worker_result){ 0 };
}
