#include "worker/workload_selection.h"

#include <errno.h>

#include "harness/borrow.h"
#include "harness/pinned_trial.h"
#include "model/peers.h"
#include "worker/channel.h"
#include "worker/group_setup.h"

static struct kind_list kind_list;

bool workload_selection_is_set_aside(const struct worker *worker, const char *workload, const char *kind)
{
	for (size_t i = 0; i < worker->assignment.set_aside_count; i++) {
		const struct pair_message *pair = &worker->assignment.set_aside[i];
		if (strcmp(pair->workload, workload) == 0 && strcmp(pair->kind, kind) == 0)
			return true;
	}
	return false;
}

/* Why "all" leaves out a pair that the device offers, or NULL. */
static const char *left_out_reason(const struct worker *worker, const struct workload *workload,
				   const struct memory_kind *kind)
{
	const struct plan *plan = &worker->assignment.plan;
	if (workload->only_if_named && !name_list_has(&plan->workloads, workload->name))
		return "it runs only when asked for by name";
	if (workload->is_for_drivers && !plan_asks_for_driver_workload(plan, workload->name))
		return "it runs only when asked for by name, or in the driver profile";
	if (workload->group == GROUP_OF_PEERS)
		return group_setup_peer_skip_reason(worker, workload, kind);
	if (workload->on_one_kind && name_list_has(&plan->kinds, "all"))
		for (size_t k = 0; k < worker->state.kind_count && worker->state.kinds[k] != kind; k++)
			if (!workload_skip_reason(workload, worker->context.target, worker->state.kinds[k]))
				return "the kind makes no difference to it, so it runs on one";
	return NULL;
}

bool workload_selection_includes(const struct worker *worker, const struct workload *workload,
				 const struct memory_kind *kind)
{
	return plan_selects(&worker->assignment.plan, workload->name, kind->name) &&
	       !left_out_reason(worker, workload, kind) &&
	       !workload_skip_reason(workload, worker->context.target, kind) &&
	       !workload_selection_is_set_aside(worker, workload->name, kind->name);
}

const struct workload *workload_selection_chunk_owner(const struct worker *worker, const struct memory_kind *kind)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		if ((*workload)->covers_resident && workload_selection_includes(worker, *workload, kind))
			return *workload;
	return NULL;
}

/* A replay runs only the pairs that it names. */
static bool will_run(const struct assignment *assignment, const struct workload *workload,
		     const struct memory_kind *kind)
{
	for (size_t i = 0; i < assignment->replay_count; i++) {
		const struct replay_round *entry = &assignment->replay[i];
		if (strcmp(entry->workload, workload->name) == 0 && strcmp(entry->kind, kind->name) == 0)
			return true;
	}
	return !assignment->replay;
}

bool workload_selection_needs_resident(const struct worker *worker)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		for (size_t k = 0; k < worker->state.kind_count; k++)
			if (((*workload)->covers_resident || (*workload)->runs_alone) &&
			    will_run(&worker->assignment, *workload, worker->state.kinds[k]))
				return true;
	return false;
}

bool workload_selection_has_light(const struct worker *worker)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		for (size_t k = 0; k < worker->state.kind_count && !(*workload)->sets_power && !(*workload)->alone_usec;
		     k++)
			if (workload_selection_includes(worker, *workload, worker->state.kinds[k]))
				return true;
	return false;
}

static void tell_to_skip(const struct workload *workload, const struct memory_kind *kind, const char *reason)
{
	channel_send(&(struct message){ MESSAGE_SKIP, .pair = { workload->name, kind->name, reason } });
}

void workload_selection_choose_kinds(struct worker *worker)
{
	kind_list_find(&kind_list, worker->context.target);
	for (const struct memory_kind *kind = kind_list.kinds; kind < kind_list.kinds + kind_list.count; kind++)
		if (name_list_selects(&worker->assignment.plan.kinds, kind->name) && !kind->skip_reason)
			worker->state.kinds[worker->state.kind_count++] = kind;

	for (const struct workload *const *workload = workloads; *workload; workload++)
		for (size_t k = 0; k < worker->state.kind_count; k++) {
			const char *reason = left_out_reason(worker, *workload, worker->state.kinds[k]);
			if (reason)
				tell_to_skip(*workload, worker->state.kinds[k], reason);
		}
}

static int prepare_kernels(const struct worker *worker, struct queues *queues, const struct workload *workload,
			   const struct memory_kind *kind)
{
	int r = 0;
	const struct kernel_source *const *const pinned[COUNT_OF(workload->kernels)] = { workload->pinned_kernels };
	const struct kernel_source *const *const *lists =
		memory_kind_can(kind, CAN_HOST_WATCH) ? pinned : workload->kernels;
	for (size_t list = 0; list < COUNT_OF(pinned) && lists[list]; list++)
		for (const struct kernel_source *const *kernel = lists[list];
		     *kernel && r == 0 && !worker->state.stopping; kernel++) {
			device_state_rest(&worker->state, queues->activity);
			if ((*kernel)->program->dialect != DIALECT_HOST_ATOMICS ||
			    can_race_host(kind, queues->context->target))
				r = kernel_prepare(queues, *kernel);
		}
	return r;
}

static int open_event_context(struct worker *worker)
{
	struct event_context *event_context = &worker->state.event_context;
	if (event_context->context.handle)
		return 0;
	pthread_mutex_init(&event_context->lock, NULL);
	const int r = worker_open_extra_context(worker, &event_context->context);
	return r < 0 ? r : queues_open(&event_context->queues, &event_context->context, worker->queues.activity);
}

