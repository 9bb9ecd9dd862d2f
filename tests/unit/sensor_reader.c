/* The real worker in its `sensors` mode, with the stand-in for NVML, a fake sysfs tree and real journal files. */
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <systemd/sd-id128.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"
#include "protocol/heartbeat.h"
#include "protocol/message.h"
#include "unit.h"

#define PCI "0000:03:00.0"
#define JOURNAL_WRITER "/lib/systemd/systemd-journal-remote"
#define JOURNALS "var/log/journal/0123456789abcdef0123456789abcdef/"
#define XID(bus, number) "NVRM: Xid (PCI:0000:" bus ":00): " number ", pid=1"

static char build_folder[PATH_MAX];
static pid_t child;
static int channel;
static struct message latest;

static void tell(const struct message *message)
{
	assert_int_equal(message_send(channel, message, 0), 0);
}

static enum message_type receive(void)
{
	message_clear(&latest);
	assert_int_equal(message_decode(&latest, json_loadfd(channel, JSON_DISABLE_EOF_CHECK, NULL)), 0);
	return latest.type;
}

static struct identity_message expect_identity(void)
{
	assert_int_equal(receive(), MESSAGE_IDENTITY);
	return latest.identity;
}

static struct reading expect_reading(void)
{
	assert_int_equal(receive(), MESSAGE_READING);
	return latest.reading.reading;
}

