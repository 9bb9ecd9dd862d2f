/* What the commands that talk to the daemon share: their flags, and finding the daemon, its token and the run. */
#pragma once

#include "cli/client.h"
#include "cli/commands.h"

struct remote {
	const char *url;
	const char *hosts_file;
	const char *token_file;
	const char *ca_file;
	const char *config_path;
	const char *run; /* the id, as typed */
	bool as_json;
	const struct settings *settings; /* of this machine's daemon */
	struct client client;
};

/* clang-format off */
#define REMOTE_DAEMON_FLAGS(remote) \
	{ "url", "Where the daemon listens [as configured, else http://" DEFAULT_LISTEN "]", NULL, &(remote).url, "URL" }, \
	{ "token-file", "Holds the token [for a daemon on this machine, its own]", NULL, &(remote).token_file, "FILE" }, \
	{ "ca-file", "The certificate to trust, for https", NULL, &(remote).ca_file, "FILE" }, \
	{ "daemon-config", "Find the daemon's address and token by this file", NULL, &(remote).config_path, "FILE" }
#define REMOTE_FLAGS(remote) \
	REMOTE_DAEMON_FLAGS(remote), \
	{ "json", "Print JSON, and only that, on standard output", &(remote).as_json, NULL, NULL }
#define REMOTE_RUN_ARGUMENT(remote) { "", "The run [the newest]", NULL, &(remote).run, "ID" }
/* clang-format on */

/* Parses the command line, and then sets the client up. It warns of each --url but the last, which counts. */
void remote_open_or_exit(struct remote *remote, const struct command_line *command_line);
/* The same with no warning, for a command that asks them all. */
void remote_open_any_or_exit(struct remote *remote, const struct command_line *command_line);
/* A client with the tokens that this daemon may be sent. NULL stands for the configured daemon. */
struct client remote_client(const struct remote *remote, const char *url);

/* The run that was named, else the daemon's newest. */
int remote_find_run(struct remote *remote, uint64_t *id, struct error *error);
/* Follows a list from page to page for up to `most` items, and gives them as one page. */
int remote_get_list(struct remote *remote, const char *path, const char *name, uint64_t most, json_t **list,
		    struct error *error);

struct run_path {
	char text[64];
};

/* `below` is "" or such as "/stop". */
struct run_path remote_run_path(uint64_t id, const char *below);
/* Logs the error of a request, and returns the exit status for it. */
int remote_fail(const struct error *error, int result);
