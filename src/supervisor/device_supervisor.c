#include "supervisor/device_supervisor.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "model/known_issues.h"

#define FIRST_BACK_OFF (250 * MSEC)
#define STABLE_AFTER MINUTE /* a worker that has tested for this long resets the back-off */
/* How long even a short run may be down. Deaths blamed on a pair get longer: they end when it is set aside. */
#define MIN_DOWNTIME_LIMIT (10 * SECOND)
#define MIN_BLAMED_DOWNTIME_LIMIT (10 * MINUTE)
#define CPU_NOTE "this is a CPU device: its result says nothing of any GPU"
#define KNOWN_DEATH_NOTE "a known issue ended a worker, so what that had written last was not verified"

enum {
	MAX_BACK_OFF_DOUBLINGS = 5,
	MAX_FRUITLESS_DEATHS = 3,
	DEATHS_TO_SET_ASIDE = 2,
};

static void finish(struct device_supervisor *supervisor)
{
	struct run_device *device = supervisor->device;
	/* A soak without sensors has still verified its data. A check without them has seen nothing. */
	if (supervisor->recorder->run->is_check && !device_is_cpu(&device->device) &&
	    !reading_tells_of_card(&device->first_reading))
		recorder_incomplete_action(supervisor->recorder, device, ACTION_FIX_HOST,
					   "nothing could be read of it from NVML or sysfs, so nothing was checked");
	supervisor->done = true;
	health_monitor_clear(&supervisor->monitor);
	device_unlock(&supervisor->lock);
	device->finished |= !supervisor->suspending || health_monitor_wants_stop(&supervisor->monitor);
	device->phase = device->finished ? PHASE_ENDED : PHASE_SUSPENDED;
}

/* Starts no more workers, but waits for the final sensor reading: an error may have been counted just now. */
static void close_down(struct device_supervisor *supervisor)
{
	supervisor->awaits_sensors = false;
	supervisor->back_off = sd_event_source_disable_unref(supervisor->back_off);
	if (supervisor->link.state == PEER_TESTING)
		supervisor->link.state = PEER_WAITING;
	if (peer_link_is_needed(&supervisor->link))
		return;
	supervisor->link.state = PEER_ABSENT;
	health_monitor_close(&supervisor->monitor);
	if (health_monitor_is_closed(&supervisor->monitor))
		finish(supervisor);
}

static bool must_cool(const struct device_supervisor *supervisor)
{
	return health_monitor_wants_pause(&supervisor->monitor) || peer_link_wants_pause(&supervisor->link);
}

static void on_message(void *owner, const struct message *message)
{
	struct device_supervisor *supervisor = owner;
	struct run_device *device = supervisor->device;
	device->next_round = larger(device->next_round, child_highest_round(supervisor->child) + 1);
	bool has_recorded = worker_session_take_message(&supervisor->session, message);
	if (message->type == MESSAGE_PROGRESS) {
		device->is_stalled = child_is_stalled(supervisor->child) && device->phase != PHASE_PREPARING;
		peer_link_take_progress(&supervisor->link, &message->progress);
		has_recorded |= health_monitor_take_progress(&supervisor->monitor, &message->progress);
		const char *suspect = slowdown_detector_suspect(supervisor->monitor.rates, device->tested_usec);
		if (*suspect)
			child_send(supervisor->child, &(struct message){ MESSAGE_SUSPECT, .pair.workload = suspect });
	}
	if (device->phase == PHASE_PAUSED && must_cool(supervisor) && !supervisor->recorder->run->paused)
		device->phase = PHASE_COOLING;
	if (has_recorded)
		supervisor->changed(supervisor->owner);
}

/* A pair that keeps killing workers is set aside, so that the others can still be tested. */
static void blame_pair(struct device_supervisor *supervisor, const char *workload, const char *kind)
{
	struct pair *pair = run_find_pair(supervisor->device, workload, kind);
	if (!pair)
		return;
	supervisor->session.blamed = pair;
	pair_unskip(pair);
	if (++pair->workers_killed < DEATHS_TO_SET_ASIDE)
		return;
	/* The cause is gone, so the next worker needs no long back-off. */
	supervisor->quick_deaths = 0;
	pair->set_aside = true;
	TEXT_FORMAT(pair->reason, "it ended the worker %u times", pair->workers_killed);
}

