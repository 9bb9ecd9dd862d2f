/* svmsoak-worker: the only program that loads a driver. The supervisor starts it; people do not. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/log.h"
#include "model/verdict.h"
#include "worker/channel.h"
#include "worker/crash_marker.h"
#include "worker/inventory.h"
#include "worker/sensor_reader.h"
#include "worker/soak.h"

#define USUAL_STACK_BYTES (8 * MIB)

enum {
	AUTO_THREADS = 4
};

/* Threads, a driver's too, get stacks as small as `ulimit -s` says, and an overflow looks like a driver's crash. */
static void give_threads_room(void)
{
	pthread_attr_t attributes;
	size_t bytes = 0;
	pthread_attr_init(&attributes);
	pthread_attr_getstacksize(&attributes, &bytes);
	pthread_attr_setstacksize(&attributes, larger(bytes, USUAL_STACK_BYTES));
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

static void soak(struct heartbeat *heartbeat)
{
	/* Static, since other threads read its texts and lists until the process ends. */
	static struct message message;
	message = channel_receive(-1);
	if (message.assignment.plan.threads == 0)
		message.assignment.plan.threads = AUTO_THREADS;
	soak_run(heartbeat, &message.assignment);
}

static void send_answer(json_t *answer)
{
	channel_send(&(struct message){ MESSAGE_END, .end.answer = answer });
	json_decref(answer);
}

int main(int argc, char **argv)
{
	struct heartbeat *heartbeat =
		mmap(NULL, sizeof *heartbeat, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_HEARTBEAT_FD, 0);
	if (argc != 2 || heartbeat == MAP_FAILED) {
		log_error("this program is started by svmsoak and svmsoakd; try 'svmsoak --help'");
		return STATUS_USAGE;
	}
	/* A supervisor that died before this line has closed the socket, which ends us as well. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fcntl(WORKER_SOCKET_FD, F_SETFD, FD_CLOEXEC);
	fcntl(WORKER_HEARTBEAT_FD, F_SETFD, FD_CLOEXEC);

	/* What a driver prints just before a crash must not be lost in a buffer. */
	setlinebuf(stdout);
	give_threads_room();
	crash_marker_install(heartbeat);
	crash_marker_enter_thread(&heartbeat->slots[0]);
	activity_set_state(&heartbeat->slots[0], ACTIVITY_BUSY);

	if (strcmp(argv[1], "soak") == 0)
		soak(heartbeat);
	else if (strcmp(argv[1], "sensors") == 0)
		sensor_reader_run(&heartbeat->slots[0]);
	else if (strcmp(argv[1], "devices") == 0)
		send_answer(inventory_devices(&heartbeat->slots[0]));
	else if (strcmp(argv[1], "catalog") == 0)
		send_answer(inventory_catalog());
	else
		return STATUS_USAGE;
	return EXIT_SUCCESS;
}
