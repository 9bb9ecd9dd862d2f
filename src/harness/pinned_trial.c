#include "harness/pinned_trial.h"

#include <errno.h>
#include <sched.h>

#include "kernels/pinned.h"

enum {
	TRIES = 5,
	/* Each is a few tenths of a second, in case the host's thread has to wait for a core. */
	CPU_MAX_SPINS = 1 << 29,
	GPU_MAX_SPINS = 1 << 18,
};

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

/* Returns 1 if the answer is right. The host asks only once the kernel runs, so no copy made at its launch can pass. */
static int ask_kernel(struct queues *queues, const struct block *block, uint32_t question)
{
	struct pinned_mailbox *mailbox = (struct pinned_mailbox *)block->pointer;
	const struct pinned_trial trial = { device_is_cpu(&queues->context->target->device) ? CPU_MAX_SPINS
											    : GPU_MAX_SPINS };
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
	return r < 0 ? r : mailbox->answered && mailbox->answer == pinned_answer(question);
}

int pinned_trial_run(struct queues *queues, const struct memory_kind *kind, const char **skip_reason)
{
	struct block block = { .kind = kind, .size = 4 * KIB };
	int r = kernel_prepare(queues, &trial_kernel);
	if (r == 0)
		r = block_allocate(queues, &block);
	for (uint32_t attempt = 0; attempt < TRIES && r == 0; attempt++)
		r = ask_kernel(queues, &block, attempt + 1);
	if (!block.pointer)
		*skip_reason = "the driver refused a buffer in host memory";
	else if (((const struct pinned_mailbox *)block.pointer)->has_no_fence)
		*skip_reason = "the device's compiler has no fence that reaches the host";
	else if (r <= 0)
		*skip_reason = "in a trial, a running kernel did not answer the host through this memory";
	block_free(queues, &block);
	return queues->context->broken ? -EIO : 0;
}
