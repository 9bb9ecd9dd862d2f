/* The routes that answer in other forms than JSON. */
#include <errno.h>

#include "base/json_util.h"
#include "daemon/call.h"
#include "report/formats.h"
#include "report/html.h"
#include "report/metrics.h"

struct format_reading {
	const struct format *format;
	struct error *problem;
	int result;
};

static enum MHD_Result read_parameter(void *userdata, enum MHD_ValueKind kind, const char *key, const char *value)
{
	struct format_reading *reading = userdata;
	if (strcmp(key, "format") == 0)
		reading->result = format_find(value ? value : "", &reading->format, reading->problem);
	else
		reading->result =
			error_set(reading->problem, -EINVAL, "unknown parameter '%.80s'; there is format", key);
	return reading->result < 0 ? MHD_NO : MHD_YES;
}

/* While the store is failing, the active run's newest records are in memory only. */
static int load_all_records(const struct call *call, uint64_t run_id, json_t *records)
{
	const struct run *run = call->daemon->supervisor.recorder.run;
	if (!run || run->id != run_id)
		return store_load_failures(call->daemon->store, run_id, records, &call->request->problem);
	for (size_t i = 0; i < run->failure_count; i++)
		json_array_append_new(records, failure_to_json(&run->failures[i]));
	return 0;
}

unsigned int get_report(const struct call *call)
{
	struct request *request = call->request;
	struct format_reading reading = { .problem = &request->problem };
	format_find(DEFAULT_FORMAT, &reading.format, &request->problem);
	MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, read_parameter, &reading);

	json_auto_t *run = NULL;
	json_auto_t *records = json_array();
	int r = reading.result;
	if (r == 0)
		r = call_load_run(call, &run);
	if (r == 0)
		r = load_all_records(call, call->run_id, records);
	if (r < 0)
		return call_status_of(r);
	json_object_set(run, "failures", records);
	run_json_add_advice(run);
	request->media_type = reading.format->media_type;
	request->policy = REPORT_POLICY;
	reading.format->render(run, request->body);
	return MHD_HTTP_OK;
}

/* Those of the newest run, and of each device that it leaves out those of its last run. */
static int load_current_records(const struct call *call, const json_t *status, json_t *records)
{
	if (load_all_records(call, member_count(json_object_get(status, "run"), "id"), records) < 0)
		return -EIO;
	json_auto_t *of_run = json_array();
	uint64_t loaded = 0;
	FOR_EACH(device, json_object_get(status, "earlier_devices")) {
		if (member_count(device, "run") != loaded) {
			loaded = member_count(device, "run");
			json_array_clear(of_run);
			if (load_all_records(call, loaded, of_run) < 0)
				return -EIO;
		}
		json_auto_t *of_device = elements_with(of_run, "device", member_text(device, "id"));
		json_array_extend(records, of_device);
	}
	return 0;
}

unsigned int get_metrics(const struct call *call)
{
	json_auto_t *status = call_make_status(call);
	json_auto_t *records = json_array();
	if (!status || load_current_records(call, status, records) < 0)
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	call->request->media_type = METRICS_TYPE;
	report_metrics(status, records, call->request->body);
	return MHD_HTTP_OK;
}
