/* The kernels of `heat`, and the judging of their arithmetic. */
#pragma once

#include "harness/round.h"
#include "kernels/sweep.h"

/* A pass with arithmetic has one in the data, and one in its results. */
#define ARITHMETIC_CANARIES 2

/* Ends with NULL. */
extern const struct kernel_source *const heat_kernels[];

/* For a pass that does matrix work in place of steps on each word. It needs the table of operation_make_table(). */
#define MATRIX_INTENSITY UINT32_MAX

/* Launches a pass that has an intensity. It may change the job to what was launched. */
int arithmetic_launch(struct round *round, const struct block *block, struct sweep_job *job, uint32_t tiles);

/* Reports and removes the receipt's arithmetic entries. The canary must be one; the host recomputes its result. */
int arithmetic_judge(struct round *round, uint32_t chunk_number, const struct sweep_job *job, struct receipt *receipt);

/*
 * Computing twice misses a unit that is always wrong on the same operands. So work-groups all over the device also
 * compute one set of values, and compare them with the host's.
 */
int arithmetic_audit(struct round *round);
