#include "health/error_counts.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

#define END SENSOR_COUNT

enum {
	READINGS_PER_MINUTE = 120
};

/* One error may show in several counts, and not in the same reading. So the count that grew most speaks for all. */
static const struct {
	const char *check;
	const char *noun;
	enum sensor sources[4]; /* END follows the last */
	uint64_t tolerated;     /* a minute */
} checks[COUNTER_CHECKS] = {
	{ "card.ecc_uncorrected",
	  "uncorrected ECC error",
	  { SENSOR_ECC_UNCORRECTED, SENSOR_LIFETIME_ECC_UNCORRECTED, SENSOR_ROWS_REMAPPED_UNCORRECTED, END },
	  0 },
	{ "card.ecc_deferred", "deferred uncorrected ECC error", { SENSOR_ECC_DEFERRED, END }, 0 },
	{ "card.pcie_fatal", "fatal PCIe error", { SENSOR_PCIE_FATAL, SENSOR_PCIE_FATAL_BY_CARD, END }, 0 },
	{ "card.ecc_corrected",
	  "corrected ECC error",
	  { SENSOR_ECC_CORRECTED, SENSOR_LIFETIME_ECC_CORRECTED, END },
	  0 },
	{ "card.remapped",
	  "memory remapping",
	  { SENSOR_ROWS_REMAPPED_CORRECTED, SENSOR_ROWS_REMAPPED_UNCORRECTED, SENSOR_PAGES_RETIRED, END },
	  0 },
	/* A sound link has a replay now and then. This is the rate that NVIDIA allows. */
	{ "card.pcie_replays", "PCIe replay", { SENSOR_PCIE_REPLAYS, END }, 8 },
	{ "card.pcie_errors", "PCIe error", { SENSOR_PCIE_CORRECTED, SENSOR_PCIE_NONFATAL, END }, 0 },
	/* The card may count a few each time that the link changes its speed. */
	{ "card.pcie_errors", "corrected PCIe error", { SENSOR_PCIE_CORRECTED_BY_CARD, END }, 20 },
	{ "card.nvlink_errors", "NVLink error", { SENSOR_NVLINK_ERRORS, END }, 0 },
	{ "host.memory_uncorrected", "uncorrected memory error", { SENSOR_HOST_ECC_UNCORRECTED, END }, 0 },
	{ "host.memory_corrected", "corrected memory error", { SENSOR_HOST_ECC_CORRECTED, END }, 0 },
};

bool check_is_of_host(const char *check)
{
	return strncmp(check, "host.", strlen("host.")) == 0;
}

/* A count that falls has started again from zero, so all that it holds is new. */
static uint64_t follow(struct error_tracker *tracker, enum sensor sensor, struct maybe count)
{
	struct maybe *latest = &tracker->latest.of[sensor];
	if (count.known && latest->known)
		tracker->grown[sensor] += count.value < latest->value ? count.value : count.value - latest->value;
	if (count.known)
		*latest = count;
	return tracker->grown[sensor];
}

/* Each error adds to a load, which falls at the tolerated rate. A minute's worth may come at once. */
static bool is_tolerated(struct error_tracker *tracker, size_t check, uint64_t total)
{
	const uint64_t new_errors = smaller(total - tracker->seen[check], UINT32_MAX);
	uint64_t *load = &tracker->load[check];
	tracker->seen[check] = total;
	*load = subtract_or_zero(*load, checks[check].tolerated) + new_errors * READINGS_PER_MINUTE;
	return *load <= checks[check].tolerated * READINGS_PER_MINUTE;
}

size_t error_tracker_take(struct error_tracker *tracker, const struct reading *reading,
			  struct failure failures[MAX_COUNTER_FAILURES])
{
	size_t found = 0;
	for (size_t c = 0; c < COUNT_OF(checks); c++) {
		uint64_t total = 0;
		for (const enum sensor *source = checks[c].sources; *source != END; source++)
			total = larger(total, follow(tracker, *source, reading->of[*source]));
		if (is_tolerated(tracker, c, total) || total == tracker->reported[c])
			continue;
		const uint64_t count = total - tracker->reported[c];
		tracker->reported[c] = total;
		failures[found] = failure_make(checks[c].check, "the %s counted %" PRIu64 " new %s%s",
					       check_is_of_host(checks[c].check) ? "host" : "card", count,
					       checks[c].noun, text_plural(count));
		failures[found++].count = count;
	}

	if (reading->of[SENSOR_LOST].value && !tracker->latest.of[SENSOR_LOST].value)
		failures[found++] = failure_make("card.lost", "the driver can no longer reach the card");
	tracker->latest.of[SENSOR_LOST] = reading->of[SENSOR_LOST];
	return found;
}

bool error_counts_describe_past(const struct reading *first, char sentence[SENTENCE_SIZE])
{
	*sentence = '\0';
	for (size_t c = 0; c < COUNT_OF(checks); c++) {
		uint64_t count = 0;
		for (const enum sensor *source = checks[c].sources; *source != END; source++)
			count = larger(count, first->of[*source].value);
		if (count && !check_is_of_host(checks[c].check))
			text_append(sentence, SENTENCE_SIZE, "%s %" PRIu64 " %s%s",
				    *sentence ? "," : "before this run, the card had counted", count, checks[c].noun,
				    text_plural(count));
	}
	return *sentence;
}

/* An ECC count that has been followed all along would show any new error. Not every error remaps a row. */
bool error_tracker_would_excuse(const struct error_tracker *tracker, const struct reading *reading)
{
	for (size_t c = 0; c < COUNT_OF(checks); c++) {
		bool is_followed = false;
		bool has_errors = false;
		for (const enum sensor *source = checks[c].sources; *source != END; source++) {
			is_followed |= tracker->latest.of[*source].known && *source != SENSOR_ROWS_REMAPPED_UNCORRECTED;
			has_errors |= reading->of[*source].value && !tracker->latest.of[*source].known;
		}
		if (check_find(checks[c].check)->severity == SEVERITY_FAILURE && has_errors && !is_followed)
			return true;
	}
	return false;
}