/* A worker that is stuck when told to stop may be in a hang that is known. Otherwise nobody can say that it hung. */
static bool is_known_hang(const struct device_supervisor *supervisor, const struct child_ending *ending)
{
	struct failure failure = ending->failure;
	known_issues_excuse(&supervisor->recorder->run->plan, supervisor->device, &failure);
	return failure.category == CLASS_HANG && failure.known_issue_line && !ending->is_host_trouble;
}

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct device_supervisor *supervisor = owner;
	supervisor->device->next_round = larger(supervisor->device->next_round, ending->highest_round + 1);
	health_monitor_follow_worker(&supervisor->monitor, 0);
	supervisor->device->is_stalled = false;
	supervisor->device->all_verified = ending->end.clean;
	if (supervisor->device->all_verified)
		return;

	/* Stopping the daemon may cut a compilation short, or signal every process. The resumed run makes up for both.
	 */
	const bool is_harmless =
		supervisor->suspending && (ending->killed_from_outside || supervisor->device->phase == PHASE_PREPARING);
	supervisor->device->phase = PHASE_RECOVERING;
	if (ending->fate == CHILD_ABANDONED) {
		if (!is_harmless && is_known_hang(supervisor, ending))
			worker_session_take_failure(&supervisor->session, &ending->failure);
		else if (!is_harmless)
			recorder_incomplete(supervisor->recorder, supervisor->device, "%s", ending->failure.message);
	} else if (ending->fate == CHILD_FINISHED) {
		blame_pair(supervisor, ending->end.workload, ending->end.kind);
	} else {
		if (ending->is_host_trouble)
			recorder_incomplete_action(supervisor->recorder, supervisor->device, ACTION_FIX_HOST, "%s",
						   ending->failure.message);
		else
			worker_session_take_failure(&supervisor->session, &ending->failure);
		if (!ending->killed_from_outside)
			blame_pair(supervisor, ending->failure.workload, ending->failure.kind);
		supervisor->changed(supervisor->owner);
	}
	supervisor->device->ended_by_known_issue = supervisor->session.has_known_breakdown;
	if (supervisor->device->ended_by_known_issue)
		recorder_note(supervisor->device, KNOWN_DEATH_NOTE);
}

/* The background load is left out: it runs only beside other pairs. */
static bool any_pair(const struct run_device *device, bool (*matches)(const struct pair *pair))
{
	for (size_t i = 0; i < device->pair_count; i++)
		if (!pair_is_background(&device->pairs[i]) && matches(&device->pairs[i]))
			return true;
	return false;
}

/* A pair needs a round unless it has completed or failed one. A crash counts as a try only if it is known. */
static bool needs_a_round(const struct pair *pair)
{
	return pair_is_runnable(pair) && pair->counters.rounds == 0 && !pair->has_known_failure &&
	       (pair->failures == 0 || pair->workers_killed > 0);
}

static size_t count_sound_pairs(const struct run_device *device)
{
	size_t count = 0;
	for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++)
		count += !pair_is_background(pair) && pair_is_runnable(pair) && !pair->has_known_failure;
	return count;
}

static bool is_skipped_by_known_issue(const struct pair *pair)
{
	return pair->known_issue_line != 0;
}

static bool time_is_up(const struct device_supervisor *supervisor)
{
	const uint64_t duration = supervisor->recorder->run->plan.duration_usec;
	return duration && supervisor->device->tested_usec >= duration;
}

/* The time since the start, without pauses. */
static uint64_t unpaused_usec(const struct device_supervisor *supervisor)
{
	return (supervisor->paused_since ? supervisor->paused_since : clock_usec()) - supervisor->began;
}

/* Whether the device is known to work otherwise: only the last untested pairs ran, or one workload dies on every kind.
 */
static bool death_is_isolated(const struct device_supervisor *supervisor)
{
	const struct worker_session *session = &supervisor->session;
	return session->blamed && (session->runs_only_untested_pairs ||
				   (session->has_verified && supervisor->blamed_before &&
				    strcmp(supervisor->blamed_before->workload, session->blamed->workload) == 0));
}

