#include "report/metrics_readings.h"

#include "base/json_util.h"
#include "base/text.h"
#include "model/measures.h"
#include "report/saved_run.h"

enum life {
	MOMENT, /* left out once the device has ended, as its last value would look like a current one */
	LASTING,
	PEAK,
};

struct sensor_metric {
	const char *name;
	const char *key; /* in the reading */
	enum life life;
	double scale;
	const char *help;
};

/* clang-format off */
static const struct sensor_metric sensor_metrics[] = {
	{ "core_celsius", "core_celsius", MOMENT, 1, "The core's temperature." },
	{ "core_limit_celsius", "core_limit_celsius", MOMENT, 1, "The card's own limit for it." },
	{ "core_peak_celsius", "core_celsius", PEAK, 1, "The core's highest temperature in the run." },
	{ "memory_celsius", "memory_celsius", MOMENT, 1, "The memory's temperature." },
	{ "memory_limit_celsius", "memory_limit_celsius", MOMENT, 1, "The card's own limit for it." },
	{ "memory_peak_celsius", "memory_celsius", PEAK, 1, "The memory's highest temperature in the run." },
	{ "power_watts", "power_watts", MOMENT, 1, "The power drawn." },
	{ "power_limit_watts", "power_limit_watts", MOMENT, 1, "The card's own limit for it." },
	{ "power_default_watts", "power_default_watts", MOMENT, 1, "The limit that the card starts with." },
	{ "power_peak_watts", "power_watts", PEAK, 1, "The highest power in the run." },
	{ "core_hertz", "core_mhz", MOMENT, 1e6, "The core's clock." },
	{ "core_max_hertz", "core_max_mhz", LASTING, 1e6, "The core's highest possible clock." },
	{ "memory_hertz", "memory_mhz", MOMENT, 1e6, "The memory's clock." },
	{ "memory_max_hertz", "memory_max_mhz", LASTING, 1e6, "The memory's highest possible clock." },
	{ "memory_bus_bytes", "memory_bus_bits", LASTING, 0.125, "The width of the memory's bus." },
	{ "memory_used_bytes", "memory_used_bytes", MOMENT, 1, "The card's memory that is in use, by anyone." },
	{ "busy_ratio", "busy_percent", MOMENT, 0.01, "The share of the time in which a kernel ran." },
	{ "processes", "processes", MOMENT, 1, "Processes that compute on the card, ours among them." },
	{ "lost", "lost", LASTING, 1, "1 if the driver cannot reach the card." },

	{ "ecc_enabled", "ecc_enabled", LASTING, 1, "1 if ECC is on." },
	{ "ecc_enabled_by_default", "ecc_enabled_by_default", LASTING, 1, "1 if the model comes with ECC on." },
	{ "ecc_corrected_total", "ecc_corrected", LASTING, 1, "Corrected ECC errors since the driver was loaded." },
	{ "ecc_uncorrected_total", "ecc_uncorrected", LASTING, 1, "Uncorrected ones." },
	{ "ecc_deferred_total", "ecc_deferred", LASTING, 1, "Uncorrected ones that were marked before any read." },
	{ "lifetime_ecc_corrected_total", "lifetime_ecc_corrected", LASTING, 1, "Corrected ones in the card's life." },
	{ "lifetime_ecc_uncorrected_total", "lifetime_ecc_uncorrected", LASTING, 1, "Uncorrected ones in its life." },
	{ "rows_remapped_corrected_total", "rows_remapped_corrected", LASTING, 1, "Rows remapped for corrected errors." },
	{ "rows_remapped_uncorrected_total", "rows_remapped_uncorrected", LASTING, 1, "The same, for uncorrected ones." },
	{ "remap_pending", "remap_pending", LASTING, 1, "1 if a bad row or page stays in use until a reset." },
	{ "remap_failed", "remap_failed", LASTING, 1, "1 if bad memory could not be taken out of use." },
	{ "pages_retired", "pages_retired", LASTING, 1, "Pages of memory that are out of use." },
	{ "pages_retired_limit", "pages_retired_limit", LASTING, 1, "How many of them the vendor allows." },
	{ "pages_uncertain", "pages_uncertain", LASTING, 1, "Bad pages that may still be in use." },
	{ "repair_pending", "repair_pending", LASTING, 1, "1 if a bad channel or compute unit waits for a reset." },
	{ "sram_threshold_exceeded", "sram_threshold_exceeded", LASTING, 1, "1 after too many errors on the chip." },
	{ "inforom_corrupt", "inforom_corrupt", LASTING, 1, "1 if the card's record of its errors is corrupt." },

	{ "pcie_generation", "pcie_generation", MOMENT, 1, "Of the link that falls furthest short; it drops at rest." },
	{ "pcie_max_generation", "pcie_max_generation", MOMENT, 1, "The most that both ends of that link can do." },
	{ "pcie_width", "pcie_width", MOMENT, 1, "The lanes of that link." },
	{ "pcie_max_width", "pcie_max_width", MOMENT, 1, "The most lanes that both of its ends have." },
	{ "pcie_replays_total", "pcie_replays", LASTING, 1, "PCIe packets that were sent again." },
	{ "pcie_corrected_total", "pcie_corrected", LASTING, 1, "Corrected PCIe errors of the card and its ports." },
	{ "pcie_nonfatal_total", "pcie_nonfatal", LASTING, 1, "Uncorrected ones that left the link up." },
	{ "pcie_fatal_total", "pcie_fatal", LASTING, 1, "Fatal ones." },
	{ "pcie_corrected_by_card_total", "pcie_corrected_by_card", LASTING, 1, "Corrected ones, as the card counts." },
	{ "pcie_fatal_by_card_total", "pcie_fatal_by_card", LASTING, 1, "Fatal ones, as the card counts." },
	{ "nvlinks", "nvlinks", LASTING, 1, "The card's NVLinks." },
	{ "nvlinks_down", "nvlinks_down", LASTING, 1, "Those that are down, or have no bridge fitted." },
	{ "nvlink_errors_total", "nvlink_errors", LASTING, 1, "Errors on the others." },

	{ "host_ecc_corrected_total", "host_ecc_corrected", LASTING, 1, "Corrected errors in the host's memory." },
	{ "host_ecc_uncorrected_total", "host_ecc_uncorrected", LASTING, 1, "Uncorrected ones. All cards show the same." },
	{ "worker_resident_bytes", "worker_resident_bytes", MOMENT, 1, "Host memory of the device's worker." },
	{ "worker_device_bytes", "worker_device_bytes", MOMENT, 1, "The worker's memory on the card." },
	{ "worker_descriptors", "worker_descriptors", MOMENT, 1, "The worker's open files." },
	{ "worker_running_seconds_total", "worker_running_usec", MOMENT, 1e-6, "Its threads' time on a processor." },
	{ "worker_queued_seconds_total", "worker_queued_usec", MOMENT, 1e-6, "Their time waiting for one." },
};
/* clang-format on */

