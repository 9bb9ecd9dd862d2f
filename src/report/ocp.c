/* A step for each pair of each device, and one for the device as a whole. */
#include <math.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/measures.h"
#include "report/ci_formats.h"
#include "report/records.h"
#include "report/saved_run.h"

struct stream {
	FILE *out;
	const json_t *run;
	json_int_t sequence;
	struct timestamp now;
	uint64_t step;
	struct quantity hardware_id;
};

/* These take the references. */
static void emit(struct stream *stream, const char *type, json_t *artifact)
{
	json_auto_t *line = json_pack("{sosIss}", type, artifact, "sequenceNumber", stream->sequence++, "timestamp",
				      stream->now.text);
	json_dumpf(line, stream->out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_OUTPUT_FLAGS);
	fputc('\n', stream->out);
}

static void emit_for_run(struct stream *stream, const char *type, json_t *content)
{
	emit(stream, "testRunArtifact", json_pack("{so}", type, content));
}

static void emit_for_step(struct stream *stream, const char *type, json_t *content)
{
	emit(stream, "testStepArtifact",
	     json_pack("{ssso}", "testStepId", units_decimal(stream->step).text, type, content));
}

static json_t *make_log(const char *severity, const char *message)
{
	return json_pack("{ssss}", "severity", severity, "message", message);
}

static void add_software(json_t *list, const char *name, const char *type, const char *version)
{
	if (*version)
		json_array_append_new(list, json_pack("{ssssssss}", "softwareInfoId",
						      units_decimal(json_array_size(list)).text, "name", name,
						      "softwareType", type, "version", version));
}

static json_t *describe_machine(const json_t *run)
{
	const json_t *host = json_object_get(run, "host");
	const json_t *devices = json_object_get(run, "devices");
	json_t *hardware = json_array();
	json_t *software = json_array();
	add_software(software, "kernel", "SYSTEM", member_text(host, "kernel"));
	for (size_t i = 0; i < json_array_size(devices); i++) {
		const json_t *device = json_array_get(devices, i);
		json_t *info = json_pack("{ssss}", "hardwareInfoId", units_decimal(i).text, "name",
					 member_text(device, "name"));
		member_set_text(info, "location", member_text(device, "pci"));
		member_set_text(info, "serialNumber", member_text(device, "serial"));
		member_set_text(info, "partType", member_text(device, "type"));
		json_array_append_new(hardware, info);

		char name[128];
		TEXT_FORMAT(name, "driver of %s", saved_device_title(device).text);
		add_software(software, name, "SYSTEM", member_text(device, "driver"));
		TEXT_FORMAT(name, "VBIOS of %s", saved_device_title(device).text);
		add_software(software, name, "FIRMWARE", member_text(device, "vbios"));
	}
	return json_pack("{sssssoso}", "dutInfoId", member_text(host, "name"), "name", member_text(host, "name"),
			 "hardwareInfos", hardware, "softwareInfos", software);
}

static void start_run(struct stream *stream)
{
	json_t *parameters = json_object();
	const char *key = NULL;
	json_t *value = NULL;
	json_object_foreach(json_object_get(stream->run, "plan"), key, value)
		if (!json_is_null(value))
			json_object_set(parameters, key, value);
	emit(stream, "schemaVersion", json_pack("{sisi}", "major", 2, "minor", 0));
	emit_for_run(stream, "testRunStart",
		     json_pack("{ss ss ss so so s{sI}}", "name", "svmsoak", "version", PACKAGE_VERSION, "commandLine",
			       member_flag(stream->run, "check") ? "svmsoak check" : "svmsoak run", "parameters",
			       parameters, "dutInfo", describe_machine(stream->run), "metadata", "run",
			       (json_int_t)member_count(stream->run, "id")));
}

static void measure(struct stream *stream, const json_t *holder, const char *key, const char *unit)
{
	json_t *value = json_object_get(holder, key);
	if (json_is_number(value) || json_is_string(value))
		emit_for_step(stream, "measurement",
			      json_pack("{sssOss*ss}", "name", key, "value", value, "unit", unit, "hardwareInfoId",
					stream->hardware_id.text));
}

