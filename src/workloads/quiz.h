/* Answers that the specification fixes. A wrong one harms no data, so it is a conformance warning. */
#pragma once

#include "workloads/round.h"

/* Each gives whether the answer was right. The format names the question. */
bool quiz_value(struct round *round, const char *check, uint64_t expected, uint64_t actual, const char *format, ...)
	PRINTF_LIKE(5);
bool quiz_status(struct round *round, const char *check, cl_int expected, cl_int actual, const char *question);
bool quiz_rule(struct round *round, const char *check, bool holds, const char *format, ...) PRINTF_LIKE(4);

/* Makes the call under its name, for the sake of a crash, and gives its result. */
#define QUIZ_CALL(round, function, ...) (activity_enter_call((round)->lane->activity, #function), function(__VA_ARGS__))
#define QUIZ_CALL_VIA(round, table, function, ...)                                                                     \
	(activity_enter_call((round)->lane->activity, #function), (table)->function(__VA_ARGS__))

/* The parts of the query workload. */
int quiz_invalid_calls(struct round *round);
int quiz_unified_svm(struct round *round);
int quiz_usm(struct round *round);