/* Readings that are a word, or several. Each is named as in the reading, and the word is a label. */
static const struct word_metric {
	const char *name;
	enum life life;
	const char *label;
	const char *help;
} word_metrics[] = {
	{ "throttle", MOMENT, "reason", "1 for each reason that holds the clocks down." },
	{ "access", LASTING, "mode", "1 for how much of the card this machine has." },
	{ "recovery_action", LASTING, "action", "1 for what the driver asks for." },
	{ "fabric", LASTING, "state", "1 for whether the card has joined its NVSwitches." },
};

static const json_t *reading_of(const json_t *device, enum life life)
{
	if (life == MOMENT && member_is(device, "phase", "ended"))
		return NULL;
	return json_object_get(device, life == PEAK ? "sensors_peak" : "sensors");
}

static void put_number(const struct metric_writer *writer, const struct sensor_metric *metric, const json_t *device)
{
	const json_t *reading = reading_of(device, metric->life);
	const json_t *value = json_object_get(reading, metric->key);
	metric_put(writer, LABELS("device", member_text(device, "id")),
		   json_is_boolean(value) ? json_is_true(value) : metric->scale * saved_number(reading, metric->key));
}

static void put_words(const struct metric_writer *writer, const struct word_metric *metric, const json_t *device)
{
	json_t *value = json_object_get(reading_of(device, metric->life), metric->name);
	json_auto_t *words = json_is_string(value) ? json_pack("[O]", value) : json_incref(value);
	FOR_EACH(word, words)
		metric_put(writer, LABELS("device", member_text(device, "id"), metric->label, text_of(word)), 1);
}

void metrics_write_readings(struct metric_writer *writer, const json_t *devices)
{
	for (size_t i = 0; i < COUNT_OF(sensor_metrics); i++) {
		metric_begin(writer, sensor_metrics[i].name, sensor_metrics[i].help);
		FOR_EACH(device, devices)
			put_number(writer, &sensor_metrics[i], device);
	}
	for (size_t i = 0; i < COUNT_OF(word_metrics); i++) {
		metric_begin(writer, word_metrics[i].name, word_metrics[i].help);
		FOR_EACH(device, devices)
			put_words(writer, &word_metrics[i], device);
	}
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++) {
		char name[128];
		char help[128];
		TEXT_FORMAT(name, "measured_%s", figure->key);
		TEXT_FORMAT(help, "The best of the run: %s.", figure->title);
		metric_begin(writer, name, help);
		FOR_EACH(device, devices)
			metric_put(writer, LABELS("device", member_text(device, "id")),
				   saved_number(json_object_get(device, "measured"), figure->key));
	}
}
