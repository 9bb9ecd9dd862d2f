#include "worker/lineup.h"

#include <errno.h>

#include "model/json_util.h"
#include "worker/channel.h"
#include "worker/replay.h"
#include "workloads/loan.h"

static bool is_set_aside(const struct soak *soak, const struct workload *workload, const struct memory_kind *kind)
{
	for (size_t i = 0; i < json_array_size(soak->order.set_aside); i++) {
		const json_t *pair = json_array_get(soak->order.set_aside, i);
		if (strcmp(member_text(pair, "name"), workload->name) == 0 &&
		    strcmp(member_text(pair, "kind"), kind->name) == 0)
			return true;
	}
	return false;
}

static bool is_wanted(const struct soak *soak, const struct workload *workload)
{
	return !workload->only_if_named || name_list_has(&soak->order.plan.workloads, workload->name);
}

bool lineup_includes(const struct soak *soak, const struct workload *workload, const struct memory_kind *kind)
{
	return plan_selects(&soak->order.plan, workload->name, kind->name) && is_wanted(soak, workload) &&
	       !workload_obstacle(workload, kind) && !is_set_aside(soak, workload, kind);
}

const struct workload *lineup_field_keeper(const struct soak *soak, const struct memory_kind *kind)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		if ((*workload)->covers_field && lineup_includes(soak, *workload, kind))
			return *workload;
	return NULL;
}

static void tell_to_skip(const struct workload *workload, const struct memory_kind *kind, const char *reason)
{
	channel_send("skip", json_pack("{ssssss}", "name", workload->name, "kind", kind->name, "reason", reason));
}

void lineup_choose_kinds(struct soak *soak)
{
	kind_list_find(&soak->kinds, soak->context.target);
	for (const struct memory_kind *kind = soak->kinds.kinds; kind < soak->kinds.kinds + soak->kinds.count; kind++)
		if (name_list_selects(&soak->order.plan.kinds, kind->name) && !kind->obstacle)
			soak->ground.kinds[soak->ground.kind_count++] = kind;

	for (const struct workload *const *workload = workloads; *workload; workload++)
		for (size_t k = 0; k < soak->ground.kind_count && !is_wanted(soak, *workload); k++)
			tell_to_skip(*workload, soak->ground.kinds[k], "it runs only when asked for by name");
}

static int prepare_kernels(const struct soak *soak, struct lane *lane, const struct workload *workload,
			   const struct memory_kind *kind)
{
	int r = 0;
	for (size_t list = 0; list < COUNT_OF(workload->kernels) && workload->kernels[list]; list++)
		for (const struct kernel_source *const *kernel = workload->kernels[list];
		     *kernel && r == 0 && !soak->ground.stopping; kernel++) {
			ground_rest(&soak->ground, lane->activity);
			if ((*kernel)->program->dialect != DIALECT_HOST_ATOMICS ||
			    can_race_host(kind, soak->context.target))
				r = kernel_prepare(lane, *kernel);
		}
	return r;
}

static int open_annex(struct soak *soak)
{
	struct annex *annex = &soak->ground.annex;
	if (annex->context.handle)
		return 0;
	annex->context = (struct context){ .target = soak->context.target,
					   .report = soak->context.report,
					   .listener = soak->context.listener,
					   .principal = &soak->context,
					   .avoids_known_bugs = soak->context.avoids_known_bugs };
	pthread_mutex_init(&annex->lock, NULL);
	struct activity *activity = soak->lane.activity;
	return context_open(&annex->context, activity) < 0 ? -EIO : lane_open(&annex->lane, &annex->context, activity);
}

int lineup_close_annex(struct soak *soak)
{
	struct annex *annex = &soak->ground.annex;
	if (!annex->context.handle)
		return 0;
	annex->lane.activity = soak->lane.activity;
	return lane_close(&annex->lane) < 0 ? -EIO : context_close(&annex->context, soak->lane.activity);
}

static int prepare_pair(struct soak *soak, const struct workload *workload, const struct memory_kind *kind)
{
	activity_enter_round(soak->lane.activity, workload->name, kind->name, soak->order.first_round);
	int r = prepare_kernels(soak, &soak->lane, workload, kind);
	if (r == 0 && workload->needs_annex)
		r = open_annex(soak) < 0 ? -EIO : prepare_kernels(soak, &soak->ground.annex.lane, workload, kind);
	activity_enter_round(soak->lane.activity, "", "", soak->order.first_round);

	const char *omission = workload->omission ? workload->omission(soak->context.target) : NULL;
	if (omission)
		channel_send_sentence("note", "%s", omission);
	return r;
}

const char *lineup_budget_obstacle(const struct soak *soak, const struct workload *workload, uint64_t lendable)
{
	if (soak->ground.pool.size < workload->least_pool)
		return "the budget is too small for it";
	return workload->budget_obstacle
		       ? workload->budget_obstacle(soak->ground.pool.size + lendable, soak->context.target)
		       : NULL;
}

int lineup_prepare(struct soak *soak, bool covering_field)
{
	int r = 0;
	for (const struct workload *const *workload = workloads; *workload && r == 0; workload++) {
		if ((*workload)->covers_field != covering_field ||
		    lineup_budget_obstacle(soak, *workload, soak->supply.budget.total - soak->ground.pool.size))
			continue;
		for (size_t k = 0; k < soak->ground.kind_count && r == 0; k++)
			if (lineup_includes(soak, *workload, soak->ground.kinds[k]) &&
			    (covering_field || !soak->order.replay ||
			     replay_includes(&soak->order, *workload, soak->ground.kinds[k])))
				r = prepare_pair(soak, *workload, soak->ground.kinds[k]);
	}
	return r;
}

void lineup_schedule(struct soak *soak)
{
	const struct field *field = &soak->field;
	schedule_init(&soak->schedule, soak->order.first_round);
	for (const struct workload *const *workload = workloads; *workload; workload++) {
		const char *obstacle = lineup_budget_obstacle(soak, *workload, loan_limit(field, soak->context.target));
		for (size_t k = 0; k < soak->ground.kind_count; k++) {
			const struct memory_kind *kind = soak->ground.kinds[k];
			const uint32_t parts = (*workload)->covers_field ? field_count_plots(field, kind) : 1;
			if (!parts || !lineup_includes(soak, *workload, kind))
				continue;
			if (obstacle)
				tell_to_skip(*workload, kind, obstacle);
			else
				schedule_add(&soak->schedule, *workload, kind, parts);
		}
	}
}
