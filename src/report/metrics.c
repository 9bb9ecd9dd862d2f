#include "report/metrics.h"

#include "base/clock.h"
#include "base/json_util.h"
#include "model/verdict.h"
#include "report/metric_writer.h"
#include "report/metrics_readings.h"
#include "report/records.h"
#include "report/saved_run.h"

struct metric {
	const char *name;
	const char *key;
	const char *help;
};

static void put_single(struct metric_writer *writer, const char *name, const char *help, double value)
{
	metric_begin(writer, name, help);
	metric_put(writer, NULL, value);
}

static void write_daemon(struct metric_writer *writer, const json_t *status)
{
	static const char *const states[] = { "idle", "running", "paused" };
	metric_begin(writer, "build_info", "The daemon's version.");
	metric_put(writer, LABELS("version", member_text(status, "version")), 1);
	metric_begin(writer, "state", "1 for the daemon's state.");
	for (size_t i = 0; i < COUNT_OF(states); i++)
		metric_put(writer, LABELS("state", states[i]), member_is(status, "state", states[i]));
	put_single(writer, "store_failing", "1 while results cannot be stored.", !member_is(status, "store_error", ""));
	put_single(writer, "autostart_held", "1 if the machine crashed too often to start a run unasked.",
		   member_flag(status, "autostart_held"));
	put_single(writer, "last_failed_run_id", "The last run that failed, or 0.",
		   (double)member_count(status, "last_failed_run"));
}

static void write_run(struct metric_writer *writer, const json_t *run)
{
	const json_t *plan = json_object_get(run, "plan");
	put_single(writer, "run_id", "The newest run.", saved_number(run, "id"));
	put_single(writer, "run_start_time_seconds", "When it started.",
		   (double)clock_parse(member_text(run, "started")));
	metric_begin(writer, "run_info", "Its label and plan.");
	metric_put(writer,
		   LABELS("label", member_text(plan, "label"), "profile", member_text(plan, "profile"), "duration",
			  member_text(plan, "duration")),
		   1);
	metric_begin(writer, "run_verdict", "1 for the run's verdict.");
	for (enum verdict verdict = VERDICT_PASS; verdict <= VERDICT_FAIL; verdict++)
		metric_put(writer, LABELS("verdict", verdict_name(verdict)),
			   member_is(run, "verdict", verdict_name(verdict)));
	metric_begin(writer, "run_action", "1 for what to do about the run, whose trouble may be no device's.");
	metric_put(writer, LABELS("action", member_text(run, "action")), 1);
}

static void write_judgements(struct metric_writer *writer, const json_t *devices)
{
	metric_begin(writer, "device_verdict", "1 for the device's verdict.");
	FOR_EACH(device, devices)
		for (enum verdict verdict = VERDICT_PASS; verdict <= VERDICT_FAIL; verdict++)
			metric_put(writer,
				   LABELS("device", member_text(device, "id"), "verdict", verdict_name(verdict)),
				   member_is(device, "verdict", verdict_name(verdict)));
	metric_begin(writer, "device_action", "1 for what to do about the device.");
	FOR_EACH(device, devices)
		metric_put(writer, LABELS("device", member_text(device, "id"), "action", member_text(device, "action")),
			   1);
	metric_begin(writer, "device_unwatched", "How many things could not be watched, such as its ECC counts.");
	FOR_EACH(device, devices)
		if (json_object_get(device, "unwatched"))
			metric_put(writer, LABELS("device", member_text(device, "id")),
				   (double)json_array_size(json_object_get(device, "unwatched")));
}

static void write_devices(struct metric_writer *writer, const json_t *devices)
{
	static const struct metric numbers[] = {
		{ "device_index", "index", "The number that selected the device in its last run." },
		{ "device_memory_bytes", "memory_bytes", "The device's memory." },
		{ "device_covered_bytes", "covered_bytes", "Distinct memory verified at least once." },
		{ "device_tested_seconds_total", "tested_seconds", "Time tested, without set-up and pauses." },
		{ "device_failures_total", "failures", "The device's failures, without warnings." },
	};
	metric_begin(writer, "device_info", "What the device is.");
	FOR_EACH(device, devices)
		metric_put(writer,
			   LABELS("device", member_text(device, "id"), "name", member_text(device, "name"), "driver",
				  member_text(device, "driver"), "pci", member_text(device, "pci"), "serial",
				  member_text(device, "serial"), "vbios", member_text(device, "vbios")),
			   1);
	write_judgements(writer, devices);
	metric_begin(writer, "device_testing", "1 while the device is under load.");
	FOR_EACH(device, devices)
		metric_put(writer, LABELS("device", member_text(device, "id")), member_is(device, "phase", "testing"));
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		metric_begin(writer, numbers[i].name, numbers[i].help);
		FOR_EACH(device, devices)
			metric_put(writer, LABELS("device", member_text(device, "id")),
				   saved_number(device, numbers[i].key));
	}
}

static void write_run_ids(struct metric_writer *writer, const json_t *run, const json_t *devices)
{
	metric_begin(writer, "device_run_id", "The last run that tested the device, which its metrics are about.");
	FOR_EACH(device, devices)
		metric_put(writer, LABELS("device", member_text(device, "id")),
			   json_object_get(device, "run") ? saved_number(device, "run") : saved_number(run, "id"));
}

static void write_pairs(struct metric_writer *writer, const json_t *devices)
{
	static const struct metric counters[] = {
		{ "rounds_total", "rounds", "Rounds completed." },
		{ "operations_total", "operations", "Operations verified." },
		{ "moved_bytes_total", "bytes_moved", "Bytes read plus bytes written." },
		{ "verified_bytes_total", "bytes_verified", "Bytes compared with what they should be." },
		{ "failures_total", "failures", "Failures of a workload on a memory kind." },
	};
	for (size_t i = 0; i < COUNT_OF(counters); i++) {
		metric_begin(writer, counters[i].name, counters[i].help);
		FOR_EACH(device, devices)
			FOR_EACH(pair, json_object_get(device, "workloads"))
				metric_put(writer,
					   LABELS("device", member_text(device, "id"), "workload",
						  member_text(pair, "name"), "kind", member_text(pair, "kind")),
					   saved_number(pair, counters[i].key));
	}
}

static void write_records(struct metric_writer *writer, const json_t *records)
{
	json_auto_t *sums = records_summed(records, "class");
	metric_begin(writer, "findings_total",
		     "Failures and warnings by class. Those of the whole run have no device.");
	FOR_EACH(sum, sums)
		metric_put(writer,
			   LABELS("device", member_text(sum, "device"), "class", member_text(sum, "class"), "severity",
				  member_text(sum, "severity")),
			   saved_number(sum, "count"));
}

void report_metrics(const json_t *status, const json_t *records, FILE *out)
{
	struct metric_writer writer = { .out = out };
	const json_t *run = json_object_get(status, "run");
	json_auto_t *devices = json_array();
	json_array_extend(devices, json_object_get(run, "devices"));
	json_array_extend(devices, json_object_get(status, "earlier_devices"));
	write_daemon(&writer, status);
	if (!json_is_object(run))
		return;
	write_run(&writer, run);
	write_devices(&writer, devices);
	write_run_ids(&writer, run, devices);
	write_pairs(&writer, devices);
	write_records(&writer, records);
	metrics_write_readings(&writer, devices);
}
