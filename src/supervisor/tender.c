#include "supervisor/tender.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/json_util.h"
#include "model/options.h"
#include "supervisor/device_lock.h"

#define FIRST_BACK_OFF (250 * MSEC)
#define SETTLED_IN MINUTE /* a worker that has tested for this long resets the back-off */

enum {
	MOST_BACK_OFF_DOUBLINGS = 5,
	MOST_BARREN_DEATHS = 3,
	DEATHS_TO_SET_ASIDE = 2,
};

static void finish(struct tender *tender)
{
	tender->done = true;
	tender->back_off = sd_event_source_disable_unref(tender->back_off);
	if (tender->lock >= 0)
		close(tender->lock);
	tender->lock = -1;
	TEXT_COPY(tender->device->phase, "ended");
}

static void take_progress(struct tender *tender, const json_t *message)
{
	struct run_device *device = tender->device;
	TEXT_COPY(device->phase, member_text(message, "phase"));
	device->threads = larger(device->threads, member_count(message, "threads"));
	if (member_count(message, "budget_bytes"))
		device->budget_bytes = member_count(message, "budget_bytes");
	device->covered_bytes = larger(device->covered_bytes, member_count(message, "covered_bytes"));
	device->tested_usec = tender->tested_before_usec + member_count(message, "tested_usec");

	const json_t *added = json_object_get(message, "added");
	for (size_t i = 0; i < json_array_size(added); i++) {
		const json_t *entry = json_array_get(added, i);
		const struct counters counters = counters_read(entry);
		struct pair *pair = run_find_pair(device, member_text(entry, "name"), member_text(entry, "kind"));
		if (pair)
			counters_add(&pair->counters, &counters);
		tender->has_verified |= counters.bytes_verified > 0;
	}
}

static void take_failure(struct tender *tender, const json_t *message)
{
	struct failure failure;
	if (failure_from_json(&failure, message) < 0)
		failure = failure_make(CLASS_CRASH, "worker.protocol", "the worker sent a failure that cannot be read");
	recorder_failure(tender->recorder, tender->device, &failure);
	tender->changed(tender->owner);
}

/* Only the worker knows what the budget rules out. A pair that has run stays on record. */
static void take_skip(struct tender *tender, const json_t *message)
{
	struct pair *pair = run_find_pair(tender->device, member_text(message, "name"), member_text(message, "kind"));
	if (!pair || pair->counters.rounds > 0 || pair->workers_killed > 0)
		return;
	pair->skipped = true;
	TEXT_COPY(pair->reason, member_text(message, "reason"));
}

static void on_message(void *owner, const json_t *message)
{
	struct tender *tender = owner;
	const char *type = member_text(message, "type");
	if (strcmp(type, "progress") == 0)
		take_progress(tender, message);
	else if (strcmp(type, "skip") == 0)
		take_skip(tender, message);
	else if (strcmp(type, "note") == 0)
		recorder_note(tender->device, member_text(message, "text"));
	else if (strcmp(type, "shortfall") == 0)
		recorder_shortfall(tender->recorder, tender->device, "%s", member_text(message, "text"));
	else
		take_failure(tender, message);
}

/* One broken corner must not keep the rest from being tested. */
static void blame_pair(struct tender *tender, const char *workload, const char *kind)
{
	struct pair *pair = run_find_pair(tender->device, workload, kind);
	if (!pair || ++pair->workers_killed < DEATHS_TO_SET_ASIDE)
		return;
	/* The cause is out of the way, so the next worker starts with a clean slate. */
	tender->quick_deaths = 0;
	pair->set_aside = true;
	TEXT_FORMAT(pair->reason, "it ended the worker %u times", pair->workers_killed);
}

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct tender *tender = owner;
	tender->first_round = larger(tender->first_round, ending->highest_round) + 1;
	tender->device->all_verified = member_flag(ending->last_message, "clean");
	if (tender->device->all_verified)
		return;

	TEXT_COPY(tender->device->phase, "recovering");
	if (ending->fate == CHILD_ABANDONED) {
		recorder_shortfall(tender->recorder, tender->device, "%s", ending->failure.message);
	} else if (ending->fate == CHILD_FINISHED) {
		blame_pair(tender, member_text(ending->last_message, "workload"),
			   member_text(ending->last_message, "kind"));
	} else {
		recorder_failure(tender->recorder, tender->device, &ending->failure);
		if (!ending->killed_from_outside)
			blame_pair(tender, ending->failure.workload, ending->failure.kind);
		tender->changed(tender->owner);
	}
}

static bool has_runnable_pair(const struct run_device *device)
{
	for (size_t i = 0; i < device->pair_count; i++)
		if (pair_is_runnable(&device->pairs[i]))
			return true;
	return false;
}

