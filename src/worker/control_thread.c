#include "worker/control_thread.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "worker/channel.h"

#define WATCHDOG_INTERVAL (100 * MSEC)
/* After so long without a sign of the supervisor, the load pauses; and a load that is slow to pause is frozen. */
#define PAUSE_AFTER SECOND
#define FREEZE_AFTER (3 * SECOND)

enum {
	REPORT_INTERVAL_MSEC = 250
};

static struct control_thread control;
static _Atomic bool told_to_pause;
static _Atomic bool was_left_alone; /* for long enough to be worth a note */

static bool threads_are_idle(void)
{
	for (size_t i = 0; i < SLOT_COUNT; i++)
		if (control.heartbeat->slots[i].state != ACTIVITY_IDLE)
			return false;
	return true;
}

static uint64_t supervisor_silence(void)
{
	return subtract_or_zero(clock_usec(), control.heartbeat->supervisor_seen_usec);
}

/* Both threads call this. */
static void update_pause(enum message_type type)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	if (type == MESSAGE_PAUSE || type == MESSAGE_RESUME)
		told_to_pause = type == MESSAGE_PAUSE;
	control.state->paused = told_to_pause || supervisor_silence() > PAUSE_AFTER;
	pthread_mutex_unlock(&lock);
}

/* Only the supervisor enforces the temperature limit. This thread sends nothing, so a full socket cannot block it. */
static void *watch_supervisor(void *argument)
{
	for (;;) {
		clock_sleep(WATCHDOG_INTERVAL);
		update_pause(MESSAGE_NONE);
		if (supervisor_silence() <= FREEZE_AFTER)
			continue;
		was_left_alone = true;
		if (threads_are_idle())
			continue;
		control.heartbeat->is_frozen = true;
		raise(SIGSTOP);
		control.heartbeat->is_frozen = false;
	}
	return NULL;
}

static void *obey_and_report(void *argument)
{
	for (;;) {
		struct message message = channel_receive(REPORT_INTERVAL_MSEC);
		if (message.type == MESSAGE_STOP)
			control.state->stopping = true;
		if (message.type == MESSAGE_SUSPECT && stats_read_clock(control.stats) > 0)
			schedule_favour(control.schedule, message.pair.workload, stats_read_clock(control.stats));
		update_pause(message.type);
		message_clear(&message);
		stats_set_pause(control.stats, control.state->paused, told_to_pause && threads_are_idle());
		if (supervisor_silence() > PAUSE_AFTER)
			continue;
		if (atomic_exchange(&was_left_alone, false))
			channel_send_sentence(MESSAGE_NOTE, "svmsoak was suspended or blocked for a while: the load "
							    "was paused, and that time does not count as tested");
		stats_flush(control.stats);
	}
	return NULL;
}

int control_thread_start(struct control_thread parts)
{
	control = parts;
	told_to_pause = control.state->paused;
	pthread_t threads[2];
	if (pthread_create(&threads[0], NULL, watch_supervisor, NULL) == 0 &&
	    pthread_create(&threads[1], NULL, obey_and_report, NULL) == 0)
		return 0;
	channel_send_sentence(MESSAGE_HOST_TROUBLE, "the host would not start a thread");
	return -EAGAIN;
}
