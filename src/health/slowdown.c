#include "health/slowdown.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"

/* A stint is what one pair does in about one turn. */
#define STINT (2 * SECOND)
#define MIN_BUSY (20 * MSEC)
#define LASTING (25 * SECOND)
#define SUSPECT_FOR (3 * STINT)

#define SLOW_BELOW 0.4      /* of the usual rate */
#define SLOW_BELOW_POOR 0.7 /* of a poor rate, as well */
#define NORMAL_FROM 0.6
#define STARVED_BELOW 0.6  /* of the usual share of the processor */
#define STEADY_WITHIN 1.2  /* from the lowest rate to the highest */
#define ERRATIC_BEYOND 3.5 /* from a poor rate to a good one */

enum {
	STINTS_KEPT = 31,
	STINTS_HELD = 8,
	STINTS_TO_TRUST = 5, /* until then, slow ones count towards the usual rate too */
	STINTS_TO_BE_STEADY = 6,
	STINTS_TO_STAND_ALONE = 16, /* fewer may all have been lucky, so a pair that is not steady needs its siblings */

	POINTS_IF_SLOW = 2,
	POINTS_IF_ERRATIC = 1,
	POINTS_OFF_IF_NORMAL = 4,
	MIN_POINTS_TO_REPORT = 16,
	PAIRS_FOR_ANOTHER_POINT = 4, /* many pairs are many chances of bad luck */
};

/* Against one pair, one workload or the device. A wider scope sees more stints, and so knows sooner. */
struct evidence {
	uint32_t points;
	uint64_t since;
	double fraction; /* of the usual rate, over the last few slow stints */
	bool is_reported;
};

struct stint {
	uint64_t began;
	uint64_t work;
	uint64_t busy_usec;
	double shares_by_busy; /* the sum of each report's share times its busy time */
};

struct sample {
	double rate;
	double share;
};

/* What is usual for a pair. */
struct norm {
	double rate;      /* the median */
	double poor_rate; /* which one stint in eight falls short of; round sizes alone can put it far below */
	double good_rate; /* which one in eight exceeds */
	double share;     /* the mean, in the stints that reached the median */
};

struct pace {
	char workload[NAME_SIZE];
	char kind[NAME_SIZE];
	struct stint stint;
	struct sample samples[STINTS_KEPT];
	uint64_t stints_seen;
	struct sample held[STINTS_HELD]; /* these join the others if they turn out to be no fall */
	size_t held_count;
	struct norm first_norm; /* or a gradual fall would become usual */
	struct evidence against_pair;
	struct evidence against_workload; /* kept by the workload's first pair */
};

struct slowdown_detector {
	struct pace *paces;
	size_t pace_count;
	struct evidence against_device;
	char suspect[NAME_SIZE];
	uint64_t suspect_until;
	struct reading reading;
	uint64_t read_at;
	double share; /* how much of the time it wanted the worker had a processor */
};

struct slowdown_detector *slowdown_detector_new(void)
{
	struct slowdown_detector *detector = heap_zeroed(1, sizeof *detector);
	detector->share = 1;
	return detector;
}

void slowdown_detector_free(struct slowdown_detector *detector)
{
	if (detector)
		free(detector->paces);
	free(detector);
}

/* A worker that mostly sleeps loses little by waiting, so the wait is set against the time that passed at the least. */
void slowdown_detector_take_reading(struct slowdown_detector *detector, const struct reading *reading, uint64_t now)
{
	const struct maybe running = reading->of[SENSOR_WORKER_RUNNING_USEC];
	const struct maybe queued = reading->of[SENSOR_WORKER_QUEUED_USEC];
	const struct maybe running_before = detector->reading.of[SENSOR_WORKER_RUNNING_USEC];
	const struct maybe queued_before = detector->reading.of[SENSOR_WORKER_QUEUED_USEC];
	if (running.known && running_before.known && running.value >= running_before.value &&
	    queued.value >= queued_before.value && now > detector->read_at) {
		const uint64_t waited = queued.value - queued_before.value;
		const uint64_t wanted = running.value - running_before.value + waited;
		detector->share = 1 - (double)waited / (double)larger(wanted, now - detector->read_at);
	}
	detector->reading = *reading;
	detector->read_at = now;
}

/* With no kind, the workload's first pair. */
static struct pace *find_pace(const struct slowdown_detector *detector, const char *workload, const char *kind)
{
	for (size_t i = 0; i < detector->pace_count; i++)
		if (strcmp(detector->paces[i].workload, workload) == 0 &&
		    (!kind || strcmp(detector->paces[i].kind, kind) == 0))
			return &detector->paces[i];
	return NULL;
}

