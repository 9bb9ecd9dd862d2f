#include "supervisor/tender.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/json_util.h"
#include "model/options.h"

#define FIRST_BACK_OFF (250 * MSEC)
#define SETTLED_IN MINUTE /* a worker that has tested for this long resets the back-off */
/* How long a short run may be down. Deaths that are blamed on a pair end by themselves, as it is set aside. */
#define LEAST_PATIENCE (10 * SECOND)
#define LEAST_PATIENCE_WITH_PAIRS (10 * MINUTE)

enum {
	MOST_BACK_OFF_DOUBLINGS = 5,
	MOST_BARREN_DEATHS = 3,
	DEATHS_TO_SET_ASIDE = 2,
};

static void finish(struct tender *tender)
{
	tender->done = true;
	lookout_clear(&tender->lookout);
	device_unlock(&tender->lock);
	tender->device->finished |= !tender->suspending || lookout_wants_stop(&tender->lookout);
	TEXT_COPY(tender->device->phase, tender->device->finished ? "ended" : "suspended");
}

/* There will be no more workers. The device is done when its sensors have had their last word. */
static void wind_up(struct tender *tender)
{
	tender->awaits_sensors = false;
	tender->back_off = sd_event_source_disable_unref(tender->back_off);
	lookout_close(&tender->lookout);
	if (lookout_is_closed(&tender->lookout))
		finish(tender);
}

static void on_message(void *owner, const json_t *message)
{
	struct tender *tender = owner;
	struct run_device *device = tender->device;
	device->next_round = larger(device->next_round, child_highest_round(tender->child) + 1);
	bool has_recorded = shift_take_message(&tender->shift, message);
	if (member_is(message, "type", "progress")) {
		device->is_stalled = child_is_stalled(tender->child) && strcmp(device->phase, "preparing") != 0;
		has_recorded |= lookout_take_progress(&tender->lookout, message);
		const char *suspect = slowdown_watch_suspect(tender->lookout.rates, device->tested_usec);
		if (*suspect)
			child_send(tender->child, json_pack("{ssss}", "type", "suspect", "workload", suspect));
	}
	if (strcmp(device->phase, "paused") == 0 && lookout_wants_pause(&tender->lookout) &&
	    !tender->recorder->run->paused)
		TEXT_COPY(device->phase, "cooling");
	if (has_recorded)
		tender->changed(tender->owner);
}

