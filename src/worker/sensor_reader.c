#include "worker/sensor_reader.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "health/kernel_message.h"
#include "sensors/card.h"
#include "sensors/kernel_log.h"
#include "sensors/process.h"
#include "worker/channel.h"

#define READING_INTERVAL (500 * MSEC)
/* A flood in the kernel's log must not hold up the temperature. What is left waits for the next turn. */
#define LOG_TIME_A_READING (200 * MSEC)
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
	struct symptom symptom;
	while (clock_usec() < deadline && kernel_log_next(&reader->log, &line))
		if (kernel_message_judge(line.text, reader->device.pci, &symptom))
			channel_send("kernel", json_pack("{sssI}", "text", line.text, "usec", (json_int_t)line.usec));
}

static void begin(struct sensor_reader *reader)
{
	json_auto_t *assignment = channel_receive(-1);
	device_from_json(&reader->device, json_object_get(assignment, "device"));
	const char *setting = getenv("SVMSOAK_HOST_ROOT");
	const char *root = setting ? setting : "";

	const uint64_t since =
		json_object_get(assignment, "since_usec") ? member_count(assignment, "since_usec") : clock_usec();
	const bool has_log = *reader->device.pci && kernel_log_open(&reader->log, root, since);
	send_kernel_messages(reader, LOG_TIME_A_READING);
	activity_enter_call(reader->activity, "the card's sensors");
	card_open(&reader->card, &reader->device, root);
	const struct identity identity = card_identity(&reader->card);
	activity_leave_call(reader->activity);

	json_t *message = json_pack("{sb}", "kernel_log", has_log);
	identity_write(&identity, message);
	channel_send("identity", message);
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
	channel_send("reading", json_pack("{sosi}", "reading", reading_to_json(&reading), "pid", reader->worker));
}

/* Returns false when told to stop. */
static bool listen_until(struct sensor_reader *reader, uint64_t deadline)
{
	do {
		const uint64_t left = subtract_or_zero(deadline, clock_usec());
		json_auto_t *message = channel_receive((int)(round_up(left, MSEC) / MSEC));
		const char *type = member_text(message, "type");
		if (strcmp(type, "stop") == 0)
			return false;
		if (strcmp(type, "worker") == 0)
			reader->worker = (pid_t)member_count(message, "pid");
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
		send_kernel_messages(&reader, LOG_TIME_A_READING);
		send_reading(&reader);
		going = listen_until(&reader, next);
	}
	send_kernel_messages(&reader, LOG_TIME_AT_END);
	send_reading(&reader);
	kernel_log_close(&reader.log);
	channel_send("end", json_object());
}
