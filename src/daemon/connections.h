/*
 * The open connections, and how long each has kept us waiting. libmicrohttpd's own timeout starts anew with every byte,
 * and its own limit shuts out newcomers, so slow clients could otherwise hold every place.
 */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

enum client_state {
	CLIENT_SENDING,
	CLIENT_QUEUED,    /* suspended until it has its turn */
	CLIENT_SUSPENDED, /* suspended until its answer is ready */
	CLIENT_RECEIVING,
	CLIENT_CLOSING,
};

struct client {
	TAILQ_ENTRY(client) place;
	struct MHD_Connection *connection;
	enum client_state state;
	uint64_t since;
	uint64_t next_due;      /* its place in the queue: the more its answers have cost, the later */
	uint64_t answered_pass; /* the server's pass in which its last answer was sent */
	bool has_turn;
};

struct connections {
	TAILQ_HEAD(, client) clients; /* the one that has been in its state longest comes first */
	uint32_t count;               /* without those that are closing */
	uint32_t queued;
	uint32_t suspended;
	bool encrypted;
};

void connections_init(struct connections *connections, bool encrypted);
/* For MHD_OPTION_NOTIFY_CONNECTION. One connection too many takes the place of the stalest. */
void connections_notify(void *userdata, struct MHD_Connection *connection, void **context,
			enum MHD_ConnectionNotificationCode event);
struct client *connections_find(struct MHD_Connection *connection);
void connections_set_state(struct connections *connections, struct client *client, enum client_state state);

/* Ends the client's turn. Its next is due when each of the queued could have had as long. */
void connections_charge(const struct connections *connections, struct client *client, uint64_t answer_usec);
/* The request of the queued client that is due first is handled again. */
void connections_give_turn(struct connections *connections);

void connections_close_idle(struct connections *connections);
/* The requests of the suspended clients are handled again. */
void connections_resume_all(struct connections *connections);
/* libmicrohttpd cannot stop while a connection is suspended. */
void connections_close_queued(struct connections *connections);
