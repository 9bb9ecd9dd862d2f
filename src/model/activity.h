/* What one worker thread is doing, kept where its supervisor can see it (protocol/heartbeat.h). */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/macros.h"

enum activity_state {
	ACTIVITY_IDLE, /* not started, or waiting for another of our threads */
	ACTIVITY_BUSY,
	ACTIVITY_COMPILING,
};

enum {
	ACTIVITY_NAME_SIZE = 48
};

struct activity {
	_Alignas(64) _Atomic uint64_t progress;
	_Atomic uint32_t state;
	_Atomic uint64_t bulk_bytes; /* how much memory the present step handles */
	_Atomic bool killed_process;
	_Atomic int shortage; /* the last errno that told of a lack of memory or descriptors, and when */
	_Atomic uint64_t shortage_usec;
	uint64_t round;
	char workload[ACTIVITY_NAME_SIZE];
	char kind[ACTIVITY_NAME_SIZE];
	char call[ACTIVITY_NAME_SIZE]; /* the driver call under way */
};

static inline void activity_tick(struct activity *activity)
{
	atomic_fetch_add_explicit(&activity->progress, 1, memory_order_relaxed);
}

static inline void activity_set_state(struct activity *activity, enum activity_state state)
{
	activity_tick(activity);
	atomic_store(&activity->state, state);
}

/* A thread that waits for a lock counts as idle, so that a hang is blamed on the holder. */
static inline void activity_lock(struct activity *activity, pthread_mutex_t *lock)
{
	activity_set_state(activity, ACTIVITY_IDLE);
	pthread_mutex_lock(lock);
	activity_set_state(activity, ACTIVITY_BUSY);
}

static inline void activity_set_name(char name[ACTIVITY_NAME_SIZE], const char *text)
{
	const size_t length = smaller(strlen(text), ACTIVITY_NAME_SIZE - 1);
	memcpy(name, text, length);
	name[length] = '\0';
}

static inline void activity_enter_round(struct activity *activity, const char *workload, const char *kind,
					uint64_t round)
{
	activity_set_name(activity->workload, workload);
	activity_set_name(activity->kind, kind);
	activity->round = round;
	activity_tick(activity);
}

static inline void activity_enter_call(struct activity *activity, const char *call)
{
	activity_set_name(activity->call, call);
	errno = 0;
}

/* Drivers seldom say that they have hit a limit of the host, but they leave errno behind. */
static inline void activity_note_errno(struct activity *activity, int number)
{
	if (number != ENOMEM && number != EMFILE && number != ENFILE)
		return;
	activity->shortage = number;
	activity->shortage_usec = clock_usec();
}

static inline void activity_leave_call(struct activity *activity)
{
	activity_note_errno(activity, errno);
	activity->call[0] = '\0';
	activity_tick(activity);
}