void slowdown_detector_take_work(struct slowdown_detector *detector, const char *workload, const char *kind,
				 uint64_t work, uint64_t busy_usec, uint64_t tested_usec)
{
	if (busy_usec == 0)
		return;
	struct pace *pace = find_pace(detector, workload, kind);
	if (!pace) {
		detector->paces = heap_resize(detector->paces, detector->pace_count + 1, sizeof *detector->paces);
		pace = memset(&detector->paces[detector->pace_count++], 0, sizeof *pace);
		TEXT_COPY(pace->workload, workload);
		TEXT_COPY(pace->kind, kind);
	}
	struct stint *stint = &pace->stint;
	if (stint->busy_usec == 0)
		*stint = (struct stint){ .began = tested_usec };
	stint->work += work;
	stint->busy_usec += busy_usec;
	stint->shares_by_busy += detector->share * (double)busy_usec;
}

static int compare_rates(const void *first, const void *second)
{
	const double one = ((const struct sample *)first)->rate;
	const double other = ((const struct sample *)second)->rate;
	return (one > other) - (one < other);
}

static struct norm summarize(const struct pace *pace)
{
	struct sample sorted[STINTS_KEPT];
	const size_t count = smaller(pace->stints_seen, STINTS_KEPT);
	memcpy(sorted, pace->samples, sizeof sorted);
	qsort(sorted, count, sizeof *sorted, compare_rates);

	if (count == 0)
		return (struct norm){ 0 };
	const size_t middle = count / 2;
	/* Never the very lowest: one stall, such as for a compiler, would hide every fall. */
	const size_t poor = smaller(larger(count / 8, 1), middle);
	struct norm summary = { .rate = sorted[middle].rate,
				.poor_rate = sorted[poor].rate,
				.good_rate = sorted[count - 1 - poor].rate };
	for (size_t i = middle; i < count; i++)
		summary.share += sorted[i].share / (double)(count - middle);
	return summary;
}

/* The newest stint is left out, as a fall may have begun in it. */
static bool is_steady(const struct pace *pace)
{
	if (pace->stints_seen <= STINTS_TO_BE_STEADY)
		return false;
	double lowest = DBL_MAX;
	double highest = 0;
	for (uint64_t age = 2; age <= smaller(pace->stints_seen, STINTS_KEPT); age++) {
		const double rate = pace->samples[(pace->stints_seen - age) % STINTS_KEPT].rate;
		lowest = rate < lowest ? rate : lowest;
		highest = rate > highest ? rate : highest;
	}
	return highest <= STEADY_WITHIN * lowest;
}

static void remember(struct pace *pace, struct sample sample)
{
	pace->samples[pace->stints_seen++ % STINTS_KEPT] = sample;
	if (pace->stints_seen == STINTS_KEPT)
		pace->first_norm = summarize(pace);
}

static void remember_or_hold(struct pace *pace, struct sample sample, bool is_doubtful)
{
	if (is_doubtful && pace->stints_seen >= STINTS_TO_TRUST) {
		if (pace->held_count < STINTS_HELD)
			pace->held[pace->held_count++] = sample;
		return;
	}
	for (size_t i = 0; i < pace->held_count; i++)
		remember(pace, pace->held[i]);
	pace->held_count = 0;
	remember(pace, sample);
}

struct outcome {
	double fraction; /* of the usual rate */
	bool is_slow;
	bool was_steady;
	bool was_erratic;
};

/* False if the stint proves nothing: it is the first, lies between slow and normal, or lacked the processor. */
static bool close_stint(struct pace *pace, bool is_suspect, struct outcome *outcome)
{
	const double busy = (double)pace->stint.busy_usec;
	const struct sample sample = { (double)pace->stint.work / busy, pace->stint.shares_by_busy / busy };
	pace->stint = (struct stint){ 0 };

	const struct norm recent = summarize(pace);
	const struct norm usual = pace->first_norm.rate > recent.rate ? pace->first_norm : recent;
	if (sample.share < STARVED_BELOW * usual.share)
		return false;

	/* Squared, since a workload in which two sides must meet needs both on a processor at once. */
	const double share_left = sample.share < usual.share ? sample.share / usual.share : 1;
	const double fair_rate = sample.rate / (share_left * share_left);
	const bool is_slow = fair_rate < SLOW_BELOW * usual.rate && fair_rate < SLOW_BELOW_POOR * usual.poor_rate;
	const bool is_normal = sample.rate >= NORMAL_FROM * usual.rate;
	const bool was_steady = is_steady(pace);
	remember_or_hold(pace, sample, !is_normal || is_suspect);
	if (usual.rate <= 0)
		return false;
	*outcome = (struct outcome){ sample.rate / usual.rate, is_slow, was_steady,
				     usual.good_rate > ERRATIC_BEYOND * usual.poor_rate };
	return is_slow || is_normal;
}