static void count_death(struct device_supervisor *supervisor)
{
	const struct worker_session *session = &supervisor->session;
	const uint64_t tested = supervisor->device->tested_usec - supervisor->tested_at_start_usec;
	const uint64_t downtime = subtract_or_zero(unpaused_usec(supervisor), tested);
	/* A known death is no sign of a failing device, and there are few: its pair is soon set aside. */
	const bool is_known = session->has_known_breakdown && session->blamed &&
			      session->blamed->workers_killed <= DEATHS_TO_SET_ASIDE;
	struct death_cost *cost = is_known          ? &supervisor->known_deaths
				  : session->blamed ? &supervisor->blamed_deaths
						    : &supervisor->other_deaths;
	cost->deaths++;
	cost->downtime_usec += subtract_or_zero(downtime, supervisor->blamed_deaths.downtime_usec +
								  supervisor->known_deaths.downtime_usec +
								  supervisor->other_deaths.downtime_usec);
	supervisor->fruitless_deaths =
		session->has_completed_round
			? 0
			: supervisor->fruitless_deaths + (!is_known && !death_is_isolated(supervisor));
	supervisor->blamed_before = session->blamed;
}

static bool is_down_too_long(const struct death_cost *cost, uint64_t limit_usec)
{
	return cost->deaths >= MAX_FRUITLESS_DEATHS && cost->downtime_usec > limit_usec;
}

/*
 * A known failure may have cut other pairs' rounds short, or the worker's last checks. So a run that may yet pass gets
 * another worker when its time is up, without the pairs that are known to fail, for as long as those become more.
 */
static bool owes_another_worker(const struct device_supervisor *supervisor)
{
	const struct worker_session *session = &supervisor->session;
	const size_t sound_pairs = count_sound_pairs(supervisor->device);
	return session->has_known_failure && !supervisor->stopping && time_is_up(supervisor) &&
	       supervisor->device->failures == 0 && sound_pairs > 0 &&
	       (!session->is_in_overtime || sound_pairs < session->sound_pairs) &&
	       (session->blamed || any_pair(supervisor->device, needs_a_round));
}

/* After a death: NULL if a new worker is to start, else why not ("" if testing is simply over). */
static const char *reason_to_give_up(const struct device_supervisor *supervisor)
{
	const uint64_t duration = supervisor->recorder->run->plan.duration_usec;
	if (supervisor->stopping || (time_is_up(supervisor) && !any_pair(supervisor->device, needs_a_round) &&
				     !owes_another_worker(supervisor)))
		return "";
	if (supervisor->fruitless_deaths >= MAX_FRUITLESS_DEATHS)
		return "three workers in a row verified nothing in a whole round";
	if (!any_pair(supervisor->device, pair_is_runnable))
		return "every workload has been set aside";
	if (duration && (is_down_too_long(&supervisor->other_deaths, larger(duration, MIN_DOWNTIME_LIMIT)) ||
			 is_down_too_long(&supervisor->blamed_deaths, larger(duration, MIN_BLAMED_DOWNTIME_LIMIT))))
		return "its workers keep dying, and it has been down for longer than the run was to last";
	return NULL;
}

static void start_worker(struct device_supervisor *supervisor);

static int on_back_off_over(sd_event_source *source, uint64_t now, void *userdata)
{
	struct device_supervisor *supervisor = userdata;
	start_worker(supervisor);
	supervisor->changed(supervisor->owner);
	return 0;
}

static void replace_worker(struct device_supervisor *supervisor)
{
	const bool was_stable =
		supervisor->device->tested_usec - supervisor->session.tested_before_usec >= STABLE_AFTER;
	count_death(supervisor);
	supervisor->quick_deaths = was_stable ? 0 : smaller(supervisor->quick_deaths, MAX_BACK_OFF_DOUBLINGS);

	const char *reason = reason_to_give_up(supervisor);
	if (!reason) {
		loop_after(supervisor->recorder->loop, &supervisor->back_off,
			   FIRST_BACK_OFF << supervisor->quick_deaths++, on_back_off_over, supervisor);
		return;
	}
	if (*reason) {
		recorder_incomplete(supervisor->recorder, supervisor->device, "testing ended early: %s", reason);
		supervisor->link.state = PEER_GIVEN_UP;
	}
	close_down(supervisor);
}

