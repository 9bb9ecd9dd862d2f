#include "supervisor/loop.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "model/verdict.h"

static void block_signal(int signal)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, signal);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

int loop_open(sd_event **loop, struct error *error)
{
	/* If our parent had it ignored, the kernel would reap the children and keep their fate from us. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	block_signal(SIGCHLD);
	const int r = sd_event_new(loop);
	return r < 0 ? error_set(error, r, "cannot make an event loop: %s", strerror(-r)) : 0;
}

int loop_on_signal(sd_event *loop, int signal, sd_event_signal_handler_t handler, void *owner, struct error *error)
{
	block_signal(signal);
	sd_event_source *source = NULL;
	const int r = sd_event_add_signal(loop, &source, signal, handler, owner);
	if (r < 0)
		return error_set(error, r, "cannot watch for signals: %s", strerror(-r));
	sd_event_source_set_priority(source, PRIORITY_SIGNALS);
	sd_event_source_set_floating(source, true);
	sd_event_source_unref(source);
	return 0;
}

void loop_after(sd_event *loop, sd_event_source **timer, uint64_t usec, sd_event_time_handler_t handler, void *owner)
{
	const uint64_t when = clock_usec() + usec;
	if (!*timer)
		loop_require(sd_event_add_time(loop, timer, CLOCK_MONOTONIC, when, MSEC, handler, owner));
	loop_require(sd_event_source_set_time(*timer, when));
	loop_require(sd_event_source_set_enabled(*timer, SD_EVENT_ONESHOT));
}

void loop_require(int result)
{
	if (result >= 0)
		return;
	log_error("the event loop failed: %s", strerror(-result));
	_exit(STATUS_INCOMPLETE);
}
