#include "supervisor/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define WORKER_NAME "svmsoak-worker"

/* Looks beside us, as in a build tree; then in an installed tree that may have moved; then at the configured place. */
void spawn_find_private_file(const char *name, char path[PATH_MAX])
{
	static const char *const relative_places[] = { ".", "../libexec/svmsoak" };
	char self[PATH_MAX] = "";
	const char *folder = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : NULL;
	for (size_t i = 0; folder && i < COUNT_OF(relative_places); i++)
		if (snprintf(path, PATH_MAX, "%s/%s/%s", folder, relative_places[i], name) < PATH_MAX &&
		    access(path, R_OK) == 0)
			return;
	snprintf(path, PATH_MAX, "%s/%s", PKGLIBEXECDIR, name);
}

static int start_process(const char *path, const char *mode, int socket, int heartbeat, int output, pid_t *pid)
{
	/* The heartbeat page goes by way of a spare descriptor, since it may be sitting in the socket's place. */
	const int spare = (int)larger(larger(socket, output), larger(heartbeat, WORKER_HEARTBEAT_FD)) + 1;
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	const bool has_spare = posix_spawn_file_actions_adddup2(&actions, heartbeat, spare) == 0;
	posix_spawn_file_actions_adddup2(&actions, socket, WORKER_SOCKET_FD);
	posix_spawn_file_actions_adddup2(&actions, spare, WORKER_HEARTBEAT_FD);
	posix_spawn_file_actions_addclose(&actions, spare);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

	sigset_t no_signals;
	sigemptyset(&no_signals);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &no_signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

	char *const arguments[] = { (char *)path, (char *)mode, NULL };
	const int code = has_spare ? posix_spawn(pid, path, &actions, &attributes, arguments, environ) : EMFILE;
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return -code;
}

static int spawn_with_heartbeat(const char *mode, int heartbeat, struct spawned *spawned, struct error *error)
{
	void *shared = ftruncate(heartbeat, sizeof(struct heartbeat)) == 0
			       ? mmap(NULL, sizeof(struct heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED, heartbeat, 0)
			       : MAP_FAILED;
	if (shared == MAP_FAILED)
		return error_set(error, -EIO, "cannot share memory with a worker: %m");
	spawned->heartbeat = shared;
	spawned->heartbeat->supervisor_seen_usec = clock_usec();

	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return error_set(error, -EIO, "cannot make a socket for a worker: %m");
	spawned->socket = sockets[0];

	char path[PATH_MAX];
	spawn_find_private_file(WORKER_NAME, path);
	int output[2];
	int r = pipe2(output, O_CLOEXEC) < 0 ? -errno : 0;
	if (r == 0) {
		spawned->output = output[0];
		fcntl(output[0], F_SETFL, O_NONBLOCK);
		r = start_process(path, mode, sockets[1], heartbeat, output[1], &spawned->pid);
		close(output[1]);
	}
	close(sockets[1]);
	return r < 0 ? error_set(error, r, "cannot start %s: %s", path, strerror(-r)) : 0;
}

int spawn_worker(const char *mode, struct spawned *spawned, struct error *error)
{
	*spawned = (struct spawned){ .socket = -1, .output = -1 };
	const int heartbeat = memfd_create("svmsoak-heartbeat", MFD_CLOEXEC);
	if (heartbeat < 0)
		return error_set(error, -EIO, "cannot share memory with a worker: %m");
	const int r = spawn_with_heartbeat(mode, heartbeat, spawned, error);
	close(heartbeat);
	if (r < 0)
		spawned_release(spawned);
	return r;
}

void spawned_release(struct spawned *spawned)
{
	if (spawned->socket >= 0)
		close(spawned->socket);
	if (spawned->output >= 0)
		close(spawned->output);
	if (spawned->heartbeat)
		munmap(spawned->heartbeat, sizeof *spawned->heartbeat);
}

struct process_usage spawned_usage(const struct spawned *spawned)
{
	enum {
		FIRST_TIME_FIELD = 14,
		LAST_TIME_FIELD = 17,
		ADDRESS_SPACE_FIELD = 23,
	};
	char line[1024];
	TEXT_FORMAT(line, "/proc/%d/stat", spawned->pid);
	FILE *file = fopen(line, "re");
	struct process_usage usage = { 0 };
	if (!file)
		return usage;
	char *rest = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
	fclose(file);

	for (int field = 2; rest && field <= ADDRESS_SPACE_FIELD; field++) {
		const uint64_t number = strtoull(strsep(&rest, " "), NULL, 10);
		if (field >= FIRST_TIME_FIELD && field <= LAST_TIME_FIELD)
			usage.cpu_ticks += number;
		if (field == ADDRESS_SPACE_FIELD)
			usage.address_space = number;
	}
	return usage;
}
