/* One thing that keeps a run or a device from passing: its kind and its figures. Only reason.c puts it into words. */
#pragma once

#include "model/run.h"

enum reason_kind {
	REASON_RECORDS,         /* `actual` records like `record`; the only kind that fails a run */
	REASON_REPORTED,        /* `text`, from a worker or the supervisor */
	REASON_WORKLOAD_UNMET,  /* `name` was asked for and cannot run, because of `text` */
	REASON_KIND_UNMET,      /* likewise */
	REASON_NEVER_MET,       /* no race of the workload `name` met */
	REASON_TOO_SHORT,       /* `actual` of `wanted` microseconds */
	REASON_TOO_FEW_DEVICES, /* `actual` of `wanted` */
	REASON_UNMEASURED,      /* the limit `name` */
	REASON_NO_LIMITS,       /* for the device's model */
	REASON_UNTESTED_PAIRS,
	REASON_NOTHING_TESTED,
	REASON_UNVERIFIED,
	REASON_NO_SVM,
	REASON_NO_DEVICE,
};

/* It points into its run. */
struct reason {
	enum reason_kind kind;
	const struct run_device *device; /* NULL if it is about the whole run */
	const struct failure *record;
	bool is_decisive; /* the gravest of a failed run */
	const char *name;
	const char *text;
	uint64_t actual;
	uint64_t wanted;
};

/* A new JSON string. */
json_t *reason_sentence(const struct plan *plan, const struct reason *reason);
