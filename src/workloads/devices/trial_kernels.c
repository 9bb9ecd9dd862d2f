#include "workloads/devices/trial_kernels.h"

#include "kernels/peer.h"

static const char header_text[] = {
#include "kernels/peer.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/peer.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct program_source racing_program = { header_text, body_text, .dialect = DIALECT_HOST_ATOMICS };
const struct kernel_source chain_kernel = { &program, "walk_chains", sizeof(struct chain_walk),
					    .gives_no_receipt = true };
const struct kernel_source sum_in_turn_kernel = { &program, "add_up", sizeof(struct sum_job),
						  .gives_no_receipt = true };
const struct kernel_source sum_at_once_kernel = { &racing_program, "add_up", sizeof(struct sum_job),
						  .gives_no_receipt = true };
const struct kernel_source *const trial_kernels[] = { &chain_kernel, &sum_in_turn_kernel, &sum_at_once_kernel, NULL };
