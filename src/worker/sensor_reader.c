#include "worker/sensor_reader.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "sensors/card.h"
#include "sensors/files.h"
#include "sensors/host_memory.h"
#include "sensors/kernel_log.h"
#include "sensors/process.h"
#include "worker/channel.h"

#define READING_INTERVAL (500 * MSEC)
#define STATE_INTERVAL (5 * MINUTE)
/* A flood in the kernel's log must not hold up the temperature. What is left waits for the next turn. */
#define LOG_TIME_PER_READING (200 * MSEC)
#define LOG_TIME_AT_END (2 * SECOND)
/* A card may report a hardware slowdown for a moment, while it changes its clocks. */
#define SLOWDOWN_CONFIRMED_AFTER (600 * MSEC)

struct sensor_reader {
	struct activity *activity;
	struct device device;
	struct card card;
	struct kernel_log log;
	char ports[MAX_PCI_DEPTH * PCI_ADDRESS_SIZE];
	pid_t worker; /* 0 while there is none */
	uint64_t state_due;
	bool log_is_behind;
};

static void send_kernel_messages(struct sensor_reader *reader, uint64_t allowed_usec)
{
	const uint64_t deadline = clock_usec() + allowed_usec;
	struct kernel_line line;
	while ((reader->log_is_behind = kernel_log_next(&reader->log, &line))) {
		channel_send(&(struct message){ MESSAGE_KERNEL_LINE,
						.kernel_line = { line.text, line.usec, reader->ports } });
		if (clock_usec() >= deadline)
			return;
	}
}

static void begin(struct sensor_reader *reader)
{
	struct message message = channel_receive(-1);
	reader->device = message.sensor_assignment.device;
	const uint64_t since = message.sensor_assignment.since_usec;
	message_clear(&message);
	const struct pci_path path = pci_path_find(host_root(), reader->device.pci);
	for (size_t i = 1; i < path.count; i++)
		TEXT_APPEND(reader->ports, "%s%s", i > 1 ? " " : "", path.addresses[i]);

	const bool has_log = *reader->device.pci && kernel_log_open(&reader->log, host_root(), since);
	send_kernel_messages(reader, LOG_TIME_PER_READING);
	activity_enter_call(reader->activity, "the card's sensors");
	card_open(&reader->card, &reader->device, host_root());
	const struct identity identity = card_identity(&reader->card);
	activity_leave_call(reader->activity);
	json_auto_t *texts = json_object();
	identity_write(&identity, texts);
	channel_send(&(struct message){ MESSAGE_IDENTITY, .identity = { texts, has_log, reader->card.nvml.library } });
}

static struct reading take_reading(struct sensor_reader *reader)
{
	activity_enter_call(reader->activity, "the card's sensors");
	if (clock_usec() >= reader->state_due) {
		card_read_state(&reader->card);
		reader->state_due = clock_usec() + STATE_INTERVAL;
	}
	struct reading reading = card_read(&reader->card);
	if (!device_is_cpu(&reader->device))
		host_memory_read_errors(host_root(), &reading);
	if (reader->worker) {
		char folder[32];
		TEXT_FORMAT(folder, "/proc/%d", reader->worker);
		process_read(folder, reader->device.pci, &reading);
		if (reader->card.nvml.library)
			nvml_read_processes(&reader->card.nvml, reader->worker, &reading);
	}
	activity_leave_call(reader->activity);
	return reading;
}

static void send_reading(struct sensor_reader *reader, bool is_last)
{
	struct reading reading = take_reading(reader);
	const uint64_t confirmed = clock_usec() + SLOWDOWN_CONFIRMED_AFTER;
	while (is_last && (reading.of[SENSOR_THROTTLE].value & THROTTLE_BY_HARDWARE) && clock_usec() < confirmed) {
		usleep(100 * MSEC);
		reading = take_reading(reader);
	}
	channel_send(&(struct message){ MESSAGE_READING, .reading = { reading, (uint64_t)reader->worker, clock_usec(),
								      is_last, reader->log_is_behind } });
}

/* Takes the messages that are waiting, even if the deadline has passed. Returns false when told to stop. */
static bool listen_until(struct sensor_reader *reader, uint64_t deadline)
{
	for (;;) {
		const uint64_t left = subtract_or_zero(deadline, clock_usec());
		struct message message = channel_receive((int)(round_up(left, MSEC) / MSEC));
		const enum message_type type = message.type;
		if (type == MESSAGE_FOLLOW)
			reader->worker = (pid_t)message.follow.pid;
		message_clear(&message);
		if (type == MESSAGE_STOP || (type == MESSAGE_NONE && clock_usec() >= deadline))
			return type != MESSAGE_STOP;
	}
}

/* The log goes first: when a card is lost, it tells why, and the sensors may never answer. */
void sensor_reader_run(struct activity *activity)
{
	struct sensor_reader reader = { .activity = activity };
	begin(&reader);
	for (uint64_t next = 0; listen_until(&reader, next);) {
		next = clock_usec() + READING_INTERVAL;
		send_kernel_messages(&reader, LOG_TIME_PER_READING);
		send_reading(&reader, false);
	}
	send_kernel_messages(&reader, LOG_TIME_AT_END);
	reader.state_due = 0;
	send_reading(&reader, true);
	kernel_log_close(&reader.log);
	channel_send(&(struct message){ .type = MESSAGE_END });
}
