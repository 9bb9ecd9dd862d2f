/*
 * The heartbeat page is memory that a worker shares with its supervisor: one slot a thread, saying where that thread
 * is. Unlike a message, it outlives a crash and needs no cooperation from a stuck process.
 */
#pragma once

#include "model/activity.h"

/* A worker finds its socket and its heartbeat page at these descriptors. Standard output is left to drivers that print.
 */
enum {
	WORKER_SOCKET_FD = 3,
	WORKER_HEARTBEAT_FD = 4,
};

/* The first slot is the thread that sets up and tears down, and the last two are for the background load. */
enum {
	SLOT_COUNT = MAX_THREADS + 3
};

struct heartbeat {
	struct activity slots[SLOT_COUNT];
	_Atomic uint64_t
		supervisor_seen_usec; /* the supervisor writes the monotonic clock here several times a second */
	_Atomic bool is_frozen;       /* the worker has stopped itself for lack of that, and needs SIGCONT */
};
