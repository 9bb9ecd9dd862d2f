#include "supervisor/card_query.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "health/kernel_message.h"
#include "supervisor/sensor_feed.h"

#define TIME_FOR_LOG (30 * SECOND)

struct query {
	const struct device *device;
	struct card_answer *answer;
	struct error *error;
	sd_event *loop;
	struct child *child;
	struct kernel_judge judge;
	uint64_t deadline;
	bool is_stopping;
	int result;
};

static void take_kernel_line(struct query *query, const struct kernel_line_message *line)
{
	struct failure failure;
	if (kernel_message_judge(&query->judge, line->text, query->device->pci, line->ports, &failure) ||
	    device_is_named_in(query->device, line->text))
		json_array_append_new(query->answer->kernel_lines,
				      json_sprintf("[%12.6f] %s", (double)line->usec / SECOND, line->text));
}

static void on_message(void *owner, const struct message *message)
{
	struct query *query = owner;
	struct card_answer *answer = query->answer;
	if (message->type == MESSAGE_KERNEL_LINE)
		take_kernel_line(query, &message->kernel_line);
	if (message->type == MESSAGE_IDENTITY) {
		answer->identity = identity_read(message->identity.identity);
		answer->has_kernel_log = message->identity.has_kernel_log;
	}
	if (message->type != MESSAGE_READING)
		return;
	answer->reading = message->reading.reading;
	answer->log_is_cut = message->reading.log_is_behind;
	if (!query->is_stopping && (!answer->log_is_cut || clock_usec() >= query->deadline)) {
		query->is_stopping = true;
		child_stop(query->child);
	}
}

static void on_ended(void *owner, const struct child_ending *ending)
{
	struct query *query = owner;
	if (ending->fate != CHILD_FINISHED)
		query->result = error_set(query->error, -EIO, "the process that reads the sensors failed: %s",
					  ending->failure.message);
}

static void on_gone(void *owner)
{
	const struct query *query = owner;
	sd_event_exit(query->loop, 0);
}

int card_query(const struct device *device, struct card_answer *answer, struct error *error)
{
	static const struct child_listener listener = { on_message, on_ended, on_gone };
	*answer = (struct card_answer){ .kernel_lines = json_array() };
	struct query query = { device, answer, error, .deadline = clock_usec() + TIME_FOR_LOG };
	int r = loop_open(&query.loop, error);
	if (r == 0)
		r = child_start(query.loop, "sensors", SENSORS_TIMEOUT, &listener, &query, &query.child, error);
	if (r == 0) {
		child_send(query.child,
			   &(struct message){ MESSAGE_SENSOR_ASSIGNMENT, .sensor_assignment.device = *device });
		loop_require(sd_event_loop(query.loop));
		r = query.result;
	}
	sd_event_unref(query.loop);
	return r;
}
