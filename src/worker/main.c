/* svmsoak-worker: the only program that loads a driver. The supervisor starts it; people do not. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/log.h"
#include "model/verdict.h"
#include "worker/channel.h"
#include "worker/culprit.h"
#include "worker/inventory.h"
#include "worker/sensing.h"
#include "worker/soak.h"

int main(int argc, char **argv)
{
	struct board *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_BOARD_FD, 0);
	if (argc != 2 || board == MAP_FAILED) {
		log_error("this program is started by svmsoak and svmsoakd; try 'svmsoak --help'");
		return STATUS_USAGE;
	}
	/* A supervisor that died before this line has closed the socket, which ends us as well. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fcntl(WORKER_SOCKET_FD, F_SETFD, FD_CLOEXEC);
	fcntl(WORKER_BOARD_FD, F_SETFD, FD_CLOEXEC);

	culprit_install();
	culprit_enter_thread(&board->slots[0]);
	activity_set_state(&board->slots[0], ACTIVITY_BUSY);

	if (strcmp(argv[1], "soak") == 0)
		soak_run(board);
	else if (strcmp(argv[1], "sensors") == 0)
		sensing_run(&board->slots[0]);
	else if (strcmp(argv[1], "devices") == 0)
		channel_send("end", inventory_devices(&board->slots[0]));
	else if (strcmp(argv[1], "catalog") == 0)
		channel_send("end", inventory_catalog());
	else
		return STATUS_USAGE;
	return EXIT_SUCCESS;
}