static void diagnose(struct stream *stream, const char *type, const char *verdict, const char *message)
{
	emit_for_step(stream, "diagnosis",
		      json_pack("{ssssss*ss}", "verdict", verdict, "type", type, "message", message, "hardwareInfoId",
				stream->hardware_id.text));
}

/* Returns how many were failures. */
static size_t emit_records(struct stream *stream, const json_t *records)
{
	json_auto_t *failures = records_failures(records);
	json_auto_t *warnings = records_folded_warnings(records);
	FOR_EACH(record, failures)
		diagnose(stream, "FAIL", member_text(record, "class"), record_sentence(record).text);
	FOR_EACH(record, warnings)
		emit_for_step(stream, "log", make_log("WARNING", record_sentence(record).text));
	return json_array_size(failures);
}

static void end_step(struct stream *stream, const char *status)
{
	emit_for_step(stream, "testStepEnd", json_pack("{ss}", "status", status));
	stream->step++;
}

static void emit_pair(struct stream *stream, const json_t *device, const json_t *pair, const json_t *device_records)
{
	static const char *const counts[] = { "rounds",
					      "operations",
					      "failures",
					      "warnings",
					      "mode",
					      "overlaps",
					      "inconclusive",
					      "sequential_outcomes",
					      "interleaved_outcomes",
					      "weak_outcomes" };
	char name[256];
	TEXT_FORMAT(name, "%s: %s on %s", saved_device_title(device).text, member_text(pair, "name"),
		    member_text(pair, "kind"));
	emit_for_step(stream, "testStepStart", json_pack("{ss}", "name", name));
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		measure(stream, pair, counts[i], NULL);
	measure(stream, pair, "bytes_moved", "B");
	measure(stream, pair, "bytes_verified", "B");

	json_auto_t *records = records_of_pair(device_records, pair);
	const size_t failures = emit_records(stream, records);
	const bool failed = failures > 0 || saved_pair_failed(stream->run, device, pair);
	const bool tested = saved_pair_was_tested(pair);
	if (failed && failures == 0)
		diagnose(stream, "FAIL", "workload-failed", NULL);
	else if (!failed && tested)
		diagnose(stream, "PASS", "workload-passed", NULL);
	if (!tested)
		emit_for_step(stream, "log",
			      make_log("INFO", *member_text(pair, "reason") ? member_text(pair, "reason")
									    : "it never verified a round"));
	end_step(stream, failed || tested ? "COMPLETE" : "SKIP");
}

static void emit_series(struct stream *stream, const json_t *samples, const char *key, const char *unit)
{
	char id[128];
	TEXT_FORMAT(id, "%s_%s", units_decimal(stream->step).text, key);
	json_int_t count = 0;
	FOR_EACH(sample, samples) {
		const json_t *own = json_object_get(sample, key);
		const double value = json_is_number(own) ? json_number_value(own) : saved_sensor(sample, key);
		if (isnan(value))
			continue;
		if (count == 0)
			emit_for_step(stream, "measurementSeriesStart",
				      json_pack("{ssssssss}", "measurementSeriesId", id, "name", key, "unit", unit,
						"hardwareInfoId", stream->hardware_id.text));
		emit_for_step(stream, "measurementSeriesElement",
			      json_pack("{sssIsfss}", "measurementSeriesId", id, "index", count++, "value", value,
					"timestamp", clock_format(clock_parse(member_text(sample, "time"))).text));
	}
	if (count > 0)
		emit_for_step(stream, "measurementSeriesEnd",
			      json_pack("{sssI}", "measurementSeriesId", id, "totalCount", count));
}

static bool is_decided(const json_t *judged)
{
	return member_is(judged, "verdict", "pass") || member_is(judged, "verdict", "fail");
}

