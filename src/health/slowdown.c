#include "health/slowdown.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"

#define INTERVAL (2 * SECOND) /* a pair's rate is measured over about one turn */
#define MIN_BUSY (20 * MSEC)
#define MIN_FALL (25 * SECOND)
#define SUSPECT_FOR (3 * INTERVAL)

#define SLOW_BELOW 0.4      /* of the median rate */
#define SLOW_BELOW_POOR 0.7 /* of a poor rate, as well */
#define NORMAL_FROM 0.6
#define STARVED_BELOW 0.6  /* of the usual share of the processor */
#define STEADY_WITHIN 1.2  /* from the lowest rate to the highest */
#define ERRATIC_BEYOND 3.5 /* from a poor rate to a good one */

enum {
	SAMPLES_KEPT = 31,
	SAMPLES_TO_TRUST = 5,     /* until then, slow ones count towards the norm too */
	MAX_SAMPLES_IN_DOUBT = 8, /* more would push out the history, should the fall end */
	SAMPLES_TO_BE_STEADY = 6,
	SAMPLES_TO_JUDGE_ALONE = 16, /* fewer may all have been lucky, so they count only for the whole workload */

	POINTS_IF_SLOW = 2,
	POINTS_IF_ERRATIC = 1,
	POINTS_OFF_IF_NORMAL = 4,
	MIN_POINTS_TO_REPORT = 16,
	PAIRS_FOR_ANOTHER_POINT = 4, /* many pairs are many chances of bad luck */
};

/* Against one pair, one workload or the device. A wider scope sees more samples, and so knows sooner. */
struct evidence {
	uint32_t points;
	uint64_t since;
	double fraction; /* of the median rate, over the last few slow samples */
	bool is_reported;
};

struct sample {
	double rate;
	double share; /* how much of the time that it wanted a processor the worker had one */
};

/* What is usual for a pair. */
struct norm {
	size_t count;     /* of samples */
	double rate;      /* the median */
	double poor_rate; /* which one sample in eight falls short of; round sizes alone can put it far below */
	double share;     /* the mean, in the samples that reached the median */
	bool is_steady;
	bool is_erratic;
};

struct pair_history {
	char workload[NAME_SIZE];
	char kind[NAME_SIZE];
	struct interval {
		uint64_t began;
		uint64_t work;
		uint64_t busy_usec;
		double weighted_shares; /* the sum of each report's share times its busy time */
	} open;
	struct sample samples[SAMPLES_KEPT];
	uint64_t sample_count;
	uint64_t samples_in_doubt; /* in a row */
	struct norm norm;
	struct norm first_norm; /* the least that the norm can be, or a gradual fall would become usual */
	struct evidence against_pair;
	struct evidence against_workload; /* kept by the workload's first pair */
};

struct slowdown_detector {
	struct pair_history *pairs;
	size_t pair_count;
	bool has_many_workloads;
	struct evidence against_device;
	char suspect[NAME_SIZE];
	uint64_t suspect_until;
	struct reading reading;
	uint64_t read_at;
	double lost_share; /* 1 less the share, as of the latest reading */
};

struct slowdown_detector *slowdown_detector_new(void)
{
	return heap_zeroed(1, sizeof(struct slowdown_detector));
}

void slowdown_detector_free(struct slowdown_detector *detector)
{
	if (detector)
		free(detector->pairs);
	free(detector);
}

void slowdown_detector_take_reading(struct slowdown_detector *detector, const struct reading *reading, uint64_t now)
{
	const struct maybe *of = reading->of;
	const struct maybe *before = detector->reading.of;
	const int64_t ran = (int64_t)(of[SENSOR_WORKER_RUNNING_USEC].value - before[SENSOR_WORKER_RUNNING_USEC].value);
	const int64_t waited = (int64_t)(of[SENSOR_WORKER_QUEUED_USEC].value - before[SENSOR_WORKER_QUEUED_USEC].value);
	/* A worker that mostly sleeps loses little by waiting, so the wait is set against the elapsed time at least. */
	if (before[SENSOR_WORKER_RUNNING_USEC].known && ran >= 0 && waited >= 0 && now > detector->read_at)
		detector->lost_share =
			(double)waited / (double)larger((uint64_t)ran + (uint64_t)waited, now - detector->read_at);
	detector->reading = *reading;
	detector->read_at = now;
}

