#include "report/metrics.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "model/verdict.h"
#include "report/records.h"
#include "report/saved_run.h"

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct writer {
	FILE *out;
	const char *name; /* of the metric being written */
};

struct metric {
	const char *name;
	const char *key;
	const char *help;
};

static void begin(struct writer *writer, const char *name, const char *help)
{
	const char *suffix = strrchr(name, '_');
	writer->name = name;
	fprintf(writer->out, "# HELP svmsoak_%s %s\n# TYPE svmsoak_%s %s\n", name, help, name,
		suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
}

static void write_label_value(const char *raw, FILE *out)
{
	char text[1024];
	TEXT_COPY(text, raw);
	for (const char *next = text; *next; next++) {
		if (*next == '"' || *next == '\\')
			fputc('\\', out);
		fputc(*next, out);
	}
}

/* `labels` has names and values in turn, or is NULL. What is unknown is left out. */
static void put(const struct writer *writer, const char *const *labels, double value)
{
	if (isnan(value))
		return;
	fprintf(writer->out, "svmsoak_%s", writer->name);
	for (const char *const *label = labels; label && *label; label += 2) {
		fprintf(writer->out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
		write_label_value(label[1], writer->out);
		fputc('"', writer->out);
	}
	fprintf(writer->out, "%s %.16g\n", labels ? "}" : "", value);
}

static void put_single(struct writer *writer, const char *name, const char *help, double value)
{
	begin(writer, name, help);
	put(writer, NULL, value);
}

static void write_daemon(struct writer *writer, const json_t *status)
{
	static const char *const states[] = { "idle", "running", "paused" };
	begin(writer, "build_info", "The daemon's version.");
	put(writer, LABELS("version", member_text(status, "version")), 1);
	begin(writer, "state", "1 for the daemon's state.");
	for (size_t i = 0; i < COUNT_OF(states); i++)
		put(writer, LABELS("state", states[i]), member_is(status, "state", states[i]));
	put_single(writer, "store_failing", "1 while results cannot be stored.", !member_is(status, "store_error", ""));
	put_single(writer, "autostart_held", "1 if the machine crashed too often to start a run unasked.",
		   member_flag(status, "autostart_held"));
	put_single(writer, "last_failed_run_id", "The last run that failed, or 0.",
		   (double)member_count(status, "last_failed_run"));
}

static void write_run(struct writer *writer, const json_t *run)
{
	const json_t *plan = json_object_get(run, "plan");
	put_single(writer, "run_id", "The newest run, which the other metrics are about.", saved_number(run, "id"));
	put_single(writer, "run_start_time_seconds", "When it started.",
		   (double)clock_parse(member_text(run, "started")));
	begin(writer, "run_info", "Its label and plan.");
	put(writer,
	    LABELS("label", member_text(plan, "label"), "profile", member_text(plan, "profile"), "duration",
		   member_text(plan, "duration")),
	    1);
	begin(writer, "run_verdict", "1 for the run's verdict.");
	for (enum verdict verdict = VERDICT_PASS; verdict <= VERDICT_FAIL; verdict++)
		put(writer, LABELS("verdict", verdict_name(verdict)), member_is(run, "verdict", verdict_name(verdict)));
}

static void write_judgements(struct writer *writer, const json_t *devices)
{
	begin(writer, "device_verdict", "1 for the device's verdict.");
	FOR_EACH(device, devices)
		for (enum verdict verdict = VERDICT_PASS; verdict <= VERDICT_FAIL; verdict++)
			put(writer, LABELS("device", member_text(device, "id"), "verdict", verdict_name(verdict)),
			    member_is(device, "verdict", verdict_name(verdict)));
	begin(writer, "device_action", "1 for what to do about the device.");
	FOR_EACH(device, devices)
		put(writer, LABELS("device", member_text(device, "id"), "action", member_text(device, "action")), 1);
	begin(writer, "device_unwatched", "How many things could not be watched, such as its ECC counts.");
	FOR_EACH(device, devices)
		if (json_object_get(device, "unwatched"))
			put(writer, LABELS("device", member_text(device, "id")),
			    (double)json_array_size(json_object_get(device, "unwatched")));
}

static void write_devices(struct writer *writer, const json_t *devices)
{
	static const struct metric numbers[] = {
		{ "device_memory_bytes", "memory_bytes", "The device's memory." },
		{ "device_covered_bytes", "covered_bytes", "Distinct memory verified at least once." },
		{ "device_tested_seconds_total", "tested_seconds", "Time tested, without set-up and pauses." },
		{ "device_failures_total", "failures", "The device's failures, without warnings." },
	};
	begin(writer, "device_info", "What the device is.");
	FOR_EACH(device, devices)
		put(writer,
		    LABELS("device", member_text(device, "id"), "name", member_text(device, "name"), "driver",
			   member_text(device, "driver"), "pci", member_text(device, "pci"), "serial",
			   member_text(device, "serial"), "vbios", member_text(device, "vbios")),
		    1);
	write_judgements(writer, devices);
	begin(writer, "device_testing", "1 while the device is under load.");
	FOR_EACH(device, devices)
		put(writer, LABELS("device", member_text(device, "id")), member_is(device, "phase", "testing"));
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		begin(writer, numbers[i].name, numbers[i].help);
		FOR_EACH(device, devices)
			put(writer, LABELS("device", member_text(device, "id")), saved_number(device, numbers[i].key));
	}
}

static void write_pairs(struct writer *writer, const json_t *devices)
{
	static const struct metric counters[] = {
		{ "rounds_total", "rounds", "Rounds completed." },
		{ "operations_total", "operations", "Operations verified." },
		{ "moved_bytes_total", "bytes_moved", "Bytes read plus bytes written." },
		{ "verified_bytes_total", "bytes_verified", "Bytes compared with what they should be." },
		{ "failures_total", "failures", "Failures of a workload on a memory kind." },
	};
	for (size_t i = 0; i < COUNT_OF(counters); i++) {
		begin(writer, counters[i].name, counters[i].help);
		FOR_EACH(device, devices)
			FOR_EACH(pair, json_object_get(device, "workloads"))
				put(writer,
				    LABELS("device", member_text(device, "id"), "workload", member_text(pair, "name"),
					   "kind", member_text(pair, "kind")),
				    saved_number(pair, counters[i].key));
	}
}

static void write_records(struct writer *writer, const json_t *records)
{
	json_auto_t *sums = records_summed(records, "class");
	begin(writer, "findings_total", "Failures and warnings by class. Those of the whole run have no device.");
	FOR_EACH(sum, sums)
		put(writer,
		    LABELS("device", member_text(sum, "device"), "class", member_text(sum, "class"), "severity",
			   member_text(sum, "severity")),
		    saved_number(sum, "count"));
}

static void write_sensors(struct writer *writer, const json_t *devices)
{
	static const struct {
		struct metric metric;
		double scale;
	} sensors[] = {
		{ { "core_celsius", "core_celsius", "The core's temperature." }, 1 },
		{ { "core_limit_celsius", "core_limit_celsius", "The card's own limit for it." }, 1 },
		{ { "memory_celsius", "memory_celsius", "The memory's temperature." }, 1 },
		{ { "memory_limit_celsius", "memory_limit_celsius", "The card's own limit for it." }, 1 },
		{ { "power_watts", "power_watts", "The power drawn." }, 1 },
		{ { "power_limit_watts", "power_limit_watts", "The card's own limit for it." }, 1 },
		{ { "core_hertz", "core_mhz", "The core's clock." }, 1e6 },
		{ { "memory_hertz", "memory_mhz", "The memory's clock." }, 1e6 },
		{ { "ecc_corrected_total", "ecc_corrected", "Corrected ECC errors since the driver was loaded." }, 1 },
		{ { "ecc_uncorrected_total", "ecc_uncorrected", "Uncorrected ones." }, 1 },
		{ { "pcie_replays_total", "pcie_replays", "PCIe packets that were sent again." }, 1 },
	};
	for (size_t i = 0; i < COUNT_OF(sensors); i++) {
		begin(writer, sensors[i].metric.name, sensors[i].metric.help);
		FOR_EACH(device, devices) {
			/* The last reading of a device that has ended would look like a current one. */
			if (!member_is(device, "phase", "ended"))
				put(writer, LABELS("device", member_text(device, "id")),
				    sensors[i].scale * saved_sensor(device, sensors[i].metric.key));
		}
	}
}

void report_metrics(const json_t *status, const json_t *records, FILE *out)
{
	struct writer writer = { .out = out };
	const json_t *run = json_object_get(status, "run");
	const json_t *devices = json_object_get(run, "devices");
	write_daemon(&writer, status);
	if (!json_is_object(run))
		return;
	write_run(&writer, run);
	write_devices(&writer, devices);
	write_pairs(&writer, devices);
	write_records(&writer, records);
	write_sensors(&writer, devices);
}
