#include "worker/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/json_util.h"
#include "worker/channel.h"
#include "worker/lineup.h"
#include "workloads/loan.h"
#include "workloads/script.h"

bool replay_includes(const struct order *order, const struct workload *workload, const struct memory_kind *kind)
{
	for (size_t i = 0; i < json_array_size(order->replay); i++) {
		const json_t *entry = json_array_get(order->replay, i);
		if (member_is(entry, "workload", workload->name) && (!kind || member_is(entry, "kind", kind->name)))
			return true;
	}
	return false;
}

bool replay_needs_field(const struct soak *soak)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		if (((*workload)->covers_field || (*workload)->runs_alone) &&
		    replay_includes(&soak->order, *workload, NULL))
			return true;
	return false;
}

/* Of a whole round, which may have tens of thousands of steps, only their number is of use. */
static void send_script(const struct round *round, const struct script *script, const json_t *entry)
{
	if (!member_text(entry, "keep")[0]) {
		channel_send("script", json_pack("{sI}", "count", (json_int_t)script->step_count));
		return;
	}
	char text[SENTENCE_SIZE];
	json_t *steps = json_array();
	for (uint32_t i = 0; i < script->step_count; i++) {
		script_describe_step(script, &script->steps[i], text);
		json_array_append_new(steps, json_string(text));
	}
	TEXT_FORMAT(text, "round %" PRIu64 " of svmsoak's workload %s on %s memory, with the seed 0x%" PRIx64,
		    round->number, round->workload, round->kind->name, round->ground->plan->seed.value);
	char *program = script_as_c(script, round->lane->context->target, text);
	channel_send("script", json_pack("{soss}", "steps", steps, "c", program));
	free(program);
}

static int run_as_script(struct round *round, const struct workload *workload, const json_t *entry)
{
	struct script script = { .tape = NO_BLOCK };
	workload->write_script(round, &script);
	if (*member_text(entry, "keep"))
		script_select(&script, member_text(entry, "keep"));
	int r = 0;
	if (member_flag(entry, "describe")) {
		send_script(round, &script, entry);
	} else {
		r = kernel_prepare(round->lane, mirror_kernels[0]);
		for (uint32_t i = 0; i < script.block_count; i++)
			round->lane->activity->bulk_bytes += script.blocks[i].size;
		if (r == 0)
			r = script_run(round, &script);
	}
	script_clear(&script);
	return r;
}

static int run_part(struct soak *soak, const struct workload *workload, struct round round, const json_t *entry)
{
	round_begin(&round);
	const int r = member_flag(entry, "as_script") ? run_as_script(&round, workload, entry) : workload->run(&round);
	round_end(&round);
	if (r == -ENOMEM)
		channel_send_sentence("shortfall", "%s on %s memory was refused an allocation", round.workload,
				      round.kind->name);
	return r == -EIO ? r : 0;
}

static int run_entry(struct soak *soak, const struct workload *workload, const struct memory_kind *kind,
		     const json_t *entry)
{
	struct round round = { .ground = &soak->ground,
			       .lane = &soak->lane,
			       .workload = workload->name,
			       .kind = kind,
			       .number = member_count(entry, "round") };
	if (!workload->covers_field)
		return run_part(soak, workload, round, entry);
	/* The whole round, since this time the faulty memory may lie in another block. */
	int r = 0;
	for (; round.part < field_count_plots(&soak->field, kind) && r == 0; round.part++)
		r = run_part(soak, workload, round, entry);
	return r;
}

static const char *find_obstacle(const struct soak *soak, const struct workload *workload,
				 const struct memory_kind *kind, const json_t *entry)
{
	if (!workload || !kind || !lineup_includes(soak, workload, kind))
		return "this device or this build of svmsoak does not offer it";
	if (member_flag(entry, "as_script") && !workload->write_script)
		return "only rounds of fill, copy and random can be shrunk or written as C";
	if (workload->covers_field && field_count_plots(&soak->field, kind) == 0)
		return "there is no memory of that kind";
	return lineup_budget_obstacle(soak, workload, loan_limit(&soak->field, soak->context.target));
}

static int replay_entry(struct soak *soak, const json_t *entry)
{
	const struct workload *const *workload = workloads;
	while (*workload && !member_is(entry, "workload", (*workload)->name))
		workload++;
	const struct memory_kind *kind = NULL;
	for (size_t k = 0; k < soak->ground.kind_count; k++)
		kind = member_is(entry, "kind", soak->ground.kinds[k]->name) ? soak->ground.kinds[k] : kind;
	const char *obstacle = find_obstacle(soak, *workload, kind, entry);
	if (obstacle || !kind) {
		channel_send_sentence("shortfall", "%s on %s memory cannot be repeated: %s",
				      member_text(entry, "workload"), member_text(entry, "kind"), obstacle);
		return 0;
	}

	int r = 0;
	const uint64_t failures_before = soak->ledger.failure_count;
	for (uint64_t try = 0;
	     try < member_count(entry, "tries") && r == 0 && soak->ledger.failure_count == failures_before; try++)
		r = run_entry(soak, *workload, kind, entry);
	if (r == 0 && (*workload)->is_steered && soak->ledger.failure_count == failures_before)
		channel_send_sentence("shortfall", "a round of %s alone does not heat the card as the run did",
				      (*workload)->name);
	return r;
}

int replay_work(struct soak *soak)
{
	int r = 0;
	for (size_t i = 0; i < json_array_size(soak->order.replay) && r == 0 && !soak->ground.stopping; i++)
		r = replay_entry(soak, json_array_get(soak->order.replay, i));
	return r;
}
