#include <stdlib.h>

#include "base/log.h"
#include "daemon/configuration.h"
#include "model/verdict.h"

static int complain(const struct error *error, int exit_status)
{
	log_error("%s", error->message);
	return exit_status;
}

static int configure_and_run(struct daemon *daemon, bool check_only)
{
	struct error error;
	if (configuration_read(daemon, &daemon->settings, &daemon->tls, &error) < 0)
		return complain(&error, STATUS_USAGE);
	if (check_only) {
		puts("The configuration is valid.");
		return EXIT_SUCCESS;
	}
	return daemon_run(daemon, &error) < 0 ? complain(&error, EXIT_FAILURE) : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	struct daemon daemon = { 0 };
	bool check_only = false;
	bool version = false;
	const struct own_flag own_flags[] = {
		{ "config", "Read this file and its drop-ins [" DEFAULT_CONFIG "]", NULL, &daemon.config_path, "FILE" },
		{ "check", "Only validate the configuration", &check_only, NULL, NULL },
		{ "version", "Print the version", &version, NULL, NULL },
		{ 0 },
	};
	const struct command_line command_line = {
		.usage = "svmsoakd [--config FILE] [--KEY VALUE]...",
		.summary = "Soak OpenCL devices' shared virtual memory, and serve the results over HTTP. Stays in the "
			   "foreground.",
		.own_flags = own_flags,
		.reach = ALL_OPTIONS,
		.arguments = argv + (argc > 0),
	};
	daemon.command_line = &command_line;

	struct error error;
	const int parsed = command_line_parse(&command_line, &error);
	if (parsed != 0)
		return parsed < 0 ? complain(&error, STATUS_USAGE) : EXIT_SUCCESS;
	if (version) {
		puts("svmsoakd " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	if (worker_query_catalog(&daemon.catalog, &error) < 0)
		return complain(&error, EXIT_FAILURE);
	const int exit_status = configure_and_run(&daemon, check_only);
	tls_clear(&daemon.tls);
	json_decref(daemon.catalog);
	return exit_status;
}