/* With no kind, the workload's first pair. */
static struct pair_history *find_pair(const struct slowdown_detector *detector, const char *workload, const char *kind)
{
	for (size_t i = 0; i < detector->pair_count; i++)
		if (strcmp(detector->pairs[i].workload, workload) == 0 &&
		    (!kind || strcmp(detector->pairs[i].kind, kind) == 0))
			return &detector->pairs[i];
	return NULL;
}

void slowdown_detector_take_work(struct slowdown_detector *detector, const char *workload, const char *kind,
				 uint64_t work, uint64_t busy_usec, uint64_t tested_usec)
{
	if (busy_usec == 0)
		return;
	struct pair_history *pair = find_pair(detector, workload, kind);
	if (!pair) {
		detector->pairs = heap_resize(detector->pairs, detector->pair_count + 1, sizeof *pair);
		pair = memset(&detector->pairs[detector->pair_count++], 0, sizeof *pair);
		TEXT_COPY(pair->workload, workload);
		TEXT_COPY(pair->kind, kind);
		detector->has_many_workloads |= strcmp(detector->pairs[0].workload, workload) != 0;
	}
	if (pair->open.busy_usec == 0)
		pair->open.began = tested_usec;
	pair->open.work += work;
	pair->open.busy_usec += busy_usec;
	pair->open.weighted_shares += (1 - detector->lost_share) * (double)busy_usec;
}

static int compare_rates(const void *first, const void *second)
{
	const double one = ((const struct sample *)first)->rate;
	const double other = ((const struct sample *)second)->rate;
	return (one > other) - (one < other);
}

static struct norm summarize(const struct pair_history *pair)
{
	struct sample sorted[SAMPLES_KEPT];
	const size_t count = smaller(pair->sample_count, SAMPLES_KEPT);
	qsort(memcpy(sorted, pair->samples, sizeof sorted), count, sizeof *sorted, compare_rates);

	const size_t middle = count / 2;
	/* Never the very lowest: one stall, such as for a compiler, would hide every fall. */
	const size_t poor = smaller(larger(count / 8, 1), middle);
	struct norm norm = {
		.count = count,
		.rate = sorted[middle].rate,
		.poor_rate = sorted[poor].rate,
		.is_steady = count >= SAMPLES_TO_BE_STEADY && sorted[count - 1].rate <= STEADY_WITHIN * sorted[0].rate,
		.is_erratic = sorted[count - 1 - poor].rate > ERRATIC_BEYOND * sorted[poor].rate,
	};
	for (size_t i = middle; i < count; i++)
		norm.share += sorted[i].share / (double)(count - middle);
	return norm;
}

/* While the rate is in doubt the norm stands still, so that a fall is held against what came before it. */
static void remember(struct pair_history *pair, struct sample sample, bool is_in_doubt)
{
	pair->samples_in_doubt = is_in_doubt && pair->sample_count >= SAMPLES_TO_TRUST ? pair->samples_in_doubt + 1 : 0;
	if (pair->samples_in_doubt > MAX_SAMPLES_IN_DOUBT)
		return;
	/* A fall may have begun within this sample, so it has no say in whether the rate is steady. */
	const bool was_steady = pair->sample_count > 0 && summarize(pair).is_steady;
	pair->samples[pair->sample_count++ % SAMPLES_KEPT] = sample;
	const struct norm recent = summarize(pair);
	if (pair->sample_count == SAMPLES_KEPT)
		pair->first_norm = recent;
	if (pair->samples_in_doubt > 0)
		return;
	pair->norm = pair->first_norm.rate > recent.rate ? pair->first_norm : recent;
	pair->norm.is_steady = was_steady;
}

/* A negative `points` takes some off. Returns whether there are now enough, for the first time in this fall. */
static bool add_points(struct evidence *evidence, int32_t points, uint32_t needed, double fraction, uint64_t now)
{
	if (points < 0) {
		evidence->points = subtract_or_zero(evidence->points, (uint32_t)-points);
		return false;
	}
	if (evidence->points == 0)
		*evidence = (struct evidence){ .since = now, .fraction = fraction };
	evidence->points = smaller(evidence->points + (uint32_t)points, 2 * needed);
	evidence->fraction += (fraction - evidence->fraction) / 4;
	if (evidence->is_reported || evidence->points < needed || now < evidence->since + MIN_FALL)
		return false;
	evidence->is_reported = true;
	return true;
}

static bool is_on_record(const struct evidence *evidence)
{
	return evidence->is_reported && evidence->points > 0;
}

const char *slowdown_detector_suspect(const struct slowdown_detector *detector, uint64_t tested_usec)
{
	return tested_usec < detector->suspect_until ? detector->suspect : "";
}

