/* A run while the supervisor builds it. Its JSON is what is stored, served and rendered. */
#pragma once

#include "config/plan.h"
#include "model/counters.h"
#include "model/device.h"
#include "model/failure.h"
#include "model/measures.h"
#include "model/phase.h"

enum {
	FAILURES_IN_RUN = 100,
	FAILURES_OF_EACH_DEVICE = 5, /* come first among those, so that one noisy card hides no other */
	MAX_MACHINE_CRASHES = 3,
};

/* The background load counts as a pair of its own. It is in no catalog, and a plan cannot select it by name. */
#define BACKGROUND_WORKLOAD "background"
#define BACKGROUND_KIND "buffer"

/* One workload on one memory kind. */
struct pair {
	char workload[NAME_SIZE];
	char kind[NAME_SIZE];
	char reason[256]; /* why it is skipped or set aside */
	bool was_offered; /* by the device, though its worker may skip it later */
	bool skipped;
	bool set_aside;
	bool races_host; /* so it has a mode */
	uint32_t workers_killed;
	struct counters counters;
	uint64_t failures; /* the summed counts of its records */
	uint64_t warnings;
	uint64_t excused;          /* of those warnings, by known issues */
	bool has_known_failure;    /* excused, and of a class that may keep a round from completing */
	uint64_t known_issue_line; /* the line that skips it, or 0 */
};

/* A device's totals when its last sample was taken. */
struct sampled {
	struct counters total;
	uint64_t tested_usec;
	bool finished;
};

/* The records that are alike, summed, so that a verdict need not go through them all. */
struct failure_group {
	size_t gravest; /* an index into the run's records */
	uint64_t count;
};

struct run_device {
	struct device device;
	enum phase phase;
	struct pair *pairs;
	size_t pair_count;
	uint64_t threads;
	uint64_t budget_bytes;
	uint64_t covered_bytes;
	uint64_t tested_usec;
	uint64_t failures;
	uint64_t next_round; /* where a new worker begins */
	struct sampled sampled;
	struct sampled rate_from;      /* a sample's rates count from these totals, which are a second old at least */
	struct sampled next_rate_from; /* these take their place once they are that old */

	struct identity identity;
	struct measures measured;
	struct reading first_reading;
	struct reading peak;           /* temperatures and power, as of the last sample */
	double mean_watts;             /* over the time tested; 0 if not known */
	struct reading reading;        /* the latest; empty if none has come for a while */
	struct reading error_counts;   /* each as it was last known, so that a later daemon can tell new errors */
	uint64_t kernel_log_from_usec; /* of this boot's monotonic clock: where reading goes on; 0 for now */

	bool finished;                 /* it gets no more workers, not after a restart either */
	bool all_verified;             /* its last worker checked all that it had written, and said so */
	bool ended_by_known_issue;     /* its last worker could not check all that, for a cause that is excused */
	bool is_stalled;               /* its worker is stuck, though not yet for so long as to have hung */
	json_t *incomplete_reasons;    /* sentences on what could not be tested; any one rules out a pass */
	json_t *notes;                 /* sentences that are worth knowing and no fault */
	json_t *unwatched;             /* what could not be read: objects with "what" and "advice" */
	enum action incomplete_action; /* the most drastic that an incomplete reason calls for */
};

struct run {
	uint64_t id;
	struct plan plan;
	char host_name[128];
	char host_kernel[128];
	time_t started;
	time_t ended;
	bool is_check; /* the devices are judged at rest, and get no load */
	bool has_ended;
	bool paused;
	bool stopping;     /* a stop was asked for, so a restart does not resume it */
	bool suspended;    /* its daemon shut down cleanly, and the next resumes it */
	bool store_failed; /* so no device can pass: its failures may be what was lost */
	char boot_id[40];
	uint64_t machine_crashes;
	uint64_t sample_ticks; /* how often samples have been taken */
	uint64_t samples_taken;
	struct run_device *devices;
	size_t device_count;
	struct failure *failures;
	size_t failure_count;
	struct failure_group *groups;
	size_t group_count;
	json_t *incomplete_reasons;
	enum action incomplete_action;
};

bool plan_has_background_load(const struct plan *plan, const struct device *device);
/* Whether the record fails a run: as a failure, or as a warning under `strict` or `fail_on` that no line excuses. */
bool plan_fails_on(const struct plan *plan, const struct failure *record);
/* Drops the references to the limits and the known issues. */
void plan_release_files(struct plan *plan);

struct run *run_new(const struct plan *plan);
void run_free(struct run *run);

/* `offers` is the device's table of workloads against kinds; the plan selects from it. Moves the other devices. */
struct run_device *run_add_device(struct run *run, const struct device *device, const json_t *offers);
/* Appends the pair of the background load. */
void run_device_add_background(struct run_device *device);
/* Gives device_count for an id that is no device's, as in a record of the whole run. */
size_t run_device_index(const struct run *run, const char *id);
struct pair *run_find_pair(const struct run_device *device, const char *workload, const char *kind);
bool pair_is_runnable(const struct pair *pair);
bool pair_is_background(const struct pair *pair);
bool pair_was_tested(const struct pair *pair);
/* Whether its lack of a verified round rules out a pass. */
bool pair_is_missed(const struct pair *pair);
/* For a skipped pair that runs after all, as when a later worker has more memory. */
void pair_unskip(struct pair *pair);
struct counters run_device_total(const struct run_device *device);
/* The highest temperatures and power so far. */
struct reading run_device_peak(const struct run_device *device);
/* "running", "paused" or "ended". */
const char *run_state(const struct run *run);

/* Makes a record, or folds the failure into an earlier one. Returns that record. */
const struct failure *run_add_failure(struct run *run, const struct failure *failure);
/* Puts a stored record back. The devices and pairs have counted it already. */
void run_restore_failure(struct run *run, const struct failure *record);

/* Without the failure records, which the store keeps apart. */
json_t *run_to_json(const struct run *run);
/* With FAILURES_IN_RUN of them, in order. Failures get the places first, and excused records last. */
json_t *run_to_json_with_failures(const struct run *run);
/* Gives the actions to the JSON of a run, or to a page of records, that a release without them saved. */
void run_json_add_advice(json_t *object);
