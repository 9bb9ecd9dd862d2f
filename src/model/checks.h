/* One row a check. Records, the verdict, the reports and docs/checks.md all take what they say of it from that row. */
#pragma once

#include <stddef.h>

enum failure_class {
	CLASS_MISCOMPARE,
	CLASS_ATOMICITY,
	CLASS_ORDERING,
	CLASS_API_ERROR,
	CLASS_HANG,
	CLASS_CRASH,
	CLASS_DEVICE_LOST,
	CLASS_CONFORMANCE,
	CLASS_INTERRUPTED,
	CLASS_HARDWARE,
	CLASS_LEAK,
	CLASS_SLOWDOWN,
	CLASS_DEGRADED,
	CLASS_COUNT,
};

enum severity {
	SEVERITY_FAILURE,
	SEVERITY_WARNING,
};

/* What the operator should do about a record, from the least drastic to the most. */
enum action {
	ACTION_NONE,
	ACTION_REPORT_DRIVER,
	ACTION_RETEST,
	ACTION_FIX_HOST,
	ACTION_CHECK_COOLING,
	ACTION_CHECK_POWER,
	ACTION_RESET,
	ACTION_RESEAT,
	ACTION_REPLACE,
	ACTION_COUNT,
};

struct check {
	/* Blanks separate checks that differ in name only. "*.guard" is that check in any workload. */
	const char *names;
	enum failure_class category;
	enum severity severity;
	enum action action;
	const char *cause; /* the likely one */
};

extern const struct check check_rows[];
extern const size_t check_row_count;

/* The first row that has the name, or NULL. */
const struct check *check_find(const char *name);
const char *action_name(enum action action);
