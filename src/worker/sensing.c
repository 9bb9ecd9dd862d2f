#include "worker/sensing.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/json_util.h"
#include "model/kernel_message.h"
#include "sensors/card.h"
#include "sensors/kernel_log.h"
#include "sensors/process.h"
#include "worker/channel.h"

#define READING_INTERVAL (500 * MSEC)
/* A flood in the kernel's log must not hold up the temperature. What is left waits for the next turn. */
#define LOG_TIME_A_READING (200 * MSEC)
#define LOG_TIME_AT_END (2 * SECOND)

struct sensing {
	struct activity *activity;
	struct device device;
	struct card card;
	struct kernel_log log;
	pid_t worker; /* 0 while there is none */
};

static void send_kernel_messages(struct sensing *sensing, uint64_t allowed_usec)
{
	const uint64_t deadline = clock_usec() + allowed_usec;
	struct kernel_line line;
	struct symptom symptom;
	while (clock_usec() < deadline && kernel_log_next(&sensing->log, &line))
		if (kernel_message_judge(line.text, sensing->device.pci, &symptom))
			channel_send("kernel", json_pack("{sssI}", "text", line.text, "usec", (json_int_t)line.usec));
}

static void begin(struct sensing *sensing)
{
	json_auto_t *order = channel_receive(-1);
	device_from_json(&sensing->device, json_object_get(order, "device"));
	const char *setting = getenv("SVMSOAK_HOST_ROOT");
	const char *root = setting ? setting : "";

	const uint64_t since = json_object_get(order, "since_usec") ? member_count(order, "since_usec") : clock_usec();
	const bool has_log = *sensing->device.pci && kernel_log_open(&sensing->log, root, since);
	send_kernel_messages(sensing, LOG_TIME_A_READING);
	activity_enter_call(sensing->activity, "the card's sensors");
	card_open(&sensing->card, &sensing->device, root);
	const struct identity identity = card_identity(&sensing->card);
	activity_leave_call(sensing->activity);

	json_t *message = json_pack("{sb}", "kernel_log", has_log);
	identity_write(&identity, message);
	channel_send("identity", message);
}

static void read_worker(const struct sensing *sensing, struct reading *reading)
{
	char folder[32];
	TEXT_FORMAT(folder, "/proc/%d", sensing->worker);
	process_read(folder, sensing->device.pci, reading);
	if (sensing->card.nvml.library)
		reading->of[SENSOR_WORKER_DEVICE_BYTES] = nvml_process_memory(&sensing->card.nvml, sensing->worker);
}

static void send_reading(struct sensing *sensing)
{
	activity_enter_call(sensing->activity, "the card's sensors");
	struct reading reading = card_read(&sensing->card);
	if (sensing->worker)
		read_worker(sensing, &reading);
	activity_leave_call(sensing->activity);
	channel_send("reading", json_pack("{sosi}", "reading", reading_to_json(&reading), "pid", sensing->worker));
}

/* Returns false when told to stop. */
static bool listen_until(struct sensing *sensing, uint64_t deadline)
{
	do {
		const uint64_t left = subtract_or_zero(deadline, clock_usec());
		json_auto_t *message = channel_receive((int)(round_up(left, MSEC) / MSEC));
		const char *type = member_text(message, "type");
		if (strcmp(type, "stop") == 0)
			return false;
		if (strcmp(type, "worker") == 0)
			sensing->worker = (pid_t)member_count(message, "pid");
	} while (clock_usec() < deadline);
	return true;
}

/* The log goes first: when a card is lost, it tells why, and the sensors may never answer. */
void sensing_run(struct activity *activity)
{
	struct sensing sensing = { .activity = activity };
	begin(&sensing);
	for (bool going = true; going;) {
		const uint64_t next = clock_usec() + READING_INTERVAL;
		send_kernel_messages(&sensing, LOG_TIME_A_READING);
		send_reading(&sensing);
		going = listen_until(&sensing, next);
	}
	send_kernel_messages(&sensing, LOG_TIME_AT_END);
	send_reading(&sensing);
	kernel_log_close(&sensing.log);
	channel_send("end", json_object());
}
