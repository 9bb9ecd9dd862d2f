#include "daemon/http.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/units.h"
#include "config/address.h"
#include "daemon/bounds.h"
#include "daemon/connections.h"
#include "daemon/problem.h"

#define RETRY_INTERVAL (50 * MSEC)
#define MAX_HOLD (5 * SECOND)

enum {
	MAX_CLOSING_CONNECTIONS = 128,
	/* The kernel would take megabytes of answers for a client that reads none, and we would make them all. */
	MAX_UNSENT_BYTES = 32 * 1024,
};

struct http {
	sd_event *loop;
	struct http_service service;
	union socket_address address;
	int socket; /* until the server takes it */
	struct MHD_Daemon *server;
	struct connections connections;
	sd_event_source *on_readable;
	sd_event_source *timer;
	sd_event_source *poll_timer;
	sd_event_source *turn_timer;
	uint64_t pass;       /* counts the calls of MHD_run(), in each of which every ready connection is served */
	uint64_t taken_pass; /* the last one that answered a request that was not urgent */
	uint64_t rest_until; /* of the queue */
	bool closing;
};

/* One request, from its headers to the end of its answer. */
struct exchange {
	char *content;
	uint64_t content_length; /* as sent, kept or not */
	uint64_t held_since;
};

static int on_poll(sd_event_source *source, uint64_t now, void *userdata);
static int on_turn(sd_event_source *source, uint64_t now, void *userdata);

