/* Watches one worker process. Nothing here waits for it: stuck in a kernel driver, it may outlive SIGKILL. */
#pragma once

#include "protocol/message.h"
#include "supervisor/loop.h"

struct child;

enum child_fate {
	CHILD_FINISHED,  /* it sent its last message */
	CHILD_FAILED,    /* it hung, crashed or exited unasked */
	CHILD_ABANDONED, /* killed for being slow to stop, before the hang timeout */
};

struct child_ending {
	enum child_fate fate;
	struct end_message end; /* if it finished */
	struct failure failure; /* if not: what happened, and where its threads were */
	bool killed_from_outside;
	bool is_host_trouble; /* it ran into a limit of the host, which the failure's message names */
	uint64_t highest_round;
};

struct child_listener {
	void (*message)(void *owner, const struct message *message);
	/* Once; and again if a worker that finished cleanly crashes or hangs on its way out. */
	void (*ended)(void *owner, const struct child_ending *ending);
	/* After `ended`: the process and its memory are gone, or we have given up on that. The child has been freed. */
	void (*gone)(void *owner);
};

int child_start(sd_event *loop, const char *mode, uint64_t hang_timeout_usec, const struct child_listener *listener,
		void *owner, struct child **result, struct error *error);
/* Runs a worker to its end in an event loop of its own, for a listener without `gone`. `first` is sent to it, unless
 * NULL. */
int child_run(const char *mode, uint64_t hang_timeout_usec, const struct message *first,
	      const struct child_listener *listener, void *owner, struct error *error);
void child_send(const struct child *child, const struct message *message);
/* An earlier worker has used its device. So if this one finds none, no limit of the host is the reason. */
void child_expect_device(struct child *child);
pid_t child_pid(const struct child *child);
uint64_t child_highest_round(const struct child *child);
/* Whether a thread has been stuck for as long as a stop would wait. */
bool child_is_stalled(const struct child *child);
/* Asks it to finish. From now on it is killed if it makes no progress for a few seconds. */
void child_stop(struct child *child);
/* Kills and frees it, and tells the listener nothing more. */
void child_discard(struct child *child);
