/*
 * Pinned host memory that a kernel and the host use at once. OpenCL has no fence that reaches the host there, so
 * NVIDIA's is written in PTX. A CPU's own fence will do, as it shares the host's caches. Anywhere else the fences
 * stay undefined, and the trial says so. Loads and stores are volatile.
 */
#ifndef SVMSOAK_PINNED_H
#define SVMSOAK_PINNED_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

/* The trial: the kernel says that it runs, the host then asks a question, and the kernel answers. */
struct pinned_mailbox {
	u32 has_no_fence;
	u32 started;
	u32 question;
	u32 asked;
	u32 answer;
	u32 answered;
};

struct pinned_trial {
	u32 max_spins;
};

static inline u32 pinned_answer(u32 question)
{
	return (u32)stream_word(question, 1);
}

#ifdef __OPENCL_VERSION__
#define WATCHED_BY_HOST

#ifdef HAS_PTX
#define FENCE_ACQUIRE_RELEASE() __asm__ volatile("fence.acq_rel.sys;" ::: "memory")
#define FENCE_SEQUENTIAL() __asm__ volatile("fence.sc.sys;" ::: "memory")
#elif defined(HAS_DEVICE_SCOPE) && defined(HAS_SEQUENTIAL_CONSISTENCY) && (defined(__x86_64__) || defined(__aarch64__))
#define FENCE_ACQUIRE_RELEASE() atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)
#define FENCE_SEQUENTIAL() atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)
#endif

#endif
#endif