/* One broken corner must not keep the rest from being tested. */
static void blame_pair(struct tender *tender, const char *workload, const char *kind)
{
	struct pair *pair = run_find_pair(tender->device, workload, kind);
	if (!pair)
		return;
	tender->shift.blamed = pair;
	pair_unskip(pair);
	if (++pair->workers_killed < DEATHS_TO_SET_ASIDE)
		return;
	/* The cause is out of the way, so the next worker starts with a clean slate. */
	tender->quick_deaths = 0;
	pair->set_aside = true;
	TEXT_FORMAT(pair->reason, "it ended the worker %u times", pair->workers_killed);
}

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct tender *tender = owner;
	tender->device->next_round = larger(tender->device->next_round, ending->highest_round + 1);
	lookout_follow_worker(&tender->lookout, 0);
	tender->device->is_stalled = false;
	tender->device->all_verified = member_flag(ending->last_message, "clean");
	if (tender->device->all_verified)
		return;

	/* A restart may catch a compiler at work, or signal every process. The next worker makes up for either. */
	const bool is_mere_interruption =
		tender->suspending && (ending->killed_from_outside || strcmp(tender->device->phase, "preparing") == 0);
	TEXT_COPY(tender->device->phase, "recovering");
	if (ending->fate == CHILD_ABANDONED) {
		if (!is_mere_interruption)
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

static bool any_pair(const struct run_device *device, bool (*matches)(const struct pair *pair))
{
	for (size_t i = 0; i < device->pair_count; i++)
		if (matches(&device->pairs[i]))
			return true;
	return false;
}

/* One that has failed its rounds has had its chance. One that has ended a worker gets another, or is set aside. */
static bool is_owed_a_round(const struct pair *pair)
{
	return pair_is_runnable(pair) && pair->counters.rounds == 0 &&
	       (pair->failures == 0 || pair->workers_killed > 0);
}

static bool time_is_up(const struct tender *tender)
{
	const uint64_t duration = tender->recorder->run->plan.duration_usec;
	return duration && tender->device->tested_usec + MSEC > duration;
}

/* The time that this tender has had for testing. */
static uint64_t time_on_duty(const struct tender *tender)
{
	return (tender->paused_since ? tender->paused_since : clock_usec()) - tender->began;
}

/* The device is known to work elsewhere: leftovers are all that it had, or one workload fails on kind after kind. */
static bool died_in_a_corner(const struct tender *tender)
{
	const struct shift *shift = &tender->shift;
	return shift->blamed &&
	       (shift->has_only_leftovers || (shift->has_verified && tender->blamed_before &&
					      strcmp(tender->blamed_before->workload, shift->blamed->workload) == 0));
}

static void count_death(struct tender *tender)
{
	const struct shift *shift = &tender->shift;
	const uint64_t tested = tender->device->tested_usec - tender->tested_at_start_usec;
	const uint64_t downtime = subtract_or_zero(time_on_duty(tender), tested);
	struct toll *toll = shift->blamed ? &tender->of_pairs : &tender->of_others;
	toll->deaths++;
	toll->downtime_usec +=
		subtract_or_zero(downtime, tender->of_pairs.downtime_usec + tender->of_others.downtime_usec);
	tender->barren_deaths = shift->has_completed_round ? 0 : tender->barren_deaths + !died_in_a_corner(tender);
	tender->blamed_before = shift->blamed;
}

static bool is_too_heavy(const struct toll *toll, uint64_t patience_usec)
{
	return toll->deaths >= MOST_BARREN_DEATHS && toll->downtime_usec > patience_usec;
}

/* Why a device whose worker has died gets no other; "" if that needs no telling; NULL if it gets one. */
static const char *reason_to_give_up(const struct tender *tender)
{
	const uint64_t duration = tender->recorder->run->plan.duration_usec;
	if (tender->stopping || (time_is_up(tender) && !any_pair(tender->device, is_owed_a_round)))
		return "";
	if (tender->barren_deaths >= MOST_BARREN_DEATHS)
		return "three workers in a row verified nothing in a whole round";
	if (!any_pair(tender->device, pair_is_runnable))
		return "every workload has been set aside";
	if (duration && (is_too_heavy(&tender->of_others, larger(duration, LEAST_PATIENCE)) ||
			 is_too_heavy(&tender->of_pairs, larger(duration, LEAST_PATIENCE_WITH_PAIRS))))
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
	const bool settled_in = tender->device->tested_usec - tender->shift.tested_before_usec >= SETTLED_IN;
	count_death(tender);
	tender->quick_deaths = settled_in ? 0 : smaller(tender->quick_deaths, MOST_BACK_OFF_DOUBLINGS);

	const char *reason = reason_to_give_up(tender);
	if (!reason) {
		loop_after(tender->recorder->loop, &tender->back_off, FIRST_BACK_OFF << tender->quick_deaths++,
			   on_back_off_over, tender);
		return;
	}
	if (*reason)
		recorder_shortfall(tender->recorder, tender->device, "testing ended early: %s", reason);
	wind_up(tender);
}

static void on_gone(void *owner)
{
	struct tender *tender = owner;
	tender->child = NULL;
	if (tender->device->all_verified)
		wind_up(tender);
	else
		replace_worker(tender);
	tender->changed(tender->owner);
}

static json_t *make_order(const struct tender *tender)
{
	const struct run_device *device = tender->device;
	struct plan rest = tender->recorder->run->plan;
	/* A run that was cut off with no time left still owes its last check, and zero would mean for ever. */
	if (rest.duration_usec)
		rest.duration_usec = larger(subtract_or_zero(rest.duration_usec, device->tested_usec), MSEC);

	json_t *set_aside = json_array();
	for (size_t i = 0; i < device->pair_count; i++)
		if (device->pairs[i].set_aside ||
		    (tender->shift.has_only_leftovers && !is_owed_a_round(&device->pairs[i])))
			json_array_append_new(set_aside, json_pack("{ssss}", "name", device->pairs[i].workload, "kind",
								   device->pairs[i].kind));

	/* A worker that is told of a failure ends on time, whatever is still waiting. */
	const bool has_failed = device->failures > 0 && !any_pair(device, is_owed_a_round);
	json_t *order = json_pack("{ss so ss so sb sb}", "type", "order", "plan", plan_to_json(&rest), "device",
				  device->device.id, "set_aside", set_aside, "has_failed", has_failed, "paused",
				  tender->paused_since != 0);
	member_set_count(order, "host_share_bytes", tender->host_share);
	member_set_count(order, "first_round", device->next_round);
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
		wind_up(tender);
		return;
	}
	tender->shift = (struct shift){
		.recorder = recorder,
		.device = tender->device,
		.tested_before_usec = tender->device->tested_usec,
		.has_only_leftovers =
			time_is_up(tender) && tender->device->failures > 0 && any_pair(tender->device, is_owed_a_round),
	};
	tender->device->all_verified = false;
	TEXT_COPY(tender->device->phase, "preparing");
	child_send(tender->child, make_order(tender));
	lookout_follow_worker(&tender->lookout, child_pid(tender->child));
}

