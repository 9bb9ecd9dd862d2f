#include "supervisor/sensor_feed.h"

#include "base/text.h"
#include "supervisor/recorder.h"

#define FIRST_BACK_OFF (250 * MSEC)

enum {
	MAX_BACK_OFF_DOUBLINGS = 8
};

static void start_child(struct sensor_feed *feed);

/* A reader that dies is replaced at once, and the card's counts cover that moment, so it is only noted. */
static void note_gap(const struct sensor_feed *feed, bool has_hung, const char *cause)
{
	char note[SENTENCE_SIZE];
	TEXT_FORMAT(note, "%s: %s",
		    feed->is_closing ? "the sensors gave no last reading, so the card's latest errors are not known"
				     : "the sensors were not read for a while",
		    cause);
	if (has_hung || feed->is_closing)
		feed->gap(feed->owner, note);
	else
		recorder_note(feed->device, note);
}

static int on_back_off_over(sd_event_source *source, uint64_t now, void *feed)
{
	start_child(feed);
	return 0;
}

static void replace_later(struct sensor_feed *feed)
{
	const uint32_t doublings = smaller(feed->restarts, MAX_BACK_OFF_DOUBLINGS);
	feed->restarts++;
	if (!feed->is_closing)
		loop_after(feed->loop, &feed->back_off, FIRST_BACK_OFF << doublings, on_back_off_over, feed);
}

static void on_message(void *owner, const struct message *message)
{
	struct sensor_feed *feed = owner;
	if (message->type == MESSAGE_KERNEL_LINE)
		feed->device->kernel_log_from_usec = message->kernel_line.usec + 1;
	feed->message(feed->owner, message);
}

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct sensor_feed *feed = owner;
	/* Batch systems end a job by signalling all of its processes. */
	feed->deserves_retry = feed->is_closing && ending->killed_from_outside && !feed->has_retried;
	const bool has_hung = ending->failure.category == CLASS_HANG;
	if (ending->fate != CHILD_FINISHED && !feed->deserves_retry)
		note_gap(feed, has_hung,
			 has_hung ? "the process that reads them hung" : "the process that reads them died");
	/* If the feed is closed before this child is gone, a new one must take the last reading. */
	feed->deserves_retry |= !feed->is_closing;
}

static void on_gone(void *owner)
{
	struct sensor_feed *feed = owner;
	feed->child = NULL;
	if (feed->is_closing && feed->deserves_retry) {
		feed->has_retried = true;
		start_child(feed);
	} else {
		replace_later(feed);
	}
	feed->child_gone(feed->owner);
}

static void start_child(struct sensor_feed *feed)
{
	static const struct child_listener listener = { on_message, on_ended, on_gone };
	struct error error;
	if (child_start(feed->loop, "sensors", SENSORS_TIMEOUT, &listener, feed, &feed->child, &error) < 0) {
		note_gap(feed, false, error.message);
		replace_later(feed);
		return;
	}
	const struct sensor_assignment assignment = { feed->device->device, feed->device->kernel_log_from_usec };
	child_send(feed->child, &(struct message){ MESSAGE_SENSOR_ASSIGNMENT, .sensor_assignment = assignment });
	sensor_feed_follow(feed, feed->worker);
	if (feed->is_closing)
		child_stop(feed->child);
}

void sensor_feed_start(struct sensor_feed *feed)
{
	if (feed->device->kernel_log_from_usec == 0)
		feed->device->kernel_log_from_usec = clock_usec();
	start_child(feed);
}

void sensor_feed_follow(struct sensor_feed *feed, pid_t worker)
{
	feed->worker = worker;
	if (feed->child)
		child_send(feed->child, &(struct message){ MESSAGE_FOLLOW, .follow.pid = (uint64_t)worker });
}

void sensor_feed_close(struct sensor_feed *feed)
{
	if (feed->is_closing)
		return;
	feed->is_closing = true;
	feed->back_off = sd_event_source_disable_unref(feed->back_off);
	if (feed->child)
		child_stop(feed->child);
	else
		start_child(feed);
}