int workload_selection_close_event_context(struct worker *worker)
{
	struct event_context *event_context = &worker->state.event_context;
	if (!event_context->context.handle)
		return 0;
	event_context->queues.activity = worker->queues.activity;
	return queues_close(&event_context->queues) < 0
		       ? -EIO
		       : context_close(&event_context->context, worker->queues.activity);
}

static int prepare_group(struct worker *worker, const struct workload *workload, const struct memory_kind *kind)
{
	/* Where a card allows only one context, ours could keep another card's own worker out. This finds that out. */
	if (open_event_context(worker) == -EIO)
		return -EIO;
	int r = worker->allows_one_context ? 0 : group_setup_open(worker, workload->group);
	struct device_group *group = &worker->state.groups[workload->group];
	for (uint32_t i = 0; i < group->count && group->is_open && r == 0; i++)
		r = prepare_kernels(worker, &group->members[i].queues, workload, kind);
	return r;
}

static int prepare_pair(struct worker *worker, const struct workload *workload, const struct memory_kind *kind)
{
	activity_enter_round(worker->queues.activity, workload->name, kind->name, worker->assignment.first_round);
	int r = workload->group ? prepare_group(worker, workload, kind)
				: prepare_kernels(worker, &worker->queues, workload, kind);
	if (r == 0 && workload->needs_event_context && open_event_context(worker) == -EIO)
		r = -EIO;
	if (r == 0 && workload->needs_event_context && !worker->allows_one_context)
		r = prepare_kernels(worker, &worker->state.event_context.queues, workload, kind);
	activity_enter_round(worker->queues.activity, "", "", worker->assignment.first_round);

	const char *omission = workload->omission ? workload->omission(worker->context.target) : NULL;
	if (omission)
		channel_send_sentence(MESSAGE_NOTE, "%s", omission);
	const char *unavailable = r == 0 && !worker->state.stopping && workload->unavailable
					  ? workload->unavailable(&worker->context)
					  : NULL;
	if (unavailable)
		channel_send_sentence(MESSAGE_NOTE, "%s", unavailable);
	return r;
}

const char *workload_selection_budget_skip_reason(const struct worker *worker, const struct workload *workload,
						  uint64_t lendable)
{
	if ((workload->needs_event_context || workload->group) && worker->allows_one_context)
		return "the driver refuses a second context, as in an exclusive compute mode";
	if (worker->state.groups[workload->group].skip_reason)
		return worker->state.groups[workload->group].skip_reason;
	if (worker->state.pool.size < workload->min_pool)
		return "the budget is too small for it";
	return workload->budget_skip_reason
		       ? workload->budget_skip_reason(worker->state.pool.size + lendable, worker->context.target)
		       : NULL;
}

/* A kind that fails its trial is skipped from then on. */
static int try_pinned_kind(struct worker *worker, struct memory_kind *kind)
{
	const char *skip_reason = NULL;
	bool is_tried = false;
	for (const struct workload *const *workload = workloads; *workload; workload++) {
		if (!workload_selection_includes(worker, *workload, kind))
			continue;
		struct round round = { &worker->state, &worker->queues, (*workload)->name, kind,
				       .number = worker->assignment.first_round };
		if (!is_tried && pinned_trial_run(&round, &skip_reason) < 0)
			return -EIO;
		is_tried = true;
		if (skip_reason)
			tell_to_skip(*workload, kind, skip_reason);
	}
	kind->skip_reason = skip_reason;
	return 0;
}

int workload_selection_try_kinds(struct worker *worker)
{
	for (struct memory_kind *kind = kind_list.kinds; kind < kind_list.kinds + kind_list.count; kind++)
		if (!kind->skip_reason && memory_kind_can(kind, CAN_HOST_WATCH) && try_pinned_kind(worker, kind) < 0)
			return -EIO;
	return 0;
}

int workload_selection_prepare(struct worker *worker, bool covering_resident, uint64_t lendable)
{
	int r = 0;
	for (const struct workload *const *workload = workloads; *workload && r == 0; workload++) {
		if ((*workload)->covers_resident != covering_resident ||
		    workload_selection_budget_skip_reason(worker, *workload, lendable))
			continue;
		for (size_t k = 0; k < worker->state.kind_count && r == 0; k++)
			if (workload_selection_includes(worker, *workload, worker->state.kinds[k]) &&
			    (covering_resident || will_run(&worker->assignment, *workload, worker->state.kinds[k])))
				r = prepare_pair(worker, *workload, worker->state.kinds[k]);
	}
	return r;
}

void workload_selection_schedule(struct worker *worker, struct schedule *schedule)
{
	const struct resident_set *resident = worker->state.resident;
	schedule_init(schedule, worker->assignment.first_round);
	for (const struct workload *const *workload = workloads; *workload; workload++) {
		const char *skip_reason = workload_selection_budget_skip_reason(
			worker, *workload, borrow_limit(resident, worker->context.target));
		for (size_t k = 0; k < worker->state.kind_count; k++) {
			const struct memory_kind *kind = worker->state.kinds[k];
			const uint32_t parts = (*workload)->covers_resident ? resident_count_chunks(resident, kind) : 1;
			if (!parts || !workload_selection_includes(worker, *workload, kind))
				continue;
			if (skip_reason)
				tell_to_skip(*workload, kind, skip_reason);
			else
				schedule_add(schedule, *workload, kind, parts);
		}
	}
}
