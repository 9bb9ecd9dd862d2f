/* The kernels of `heat`, and the judging of their arithmetic. */
#pragma once

#include "harness/round.h"
#include "kernels/sweep.h"

/* Ends with NULL. */
extern const struct kernel_source *const heat_kernels[];

const struct kernel_source *arithmetic_kernel_for(const struct sweep_job *job);

/* Takes what is about arithmetic out of the receipt. The planted flaw must be there, and brings a result to check. */
int arithmetic_judge(struct round *round, uint32_t chunk_number, const struct sweep_job *job, struct receipt *receipt);

/*
 * A unit that is always wrong on the same operands agrees with its own second try. So work-groups all over the device
 * also do one set of sums, and hold them to the host's results.
 */
int arithmetic_audit(struct round *round);