static void on_lookout_changed(void *owner)
{
	struct tender *tender = owner;
	tender_update_pause(tender);
	if (lookout_is_closed(&tender->lookout)) {
		finish(tender);
	} else if (lookout_wants_stop(&tender->lookout)) {
		tender_stop(tender);
	} else if (tender->awaits_sensors && tender->lookout.is_ready) {
		tender->awaits_sensors = false;
		start_worker(tender);
	}
	tender->changed(tender->owner);
}

static void start_lookout(struct tender *tender)
{
	tender->lookout = (struct lookout){
		.recorder = tender->recorder, .device = tender->device, .changed = on_lookout_changed, .owner = tender
	};
	tender->awaits_sensors = true;
	TEXT_COPY(tender->device->phase, "preparing");
	lookout_start(&tender->lookout);
}

void tender_start(struct tender *tender, const json_t *inventory)
{
	const struct device *device = &tender->device->device;
	struct error error = { "" };
	tender->began = clock_usec();
	tender->paused_since = tender->recorder->run->paused ? tender->began : 0;
	tender->tested_at_start_usec = tender->device->tested_usec;
	if (tender->device->finished) {
		finish(tender);
		return;
	}

	if (*device->unusable)
		error_format(&error, "it cannot be tested: %s", device->unusable);
	else if (!any_pair(tender->device, pair_is_runnable))
		error_format(&error, "none of the plan's workloads can run on it");
	else if (device_is_cpu(device))
		recorder_note(tender->device, "this is a CPU device: its result says nothing of any GPU");
	else
		device_lock(device, inventory, &tender->lock, &error);

	if (*error.message) {
		recorder_shortfall(tender->recorder, tender->device, "%s", error.message);
		finish(tender);
	} else {
		start_lookout(tender);
	}
}

void tender_stop(struct tender *tender)
{
	tender->stopping = true;
	if (tender->child)
		child_stop(tender->child);
	else if (!tender->done)
		wind_up(tender);
}

void tender_suspend(struct tender *tender)
{
	tender->suspending = true;
	tender_stop(tender);
}

void tender_update_pause(struct tender *tender)
{
	const bool paused = tender->recorder->run->paused || lookout_wants_pause(&tender->lookout);
	if (paused == (tender->paused_since != 0))
		return;
	const uint64_t now = clock_usec();
	tender->began += tender->paused_since ? now - tender->paused_since : 0;
	tender->paused_since = paused ? now : 0;
	if (tender->child && !tender->stopping)
		child_send(tender->child, json_pack("{ss}", "type", paused ? "pause" : "resume"));
}
