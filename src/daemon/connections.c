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
	TAILQ_INIT(&connections->callers);
}

/* libmicrohttpd can answer only a request that has arrived. */
static void send_parting_words(int socket, unsigned int status, const char *detail)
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

static void dismiss(struct connections *connections, struct caller *caller, unsigned int status, const char *detail)
{
	const int socket = MHD_get_connection_info(caller->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	if (!connections->encrypted && caller->state == CALLER_ASKING)
		send_parting_words(socket, status, detail);
	shutdown(socket, SHUT_RDWR);
	caller->state = CALLER_DISMISSED;
	connections->count--;
}

static void make_room(struct connections *connections)
{
	struct caller *stalest = TAILQ_FIRST(&connections->callers);
	while (stalest && (stalest->state == CALLER_ON_HOLD || stalest->state == CALLER_DISMISSED))
		stalest = TAILQ_NEXT(stalest, place);
	char detail[128];
	TEXT_FORMAT(detail, "the limit is %d connections, and this one had been idle longest", MAX_CONNECTIONS);
	if (stalest)
		dismiss(connections, stalest, MHD_HTTP_TOO_MANY_REQUESTS, detail);
}

void connections_notify(void *userdata, struct MHD_Connection *connection, void **context,
			enum MHD_ConnectionNotificationCode event)
{
	struct connections *connections = userdata;
	struct caller *caller = *context;
	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		connections->count -= caller->state != CALLER_DISMISSED;
		TAILQ_REMOVE(&connections->callers, caller, place);
		free(caller);
		return;
	}
	if (connections->count >= MAX_CONNECTIONS)
		make_room(connections);
	*context = caller = heap_zeroed(1, sizeof *caller);
	*caller = (struct caller){ .connection = connection, .since = clock_usec() };
	TAILQ_INSERT_TAIL(&connections->callers, caller, place);
	connections->count++;
}

struct caller *connections_find(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void connections_set_state(struct connections *connections, struct caller *caller, enum caller_state state)
{
	if (caller->state == CALLER_DISMISSED)
		return;
	caller->state = state;
	caller->since = clock_usec();
	TAILQ_REMOVE(&connections->callers, caller, place);
	TAILQ_INSERT_TAIL(&connections->callers, caller, place);
	if (state == CALLER_ON_HOLD) {
		MHD_suspend_connection(caller->connection);
		connections->on_hold++;
	}
}

void connections_dismiss_idle(struct connections *connections)
{
	char detail[128];
	TEXT_FORMAT(detail, "no whole request came within the idle limit of %d s", IDLE_SECONDS);
	const uint64_t now = clock_usec();
	for (struct caller *caller = TAILQ_FIRST(&connections->callers); caller; caller = TAILQ_NEXT(caller, place))
		if (caller->state == CALLER_ASKING && now >= caller->since + IDLE_SECONDS * SECOND)
			dismiss(connections, caller, MHD_HTTP_REQUEST_TIMEOUT, detail);
}

void connections_wake_those_on_hold(struct connections *connections)
{
	for (struct caller *caller = TAILQ_FIRST(&connections->callers); caller; caller = TAILQ_NEXT(caller, place))
		if (caller->state == CALLER_ON_HOLD) {
			caller->state = CALLER_LISTENING;
			MHD_resume_connection(caller->connection);
		}
	connections->on_hold = 0;
}
