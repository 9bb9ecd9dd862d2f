#include <errno.h>
#include <unistd.h>

#include "base/json_util.h"
#include "config/address.h"
#include "daemon/bounds.h"
#include "daemon/connections.h"
#include "daemon/openapi.h"
#include "daemon/routes.h"
#include "unit.h"

static void openapi_document_has_exactly_the_routes(void **state)
{
	json_auto_t *document = openapi_document();
	json_t *paths = json_object_get(document, "paths");
	for (const struct route *route = routes; route->path; route++) {
		const bool is_get = strcmp(route->method, "GET") == 0;
		assert_int_equal(route->needs == RIGHT_TO_CONTROL, !is_get);
		json_t *operations = json_object_get(paths, route->path);
		if (json_object_del(operations, is_get ? "get" : "post") < 0)
			fail_msg("%s %s is not described", route->method, route->path);
		if (json_object_size(operations) == 0)
			json_object_del(paths, route->path);
	}
	if (json_object_size(paths) > 0)
		fail_msg("%s is described and not served", json_object_iter_key(json_object_iter(paths)));
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our own schemas */
static size_t count_described_fields(json_t *schema, const char *name)
{
	size_t count = 0;
	const char *key = NULL;
	json_t *part = NULL;
	json_object_foreach(json_object_get(schema, "properties"), key, part) {
		if (!*member_text(part, "description"))
			fail_msg("a field %s of %s has no description", key, name);
		count += 1 + count_described_fields(part, name);
	}
	FOR_EACH(member, json_object_get(schema, "allOf"))
		count += count_described_fields(member, name);
	part = json_object_get(schema, "items");
	return count + (part ? count_described_fields(part, name) : 0);
}

static void openapi_document_describes_every_field(void **state)
{
	json_auto_t *document = openapi_document();
	size_t count = 0;
	const char *name = NULL;
	json_t *schema = NULL;
	json_object_foreach(json_object_get(json_object_get(document, "components"), "schemas"), name, schema)
		count += count_described_fields(schema, name);
	assert_true(count > 200);
}

static enum MHD_Result refuse(void *userdata, struct MHD_Connection *connection, const char *path, const char *method,
			      const char *version, const char *upload, size_t *upload_size, void **state)
{
	return MHD_NO;
}

static void client_that_trickles_is_dismissed_at_the_idle_limit(void **state)
{
	struct connections connections;
	connections_init(&connections, false);
	struct MHD_Daemon *server =
		MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, refuse, NULL,
				 MHD_OPTION_NOTIFY_CONNECTION, connections_notify, &connections, MHD_OPTION_END);
	int ends[2];
	const struct sockaddr_in peer = { .sin_family = AF_INET };
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
	assert_int_equal(MHD_add_connection(server, ends[0], (const struct sockaddr *)&peer, sizeof peer), MHD_YES);
	MHD_run(server);
	connections_close_idle(&connections);
	assert_int_equal(connections.count, 1);

	TAILQ_FIRST(&connections.clients)->since -= IDLE_SECONDS * SECOND;
	assert_int_equal(write(ends[1], "G", 1), 1);
	MHD_run(server);
	connections_close_idle(&connections);
	char answer[1024] = "";
	assert_true(read(ends[1], answer, sizeof answer - 1) > 0);
	assert_contains(answer, "HTTP/1.1 408");
	assert_contains(answer, "idle limit of 15 s");
	MHD_stop_daemon(server);
	assert_int_equal(connections.count, 0);
	close(ends[1]);
}

enum {
	FLOODERS = 300,
	PIPELINED = 100,
};

/* A server with the daemon's idea of what is urgent, which counts its answers. */
struct server {
	sd_event *loop;
	struct http *http;
	struct tls tls;
	int flooders[FLOODERS];
	uint32_t answers;
	uint32_t most_in_one_step;
};

static unsigned int count_answer(void *owner, struct request *request)
{
	struct server *server = owner;
	server->answers++;
	return MHD_HTTP_OK;
}

static int connect_and_send(const struct server *server, const char *path, uint32_t count)
{
	const int client = socket(AF_INET, SOCK_STREAM, 0);
	assert_int_equal(connect(client, &http_address(server->http)->any, sizeof(struct sockaddr_in)), 0);
	char text[64 * PIPELINED] = "";
	for (size_t i = 0, length = 0; i < count; i++, length = strlen(text))
		snprintf(text + length, sizeof text - length, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path);
	assert_int_equal(write(client, text, strlen(text)), strlen(text));
	return client;
}