/* Returns whether it is now enough, for the first time in this fall. */
static bool weigh(struct evidence *evidence, const struct outcome *outcome, uint32_t needed, uint64_t now)
{
	if (!outcome->is_slow) {
		evidence->points = outcome->was_steady ? 0 : subtract_or_zero(evidence->points, POINTS_OFF_IF_NORMAL);
		return false;
	}
	if (evidence->points == 0)
		*evidence = (struct evidence){ .since = now, .fraction = outcome->fraction };
	const uint32_t unsteady_points = outcome->was_erratic ? POINTS_IF_ERRATIC : POINTS_IF_SLOW;
	evidence->points =
		smaller(evidence->points + (outcome->was_steady ? (needed + 1) / 2 : unsteady_points), 2 * needed);
	evidence->fraction += (outcome->fraction - evidence->fraction) / 4;
	if (evidence->is_reported || evidence->points < needed || now < evidence->since + LASTING)
		return false;
	evidence->is_reported = true;
	return true;
}

static bool is_on_record(const struct evidence *evidence)
{
	return evidence->is_reported && evidence->points > 0;
}

static void describe(const struct slowdown_detector *detector, const struct evidence *evidence, const char *workload,
		     const char *kind, uint64_t now, struct symptom *symptom)
{
	*symptom = (struct symptom){ .category = SYMPTOM_SLOWDOWN, .check = "slowdown.rate", .count = 1 };
	TEXT_COPY(symptom->workload, workload);
	TEXT_COPY(symptom->kind, kind);
	TEXT_FORMAT(symptom->message, "%s fell to about %.0f%% of what it was, and has stayed there for %s",
		    *workload ? "the rate" : "the rate of most workloads", 100 * evidence->fraction,
		    units_duration(now - evidence->since).text);
	const struct throttle_words reasons = reading_throttle_words(&detector->reading);
	if (*reasons.text)
		TEXT_APPEND(symptom->message, "; the card is throttled: %s", reasons.text);
}

static bool has_one_workload(const struct slowdown_detector *detector)
{
	for (size_t i = 1; i < detector->pace_count; i++)
		if (strcmp(detector->paces[i].workload, detector->paces[0].workload) != 0)
			return false;
	return true;
}

const char *slowdown_detector_suspect(const struct slowdown_detector *detector, uint64_t tested_usec)
{
	return tested_usec < detector->suspect_until ? detector->suspect : "";
}

/* A scope keeps quiet about a fall that a wider one has on record. */
static bool judge_stint(struct slowdown_detector *detector, struct pace *pace, uint64_t now, struct symptom *symptom)
{
	struct evidence *against_workload = &find_pace(detector, pace->workload, NULL)->against_workload;
	struct outcome outcome;
	if (!close_stint(pace, against_workload->points > 0, &outcome))
		return false;
	const struct {
		struct evidence *evidence;
		const char *workload;
		const char *kind;
	} scopes[] = {
		{ &detector->against_device, "", "" },
		{ against_workload, pace->workload, "" },
		{ &pace->against_pair, pace->workload, pace->kind },
	};
	const bool stands_alone = pace->stints_seen >= STINTS_TO_STAND_ALONE || outcome.was_steady;
	const uint32_t needed = MIN_POINTS_TO_REPORT + (uint32_t)detector->pace_count / PAIRS_FOR_ANOTHER_POINT;
	const size_t scope_count = COUNT_OF(scopes) - (stands_alone ? 0 : 1);
	bool is_known = false;
	bool is_new = false;
	const bool is_suspect = strcmp(slowdown_detector_suspect(detector, now), pace->workload) == 0;
	/* A suspect has extra turns, so its stints would outvote the rest of the device. */
	for (size_t i = is_suspect || has_one_workload(detector) ? 1 : 0; i < scope_count; i++) {
		/* However steady it was, one workload does not speak for the device; nor do many share their bad luck.
		 */
		const struct outcome weighed = { outcome.fraction, outcome.is_slow, outcome.was_steady && i > 0,
						 outcome.was_erratic && i > 0 };
		if (weigh(scopes[i].evidence, &weighed, needed, now) && !is_known) {
			describe(detector, scopes[i].evidence, scopes[i].workload, scopes[i].kind, now, symptom);
			is_new = true;
		}
		is_known |= is_on_record(scopes[i].evidence);
	}
	if (is_suspect || (outcome.is_slow && !*slowdown_detector_suspect(detector, now))) {
		const bool is_open = !is_known && !is_on_record(&detector->against_device) && outcome.is_slow;
		TEXT_COPY(detector->suspect, pace->workload);
		if (is_open || is_known)
			detector->suspect_until = is_open ? now + SUSPECT_FOR : 0;
	}
	return is_new;
}

bool slowdown_detector_judge(struct slowdown_detector *detector, uint64_t tested_usec, struct symptom *symptom)
{
	for (size_t i = 0; i < detector->pace_count; i++) {
		struct pace *pace = &detector->paces[i];
		if (pace->stint.busy_usec >= MIN_BUSY && tested_usec >= pace->stint.began + STINT &&
		    judge_stint(detector, pace, tested_usec, symptom))
			return true;
	}
	return false;
}
