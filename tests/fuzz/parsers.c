#include "parsers.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "config/options.h"
#include "model/checkpoint.h"
#include "model/verdict.h"
#include "supervisor/worker_session.h"

#define REQUIRE(rule) require(rule, #rule, text)

struct fuzz_tally fuzz_tally;

static void require(bool holds, const char *rule, const char *text)
{
	if (holds)
		return;
	printf("# not true: %s\n# for the input: %s\n", rule, text);
	fflush(stdout);
	abort();
}

static bool is_zero(const void *bytes, size_t size)
{
	static const struct settings zeros;
	return memcmp(bytes, &zeros, size) == 0;
}

/* Durations, sizes, lists and the rest: a value is refused with a reason and changes nothing, or is written as it
 * reads. */
static void try_as_value(const struct option_row *row, const char *text)
{
	struct settings settings;
	memset(&settings, 0, sizeof settings);
	struct error error = { "" };
	if (settings_set(&settings, row, text, &error) < 0) {
		json_auto_t *message = json_string(error.message);
		REQUIRE(message && strstr(error.message, row->name));
		REQUIRE(is_zero(&settings, sizeof settings));
		return;
	}
	json_auto_t *written = row->type->to_json(row, (char *)&settings + row->offset);
	REQUIRE(written || !*text);
	if (!written || row->section != SECTION_RUN || strcmp(row->name, "profile") == 0)
		return;
	fuzz_tally.values += strcmp(row->name, "duration") == 0;

	struct plan again;
	memset(&again, 0, sizeof again);
	json_auto_t *object = json_pack("{sO}", row->name, written);
	REQUIRE(plan_from_json(&again, object, &error) == 0);
	/* A seed has padding, which may differ. */
	REQUIRE(again.seed.fixed == settings.plan.seed.fixed && again.seed.value == settings.plan.seed.value);
	memcpy(&again.seed, &settings.plan.seed, sizeof again.seed);
	REQUIRE(memcmp((const char *)&again, (const char *)&settings.plan, sizeof again) == 0);
}

static void try_as_plan(json_t *object, const char *text)
{
	struct settings settings;
	struct error error;
	settings_init(&settings, true);
	json_auto_t *before = plan_to_json(&settings.plan);
	const int r = plan_from_json(&settings.plan, object, &error);
	json_auto_t *after = plan_to_json(&settings.plan);
	REQUIRE(r == 0 || json_equal(before, after));
	fuzz_tally.plans += r == 0;

	REQUIRE(plan_from_json(&settings.plan, after, &error) == 0);
	json_auto_t *again = plan_to_json(&settings.plan);
	REQUIRE(json_equal(after, again));
}

static void require_resumable(const struct run *run, const char *text)
{
	struct error error;
	struct run *restored = NULL;
	json_auto_t *document = run_to_json_with_failures(run);
	json_auto_t *checkpoint = checkpoint_make(run);
	REQUIRE(document && checkpoint && checkpoint_restore(document, checkpoint, &restored, &error) == 0);
	const json_t *records = json_object_get(document, "failures");
	for (size_t i = 0; i < json_array_size(records); i++) {
		struct failure record;
		REQUIRE(failure_restore(&record, json_array_get(records, i)) == 0);
		run_restore_failure(restored, &record);
	}
	json_auto_t *again = run_to_json_with_failures(restored);
	REQUIRE(json_equal(document, again));
	run_free(restored);
}

/* Whatever a worker says, the run can be stored and resumed, a failure stays one, and no pass comes without its last
 * word. */
static void try_as_message(const struct message *message, const char *text)
{
	static struct recorder recorder;
	struct error error;
	REQUIRE(recorder.loop || loop_open(&recorder.loop, &error) == 0);
	struct settings settings;
	settings_init(&settings, true);
	struct run *run = run_new(&settings.plan);
	json_auto_t *offers = json_pack("[{ssss}]", "name", "fill", "kind", "coarse");
	struct worker_session session = { .recorder = &recorder,
					  .device = run_add_device(
						  run, &(struct device){ .id = "card", .has_svm = true }, offers) };
	recorder_adopt(&recorder, run);

	bool recorded = false;
	for (int i = 0; i <= RECORDS_PER_CHECK; i++)
		recorded |= worker_session_take_message(&session, message);
	fuzz_tally.messages += !recorded;
	REQUIRE(recorded == (run->failure_count > 0) && run->failure_count <= RECORDS_PER_CHECK);
	require_resumable(run, text);
	run->has_ended = true;
	const bool failed = recorded && !failure_is_warning(&run->failures[0]);
	REQUIRE(verdict_of_run(run, NULL) == (failed ? VERDICT_FAIL : VERDICT_INCOMPLETE));
	recorder_clear(&recorder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = heap_zeroed(size + 1, 1);
	memcpy(text, data, size);
	for (size_t i = 0; i < option_row_count; i++)
		try_as_value(&option_rows[i], text);

	json_auto_t *object = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
	if (object)
		try_as_plan(object, text);
	struct message message;
	if (message_decode(&message, json_incref(object)) == 0)
		try_as_message(&message, text);
	message_clear(&message);
	free(text);
	return 0;
}