static void step(struct server *server)
{
	const uint32_t before = server->answers;
	assert_true(sd_event_run(server->loop, UINT64_MAX) >= 0);
	server->most_in_one_step = larger(server->most_in_one_step, server->answers - before);
}

/* Returns how many answers the server made meanwhile, to anyone. */
static uint32_t await_answers(struct server *server, int client, uint32_t count)
{
	const uint32_t before = server->answers;
	char text[512 * PIPELINED] = "";
	size_t length = 0;
	for (const char *unseen = text; count > 0;) {
		const char *answer = strstr(unseen, "HTTP/1.1 200");
		if (answer) {
			unseen = answer + 1;
			count--;
			continue;
		}
		step(server);
		const ssize_t got = recv(client, text + length, sizeof text - 1 - length, MSG_DONTWAIT);
		assert_true(got > 0 || (got < 0 && errno == EAGAIN));
		length += got > 0 ? (size_t)got : 0;
	}
	return server->answers - before;
}

static int open_server(void **state)
{
	static struct server server;
	server = (struct server){ 0 };
	struct error error;
	union socket_address address;
	const struct http_service service = { count_answer, routes_service(NULL).is_urgent, &server };
	assert_int_equal(loop_open(&server.loop, &error), 0);
	assert_int_equal(address_parse("127.0.0.1:0", true, &address), 0);
	assert_int_equal(http_open(server.loop, &address, service, &server.http, &error), 0);
	assert_int_equal(http_serve(server.http, &server.tls, &error), 0);
	*state = &server;
	return 0;
}

/* The server closes with its queue full. */
static int close_server(void **state)
{
	struct server *server = *state;
	http_close(server->http);
	sd_event_unref(server->loop);
	for (size_t i = 0; i < FLOODERS && server->flooders[i]; i++)
		close(server->flooders[i]);
	return 0;
}

static uint32_t answers_until_served(struct server *server, const char *path)
{
	const int client = connect_and_send(server, path, 1);
	const uint32_t answers = await_answers(server, client, 1);
	close(client);
	return answers;
}

static void flood(struct server *server, const char *path)
{
	for (size_t i = 0; i < FLOODERS; i++)
		server->flooders[i] = connect_and_send(server, path, PIPELINED);
}

/* The server takes ten new connections in a step, and in a step the queue gets one answer at most. */
static void status_overtakes_a_flood_of_costly_requests(void **state)
{
	struct server *server = *state;
	flood(server, "/metrics");
	assert_in_range(answers_until_served(server, "/v1/status"), 1, FLOODERS / 4);
	assert_in_range(answers_until_served(server, "/healthz"), 1, 5);
	assert_in_range(server->most_in_one_step, 1, 2);
}

static void flood_of_urgent_requests_gets_only_its_first_ones_at_once(void **state)
{
	struct server *server = *state;
	flood(server, "/v1/status");
	assert_in_range(answers_until_served(server, "/v1/status"), 1, FLOODERS + FLOODERS / 4);
	assert_in_range(answers_until_served(server, "/v1/status"), 1, 5);
}

static void newcomer_is_first_in_a_queue_whose_clients_have_all_been_served(void **state)
{
	struct server *server = *state;
	flood(server, "/metrics");
	answers_until_served(server, "/metrics");
	assert_in_range(answers_until_served(server, "/metrics"), 1, 5);
}

static void every_pipelined_request_is_answered(void **state)
{
	struct server *server = *state;
	const int client = connect_and_send(server, "/metrics", PIPELINED);
	assert_int_equal(await_answers(server, client, PIPELINED), PIPELINED);
	close(client);
}

#define server_test(test) cmocka_unit_test_setup_teardown(test, open_server, close_server)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(openapi_document_has_exactly_the_routes),
		cmocka_unit_test(openapi_document_describes_every_field),
		cmocka_unit_test(client_that_trickles_is_dismissed_at_the_idle_limit),
		server_test(status_overtakes_a_flood_of_costly_requests),
		server_test(flood_of_urgent_requests_gets_only_its_first_ones_at_once),
		server_test(newcomer_is_first_in_a_queue_whose_clients_have_all_been_served),
		server_test(every_pipelined_request_is_answered),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