static void on_gone(void *owner)
{
	struct device_supervisor *supervisor = owner;
	const bool goes_on = supervisor->has_lost_peer && !supervisor->stopping && !time_is_up(supervisor);
	supervisor->child = NULL;
	supervisor->has_lost_peer = false;
	peer_link_forget(&supervisor->link);
	if (!supervisor->device->all_verified)
		replace_worker(supervisor);
	else if (goes_on || owes_another_worker(supervisor))
		start_worker(supervisor);
	else
		close_down(supervisor);
	supervisor->changed(supervisor->owner);
}

static bool is_left_out(const struct worker_session *session, const struct pair *pair)
{
	return pair->set_aside || is_skipped_by_known_issue(pair) ||
	       (session->is_in_overtime && pair->has_known_failure) ||
	       (session->runs_only_untested_pairs && !needs_a_round(pair));
}

static void send_assignment(const struct device_supervisor *supervisor)
{
	const struct run_device *device = supervisor->device;
	json_auto_t *peers = peers_ids(&supervisor->link.peers);
	struct assignment assignment = {
		.plan = supervisor->recorder->run->plan,
		.device_id = device->device.id,
		.peers = peers,
		.host_share = supervisor->host_share,
		.first_round = device->next_round,
		/* A worker that is told of a failure ends on time, whatever is still waiting. */
		.has_failed = device->failures > 0 && !any_pair(device, needs_a_round),
		.paused = supervisor->paused_since != 0,
		.set_aside = heap_zeroed(device->pair_count, sizeof *assignment.set_aside),
	};
	/* A run that was cut off with no time left still owes its last check, and zero would mean for ever. */
	uint64_t *duration = &assignment.plan.duration_usec;
	if (*duration)
		*duration = larger(subtract_or_zero(*duration, device->tested_usec), MSEC);
	for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++)
		if (is_left_out(&supervisor->session, pair))
			assignment.set_aside[assignment.set_aside_count++] =
				(struct pair_message){ pair->workload, pair->kind, NULL };
	child_send(supervisor->child, &(struct message){ MESSAGE_ASSIGNMENT, .assignment = assignment });
	free(assignment.set_aside);
}

static void start_worker(struct device_supervisor *supervisor)
{
	static const struct child_listener listener = { on_message, on_ended, on_gone };
	struct recorder *recorder = supervisor->recorder;
	struct error error;
	peer_link_choose(&supervisor->link);
	device_supervisor_update_pause(supervisor);
	if (child_start(recorder->loop, "soak", recorder->run->plan.hang_timeout_usec, &listener, supervisor,
			&supervisor->child, &error) < 0) {
		recorder_incomplete_action(recorder, supervisor->device, ACTION_FIX_HOST, "%s", error.message);
		peer_link_forget(&supervisor->link);
		close_down(supervisor);
		return;
	}
	if (supervisor->device->threads > 0)
		child_expect_device(supervisor->child);
	supervisor->session = (struct worker_session){
		.recorder = recorder,
		.device = supervisor->device,
		.peers = &supervisor->link.peers,
		.tested_before_usec = supervisor->device->tested_usec,
		.runs_only_untested_pairs = time_is_up(supervisor) && supervisor->device->failures > 0 &&
					    any_pair(supervisor->device, needs_a_round),
		.is_in_overtime = time_is_up(supervisor),
		.sound_pairs = count_sound_pairs(supervisor->device),
	};
	supervisor->device->all_verified = supervisor->device->ended_by_known_issue = false;
	supervisor->device->phase = PHASE_PREPARING;
	send_assignment(supervisor);
	health_monitor_follow_worker(&supervisor->monitor, child_pid(supervisor->child));
}

static void on_health_monitor_changed(void *owner)
{
	struct device_supervisor *supervisor = owner;
	device_supervisor_update_pause(supervisor);
	if (health_monitor_is_closed(&supervisor->monitor)) {
		finish(supervisor);
	} else if (health_monitor_wants_stop(&supervisor->monitor)) {
		device_supervisor_stop(supervisor);
	}
	supervisor->changed(supervisor->owner);
}

