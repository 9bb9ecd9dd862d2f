#include "opencl/context.h"

#include <errno.h>

#include "base/text.h"
#include "opencl/trace/trace.h"

static pthread_mutex_t argument_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_argument_lock;

int context_open(struct context *context, struct activity *activity, bool may_be_refused)
{
	const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
						     (cl_context_properties)context->target->platform, 0 };
	pthread_mutex_init(&context->lock, NULL);
	cl_int status = CL_SUCCESS;
	activity_enter_call(activity, "clCreateContext");
	context->handle = clCreateContext(properties, 1, &context->target->handle, NULL, NULL, &status);
	const bool is_refused = may_be_refused && status == CL_INVALID_DEVICE;
	const int r = context_check(context, activity, is_refused ? CL_SUCCESS : status);
	return is_refused ? -EBUSY : r;
}

int context_close(struct context *context, struct activity *activity)
{
	for (size_t i = 0; i < context->kernel_count && !context->broken; i++)
		if (context->kernels[i].program)
			CHECKED(context, activity, clReleaseProgram, context->kernels[i].program);
	return context->broken ? -EIO : CHECKED(context, activity, clReleaseContext, context->handle);
}

quirk_set context_avoided_quirks(const struct context *context)
{
	const struct context *probed = context->main_context ? context->main_context : context;
	return context->avoids_known_bugs ? context->target->quirks & ~probed->disproved_quirks : 0;
}

bool context_avoids(const struct context *context, const char *quirk)
{
	return context_avoided_quirks(context) & quirk_named(quirk);
}

void context_excuse(const struct context *context, const char *quirk, struct failure *failure)
{
	if (!context_avoids(context, quirk))
		return;
	failure->category = CLASS_CONFORMANCE;
	failure->severity = SEVERITY_WARNING;
	TEXT_COPY(failure->known_issue, quirk);
}

void context_lock_arguments(const struct context *context, struct activity *activity)
{
	if (holds_argument_lock || !context_avoids(context, "kernel-objects-share-state"))
		return;
	activity_lock(activity, &argument_lock);
	holds_argument_lock = true;
}

void context_unlock_arguments(void)
{
	if (holds_argument_lock)
		pthread_mutex_unlock(&argument_lock);
	holds_argument_lock = false;
}

void context_deliver(const struct context *context, const struct activity *activity, struct failure *failure)
{
	TEXT_COPY(failure->workload, activity->workload);
	TEXT_COPY(failure->kind, activity->kind);
	failure->round = (struct maybe){ *activity->workload, activity->round };
	if (failure_is_warning(failure))
		quirks_label(context->target->quirks, failure);
	trace_finding(failure);
	context->report(context->listener, failure);
}

void context_report(const struct context *context, const struct activity *activity, struct failure *failure)
{
	if (!context->broken && !(context->main_context && context->main_context->broken))
		context_deliver(context, activity, failure);
}

int context_break(struct context *context, const struct activity *activity, struct failure *failure)
{
	struct context *main_context = context->main_context ? context->main_context : context;
	/* Under the lock, so that no thread sees the context broken before the reason has been passed on. */
	pthread_mutex_lock(&main_context->lock);
	if (!main_context->broken) {
		context_deliver(context, activity, failure);
		main_context->first_error = *failure;
	}
	main_context->broken = context->broken = true;
	pthread_mutex_unlock(&main_context->lock);
	return -EIO;
}

int context_check(struct context *context, struct activity *activity, cl_int status)
{
	if (status != CL_SUCCESS) {
		struct failure failure = failure_make(activity->call, "%s returned %s (%d)", activity->call,
						      opencl_status_name(status), status);
		context_break(context, activity, &failure);
	}
	activity_leave_call(activity);
	if (!context->broken)
		return 0;
	context_unlock_arguments();
	return -EIO;
}
