#include "harness/pinned_trial.h"

#include <errno.h>
#include <sched.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernels/pinned.h"

enum {
	MIN_TRIES = 3,
	FIRST_MAX_SPINS = 1 << 16,
};

/* The host's thread may have to wait for a core, so the kernel's spins grow until a try lasts this long. */
#define LONG_TRY (50 * MSEC)
#define TRIAL_TIMEOUT SECOND

static const char header_text[] = {
#include "kernels/pinned.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/pinned.cl.inc"
	0
};

static const struct program_source program = { header_text, body_text, .dialect = DIALECT_RICHEST,
					       .ptx = PTX_OPTIONAL };
static const struct kernel_source trial_kernel = { .program = &program, "pinned_trial", sizeof(struct pinned_trial) };

/* A kernel that answers does share the memory, so a wrong answer is a fault, and no reason to skip the kind. */
static void judge_answer(struct round *round, uint32_t answer, uint32_t expected)
{
	if (answer == expected)
		return;
	struct failure failure = round_finding(round, "value");
	failure.expected = known(expected);
	failure.actual = known(answer);
	TEXT_COPY(failure.message, "in the trial of pinned memory, a running kernel gave the host a wrong answer");
	queues_report(round->queues, &failure);
}

/* Returns 1 if it answers. The host asks only once the kernel runs, so no copy made at its launch can pass. */
static int ask_kernel(struct round *round, const struct block *block, struct pinned_trial trial, uint32_t question)
{
	struct queues *queues = round->queues;
	struct pinned_mailbox *mailbox = (struct pinned_mailbox *)block->pointer;
	*mailbox = (struct pinned_mailbox){ 0 };
	if (kernel_launch(queues, &trial_kernel, block, &trial, 1) < 0 || queues_flush(queues, queues_last(queues)) < 0)
		return -EIO;
	for (cl_int status = CL_QUEUED; status > CL_COMPLETE && !__atomic_load_n(&mailbox->started, __ATOMIC_ACQUIRE);
	     sched_yield())
		if (queues_status(queues, queues_last(queues), &status) < 0)
			return -EIO;
	mailbox->question = question;
	__atomic_store_n(&mailbox->asked, 1, __ATOMIC_RELEASE);
	const int r = kernel_collect(queues);
	if (r < 0 || !mailbox->answered)
		return r;
	judge_answer(round, mailbox->answer, pinned_answer(question));
	return 1;
}

static int ask_repeatedly(struct round *round, const struct block *block)
{
	const uint64_t deadline = clock_usec() + TRIAL_TIMEOUT;
	struct pinned_trial trial = { FIRST_MAX_SPINS };
	int r = 0;
	for (uint32_t tries = 0; r == 0 && (tries < MIN_TRIES || clock_usec() < deadline); tries++) {
		const uint64_t began = clock_usec();
		r = ask_kernel(round, block, trial, tries + 1);
		if (clock_usec() - began < LONG_TRY)
			trial.max_spins = (uint32_t)smaller(8 * (uint64_t)trial.max_spins, INT32_MAX);
	}
	return r;
}

int pinned_trial_run(struct round *round, const char **skip_reason)
{
	struct queues *queues = round->queues;
	struct block block = { .kind = round->kind, .size = 4 * KIB };
	round_begin(round);
	int r = kernel_prepare(queues, &trial_kernel);
	if (r == 0)
		r = block_allocate(queues, &block);
	if (r == 0)
		r = ask_repeatedly(round, &block);
	if (!block.pointer)
		*skip_reason = "the driver refused a buffer in host memory";
	else if (((const struct pinned_mailbox *)block.pointer)->has_no_fence)
		*skip_reason = "the device's compiler has no fence that reaches the host";
	else if (r <= 0)
		*skip_reason = "in a trial, a running kernel did not answer the host through this memory";
	block_free(queues, &block);
	round_end(round);
	return queues->context->broken ? -EIO : 0;
}
