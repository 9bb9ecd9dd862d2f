#include "health/error_counts.h"

#include <inttypes.h>

#include "base/text.h"

/* One error may show in several counts, and not in the same reading. So the count that grew most speaks for all. */
static const struct {
	const char *check;
	const char *noun;
	enum symptom_class category;
	uint32_t source_count;
	enum sensor sources[3];
} checks[HARDWARE_COUNT_CHECKS] = {
	{ "card.ecc_uncorrected",
	  "uncorrected ECC error",
	  SYMPTOM_HARDWARE_FAILURE,
	  3,
	  { SENSOR_ECC_UNCORRECTED, SENSOR_LIFETIME_ECC_UNCORRECTED, SENSOR_ROWS_REMAPPED_UNCORRECTED } },
	{ "card.remap_failed", "failed row remapping", SYMPTOM_HARDWARE_FAILURE, 1, { SENSOR_REMAP_FAILED } },
	{ "card.ecc_corrected",
	  "corrected ECC error",
	  SYMPTOM_HARDWARE_WARNING,
	  2,
	  { SENSOR_ECC_CORRECTED, SENSOR_LIFETIME_ECC_CORRECTED } },
	{ "card.remapped",
	  "row remapping",
	  SYMPTOM_HARDWARE_WARNING,
	  3,
	  { SENSOR_ROWS_REMAPPED_CORRECTED, SENSOR_ROWS_REMAPPED_UNCORRECTED, SENSOR_REMAP_PENDING } },
	{ "card.pcie_replays", "PCIe replay", SYMPTOM_HARDWARE_WARNING, 1, { SENSOR_PCIE_REPLAYS } },
};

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

size_t error_tracker_take(struct error_tracker *tracker, const struct reading *reading,
			  struct symptom symptoms[MAX_HARDWARE_SYMPTOMS])
{
	size_t found = 0;
	for (size_t c = 0; c < COUNT_OF(checks); c++) {
		uint64_t total = 0;
		for (size_t s = 0; s < checks[c].source_count; s++) {
			const enum sensor source = checks[c].sources[s];
			const uint64_t grown = follow(tracker, source, reading->of[source]);
			total = larger(total, grown);
		}
		if (total == tracker->reported[c])
			continue;
		const uint64_t count = total - tracker->reported[c];
		tracker->reported[c] = total;
		struct symptom *symptom = &symptoms[found++];
		*symptom = (struct symptom){ .category = checks[c].category, .check = checks[c].check, .count = count };
		TEXT_FORMAT(symptom->message, "the card counted %" PRIu64 " new %s%s", count, checks[c].noun,
			    text_plural(count));
	}

	if (reading->of[SENSOR_LOST].value && !tracker->latest.of[SENSOR_LOST].value)
		symptoms[found++] = (struct symptom){ .category = SYMPTOM_DEVICE_LOST,
						      .check = "card.lost",
						      .count = 1,
						      .message = "the driver can no longer reach the card" };
	tracker->latest.of[SENSOR_LOST] = reading->of[SENSOR_LOST];
	return found;
}

bool hardware_describe_past(const struct reading *first, char sentence[SENTENCE_SIZE])
{
	*sentence = '\0';
	for (size_t c = 0; c < COUNT_OF(checks); c++) {
		uint64_t count = 0;
		for (size_t s = 0; s < checks[c].source_count; s++)
			count = larger(count, first->of[checks[c].sources[s]].value);
		if (count)
			text_append(sentence, SENTENCE_SIZE, "%s %" PRIu64 " %s%s",
				    *sentence ? "," : "before this run, the card had counted", count, checks[c].noun,
				    text_plural(count));
	}
	return *sentence;
}

/* An ECC count that has been followed all along would show any new error. Not every error remaps a row. */
bool hardware_baseline_hides_failure(const struct error_tracker *tracker, const struct reading *reading)
{
	for (size_t c = 0; c < COUNT_OF(checks); c++) {
		bool is_followed = false;
		bool has_errors = false;
		for (const enum sensor *source = checks[c].sources; source < checks[c].sources + checks[c].source_count;
		     source++) {
			is_followed |= tracker->latest.of[*source].known && *source != SENSOR_ROWS_REMAPPED_UNCORRECTED;
			has_errors |= reading->of[*source].value && !tracker->latest.of[*source].known;
		}
		if (checks[c].category == SYMPTOM_HARDWARE_FAILURE && has_errors && !is_followed)
			return true;
	}
	return false;
}
