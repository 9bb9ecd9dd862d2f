#include "opencl/context.h"

#include <errno.h>

#include "base/text.h"

int context_open(struct context *context, struct activity *activity)
{
	const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
						     (cl_context_properties)context->target->platform, 0 };
	pthread_mutex_init(&context->lock, NULL);
	return CHECKED_CREATE(context, activity, context->handle, clCreateContext, properties, 1,
			      &context->target->handle, NULL, NULL);
}

int context_close(struct context *context, struct activity *activity)
{
	for (size_t i = 0; i < context->kernel_count && !context->broken; i++)
		if (context->kernels[i].program)
			CHECKED(context, activity, clReleaseProgram, context->kernels[i].program);
	return context->broken ? -EIO : CHECKED(context, activity, clReleaseContext, context->handle);
}

bool context_avoids(const struct context *context, const char *quirk)
{
	return quirks_include(context->target->quirks, quirk) && context->avoids_known_bugs;
}

void context_excuse(const struct context *context, const char *quirk, struct failure *failure)
{
	if (!context_avoids(context, quirk))
		return;
	failure->category = CLASS_CONFORMANCE;
	failure->severity = SEVERITY_WARNING;
}

void context_deliver(const struct context *context, const struct activity *activity, struct failure *failure)
{
	TEXT_COPY(failure->workload, activity->workload);
	TEXT_COPY(failure->kind, activity->kind);
	failure->round = (struct maybe){ *activity->workload, activity->round };
	context->report(context->listener, failure);
}

void context_report(const struct context *context, const struct activity *activity, struct failure *failure)
{
	if (!context->broken && !(context->principal && context->principal->broken))
		context_deliver(context, activity, failure);
}

int context_break(struct context *context, const struct activity *activity, struct failure *failure)
{
	struct context *principal = context->principal ? context->principal : context;
	/* Under the lock, so that no thread sees the context broken before the reason has been passed on. */
	pthread_mutex_lock(&principal->lock);
	if (!principal->broken) {
		context_deliver(context, activity, failure);
		principal->first_error = *failure;
	}
	principal->broken = context->broken = true;
	pthread_mutex_unlock(&principal->lock);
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
	return context->broken ? -EIO : 0;
}
