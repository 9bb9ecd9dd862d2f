#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"

static const struct command {
	const char *name;
	int (*run)(char *const *arguments);
	const char *summary;
} commands[] = {
	{ "run", command_run, "Soak the devices once, with no daemon, and print the verdict" },
	{ "check", command_check, "Judge what the cards say of themselves, at once and with no load" },
	{ "devices", command_devices, "List the OpenCL devices" },
	{ "workloads", command_workloads, "List the workloads, and what each device would run or skip" },
	{ "status", command_status, "Show what the daemon is doing" },
	{ "start", command_start, "Have the daemon start a run" },
	{ "stop", command_stop, "End the daemon's run" },
	{ "pause", command_pause, "Idle the devices and stop the run's clock" },
	{ "resume", command_resume, "Go on after a pause" },
	{ "wait", command_wait, "Wait for the daemon's run to end, and exit with its verdict" },
	{ "runs", command_runs, "List the daemon's runs" },
	{ "failures", command_failures, "List a run's failure records" },
	{ "report", command_report, "Render a run as text, HTML, JSON, JUnit XML or OCP JSON lines" },
	{ "bundle", command_bundle, "Write what a vendor asks for when one card is returned" },
	{ "compare", command_compare, "Rank many runs' devices, and show what changed between drivers" },
	{ "baseline", command_baseline, "Print acceptance limits from the runs of known-good cards" },
	{ "replay", command_replay, "Repeat a saved run's failing rounds, shrink one, and write it as C" },
	{ "selftest", command_selftest, "Inject faults on the devices, and show that each is caught" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: svmsoak COMMAND [--FLAG]...\n\nSoak OpenCL devices' shared virtual memory, and verify every "
	      "result.\n\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'svmsoak COMMAND --help' lists a command's flags.\n", out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (strcmp(name, commands[i].name) == 0)
			return &commands[i];
	return NULL;
}

static int dispatch(const char *name, char *const *arguments)
{
	const struct command *command = find_command(name);
	if (command)
		return command->run(arguments);
	if (strcmp(name, "--version") == 0) {
		puts("svmsoak " PACKAGE_VERSION);
	} else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
		print_usage(stdout);
		command = strcmp(name, "help") == 0 && *arguments ? find_command(*arguments) : NULL;
		if (command) {
			putchar('\n');
			return command->run((char *const[]){ (char[]){ "--help" }, NULL });
		}
	} else {
		log_error("unknown command '%s'; try 'svmsoak --help'", name);
		return STATUS_USAGE;
	}
	return EXIT_SUCCESS;
}

/* Otherwise the next file to be opened would take a closed stream's number, and get its text. Writes still fail. */
static void reserve_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0)
			open("/dev/null", O_RDONLY); /* NOLINT(android-cloexec-open): children inherit the streams */
}

int main(int argc, char **argv)
{
	reserve_closed_streams();
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	return command_flush(dispatch(argv[1], argv + 2));
}
