/*
 * Records a replay, so that a program can be made of it (model/trace_format.h). OpenCL calls are recorded by
 * themselves. These functions add what no call shows: the host's own work on memory, and what it should have found.
 * Each does nothing unless the thread is traced, which it is only in the recording worker of `replay --minimize`.
 */
#pragma once

#include <stddef.h>

#include "model/failure.h"

int trace_open(const char *path);
/* From now on this thread is traced, if a trace is open. Number 0 is the one that sets up. */
void trace_enter_thread(uint32_t number);
void trace_leave_thread(void);
bool trace_is_on(void);
bool trace_is_full(void);
void trace_begin_round(void);

/* A block of plain host memory. Host memory that is not announced is recorded afresh at each call that is given it. */
void trace_host_allocation(const void *bytes, size_t size);
void trace_host_release(const void *bytes);
/* Memory of the caller's, with what it holds now, of which calls will be given only a part. */
void trace_host_scratch(const void *bytes, size_t size);
/* The host has written these bytes of a block. */
void trace_host_write(const void *bytes, size_t size);
/* The host has copied from a block into memory of its own. */
void trace_host_copy(const void *to, const void *from, size_t size);
/* The host now has at `bytes` what the block holds at `address`. Checks can refer to that after it has been changed. */
void trace_host_view(const void *address, const void *bytes, size_t size);
/* The host's work on the block depends on that of a running kernel, which a list of steps cannot repeat. */
void trace_host_race(const void *bytes, size_t size);

/* By default a kernel is taken to read and to change all that it is given. Saying less makes programs shorter. */
enum trace_use {
	TRACE_UNUSED,
	TRACE_READS,
	TRACE_OVERWRITES,
	TRACE_CHANGES,
	TRACE_READS_BYTEWISE, /* each byte bears only on the byte at the same place of the range that it changes */
	TRACE_CHANGES_BYTEWISE,
};

/* What the thread's last launch does with a pointer argument. The range is counted from it, and may be too long. */
void trace_launch_uses(uint32_t argument, enum trace_use use, uint64_t offset, uint64_t length);

/* The callback with this user data will look at that byte. Say so before the call that is given the callback. */
void trace_callback_watches(const void *user_data, const void *byte);
void trace_await_callback(const void *user_data);

/*
 * Symptoms, each told before its finding is reported. The program will check just this, so it must hold on every sound
 * driver. Most findings about a call's status, answer, event or callback need none: see trace_finding().
 */
void trace_expect(const void *place, const void *right, const void *seen, size_t size);
void trace_expect_status(int32_t right);
void trace_expect_in_callback(const void *user_data, uint8_t seen);

struct trace_span {
	const void *place;
	size_t size;
};

/* Where many outcomes are right: no sound driver leaves in all of these places what they hold now. */
void trace_forbid(const struct trace_span *spans, size_t count);

void trace_finding(const struct failure *failure);
