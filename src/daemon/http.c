#include "daemon/http.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/heap.h"
#include "model/address.h"
#include "model/json_util.h"

enum {
	MOST_CONNECTIONS = 256,
	IDLE_SECONDS = 15,
};

struct http {
	sd_event *loop;
	http_handler *handler;
	void *owner;
	union socket_address address;
	int socket; /* until the server takes it */
	struct MHD_Daemon *server;
	sd_event_source *on_readable;
	sd_event_source *timer;
};

/* A web page could otherwise read the API through a name of its own that resolves to loopback. */
static bool names_loopback(struct MHD_Connection *connection)
{
	const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
	union socket_address address;
	return !host || (address_parse(host, false, &address) == 0 && address_is_loopback(&address));
}

static bool is_read(const char *method)
{
	return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static unsigned int decide(const struct http *http, const char *method, struct request *request)
{
	if (!names_loopback(request->connection))
		return error_set(&request->problem, MHD_HTTP_FORBIDDEN,
				 "the Host header must name a loopback address or localhost");
	if (!is_read(method))
		return error_set(&request->problem, MHD_HTTP_METHOD_NOT_ALLOWED,
				 "%.16s is not allowed: the API is read-only", method);
	return http->handler(http->owner, request);
}

/* RFC 9457 */
static void write_problem(struct request *request, unsigned int status)
{
	json_auto_t *problem =
		json_pack("{sssssiss}", "type", "about:blank", "title", MHD_get_reason_phrase_for(status), "status",
			  (int)status, "detail", request->problem.message);
	rewind(request->body);
	json_print(problem, request->body);
}

static enum MHD_Result on_request(void *userdata, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload, size_t *upload_size,
				  void **request_state)
{
	/* An answer before the request is whole closes the connection, which suits only those that we refuse. */
	if (!*request_state && is_read(method)) {
		*request_state = connection;
		return MHD_YES;
	}
	if (*upload_size)
		return MHD_NO;

	char *text = NULL;
	size_t length = 0;
	struct request request = { .connection = connection, .path = path, .body = open_memstream(&text, &length) };
	if (!request.body)
		return MHD_NO;
	const unsigned int status = decide(userdata, method, &request);
	const bool is_problem = status >= MHD_HTTP_BAD_REQUEST;
	if (is_problem)
		write_problem(&request, status);
	struct MHD_Response *response =
		fclose(request.body) == 0 ? MHD_create_response_from_buffer(length, text, MHD_RESPMEM_MUST_FREE) : NULL;
	if (!response) {
		free(text);
		return MHD_NO;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				is_problem ? "application/problem+json" : "application/json");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	const enum MHD_Result queued = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

static int on_timer(sd_event_source *source, uint64_t now, void *userdata)
{
	struct http *http = userdata;
	MHD_run(http->server);
	/* With no timeout of its own the server may still have to start listening again after being full. */
	MHD_UNSIGNED_LONG_LONG msec = 0;
	if (MHD_get_timeout(http->server, &msec) != MHD_YES)
		msec = SECOND / MSEC;
	loop_after(http->loop, &http->timer, msec * MSEC, on_timer, http);
	return 0;
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	return on_timer(source, 0, userdata);
}

int http_open(sd_event *loop, const union socket_address *address, http_handler *handler, void *owner,
	      struct http **result, struct error *error)
{
	struct http *http = heap_zeroed(1, sizeof *http);
	*http = (struct http){ .loop = loop, .handler = handler, .owner = owner };
	http->socket = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t length = sizeof *address;
	if (http->socket < 0 || setsockopt(http->socket, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(http->socket, &address->any, length) < 0 ||
	    getsockname(http->socket, &http->address.any, &length) < 0) {
		error_format(error, "cannot listen on %s: %m", address_format(address).text);
		http_close(http);
		return -EIO;
	}
	*result = http;
	return 0;
}

int http_serve(struct http *http, struct error *error)
{
	if (listen(http->socket, SOMAXCONN) == 0)
		http->server =
			MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET,
					 http->socket, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
					 MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	if (!http->server)
		return error_set(error, -EIO, "cannot listen on %s: %m", address_format(&http->address).text);
	http->socket = -1;
	const int events = MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	loop_require(sd_event_add_io(http->loop, &http->on_readable, events, EPOLLIN, on_readable, http));
	return on_timer(NULL, 0, http);
}

void http_close(struct http *http)
{
	if (!http)
		return;
	sd_event_source_disable_unref(http->on_readable);
	sd_event_source_disable_unref(http->timer);
	if (http->server)
		MHD_stop_daemon(http->server);
	if (http->socket >= 0)
		close(http->socket);
	free(http);
}

const union socket_address *http_address(const struct http *http)
{
	return &http->address;
}