/* Returns the widest scope whose evidence has just become enough, unless a wider one has the fall on record. */
static const struct evidence *score(struct slowdown_detector *detector, struct pair_history *pair,
				    struct evidence *against_workload, bool is_slow, double fraction, uint64_t now)
{
	const uint32_t needed = MIN_POINTS_TO_REPORT + (uint32_t)detector->pair_count / PAIRS_FOR_ANOTHER_POINT;
	const int32_t plain = is_slow ? POINTS_IF_SLOW : -POINTS_OFF_IF_NORMAL;
	int32_t points = is_slow && pair->norm.is_erratic ? POINTS_IF_ERRATIC : plain;
	if (pair->norm.is_steady)
		points = is_slow ? (int32_t)(needed + 1) / 2 : INT16_MIN;

	const struct evidence *found = NULL;
	const char *suspect = slowdown_detector_suspect(detector, now);
	const bool is_suspect = strcmp(suspect, pair->workload) == 0;
	/* A suspect has extra turns, so its samples would outvote the rest of the device. */
	if (!is_suspect && detector->has_many_workloads &&
	    add_points(&detector->against_device, plain, needed, fraction, now))
		found = &detector->against_device;
	bool is_known = is_on_record(&detector->against_device);
	if (add_points(against_workload, points, needed, fraction, now) && !is_known)
		found = against_workload;
	is_known |= is_on_record(against_workload);
	if ((pair->norm.count >= SAMPLES_TO_JUDGE_ALONE || pair->norm.is_steady) &&
	    add_points(&pair->against_pair, points, needed, fraction, now) && !is_known)
		found = &pair->against_pair;
	is_known |= is_on_record(&pair->against_pair);

	if (is_slow && (is_suspect || !*suspect)) {
		TEXT_COPY(detector->suspect, pair->workload);
		detector->suspect_until = is_known ? 0 : now + SUSPECT_FOR;
	}
	return found;
}

/* A sample proves nothing if it is the first, lies between slow and normal, or lacked the processor. */
static const struct evidence *close_interval(struct slowdown_detector *detector, struct pair_history *pair,
					     uint64_t now)
{
	const double busy = (double)pair->open.busy_usec;
	const struct sample sample = { (double)pair->open.work / busy, pair->open.weighted_shares / busy };
	const struct norm usual = pair->norm;
	pair->open = (struct interval){ 0 };
	if (sample.share < STARVED_BELOW * usual.share)
		return NULL;

	/* Squared, since a workload in which two sides must meet needs both on a processor at once. */
	const double share_left = sample.share < usual.share ? sample.share / usual.share : 1;
	const double fair_rate = sample.rate / (share_left * share_left);
	const bool is_slow = fair_rate < SLOW_BELOW * usual.rate && fair_rate < SLOW_BELOW_POOR * usual.poor_rate;
	const bool is_normal = sample.rate >= NORMAL_FROM * usual.rate;
	struct evidence *against_workload = &find_pair(detector, pair->workload, NULL)->against_workload;
	const struct evidence *found = NULL;
	const bool was_in_doubt = against_workload->points > 0;
	if (usual.rate > 0 && (is_slow || is_normal))
		found = score(detector, pair, against_workload, is_slow, sample.rate / usual.rate, now);
	remember(pair, sample, !is_normal || was_in_doubt);
	return found;
}

bool slowdown_detector_judge(struct slowdown_detector *detector, uint64_t tested_usec, struct failure *failure)
{
	for (size_t i = 0; i < detector->pair_count; i++) {
		struct pair_history *pair = &detector->pairs[i];
		const bool is_due = pair->open.busy_usec >= MIN_BUSY && tested_usec >= pair->open.began + INTERVAL;
		const struct evidence *found = is_due ? close_interval(detector, pair, tested_usec) : NULL;
		if (!found)
			continue;
		const bool is_of_device = found == &detector->against_device;
		const struct throttle_words reasons = reading_throttle_words(&detector->reading);
		*failure = failure_make("slowdown.rate",
					"%s fell to about %.0f%% of what it was, and has stayed there for %s%s%s",
					is_of_device ? "the rate of most workloads" : "the rate", 100 * found->fraction,
					units_duration(tested_usec - found->since).text,
					*reasons.text ? "; the card is throttled: " : "", reasons.text);
		TEXT_COPY(failure->workload, is_of_device ? "" : pair->workload);
		TEXT_COPY(failure->kind, found == &pair->against_pair ? pair->kind : "");
		return true;
	}
	return false;
}