/* Why a device whose worker has died gets no other; "" if that needs no telling; NULL if it gets one. */
static const char *reason_to_give_up(const struct tender *tender)
{
	const uint64_t duration = tender->recorder->run->plan.duration_usec;
	const uint64_t tested = tender->device->tested_usec;
	if (tender->stopping || (duration && tested + MSEC > duration))
		return "";
	if (tender->barren_deaths >= MOST_BARREN_DEATHS)
		return "three workers in a row verified nothing";
	if (!has_runnable_pair(tender->device))
		return "every workload has been set aside";
	const uint64_t downtime = subtract_or_zero(clock_usec() - tender->began, tested);
	if (duration && tender->deaths >= MOST_BARREN_DEATHS && downtime > larger(duration, 10 * SECOND))
		return "its workers keep dying, and it has been down for longer than the run was to last";
	return NULL;
}

static void start_worker(struct tender *tender);

static int on_back_off_over(sd_event_source *source, uint64_t now, void *userdata)
{
	struct tender *tender = userdata;
	start_worker(tender);
	tender->changed(tender->owner);
	return 0;
}

static void replace_worker(struct tender *tender)
{
	const bool settled_in = tender->device->tested_usec - tender->tested_before_usec >= SETTLED_IN;
	tender->deaths++;
	tender->quick_deaths = settled_in ? 0 : smaller(tender->quick_deaths, MOST_BACK_OFF_DOUBLINGS);
	tender->barren_deaths = tender->has_verified ? 0 : tender->barren_deaths + 1;

	const char *reason = reason_to_give_up(tender);
	if (!reason) {
		loop_after(tender->recorder->loop, &tender->back_off, FIRST_BACK_OFF << tender->quick_deaths++,
			   on_back_off_over, tender);
		return;
	}
	if (*reason)
		recorder_shortfall(tender->recorder, tender->device, "testing ended early: %s", reason);
	finish(tender);
}

static void on_gone(void *owner)
{
	struct tender *tender = owner;
	tender->child = NULL;
	if (tender->device->all_verified)
		finish(tender);
	else
		replace_worker(tender);
	tender->changed(tender->owner);
}

static json_t *make_order(const struct tender *tender)
{
	const struct run_device *device = tender->device;
	struct plan rest = tender->recorder->run->plan;
	if (rest.duration_usec)
		rest.duration_usec -= device->tested_usec;

	json_t *set_aside = json_array();
	for (size_t i = 0; i < device->pair_count; i++)
		if (device->pairs[i].set_aside)
			json_array_append_new(set_aside, json_pack("{ssss}", "name", device->pairs[i].workload, "kind",
								   device->pairs[i].kind));

	json_t *order = json_pack("{ss so ss so sb}", "type", "order", "plan", plan_to_json(&rest), "device",
				  device->device.id, "set_aside", set_aside, "has_failed", tender->deaths > 0);
	member_set_count(order, "host_share_bytes", tender->host_share);
	member_set_count(order, "first_round", tender->first_round);
	return order;
}

static void start_worker(struct tender *tender)
{
	static const struct child_listener listener = { on_message, on_ended, on_gone };
	struct recorder *recorder = tender->recorder;
	struct error error;
	if (child_start(recorder->loop, "soak", recorder->run->plan.hang_timeout_usec, &listener, tender,
			&tender->child, &error) < 0) {
		recorder_shortfall(recorder, tender->device, "%s", error.message);
		finish(tender);
		return;
	}
	tender->tested_before_usec = tender->device->tested_usec;
	tender->has_verified = false;
	TEXT_COPY(tender->device->phase, "preparing");
	child_send(tender->child, make_order(tender));
}

void tender_start(struct tender *tender)
{
	const struct device *device = &tender->device->device;
	struct error error = { "" };
	tender->lock = -1;
	tender->began = clock_usec();
	if (*device->unusable)
		error_format(&error, "it cannot be tested: %s", device->unusable);
	else if (!has_runnable_pair(tender->device))
		error_format(&error, "none of the plan's workloads can run on it");
	else if (device_is_cpu(device))
		recorder_note(tender->device, "this is a CPU device: its result says nothing of any GPU");
	else
		tender->lock = device_lock(device, &error);

	if (*error.message) {
		recorder_shortfall(tender->recorder, tender->device, "%s", error.message);
		finish(tender);
	} else {
		start_worker(tender);
	}
}

void tender_stop(struct tender *tender)
{
	tender->stopping = true;
	if (tender->child)
		child_stop(tender->child);
	else if (!tender->done)
		finish(tender);
}
