#include "worker/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "harness/borrow.h"
#include "harness/repro/script.h"
#include "model/run.h"
#include "worker/channel.h"
#include "worker/workload_selection.h"

bool replay_needs_stand_ins(const struct worker *worker)
{
	const struct assignment *assignment = &worker->assignment;
	for (size_t i = 0; i < assignment->replay_count; i++)
		if (strcmp(assignment->replay[i].kind, plain_buffer.name) == 0)
			return plan_has_background_load(&assignment->plan, &worker->context.target->device);
	return false;
}

/* Of a whole round, which may have tens of thousands of steps, only their number is of use. */
static void send_script(const struct round *round, const struct script *script, const struct replay_round *entry)
{
	if (!entry->keep[0]) {
		channel_send(&(struct message){ MESSAGE_SCRIPT, .script.step_count = script->step_count });
		return;
	}
	char text[SENTENCE_SIZE];
	json_auto_t *steps = json_array();
	for (uint32_t i = 0; i < script->step_count; i++) {
		script_describe_step(script, &script->steps[i], text);
		json_array_append_new(steps, json_string(text));
	}
	TEXT_FORMAT(text, "round %" PRIu64 " of svmsoak's workload %s on %s memory, with the seed 0x%" PRIx64,
		    round->number, round->workload, round->kind->name, round->state->plan->seed.value);
	char *program = script_as_c(script, round->queues->context->target, text);
	channel_send(&(struct message){ MESSAGE_SCRIPT, .script = { script->step_count, steps, program } });
	free(program);
}

static int run_as_script(struct round *round, const struct workload *workload, const struct replay_round *entry)
{
	struct script script = { .tape = NO_BLOCK };
	workload->write_script(round, &script);
	if (*entry->keep)
		script_select(&script, entry->keep);
	int r = 0;
	if (entry->describe) {
		send_script(round, &script, entry);
	} else {
		r = kernel_prepare(round->queues, shadow_kernels[0]);
		for (uint32_t i = 0; i < script.block_count; i++)
			round->queues->activity->bulk_bytes += script.blocks[i].size;
		if (r == 0)
			r = script_run(round, &script);
	}
	script_clear(&script);
	return r;
}

static int run_part(struct worker *worker, const struct workload *workload, struct round round,
		    const struct replay_round *entry)
{
	round_begin(&round);
	const int r = entry->as_script ? run_as_script(&round, workload, entry) : workload->run(&round);
	round_end(&round);
	if (r == -ENOMEM)
		channel_send_sentence(MESSAGE_INCOMPLETE, "%s on %s memory was refused an allocation", round.workload,
				      round.kind->name);
	return r == -EIO ? r : 0;
}

static int run_entry(struct worker *worker, const struct workload *workload, const struct memory_kind *kind,
		     const struct replay_round *entry)
{
	struct round round = { .state = &worker->state,
			       .queues = &worker->queues,
			       .workload = workload->name,
			       .kind = kind,
			       .number = entry->round };
	if (!workload->covers_resident)
		return run_part(worker, workload, round, entry);
	/* The whole round, since this time the faulty memory may lie in another block. */
	int r = 0;
	for (; round.part < resident_count_chunks(worker->state.resident, kind) && r == 0; round.part++)
		r = run_part(worker, workload, round, entry);
	return r;
}

static const char *find_skip_reason(const struct worker *worker, const struct workload *workload,
				    const struct memory_kind *kind, const struct replay_round *entry)
{
	if (strcmp(entry->workload, BACKGROUND_WORKLOAD) == 0)
		return "the length of its kernels follows the card; run the workload compute instead";
	if (!workload || !kind || !workload_selection_includes(worker, workload, kind))
		return "this device or this build of svmsoak does not offer it";
	if (entry->as_script && !workload->write_script)
		return "only rounds of fill, copy and random can be shrunk or written as C";
	if (workload->covers_resident && resident_count_chunks(worker->state.resident, kind) == 0)
		return "there is no memory of that kind";
	return workload_selection_budget_skip_reason(worker, workload,
						     borrow_limit(worker->state.resident, worker->context.target));
}

static int replay_entry(struct worker *worker, const struct replay_round *entry)
{
	const struct workload *const *workload = workloads;
	while (*workload && strcmp(entry->workload, (*workload)->name) != 0)
		workload++;
	const struct memory_kind *kind = NULL;
	for (size_t k = 0; k < worker->state.kind_count; k++)
		kind = strcmp(entry->kind, worker->state.kinds[k]->name) == 0 ? worker->state.kinds[k] : kind;
	const char *skip_reason = find_skip_reason(worker, *workload, kind, entry);
	if (skip_reason || !kind) {
		channel_send_sentence(MESSAGE_INCOMPLETE, "%s on %s memory cannot be repeated: %s", entry->workload,
				      entry->kind, skip_reason);
		return 0;
	}

	int r = 0;
	const uint64_t failures_before = worker->stats.failure_count;
	for (uint64_t try = 0; try < entry->tries && r == 0 && worker->stats.failure_count == failures_before; try++)
		r = run_entry(worker, *workload, kind, entry);
	if (r == 0 && (*workload)->is_steered && worker->stats.failure_count == failures_before)
		channel_send_sentence(MESSAGE_INCOMPLETE, "a round of %s alone does not heat the card as the run did",
				      (*workload)->name);
	return r;
}

int replay_run(struct worker *worker)
{
	int r = 0;
	for (size_t i = 0; i < worker->assignment.replay_count && r == 0 && !worker->state.stopping; i++)
		r = replay_entry(worker, &worker->assignment.replay[i]);
	return r;
}
