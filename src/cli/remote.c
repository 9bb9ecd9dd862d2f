#include "cli/remote.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "config/address.h"
#include "config/config_file.h"
#include "config/paths.h"

enum {
	PAGE_SIZE = 500
};

static void set_configured_url(struct client *client, const struct settings *settings)
{
	const struct address_text address = address_format(&settings->listen);
	const bool is_any = strncmp(address.text, "0.0.0.0:", 8) == 0 || strncmp(address.text, "[::]:", 5) == 0;
	TEXT_FORMAT(client->url, "http%s://%s%s", *settings->tls_cert ? "s" : "", is_any ? "localhost" : "",
		    is_any ? strrchr(address.text, ':') : address.text);
	if (!client->ca_file && *settings->tls_cert && access(settings->tls_cert, R_OK) == 0)
		client->ca_file = settings->tls_cert;
}

static bool names_loopback(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *host = scheme_end ? scheme_end + 3 : url;
	char authority[256];
	TEXT_FORMAT(authority, "%.*s", (int)strcspn(host, "/"), host);
	union socket_address address;
	return address_parse(authority, false, &address) == 0 && address_is_loopback(&address);
}

/* The daemon may be the user's own or the service. */
static void find_tokens(struct client *client, const struct settings *settings)
{
	const struct path files[MAX_TOKENS] = {
		paths_file(settings->token_file, paths_state_dir(settings).text, TOKEN_NAME),
		paths_file("", SERVICE_STATE_DIR, TOKEN_NAME),
	};
	struct error *trouble = &client->token_trouble;
	error_format(trouble, "--token-file names the token's file");
	for (size_t i = 0; i < MAX_TOKENS; i++) {
		struct error cause;
		if (token_read(files[i].text, &client->tokens[client->token_count], &cause) == 0)
			client->token_count++;
		else
			TEXT_APPEND(trouble->message, "; %s", cause.message);
	}
}

static int read_settings(struct remote *remote, struct error *error)
{
	/* Static, since a client keeps the certificate's name. The default file only gives hints, and may be
	 * unreadable. */
	static struct settings settings;
	settings_init(&settings, true);
	remote->settings = &settings;
	const char *path = remote->config_path ? remote->config_path : DEFAULT_CONFIG;
	const int r = config_file_apply_daemon_part(&settings, path, remote->config_path != NULL, error);
	if (r < 0 && remote->config_path)
		return -EINVAL;
	if (r == -EINVAL && !remote->url && !remote->hosts_file)
		log_warning("the daemon may be elsewhere, as its configuration has a mistake: %s", error->message);
	return 0;
}

static int set_up(struct remote *remote, struct error *error)
{
	uint64_t id = 0;
	if (remote->run && (units_parse_integer(remote->run, &id) < 0 || id == 0))
		return error_set(error, -EINVAL, "'%.80s' is not a run's id", remote->run);
	struct client *client = &remote->client;
	if (read_settings(remote, error) < 0 ||
	    (remote->token_file && token_read(remote->token_file, &client->tokens[client->token_count++], error) < 0))
		return -EINVAL;
	*client = remote_client(remote, remote->url);
	return 0;
}

struct client remote_client(const struct remote *remote, const char *url)
{
	struct client client = { .ca_file = remote->ca_file, .timeout_usec = CLIENT_TIMEOUT };
	if (url)
		TEXT_COPY(client.url, url);
	else
		set_configured_url(&client, remote->settings);
	for (size_t length = strlen(client.url); length > 0 && client.url[length - 1] == '/';)
		client.url[--length] = '\0';

	/* This machine's token is never sent to another unasked. */
	if (remote->token_file)
		client.tokens[client.token_count++] = remote->client.tokens[0];
	else if (!url || names_loopback(client.url))
		find_tokens(&client, remote->settings);
	else
		error_format(&client.token_trouble, "a daemon on another machine needs --token-file");
	return client;
}

void remote_open_any_or_exit(struct remote *remote, const struct command_line *command_line)
{
	struct error error;
	command_parse_or_exit(command_line);
	if (set_up(remote, &error) < 0)
		exit(command_fail(&error, STATUS_USAGE));
}

/* A second --url is no error, as scripts override their own default that way. */
void remote_open_or_exit(struct remote *remote, const struct command_line *command_line)
{
	remote_open_any_or_exit(remote, command_line);
	const char **urls = command_line_values(command_line, "url");
	for (const char **url = urls; *url; url++)
		if (strcmp(*url, remote->url) != 0)
			log_warning("--url %s is ignored, as only 'svmsoak status' takes several; asking %s", *url,
				    remote->url);
	free(urls);
}

int remote_find_run(struct remote *remote, uint64_t *id, struct error *error)
{
	if (remote->run)
		return units_parse_integer(remote->run, id);
	json_auto_t *status = NULL;
	const int r = client_get(&remote->client, "/v1/status", &status, error);
	if (r < 0)
		return r;
	*id = member_count(json_object_get(status, "run"), "id");
	return *id ? 0 : error_set(error, -ENOENT, "there has been no run");
}

int remote_get_list(struct remote *remote, const char *path, const char *name, uint64_t most, json_t **list,
		    struct error *error)
{
	json_auto_t *items = json_array();
	uint64_t next = 0;
	do {
		char query[256];
		TEXT_FORMAT(query, "%s?limit=%" PRIu64 "&after=%" PRIu64, path,
			    smaller(most - json_array_size(items), PAGE_SIZE), next);
		json_auto_t *page = NULL;
		const int r = client_get(&remote->client, query, &page, error);
		if (r < 0)
			return r;
		if (json_array_extend(items, json_object_get(page, name)) < 0)
			return error_set(error, -EIO, "%s sent no list of %s", remote->client.url, name);
		next = member_count(page, "next");
	} while (next && json_array_size(items) < most);
	*list = json_pack("{sOso?}", name, items, "next", next ? json_integer((json_int_t)next) : NULL);
	return 0;
}

struct run_path remote_run_path(uint64_t id, const char *below)
{
	struct run_path path;
	TEXT_FORMAT(path.text, "/v1/runs/%" PRIu64 "%s", id, below);
	return path;
}

int remote_fail(const struct error *error, int result)
{
	return command_fail(error, result == -EINVAL ? STATUS_USAGE : EXIT_FAILURE);
}
