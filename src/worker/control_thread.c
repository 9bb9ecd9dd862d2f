#include "worker/control_thread.h"

#include <errno.h>

#include "worker/channel.h"

enum {
	REPORT_INTERVAL_MSEC = 250
};

static bool threads_are_idle(const struct heartbeat *heartbeat)
{
	for (size_t i = 0; i < COUNT_OF(heartbeat->slots); i++)
		if (heartbeat->slots[i].state != ACTIVITY_IDLE)
			return false;
	return true;
}

static void *obey_and_report(void *argument)
{
	const struct control_thread *control = argument;
	for (;;) {
		struct message message = channel_receive(REPORT_INTERVAL_MSEC);
		if (message.type == MESSAGE_STOP)
			control->state->stopping = true;
		if (message.type == MESSAGE_SUSPECT && stats_read_clock(control->stats) > 0)
			schedule_favour(control->schedule, message.pair.workload, stats_read_clock(control->stats));
		if (message.type == MESSAGE_PAUSE || message.type == MESSAGE_RESUME)
			control->state->paused = message.type == MESSAGE_PAUSE;
		message_clear(&message);
		stats_set_pause(control->stats, control->state->paused, threads_are_idle(control->heartbeat));
		stats_flush(control->stats);
	}
	return NULL;
}

int control_thread_start(struct control_thread control)
{
	static struct control_thread kept;
	kept = control;
	pthread_t thread;
	if (pthread_create(&thread, NULL, obey_and_report, &kept) == 0)
		return -pthread_detach(thread);
	channel_send_sentence(MESSAGE_INCOMPLETE, "the host would not start a thread");
	return -EAGAIN;
}
