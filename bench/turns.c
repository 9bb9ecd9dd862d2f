/* turns PID: prints the time, and the workloads that the threads of that worker are in, until it ends. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "protocol/heartbeat.h"

#define INTERVAL (20 * MSEC)

static void print_workloads(const struct heartbeat *heartbeat)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	printf("%lld.%03ld", (long long)now.tv_sec, now.tv_nsec / 1000000);
	for (size_t thread = 1; thread <= MAX_THREADS; thread++)
		if (heartbeat->slots[thread].workload[0])
			printf(" %.*s", ACTIVITY_NAME_SIZE, heartbeat->slots[thread].workload);
	putchar('\n');
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(EXIT_FAILURE, "usage: turns PID");
	char path[PATH_MAX];
	snprintf(path, sizeof path, "/proc/%s/fd/%d", argv[1], WORKER_HEARTBEAT_FD);
	const struct heartbeat *heartbeat =
		mmap(NULL, sizeof *heartbeat, PROT_READ, MAP_SHARED, open(path, O_RDONLY | O_CLOEXEC), 0);
	if (heartbeat == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map %s", path);
	for (; access(path, F_OK) == 0; usleep(INTERVAL))
		print_workloads(heartbeat);
	return EXIT_SUCCESS;
}
