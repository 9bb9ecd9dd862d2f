/*
 * A verified kernel that draws as much power as one can, needs no memory, and leaves room on every compute unit. It
 * runs the matrix units if there are some, and FP32 multiply-adds otherwise.
 */
#pragma once

#include "harness/verify/operation.h"

/* Builds it, checks it against the host and times it. As for kernel_prepare(), one thread at a time may call it. */
int background_kernel_prepare(struct round *round);

/* Launches it for about `usec`, if it has the device to itself. The round's queues must have nothing pending. */
int background_kernel_start(struct round *round, uint64_t usec, struct operation_launch *launch);

/* Sleeps until it is over, verifies it and adds it to the tally. A wrong result is reported, and gives -EBADMSG. */
int background_kernel_finish(struct round *round, const struct operation_launch *launch);