static void start(uint64_t since_usec)
{
	char path[PATH_MAX];
	TEXT_FORMAT(path, "%s/tests/nvml", build_folder);
	setenv("LD_LIBRARY_PATH", path, true);
	setenv("NVML_CARDS", "cards", true);
	setenv("SVMSOAK_HOST_ROOT", getcwd(path, sizeof path), true);
	TEXT_FORMAT(path, "%s/svmsoak-worker", build_folder);

	int sockets[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
	channel = sockets[0];
	setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 20 }, sizeof(struct timeval));
	const int heartbeat = memfd_create("heartbeat", MFD_CLOEXEC);
	assert_int_equal(ftruncate(heartbeat, sizeof(struct heartbeat)), 0);

	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, sockets[1], WORKER_SOCKET_FD);
	posix_spawn_file_actions_adddup2(&actions, heartbeat, WORKER_HEARTBEAT_FD);
	assert_int_equal(posix_spawn(&child, path, &actions, NULL, (char *[]){ path, "sensors", NULL }, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	close(sockets[1]);
	close(heartbeat);
	tell(&(struct message){ MESSAGE_SENSOR_ASSIGNMENT,
				.sensor_assignment = { .device.pci = PCI, .since_usec = since_usec } });
}

static void assert_exits_well(pid_t pid)
{
	int status = -1;
	waitpid(pid, &status, 0);
	assert_int_equal(status, 0);
}

/* Returns the last reading. */
static struct reading stop(void)
{
	tell(&(struct message){ .type = MESSAGE_STOP });
	struct reading last = { 0 };
	while (receive() == MESSAGE_READING)
		last = latest.reading.reading;
	assert_int_equal(latest.type, MESSAGE_END);
	assert_exits_well(child);
	close(channel);
	return last;
}

static bool child_has_loaded(const char *library)
{
	char line[PATH_MAX];
	TEXT_FORMAT(line, "/proc/%d/maps", child);
	FILE *maps = fopen(line, "re");
	assert_non_null(maps);
	bool found = false;
	while (!found && fgets(line, sizeof line, maps))
		found = strstr(line, library);
	fclose(maps);
	return found;
}

static void readings_follow_the_card_to_the_end(void **state)
{
	write_file("cards/0/pci", PCI);
	write_file("cards/0/serial", "S1");
	write_file("cards/0/ecc_uncorrected", "0");
	char processes[64];
	TEXT_FORMAT(processes, "%d 4096", getpid());
	write_file("cards/0/processes", processes);
	start(0);

	const struct identity_message identity = expect_identity();
	assert_string_equal(member_text(identity.identity, "serial"), "S1");
	assert_string_equal(member_text(identity.identity, "vbios"), "");
	assert_false(identity.has_kernel_log);
	const struct reading first = expect_reading();
	assert_true(first.of[SENSOR_ECC_UNCORRECTED].known);
	assert_false(first.of[SENSOR_WORKER_RESIDENT_BYTES].known);

	tell(&(struct message){ MESSAGE_FOLLOW, .follow.pid = (uint64_t)getpid() });
	expect_reading();
	assert_true(child_has_loaded("libnvidia-ml"));
	assert_false(child_has_loaded("libpocl"));
	write_file("cards/0/ecc_uncorrected", "1");
	const struct reading last = stop();
	assert_int_equal(last.of[SENSOR_ECC_UNCORRECTED].value, 1);
	assert_int_equal(last.of[SENSOR_WORKER_DEVICE_BYTES].value, 4096);
	assert_true(last.of[SENSOR_WORKER_RESIDENT_BYTES].value > MIB);
	assert_true(last.of[SENSOR_WORKER_DESCRIPTORS].value >= 2);
}

static void sysfs_is_found_below_the_host_root(void **state)
{
	write_file("sys/bus/pci/devices/" PCI "/hwmon/hwmon3/temp1_input", "64000\n");
	start(0);
	expect_identity();
	assert_int_equal(stop().of[SENSOR_CORE_CELSIUS].value, 64);
}

static void log_line(const char *file, bool this_boot, uint64_t seconds, const char *transport, const char *text)
{
	sd_id128_t boot = SD_ID128_MAKE(01, 02, 03, 04, 05, 06, 07, 08, 09, 0a, 0b, 0c, 0d, 0e, 0f, 10);
	assert_true(!this_boot || sd_id128_get_boot(&boot) >= 0);
	char entry[512];
	snprintf(entry, sizeof entry,
		 "__REALTIME_TIMESTAMP=%" PRIu64 "\n__MONOTONIC_TIMESTAMP=%" PRIu64 "\n_BOOT_ID=" SD_ID128_FORMAT_STR
		 "\n_TRANSPORT=%s\nMESSAGE=%s\n\n",
		 20000 * DAY + seconds * SECOND, seconds * SECOND, SD_ID128_FORMAT_VAL(boot), transport, text);
	write_file(JOURNALS "entry", entry);

	char output[PATH_MAX];
	char folder[PATH_MAX];
	TEXT_FORMAT(output, "--output=%s/" JOURNALS "%s", getcwd(folder, sizeof folder), file);
	char *const arguments[] = { (char[]){ JOURNAL_WRITER }, output, (char[]){ JOURNALS "entry" }, NULL };
	pid_t writer = 0;
	assert_int_equal(posix_spawn(&writer, JOURNAL_WRITER, NULL, NULL, arguments,
				     (char *[]){ "SYSTEMD_LOG_LEVEL=err", NULL }),
			 0);
	assert_exits_well(writer);
}

static void expect_kernel_message(const char *text, uint64_t seconds)
{
	for (const uint64_t deadline = clock_usec() + 10 * SECOND; clock_usec() < deadline;) {
		if (receive() == MESSAGE_READING)
			continue;
		assert_int_equal(latest.type, MESSAGE_KERNEL_LINE);
		assert_string_equal(latest.kernel_line.text, text);
		assert_int_equal(latest.kernel_line.usec, seconds * SECOND);
		return;
	}
	fail_msg("not sent: %s", text);
}

static void only_the_kernels_messages_of_this_run_are_sent(void **state)
{
	if (access(JOURNAL_WRITER, X_OK) < 0) {
		print_message("# install systemd-journal-remote to test reading the journal\n");
		skip();
	}
	log_line("system@old.journal", false, 500, "kernel", XID("03", "64"));
	log_line("system.journal", true, 99, "kernel", XID("03", "95"));
	log_line("system.journal", true, 101, "kernel", XID("03", "48") "\xff");
	start(100 * SECOND);
	expect_kernel_message(XID("03", "48") "?", 101);
	assert_true(expect_identity().has_kernel_log);

	log_line("system.journal", true, 102, "kernel", XID("04", "79"));
	log_line("system.journal", true, 103, "syslog", XID("03", "94"));
	log_line("system.journal", true, 104, "kernel", XID("03", "63"));
	log_line("system@new.journal", true, 105, "kernel", XID("03", "79"));
	expect_kernel_message(XID("04", "79"), 102);
	expect_kernel_message(XID("03", "63"), 104);
	expect_kernel_message(XID("03", "79"), 105);
	stop();

	start(200 * SECOND);
	expect_identity();
	log_line("system@new.journal", true, 201, "kernel", XID("03", "13"));
	expect_kernel_message(XID("03", "13"), 201);
	stop();
}

int main(void)
{
	char self[PATH_MAX];
	if (!realpath("/proc/self/exe", self))
		return EXIT_FAILURE;
	TEXT_FORMAT(build_folder, "%s/../..", dirname(self));
	const struct CMUnitTest tests[] = { scratch_test(readings_follow_the_card_to_the_end),
					    scratch_test(sysfs_is_found_below_the_host_root),
					    scratch_test(only_the_kernels_messages_of_this_run_are_sent) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