const char *http_header(const struct request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result queue_answer(const struct request *request, unsigned int status, char *text, size_t length)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(length, text, MHD_RESPMEM_MUST_FREE);
	if (!response) {
		free(text);
		return MHD_NO;
	}
	const char *media_type = request->media_type ? request->media_type : "application/json";
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				status >= MHD_HTTP_BAD_REQUEST ? PROBLEM_TYPE : media_type);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	if (request->policy)
		MHD_add_response_header(response, "Content-Security-Policy", request->policy);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	if (request->header_name)
		MHD_add_response_header(response, request->header_name, request->header_value);
	const enum MHD_Result queued = MHD_queue_response(request->connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

static enum MHD_Result handle(struct http *http, struct exchange *exchange, struct request *request)
{
	struct client *client = connections_find(request->connection);
	char *text = NULL;
	size_t length = 0;
	request->body = client->state == CLIENT_CLOSING ? NULL : open_memstream(&text, &length);
	if (!request->body)
		return MHD_NO;
	request->content_is_too_large = exchange->content_length > MAX_BODY;
	request->content = exchange->content;
	request->content_length = request->content_is_too_large ? 0 : exchange->content_length;
	request->is_retry = exchange->held_since != 0;
	exchange->held_since = request->is_retry ? exchange->held_since : clock_usec();
	request->can_wait = !http->closing && clock_usec() < exchange->held_since + MAX_HOLD;

	const unsigned int status = http->service.answer(http->service.owner, request);
	if (status >= MHD_HTTP_BAD_REQUEST) {
		rewind(request->body);
		problem_write(status, request->problem.message, request->body);
	}
	const bool written = fclose(request->body) == 0;
	connections_set_state(&http->connections, client, status == HTTP_LATER ? CLIENT_SUSPENDED : CLIENT_RECEIVING);
	if (written && status != HTTP_LATER)
		return queue_answer(request, status, text, length);
	free(text);
	if (status == HTTP_LATER && http->connections.suspended == 1)
		loop_after(http->loop, &http->poll_timer, RETRY_INTERVAL, on_poll, http);
	return status == HTTP_LATER ? MHD_YES : MHD_NO;
}

static enum MHD_Result handle_or_queue(struct http *http, struct exchange *exchange, struct request *request)
{
	struct client *client = connections_find(request->connection);
	const bool is_pipelined = client->answered_pass == http->pass;
	if (exchange->held_since || (!is_pipelined && !client->has_turn && http->service.is_urgent(request)))
		return handle(http, exchange, request);
	if (client->state == CLIENT_CLOSING || http->closing)
		return MHD_NO;
	if (!client->has_turn && (http->connections.queued > 0 || http->taken_pass == http->pass)) {
		connections_set_state(&http->connections, client, CLIENT_QUEUED);
		return MHD_YES;
	}
	const uint64_t start = clock_usec();
	const enum MHD_Result result = handle(http, exchange, request);
	const uint64_t usec = clock_usec() - start;
	connections_charge(&http->connections, client, usec);
	http->taken_pass = http->pass;
	http->rest_until = clock_usec() + usec;
	return result;
}

/* No answer can be queued in mid-upload, so what is past the limit is counted and dropped. */
static void take_content(struct exchange *exchange, const char *part, size_t size)
{
	if (exchange->content_length + size <= MAX_BODY) {
		exchange->content = heap_resize(exchange->content, exchange->content_length + size, 1);
		memcpy(exchange->content + exchange->content_length, part, size);
	}
	exchange->content_length += size;
}

static enum MHD_Result on_request(void *userdata, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload, size_t *upload_size,
				  void **state)
{
	struct request request = { .connection = connection, .method = method, .path = path };
	struct exchange *exchange = *state;
	if (!exchange) {
		*state = exchange = heap_zeroed(1, sizeof *exchange);
		const char *announced = http_header(&request, MHD_HTTP_HEADER_CONTENT_LENGTH);
		uint64_t length = 0;
		if (!announced || units_parse_integer(announced, &length) < 0 || length <= MAX_BODY)
			return MHD_YES;
		exchange->content_length = length;
	} else if (*upload_size) {
		take_content(exchange, upload, *upload_size);
		*upload_size = 0;
		return MHD_YES;
	}
	return handle_or_queue(userdata, exchange, &request);
}

static void on_request_over(void *userdata, struct MHD_Connection *connection, void **state,
			    enum MHD_RequestTerminationCode how)
{
	struct http *http = userdata;
	struct exchange *exchange = *state;
	if (exchange)
		free(exchange->content);
	free(exchange);
	*state = NULL;
	struct client *client = connections_find(connection);
	client->answered_pass = http->pass;
	connections_set_state(&http->connections, client, CLIENT_SENDING);
}

static int on_timer(sd_event_source *source, uint64_t now, void *userdata)
{
	struct http *http = userdata;
	http->pass++;
	MHD_run(http->server);
	if (http->connections.queued > 0 && sd_event_source_get_enabled(http->turn_timer, NULL) <= 0)
		loop_after(http->loop, &http->turn_timer, subtract_or_zero(http->rest_until, clock_usec()), on_turn,
			   http);
	/* With no timeout of its own the server may still have to start listening again after being full. */
	MHD_UNSIGNED_LONG_LONG msec = 0;
	if (MHD_get_timeout(http->server, &msec) != MHD_YES)
		msec = SECOND / MSEC;
	loop_after(http->loop, &http->timer, msec * MSEC, on_timer, http);
	return 0;
}

static int on_turn(sd_event_source *source, uint64_t now, void *userdata)
{
	struct http *http = userdata;
	connections_give_turn(&http->connections);
	return on_timer(NULL, 0, http);
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	return on_timer(source, 0, userdata);
}

static int on_poll(sd_event_source *source, uint64_t now, void *userdata)
{
	struct http *http = userdata;
	loop_after(http->loop, &http->poll_timer, SECOND, on_poll, http);
	connections_resume_all(&http->connections);
	/* Read what has arrived first, so that no client is closed as idle because we were busy. */
	on_timer(NULL, 0, http);
	connections_close_idle(&http->connections);
	return 0;
}

int http_open(sd_event *loop, const union socket_address *address, struct http_service service, struct http **result,
	      struct error *error)
{
	struct http *http = heap_zeroed(1, sizeof *http);
	*http = (struct http){ .loop = loop, .service = service };
	http->socket = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t length = sizeof *address;
	if (http->socket < 0 || setsockopt(http->socket, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(http->socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){ MAX_UNSENT_BYTES }, sizeof(int)) < 0 ||
	    bind(http->socket, &address->any, length) < 0 ||
	    getsockname(http->socket, &http->address.any, &length) < 0) {
		error_format(error, "cannot listen on %s: %m", address_format(address).text);
		http_close(http);
		return -EIO;
	}
	*result = http;
	return 0;
}

int http_serve(struct http *http, const struct tls *tls, struct error *error)
{
	const bool encrypted = tls->certificate != NULL;
	struct MHD_OptionItem tls_options[] = {
		{ encrypted ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, tls->certificate },
		{ MHD_OPTION_HTTPS_MEM_KEY, 0, tls->key },
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES },
		{ MHD_OPTION_END, 0, NULL },
	};
	connections_init(&http->connections, encrypted);
	/* libmicrohttpd's limits are looser than ours. Its timeout ends clients that have stopped reading. */
	if (listen(http->socket, SOMAXCONN) == 0)
		http->server =
			MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (encrypted ? MHD_USE_TLS : 0), 0,
					 NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET, http->socket,
					 MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS + MAX_CLOSING_CONNECTIONS,
					 MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS + 3, MHD_OPTION_NOTIFY_CONNECTION,
					 connections_notify, &http->connections, MHD_OPTION_NOTIFY_COMPLETED,
					 on_request_over, http, MHD_OPTION_ARRAY, tls_options, MHD_OPTION_END);
	if (!http->server)
		return error_set(error, -EIO, "cannot listen on %s: %m", address_format(&http->address).text);
	http->socket = -1;
	const int events = MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	loop_require(sd_event_add_io(http->loop, &http->on_readable, events, EPOLLIN, on_readable, http));
	return on_poll(NULL, 0, http);
}

void http_close(struct http *http)
{
	if (!http)
		return;
	http->closing = true;
	if (http->server) {
		connections_close_queued(&http->connections);
		connections_resume_all(&http->connections);
		MHD_run(http->server);
		MHD_stop_daemon(http->server);
	}
	sd_event_source_disable_unref(http->on_readable);
	sd_event_source_disable_unref(http->timer);
	sd_event_source_disable_unref(http->poll_timer);
	sd_event_source_disable_unref(http->turn_timer);
	if (http->socket >= 0)
		close(http->socket);
	free(http);
}

const union socket_address *http_address(const struct http *http)
{
	return &http->address;
}
