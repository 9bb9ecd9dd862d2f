#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/units.h"
#include "cli/host_list.h"
#include "cli/remote.h"
#include "report/lists.h"
#include "report/rack.h"
#include "report/text.h"

/* Shorter than for one host, as one silent host holds up the lines of all. */
#define RACK_TIMEOUT (5 * SECOND)

static void print_status(const json_t *status, const json_t *inventory, bool verbose)
{
	const json_t *run = json_object_get(status, "run");
	if (json_is_object(run))
		(verbose ? report_whole_run : report_run)(run, stdout);
	else
		puts("There has been no run.");
	report_earlier_devices(status, stdout);
	report_line(stdout, "svmsoakd %s is %s.", member_text(status, "version"), member_text(status, "state"));
	if (*member_text(status, "reload_error"))
		report_line(stdout, "The last reload was refused: %s", member_text(status, "reload_error"));
	if (*member_text(status, "store_error"))
		report_line(stdout, "Results cannot be stored: %s", member_text(status, "store_error"));
	if (member_flag(status, "autostart_held"))
		puts("The machine kept crashing, so autostart is held until someone starts a run.");
	if (member_count(status, "last_failed_run"))
		report_line(stdout, "The last run that failed is %" PRIu64 ".",
			    member_count(status, "last_failed_run"));
	json_auto_t *shown = json_array();
	FOR_EACH(device, json_object_get(inventory, "history"))
		if (verbose || member_count(device, "last_failed_run"))
			json_array_append(shown, device);
	json_auto_t *histories = json_pack("{sO}", "history", shown);
	report_history(histories, stdout);
}

static int show_one(struct remote *remote, bool verbose)
{
	struct error error;
	json_auto_t *status = NULL;
	json_auto_t *inventory = NULL;
	if (client_get(&remote->client, "/v1/status", &status, &error) < 0 ||
	    (!remote->as_json && client_get(&remote->client, "/v1/devices", &inventory, &error) < 0))
		return command_fail(&error, EXIT_FAILURE);
	if (remote->as_json)
		json_print(status, stdout);
	else
		print_status(status, inventory, verbose);
	return EXIT_SUCCESS;
}

static json_t *ask_hosts(const struct remote *remote, json_t *names, const char *path, uint64_t timeout_usec)
{
	struct client *clients = heap_zeroed(json_object_size(names), sizeof *clients);
	struct client_answer *answers = heap_zeroed(json_object_size(names), sizeof *answers);
	size_t count = 0;
	const char *url = NULL;
	const json_t *name = NULL;
	json_object_foreach(names, url, name) {
		clients[count] = remote_client(remote, url);
		clients[count++].timeout_usec = timeout_usec;
	}
	client_get_all(clients, count, path, answers);

	json_t *hosts = json_array();
	for (size_t i = 0; i < count; i++) {
		json_auto_t *status = answers[i].body;
		json_array_append_new(hosts, rack_host(clients[i].url, member_text(names, clients[i].url), status,
						       answers[i].error.message));
	}
	free(answers);
	free(clients);
	return hosts;
}

static int list_hosts(const struct command_line *command_line, struct host_list *list, struct error *error)
{
	const char **urls = command_line_values(command_line, "url");
	const char **files = command_line_values(command_line, "hosts");
	int r = 0;
	for (const char **url = urls; *url && r == 0; url++)
		r = host_list_add(list, *url, error);
	for (const char **file = files; *file && r == 0; file++)
		r = host_list_read(list, *file, error);
	free(files);
	free(urls);
	return r;
}

static void print_each_run(const json_t *hosts)
{
	FOR_EACH(host, hosts) {
		if (json_object_get(host, "error"))
			continue;
		putchar('\n');
		report_line(stdout, "== %s", member_text(host, "url"));
		print_status(json_object_get(host, "status"), NULL, false);
	}
}

static int show_rack(const struct remote *remote, const struct command_line *command_line, uint64_t timeout_usec,
		     bool verbose)
{
	struct error error;
	json_auto_t *names = json_object();
	if (list_hosts(command_line, &(struct host_list){ names, remote->ca_file != NULL }, &error) < 0)
		return command_fail(&error, STATUS_USAGE);

	/* Older daemons pass over the parameter. */
	const char *path = verbose || remote->as_json ? "/v1/status" : "/v1/status?workloads=summed";
	json_t *hosts = ask_hosts(remote, names, path, timeout_usec);
	json_auto_t *rack = json_pack("{so}", "hosts", hosts);
	(remote->as_json ? json_print : report_rack)(rack, stdout);
	if (verbose && !remote->as_json)
		print_each_run(hosts);
	FOR_EACH(host, hosts)
		if (json_object_get(host, "error"))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

static bool names_several(const struct remote *remote, const struct command_line *command_line)
{
	const char **urls = command_line_values(command_line, "url");
	const bool has_second_url = urls[0] && urls[1];
	free(urls);
	return has_second_url || remote->hosts_file;
}

int command_status(char *const *arguments)
{
	struct remote remote = { 0 };
	const char *timeout = NULL;
	bool verbose = false;
	const struct own_flag own_flags[] = {
		{ "hosts", "Ask these daemons: a URL or HOST[:PORT] a line; https with --ca-file", NULL,
		  &remote.hosts_file, "FILE" },
		REMOTE_FLAGS(remote),
		{ "timeout", "How long a daemon may take to answer [20s; 5s if there are several]", NULL, &timeout,
		  "TIME" },
		VERBOSE_FLAG(verbose),
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak status [--url URL]... [--hosts FILE] [--token-file FILE] [--verbose] [--json]",
		"Show the daemon's newest run; of several daemons, a line for each device, the bad ones first.\n"
		"The exit status is 0 whatever the verdicts, and 1 if a daemon does not answer or, of several, has no "
		"run.",
		own_flags, NO_OPTIONS, arguments
	};
	remote_open_any_or_exit(&remote, &command_line);

	struct error error;
	const bool is_rack = names_several(&remote, &command_line);
	uint64_t usec = is_rack ? RACK_TIMEOUT : CLIENT_TIMEOUT;
	if (timeout && (units_parse_duration(timeout, &usec) < 0 || usec < MSEC || usec > DAY))
		return command_fail(&error,
				    error_set(&error, STATUS_USAGE,
					      "bad timeout '%.80s': expected a duration from 1ms to 1d, such as 10s",
					      timeout));
	remote.client.timeout_usec = usec;
	return is_rack ? show_rack(&remote, &command_line, usec, verbose) : show_one(&remote, verbose);
}