static void start_health_monitor(struct device_supervisor *supervisor)
{
	supervisor->monitor = (struct health_monitor){ .recorder = supervisor->recorder,
						       .device = supervisor->device,
						       .changed = on_health_monitor_changed,
						       .owner = supervisor };
	supervisor->awaits_sensors = true;
	supervisor->device->phase = PHASE_PREPARING;
	health_monitor_start(&supervisor->monitor);
}

/* Reads the sensors and ends. It takes no lock, since it disturbs nobody who is using the card. */
static void check_only(struct device_supervisor *supervisor)
{
	const struct device *device = &supervisor->device->device;
	if (*device->unusable)
		recorder_incomplete(supervisor->recorder, supervisor->device, "it cannot be used: %s",
				    device->unusable);
	if (device_is_cpu(device))
		recorder_note(supervisor->device, CPU_NOTE);
	start_health_monitor(supervisor);
	close_down(supervisor);
}

void device_supervisor_start(struct device_supervisor *supervisor, const json_t *inventory)
{
	const struct device *device = &supervisor->device->device;
	struct error error = { "" };
	supervisor->began = clock_usec();
	supervisor->paused_since = supervisor->recorder->run->paused ? supervisor->began : 0;
	supervisor->tested_at_start_usec = supervisor->device->tested_usec;
	if (supervisor->device->finished) {
		finish(supervisor);
		return;
	}
	if (supervisor->recorder->run->is_check) {
		check_only(supervisor);
		return;
	}

	if (*device->unusable)
		error_format(&error, "it cannot be tested: %s", device->unusable);
	else if (!any_pair(supervisor->device, pair_is_runnable))
		error_format(&error, any_pair(supervisor->device, is_skipped_by_known_issue)
					     ? "the known issues skip all that could run on it"
					     : "none of the plan's workloads can run on it");
	else if (device_is_cpu(device))
		recorder_note(supervisor->device, CPU_NOTE);
	else
		device_lock(device, inventory, &supervisor->lock, &error);

	if (*error.message) {
		recorder_incomplete(supervisor->recorder, supervisor->device, "%s", error.message);
		finish(supervisor);
	} else {
		supervisor->link.state = PEER_TESTING;
		start_health_monitor(supervisor);
	}
}

/* A context cannot give up one of its devices, so the worker makes way for a new one. */
static void leave_lost_peer(struct device_supervisor *supervisor)
{
	const struct device *lost = peer_link_lost_peer(&supervisor->link);
	if (!lost || supervisor->has_lost_peer || supervisor->stopping)
		return;
	char note[SENTENCE_SIZE];
	TEXT_FORMAT(note, "%s was given up, so `peer` did not go on with it", device_title(lost).text);
	recorder_note(supervisor->device, note);
	supervisor->has_lost_peer = true;
	child_stop(supervisor->child);
}

void device_supervisor_advance(struct device_supervisor *supervisor)
{
	if (supervisor->link.state == PEER_ABSENT)
		return;
	device_supervisor_update_pause(supervisor);
	leave_lost_peer(supervisor);
	if (supervisor->link.state != PEER_TESTING) {
		close_down(supervisor);
	} else if (supervisor->awaits_sensors && supervisor->monitor.is_ready &&
		   !peer_link_awaits_sensors(&supervisor->link)) {
		supervisor->awaits_sensors = false;
		start_worker(supervisor);
	}
}

void device_supervisor_stop(struct device_supervisor *supervisor)
{
	supervisor->stopping = true;
	if (supervisor->child)
		child_stop(supervisor->child);
	else if (!supervisor->done)
		close_down(supervisor);
}

void device_supervisor_suspend(struct device_supervisor *supervisor)
{
	supervisor->suspending = true;
	device_supervisor_stop(supervisor);
}

void device_supervisor_update_pause(struct device_supervisor *supervisor)
{
	const bool paused = supervisor->recorder->run->paused || must_cool(supervisor);
	if (paused == (supervisor->paused_since != 0))
		return;
	const uint64_t now = clock_usec();
	supervisor->began += supervisor->paused_since ? now - supervisor->paused_since : 0;
	supervisor->paused_since = paused ? now : 0;
	if (supervisor->child && !supervisor->stopping)
		child_send(supervisor->child, &(struct message){ .type = paused ? MESSAGE_PAUSE : MESSAGE_RESUME });
}
