#include "daemon/connections.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "daemon/bounds.h"
#include "daemon/problem.h"

void connections_init(struct connections *connections, bool encrypted)
{
	*connections = (struct connections){ .encrypted = encrypted };
	TAILQ_INIT(&connections->clients);
}

/* Written to the socket directly, as libmicrohttpd can answer only a request that has arrived whole. */
static void send_raw_problem(int socket, unsigned int status, const char *detail)
{
	char text[1024] = "";
	FILE *out = fmemopen(text, sizeof text, "w");
	if (!out)
		return;
	fprintf(out, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: " PROBLEM_TYPE "\r\n\r\n", status,
		MHD_get_reason_phrase_for(status));
	problem_write(status, detail, out);
	const long length = ftell(out);
	if (fclose(out) == 0)
		send(socket, text, (size_t)length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void leave_queue(struct connections *connections, struct client *client)
{
	client->state = CLIENT_RECEIVING;
	connections->queued--;
	MHD_resume_connection(client->connection);
}

static void close_client(struct connections *connections, struct client *client, unsigned int status,
			 const char *detail)
{
	const int socket = MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	if (!connections->encrypted && client->state == CLIENT_SENDING)
		send_raw_problem(socket, status, detail);
	shutdown(socket, SHUT_RDWR);
	if (client->state == CLIENT_QUEUED)
		leave_queue(connections, client);
	client->state = CLIENT_CLOSING;
	connections->count--;
}

static void make_room(struct connections *connections)
{
	struct client *stalest = TAILQ_FIRST(&connections->clients);
	while (stalest && (stalest->state == CLIENT_SUSPENDED || stalest->state == CLIENT_CLOSING))
		stalest = TAILQ_NEXT(stalest, place);
	char detail[128];
	TEXT_FORMAT(detail, "the limit is %d connections, and this one had been idle longest", MAX_CONNECTIONS);
	if (stalest)
		close_client(connections, stalest, MHD_HTTP_TOO_MANY_REQUESTS, detail);
}

void connections_notify(void *userdata, struct MHD_Connection *connection, void **context,
			enum MHD_ConnectionNotificationCode event)
{
	struct connections *connections = userdata;
	struct client *client = *context;
	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		connections->count -= client->state != CLIENT_CLOSING;
		TAILQ_REMOVE(&connections->clients, client, place);
		free(client);
		return;
	}
	if (connections->count >= MAX_CONNECTIONS)
		make_room(connections);
	*context = client = heap_zeroed(1, sizeof *client);
	*client = (struct client){ .connection = connection, .since = clock_usec() };
	TAILQ_INSERT_TAIL(&connections->clients, client, place);
	connections->count++;
}

struct client *connections_find(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void connections_set_state(struct connections *connections, struct client *client, enum client_state state)
{
	if (client->state == CLIENT_CLOSING)
		return;
	client->state = state;
	client->since = clock_usec();
	TAILQ_REMOVE(&connections->clients, client, place);
	TAILQ_INSERT_TAIL(&connections->clients, client, place);
	connections->queued += state == CLIENT_QUEUED;
	connections->suspended += state == CLIENT_SUSPENDED;
	if (state == CLIENT_QUEUED || state == CLIENT_SUSPENDED)
		MHD_suspend_connection(client->connection);
}

void connections_charge(const struct connections *connections, struct client *client, uint64_t answer_usec)
{
	client->next_due = clock_usec() + answer_usec * connections->queued;
	client->has_turn = false;
}

void connections_give_turn(struct connections *connections)
{
	struct client *first = NULL;
	for (struct client *client = TAILQ_FIRST(&connections->clients); client; client = TAILQ_NEXT(client, place))
		if (client->state == CLIENT_QUEUED && (!first || client->next_due < first->next_due))
			first = client;
	if (first) {
		first->has_turn = true;
		leave_queue(connections, first);
	}
}

void connections_close_idle(struct connections *connections)
{
	char detail[128];
	TEXT_FORMAT(detail, "no whole request came within the idle limit of %d s", IDLE_SECONDS);
	const uint64_t now = clock_usec();
	for (struct client *client = TAILQ_FIRST(&connections->clients); client; client = TAILQ_NEXT(client, place))
		if (client->state == CLIENT_SENDING && now >= client->since + IDLE_SECONDS * SECOND)
			close_client(connections, client, MHD_HTTP_REQUEST_TIMEOUT, detail);
}

void connections_resume_all(struct connections *connections)
{
	for (struct client *client = TAILQ_FIRST(&connections->clients); client; client = TAILQ_NEXT(client, place))
		if (client->state == CLIENT_SUSPENDED) {
			client->state = CLIENT_RECEIVING;
			MHD_resume_connection(client->connection);
		}
	connections->suspended = 0;
}

void connections_close_queued(struct connections *connections)
{
	for (struct client *client = TAILQ_FIRST(&connections->clients); client; client = TAILQ_NEXT(client, place))
		if (client->state == CLIENT_QUEUED)
			close_client(connections, client, MHD_HTTP_SERVICE_UNAVAILABLE, "the daemon is shutting down");
}
