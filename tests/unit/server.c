#include <unistd.h>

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

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(openapi_document_has_exactly_the_routes),
					    cmocka_unit_test(client_that_trickles_is_dismissed_at_the_idle_limit) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