static void emit_device(struct stream *stream, const json_t *device)
{
	json_auto_t *records = saved_items_of(stream->run, "failures", device);
	FOR_EACH(pair, json_object_get(device, "workloads"))
		emit_pair(stream, device, pair, records);

	emit_for_step(stream, "testStepStart", json_pack("{ss}", "name", saved_device_title(device).text));
	measure(stream, device, "id", NULL);
	measure(stream, device, "tested_seconds", "s");
	measure(stream, device, "memory_bytes", "B");
	measure(stream, device, "covered_bytes", "B");
	measure(stream, device, "action", NULL);
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++)
		measure(stream, json_object_get(device, "measured"), figure->key,
			figure->unit == UNIT_WATTS              ? "W"
			: figure->unit == UNIT_BYTES_PER_SECOND ? "B/s"
								: "1/s");
	json_auto_t *unwatched = saved_unwatched(stream->run, device);
	FOR_EACH(gap, unwatched) {
		json_auto_t *message = json_sprintf("not watched: %s", text_of(gap));
		emit_for_step(stream, "log", make_log("WARNING", text_of(message)));
	}
	json_auto_t *samples = saved_items_of(stream->run, "samples", device);
	emit_series(stream, samples, "bytes_per_second", "B/s");
	emit_series(stream, samples, "core_celsius", "Cel");
	emit_series(stream, samples, "memory_celsius", "Cel");
	emit_series(stream, samples, "power_watts", "W");
	json_auto_t *own_records = records_of_pair(records, NULL);
	emit_records(stream, own_records);

	char verdict[32];
	TEXT_FORMAT(verdict, "device-%s", member_text(device, "verdict"));
	const char *type = member_is(device, "verdict", "pass") ? "PASS" : "FAIL";
	diagnose(stream, is_decided(device) ? type : "UNKNOWN", verdict,
		 json_string_value(json_object_get(device, "advice")));
	if (!is_decided(device))
		emit_for_step(stream, "error", json_pack("{ss}", "symptom", verdict));
	end_step(stream, is_decided(device) ? "COMPLETE" : "ERROR");
}

static void end_run(struct stream *stream)
{
	const json_t *run = stream->run;
	json_auto_t *records = saved_items_of(run, "failures", NULL);
	FOR_EACH(record, records)
		emit_for_run(stream, "log",
			     make_log(record_is_warning(record) ? "WARNING" : "ERROR", record_sentence(record).text));
	if (member_flag(run, "check"))
		emit_for_run(stream, "log", make_log("INFO", CHECK_ONLY));
	const json_t *reasons = json_object_get(run, "reasons");
	for (size_t i = 0; i < json_array_size(reasons); i++)
		emit_for_run(stream, "log", make_log("ERROR", element_text(reasons, i)));
	if (!is_decided(run))
		emit_for_run(stream, "error",
			     json_pack("{ssss}", "symptom", member_text(run, "verdict"), "message",
				       member_is(run, "state", "ended") ? element_text(reasons, 0)
									: "the run has not ended"));
	const char *result = member_is(run, "verdict", "pass") ? "PASS" : "FAIL";
	emit_for_run(stream, "testRunEnd",
		     json_pack("{ssss}", "status", is_decided(run) ? "COMPLETE" : "ERROR", "result",
			       is_decided(run) ? result : "NOT_APPLICABLE"));
}

void report_ocp(const json_t *run, FILE *out)
{
	struct stream stream = { .out = out,
				 .run = run,
				 .now = clock_format(clock_parse(member_text(run, "started"))) };
	start_run(&stream);
	/* Workloads take turns all through a run, so their results date from its end. */
	if (clock_parse(member_text(run, "ended")))
		stream.now = clock_format(clock_parse(member_text(run, "ended")));
	const json_t *devices = json_object_get(run, "devices");
	for (size_t i = 0; i < json_array_size(devices); i++) {
		stream.hardware_id = units_decimal(i);
		emit_device(&stream, json_array_get(devices, i));
	}
	end_run(&stream);
}
