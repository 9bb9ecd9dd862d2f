#include "harness/verify/conformance.h"

#include <inttypes.h>

#include "base/text.h"
#include "opencl/trace/trace.h"

static bool count_answer(struct round *round, bool is_right)
{
	activity_leave_call(round->queues->activity);
	round->tally.operations++;
	return is_right;
}

bool conformance_value(struct round *round, const char *check, uint64_t expected, uint64_t actual, const char *format,
		       ...)
{
	if (count_answer(round, actual == expected))
		return true;
	struct failure failure = round_finding(round, check);
	va_list arguments;
	va_start(arguments, format);
	text_vformat(failure.message, sizeof failure.message, format, arguments);
	va_end(arguments);
	TEXT_APPEND(failure.message, " is 0x%" PRIx64 ", not 0x%" PRIx64, actual, expected);
	failure.expected = known(expected);
	failure.actual = known(actual);
	queues_report(round->queues, &failure);
	return false;
}

bool conformance_status(struct round *round, const char *check, cl_int expected, cl_int actual, const char *question)
{
	if (actual != expected)
		trace_expect_status(expected);
	return conformance_rule(round, check, actual == expected, "%s gave %s (%d), not %s (%d)", question,
				opencl_status_name(actual), actual, opencl_status_name(expected), expected);
}

bool conformance_rule(struct round *round, const char *check, bool holds, const char *format, ...)
{
	if (count_answer(round, holds))
		return true;
	struct failure failure = round_finding(round, check);
	va_list arguments;
	va_start(arguments, format);
	text_vformat(failure.message, sizeof failure.message, format, arguments);
	va_end(arguments);
	queues_report(round->queues, &failure);
	return false;
}
