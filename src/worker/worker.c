#include "worker/worker.h"

#include <errno.h>

#include "base/clock.h"

int worker_open_extra_context(struct worker *worker, struct context *context)
{
	*context = (struct context){ .target = worker->context.target,
				     .report = worker->context.report,
				     .listener = worker->context.listener,
				     .main_context = &worker->context,
				     .avoids_known_bugs = worker->context.avoids_known_bugs };
	const int r = context_open(context, worker->queues.activity, !worker->has_extra_context);
	worker->has_extra_context |= r == 0;
	worker->allows_one_context |= r == -EBUSY;
	return r;
}

bool worker_is_stuck(const struct worker *worker, size_t slot_count, struct progress_watch *watch)
{
	uint64_t total = 0;
	for (size_t slot = 0; slot < slot_count; slot++)
		total += worker->heartbeat->slots[slot].progress;
	if (total != watch->total)
		*watch = (struct progress_watch){ total, clock_usec() };
	return clock_usec() - watch->changed_at > worker->assignment.plan.hang_timeout_usec / 4;
}
