/* The routes that go page by page. */
#include <errno.h>
#include <stdlib.h>

#include "base/json_util.h"
#include "base/units.h"
#include "daemon/bounds.h"
#include "daemon/call.h"

struct page_reading {
	struct page page;
	struct error *problem;
	int result;
};

static enum MHD_Result read_parameter(void *userdata, enum MHD_ValueKind kind, const char *key, const char *value)
{
	struct page_reading *reading = userdata;
	const bool is_limit = strcmp(key, "limit") == 0;
	uint64_t *place = is_limit ? &reading->page.limit : &reading->page.after;
	if (!is_limit && strcmp(key, "after") != 0)
		reading->result = error_set(reading->problem, -EINVAL,
					    "unknown parameter '%.80s'; there are limit and after", key);
	else if (!value || units_parse_integer(value, place) < 0)
		reading->result = error_set(reading->problem, -EINVAL, "%s must be a whole number", key);
	else if (reading->page.limit < 1 || reading->page.limit > MAX_PAGE_ITEMS)
		reading->result = error_set(reading->problem, -EINVAL, "limit must be from 1 to %d", MAX_PAGE_ITEMS);
	return reading->result < 0 ? MHD_NO : MHD_YES;
}

/* While the store is failing, the active run's newest records are in memory only. */
static unsigned int answer_from_memory(const struct call *call, const struct run *run, struct page page)
{
	const uint64_t end = smaller(add_saturating(page.after, page.limit), run->failure_count);
	json_t *failures = json_array();
	for (uint64_t i = page.after; i < end; i++)
		json_array_append_new(failures, failure_to_json(&run->failures[i]));
	return call_answer(call, json_pack("{soso?}", "failures", failures, "next",
					   end < run->failure_count ? json_integer((json_int_t)end) : NULL));
}

/* While the store is failing, the active run's row is out of date too. */
static unsigned int answer_with_live_run(const struct call *call, const struct recorder *recorder, struct page page)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&text, &length);
	loop_require(out ? 0 : -ENOMEM);
	const int r = store_write_page(recorder->store, LIST_RUNS, 0, page, out, &call->request->problem);
	fclose(out);
	json_auto_t *list = json_loadb(text, length, 0, NULL);
	free(text);
	if (r < 0)
		return call_status_of(r);
	json_t *runs = json_object_get(list, "runs");
	if (member_count(json_array_get(runs, 0), "id") == recorder->run->id)
		json_array_set_new(runs, 0, run_to_json(recorder->run));
	return call_answer(call, json_incref(list));
}

static unsigned int get_list(const struct call *call, enum store_list list)
{
	struct request *request = call->request;
	struct recorder *recorder = &call->daemon->supervisor.recorder;
	struct page_reading reading = { .page = { .limit = DEFAULT_PAGE }, .problem = &request->problem };
	MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, read_parameter, &reading);
	if (reading.result < 0)
		return call_status_of(reading.result);

	recorder_flush(recorder);
	if (list == LIST_FAILURES && call_live_run(call) && recorder_is_failing(recorder))
		return answer_from_memory(call, recorder->run, reading.page);
	if (list == LIST_RUNS && recorder->run && recorder_is_failing(recorder))
		return answer_with_live_run(call, recorder, reading.page);
	int r = list == LIST_RUNS ? 0 : store_require_run(recorder->store, call->run_id, &request->problem);
	if (r == 0)
		r = store_write_page(recorder->store, list, call->run_id, reading.page, request->body,
				     &request->problem);
	return call_status_of(r);
}

unsigned int get_runs(const struct call *call)
{
	return get_list(call, LIST_RUNS);
}

unsigned int get_failures(const struct call *call)
{
	return get_list(call, LIST_FAILURES);
}

unsigned int get_samples(const struct call *call)
{
	return get_list(call, LIST_SAMPLES);
}
