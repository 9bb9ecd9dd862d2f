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

struct process_usage {
	uint64_t cpu_ticks;     /* with those of its finished children */
	uint64_t address_space; /* 0 once it has died */
};

struct process_usage spawned_usage(const struct spawned *spawned);
