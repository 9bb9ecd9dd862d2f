#include "worker/sensor_reader.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "sensors/card.h"
#include "sensors/kernel_log.h"
#include "sensors/process.h"
#include "worker/channel.h"

#define READING_INTERVAL (500 * MSEC)
/* A flood in the kernel's log must not hold up the temperature. What is left waits for the next turn. */
#define LOG_TIME_PER_READING (200 * MSEC)
#define LOG_TIME_AT_END (2 * SECOND)

struct sensor_reader {
	struct activity *activity;
	struct device device;
	struct card card;
	struct kernel_log log;
	pid_t worker; /* 0 while there is none */
};

static void send_kernel_messages(struct sensor_reader *reader, uint64_t allowed_usec)
{
	const uint64_t deadline = clock_usec() + allowed_usec;
	struct kernel_line line;
	while (clock_usec() < deadline && kernel_log_next(&reader->log, &line))
		channel_send(&(struct message){ MESSAGE_KERNEL_LINE, .kernel_line = { line.text, line.usec } });
}

static void begin(struct sensor_reader *reader)
{
	struct message message = channel_receive(-1);
	reader->device = message.sensor_assignment.device;
	const uint64_t since = message.sensor_assignment.since_usec;
	message_clear(&message);
	const char *setting = getenv("SVMSOAK_HOST_ROOT");
	const char *root = setting ? setting : "";

	const bool has_log = *reader->device.pci && kernel_log_open(&reader->log, root, since);
	send_kernel_messages(reader, LOG_TIME_PER_READING);
	activity_enter_call(reader->activity, "the card's sensors");
	card_open(&reader->card, &reader->device, root);
	const struct identity identity = card_identity(&reader->card);
	activity_leave_call(reader->activity);
	channel_send(&(struct message){ MESSAGE_IDENTITY, .identity = { identity.serial, identity.vbios, has_log } });
}

static void read_worker(const struct sensor_reader *reader, struct reading *reading)
{
	char folder[32];
	TEXT_FORMAT(folder, "/proc/%d", reader->worker);
	process_read(folder, reader->device.pci, reading);
	if (reader->card.nvml.library)
		reading->of[SENSOR_WORKER_DEVICE_BYTES] = nvml_process_memory(&reader->card.nvml, reader->worker);
}

static void send_reading(struct sensor_reader *reader)
{
	activity_enter_call(reader->activity, "the card's sensors");
	struct reading reading = card_read(&reader->card);
	if (reader->worker)
		read_worker(reader, &reading);
	activity_leave_call(reader->activity);
	channel_send(&(struct message){ MESSAGE_READING, .reading = { reading, (uint64_t)reader->worker } });
}

/* Returns false when told to stop. */
static bool listen_until(struct sensor_reader *reader, uint64_t deadline)
{
	do {
		const uint64_t left = subtract_or_zero(deadline, clock_usec());
		struct message message = channel_receive((int)(round_up(left, MSEC) / MSEC));
		if (message.type == MESSAGE_FOLLOW)
			reader->worker = (pid_t)message.follow.pid;
		message_clear(&message);
		if (message.type == MESSAGE_STOP)
			return false;
	} while (clock_usec() < deadline);
	return true;
}

/* The log goes first: when a card is lost, it tells why, and the sensors may never answer. */
void sensor_reader_run(struct activity *activity)
{
	struct sensor_reader reader = { .activity = activity };
	begin(&reader);
	for (bool going = true; going;) {
		const uint64_t next = clock_usec() + READING_INTERVAL;
		send_kernel_messages(&reader, LOG_TIME_PER_READING);
		send_reading(&reader);
		going = listen_until(&reader, next);
	}
	send_kernel_messages(&reader, LOG_TIME_AT_END);
	send_reading(&reader);
	kernel_log_close(&reader.log);
	channel_send(&(struct message){ .type = MESSAGE_END });
}
