#include "worker/workload_selection.h"

#include <errno.h>

#include "harness/borrow.h"
#include "worker/channel.h"
#include "worker/replay.h"

static bool is_set_aside(const struct soak *soak, const struct workload *workload, const struct memory_kind *kind)
{
	for (size_t i = 0; i < soak->assignment.set_aside_count; i++) {
		const struct pair_message *pair = &soak->assignment.set_aside[i];
		if (strcmp(pair->workload, workload->name) == 0 && strcmp(pair->kind, kind->name) == 0)
			return true;
	}
	return false;
}

static bool is_wanted(const struct soak *soak, const struct workload *workload)
{
	return !workload->only_if_named || name_list_has(&soak->assignment.plan.workloads, workload->name);
}

bool workload_selection_includes(const struct soak *soak, const struct workload *workload,
				 const struct memory_kind *kind)
{
	return plan_selects(&soak->assignment.plan, workload->name, kind->name) && is_wanted(soak, workload) &&
	       !workload_skip_reason(workload, kind) && !is_set_aside(soak, workload, kind);
}

const struct workload *workload_selection_chunk_owner(const struct soak *soak, const struct memory_kind *kind)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		if ((*workload)->covers_resident && workload_selection_includes(soak, *workload, kind))
			return *workload;
	return NULL;
}

static void tell_to_skip(const struct workload *workload, const struct memory_kind *kind, const char *reason)
{
	channel_send(&(struct message){ MESSAGE_SKIP, .pair = { workload->name, kind->name, reason } });
}

void workload_selection_choose_kinds(struct soak *soak)
{
	kind_list_find(&soak->kinds, soak->context.target);
	for (const struct memory_kind *kind = soak->kinds.kinds; kind < soak->kinds.kinds + soak->kinds.count; kind++)
		if (name_list_selects(&soak->assignment.plan.kinds, kind->name) && !kind->skip_reason)
			soak->state.kinds[soak->state.kind_count++] = kind;

	for (const struct workload *const *workload = workloads; *workload; workload++)
		for (size_t k = 0; k < soak->state.kind_count && !is_wanted(soak, *workload); k++)
			tell_to_skip(*workload, soak->state.kinds[k], "it runs only when asked for by name");
}

static int prepare_kernels(const struct soak *soak, struct queues *queues, const struct workload *workload,
			   const struct memory_kind *kind)
{
	int r = 0;
	for (size_t list = 0; list < COUNT_OF(workload->kernels) && workload->kernels[list]; list++)
		for (const struct kernel_source *const *kernel = workload->kernels[list];
		     *kernel && r == 0 && !soak->state.stopping; kernel++) {
			device_state_rest(&soak->state, queues->activity);
			if ((*kernel)->program->dialect != DIALECT_HOST_ATOMICS ||
			    can_race_host(kind, soak->context.target))
				r = kernel_prepare(queues, *kernel);
		}
	return r;
}

static int open_event_context(struct soak *soak)
{
	struct event_context *event_context = &soak->state.event_context;
	if (event_context->context.handle)
		return 0;
	event_context->context = (struct context){ .target = soak->context.target,
						   .report = soak->context.report,
						   .listener = soak->context.listener,
						   .principal = &soak->context,
						   .avoids_known_bugs = soak->context.avoids_known_bugs };
	pthread_mutex_init(&event_context->lock, NULL);
	struct activity *activity = soak->queues.activity;
	return context_open(&event_context->context, activity) < 0
		       ? -EIO
		       : queues_open(&event_context->queues, &event_context->context, activity);
}

int workload_selection_close_event_context(struct soak *soak)
{
	struct event_context *event_context = &soak->state.event_context;
	if (!event_context->context.handle)
		return 0;
	event_context->queues.activity = soak->queues.activity;
	return queues_close(&event_context->queues) < 0 ? -EIO
							: context_close(&event_context->context, soak->queues.activity);
}

static int prepare_pair(struct soak *soak, const struct workload *workload, const struct memory_kind *kind)
{
	activity_enter_round(soak->queues.activity, workload->name, kind->name, soak->assignment.first_round);
	int r = prepare_kernels(soak, &soak->queues, workload, kind);
	if (r == 0 && workload->needs_event_context)
		r = open_event_context(soak) < 0
			    ? -EIO
			    : prepare_kernels(soak, &soak->state.event_context.queues, workload, kind);
	activity_enter_round(soak->queues.activity, "", "", soak->assignment.first_round);

	const char *omission = workload->omission ? workload->omission(soak->context.target) : NULL;
	if (omission)
		channel_send_sentence(MESSAGE_NOTE, "%s", omission);
	return r;
}

const char *workload_selection_budget_skip_reason(const struct soak *soak, const struct workload *workload,
						  uint64_t lendable)
{
	if (soak->state.pool.size < workload->min_pool)
		return "the budget is too small for it";
	return workload->budget_skip_reason
		       ? workload->budget_skip_reason(soak->state.pool.size + lendable, soak->context.target)
		       : NULL;
}

int workload_selection_prepare(struct soak *soak, bool covering_resident)
{
	int r = 0;
	for (const struct workload *const *workload = workloads; *workload && r == 0; workload++) {
		if ((*workload)->covers_resident != covering_resident ||
		    workload_selection_budget_skip_reason(soak, *workload,
							  soak->supply.budget.total - soak->state.pool.size))
			continue;
		for (size_t k = 0; k < soak->state.kind_count && r == 0; k++)
			if (workload_selection_includes(soak, *workload, soak->state.kinds[k]) &&
			    (covering_resident || !soak->assignment.replay ||
			     replay_includes(&soak->assignment, *workload, soak->state.kinds[k])))
				r = prepare_pair(soak, *workload, soak->state.kinds[k]);
	}
	return r;
}

void workload_selection_schedule(struct soak *soak)
{
	const struct resident_set *resident = &soak->resident;
	schedule_init(&soak->schedule, soak->assignment.first_round);
	for (const struct workload *const *workload = workloads; *workload; workload++) {
		const char *skip_reason = workload_selection_budget_skip_reason(
			soak, *workload, borrow_limit(resident, soak->context.target));
		for (size_t k = 0; k < soak->state.kind_count; k++) {
			const struct memory_kind *kind = soak->state.kinds[k];
			const uint32_t parts = (*workload)->covers_resident ? resident_count_chunks(resident, kind) : 1;
			if (!parts || !workload_selection_includes(soak, *workload, kind))
				continue;
			if (skip_reason)
				tell_to_skip(*workload, kind, skip_reason);
			else
				schedule_add(&soak->schedule, *workload, kind, parts);
		}
	}
}
