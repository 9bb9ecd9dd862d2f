#include "worker/crash_marker.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/macros.h"

#define ROOM_TO_WORK (64 * MIB) /* of address space: what malloc reserves for a thread */

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE };
static struct sigaction earlier_actions[NSIG];
static struct heartbeat *page;
static _Thread_local struct activity *this_thread;

static bool has_address_space(void)
{
	void *probe = mmap(NULL, ROOM_TO_WORK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return probe != MAP_FAILED && munmap(probe, ROOM_TO_WORK) == 0;
}

static void mark_this_thread(void)
{
	/* A driver that ignores a failed malloc crashes without a word, and its own handler may have changed errno. */
	const int number = errno;
	activity_note_errno(&page->slots[0], has_address_space() ? number : ENOMEM);
	if (this_thread)
		atomic_store(&this_thread->killed_process, true);
}

static void mark_and_pass_on(int signal, siginfo_t *info, void *context)
{
	mark_this_thread();
	sigaction(signal, &earlier_actions[signal], NULL);
	/* A real fault recurs on return, with its address intact. A signal that was sent must be raised again. */
	if (info->si_code <= 0)
		raise(signal);
}

void crash_marker_install(struct heartbeat *heartbeat)
{
	page = heartbeat;
	const struct sigaction action = { .sa_sigaction = mark_and_pass_on, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, &earlier_actions[fatal_signals[i]]);
	atexit(mark_this_thread);
}

void crash_marker_enter_thread(struct activity *activity)
{
	this_thread = activity;
}
