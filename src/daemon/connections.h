/*
 * The open connections, and how long each has kept us waiting. libmicrohttpd's own timeout starts anew with every byte,
 * and its own limit shuts out newcomers, so slow clients could otherwise hold every place.
 */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

enum caller_state {
	CALLER_ASKING,
	CALLER_ON_HOLD, /* suspended until its answer is ready */
	CALLER_LISTENING,
	CALLER_DISMISSED,
};

struct caller {
	TAILQ_ENTRY(caller) place;
	struct MHD_Connection *connection;
	enum caller_state state;
	uint64_t since;
};

struct connections {
	TAILQ_HEAD(, caller) callers; /* the one that has been in its state longest comes first */
	uint32_t count;               /* without those dismissed */
	uint32_t on_hold;
	bool encrypted;
};

void connections_init(struct connections *connections, bool encrypted);
/* For MHD_OPTION_NOTIFY_CONNECTION. One connection too many takes the place of the stalest. */
void connections_notify(void *userdata, struct MHD_Connection *connection, void **context,
			enum MHD_ConnectionNotificationCode event);
struct caller *connections_find(struct MHD_Connection *connection);
void connections_set_state(struct connections *connections, struct caller *caller, enum caller_state state);

void connections_dismiss_idle(struct connections *connections);
/* Their requests are handled again. */
void connections_wake_those_on_hold(struct connections *connections);
