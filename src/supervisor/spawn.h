/* Starts a worker process, with its socket and its heartbeat page. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"
#include "protocol/heartbeat.h"

struct spawned {
	pid_t pid; /* leads a process group of its own, out of reach of the terminal's signals */
	int socket;
	int output; /* a pipe from its standard output and error, which does not block */
	struct heartbeat *heartbeat;
};

/* The worker, or a file that is installed beside it. */
void spawn_find_private_file(const char *name, char path[PATH_MAX]);

/* Starts `svmsoak-worker MODE` with our environment. */
int spawn_worker(const char *mode, struct spawned *spawned, struct error *error);
/* Closes the socket, the pipe and the heartbeat page. The process is the caller's to reap. */
void spawned_release(struct spawned *spawned);
/* The processor time that it and its finished children have used, in clock ticks. */
uint64_t spawned_cpu_ticks(const struct spawned *spawned);
