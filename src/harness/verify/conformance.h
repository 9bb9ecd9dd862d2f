/* Answers that the specification fixes. A wrong one harms no data, so it is a conformance warning. */
#pragma once

#include "harness/round.h"

/* Each gives whether the answer was right. The format names the question. */
bool conformance_value(struct round *round, const char *check, uint64_t expected, uint64_t actual, const char *format,
		       ...) PRINTF_LIKE(5);
bool conformance_status(struct round *round, const char *check, cl_int expected, cl_int actual, const char *question);
bool conformance_rule(struct round *round, const char *check, bool holds, const char *format, ...) PRINTF_LIKE(4);

/* Makes the call under its name, for the sake of a crash, and gives its result. */
#define CONFORMANCE_CALL(round, function, ...)                                                                         \
	(activity_enter_call((round)->queues->activity, #function), function(__VA_ARGS__))
#define CONFORMANCE_CALL_VIA(round, table, function, ...)                                                              \
	(activity_enter_call((round)->queues->activity, #function), (table)->function(__VA_ARGS__))

/* The parts of the query workload. */
int query_invalid_calls(struct round *round);
int query_unified_svm(struct round *round);
int query_usm(struct round *round);
