/* Every message arrives as it was sent, and what is no message is refused. */
#include "protocol/message.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/json_util.h"
#include "config/options.h"
#include "unit.h"

static struct message received;

static void round_trip(const struct message *message)
{
	int sockets[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
	assert_int_equal(message_send(sockets[0], message, 0), 0);
	close(sockets[0]);
	message_clear(&received);
	assert_int_equal(message_decode(&received, json_loadfd(sockets[1], 0, NULL)), 0);
	close(sockets[1]);
	assert_int_equal(received.type, message->type);
}

static void assignment_arrives_whole(void **state)
{
	struct settings settings;
	settings_init(&settings, false);
	settings.plan.threads = 7;
	struct pair_message set_aside[] = { { "fill", "coarse", NULL }, { "copy", "fine", NULL } };
	struct replay_round replay = { "random", "system", 12, 3, true, "0110", true, 4, 1000, true };
	round_trip(&(struct message){ MESSAGE_ASSIGNMENT,
				      .assignment = { settings.plan, "card", 40 * GIB, 9, true, true, set_aside, 2,
						      &replay, 1, .trace_path = "trace" } });
	const struct assignment *got = &received.assignment;
	json_auto_t *plan_sent = plan_to_json(&settings.plan);
	json_auto_t *plan_got = plan_to_json(&got->plan);
	assert_true(json_equal(plan_sent, plan_got));
	assert_string_equal(got->device_id, "card");
	assert_true(got->host_share == 40 * GIB && got->first_round == 9 && got->has_failed && got->paused);
	assert_true(got->set_aside_count == 2 && got->replay_count == 1);
	assert_string_equal(got->set_aside[1].workload, "copy");
	assert_string_equal(got->set_aside[1].kind, "fine");
	assert_string_equal(got->set_aside[1].reason, "");
	assert_string_equal(got->replay->workload, "random");
	assert_string_equal(got->replay->kind, "system");
	assert_string_equal(got->replay->keep, "0110");
	assert_string_equal(got->trace_path, "trace");
	assert_true(got->replay->threads == 4 && got->replay->usec == 1000 && got->replay->among_kinds);
	assert_true(got->replay->round == 12 && got->replay->tries == 3 && got->replay->as_script &&
		    got->replay->describe);

	round_trip(&(struct message){ MESSAGE_ASSIGNMENT, .assignment.plan = settings.plan });
	assert_null(received.assignment.replay);
}

static void progress_arrives_whole(void **state)
{
	struct pair_progress added = { "fill", "coarse", { .rounds = 2, .weak_outcomes = 5 }, 6, 7 };
	round_trip(&(struct message){
		MESSAGE_PROGRESS,
		.progress = { PHASE_TESTING, 1, 2, 3, 4, { .of[MEASURE_SWEEP] = { true, 8 } }, &added, 1, true } });
	const struct progress_message *got = &received.progress;
	assert_true(got->phase == PHASE_TESTING && got->threads == 1 && got->budget_bytes == 2 &&
		    got->covered_bytes == 3 && got->tested_usec == 4 && got->added_count == 1 &&
		    got->resident_is_growing);
	assert_int_equal(got->measured.of[MEASURE_SWEEP].value, 8);
	assert_string_equal(got->added->workload, "fill");
	assert_string_equal(got->added->kind, "coarse");
	assert_memory_equal(&got->added->counters, &added.counters, sizeof added.counters);
	assert_true(got->added->own_work == 6 && got->added->busy_usec == 7);
}

static void results_arrive_whole(void **state)
{
	struct failure failure = failure_make("worker.exit", "a \"message\"");
	failure.actual = (struct maybe){ true, UINT64_MAX };
	round_trip(&(struct message){ MESSAGE_FAILURE, .failure = failure });
	assert_string_equal(received.failure.message, failure.message);
	assert_true(received.failure.category == CLASS_CRASH && received.failure.actual.value == UINT64_MAX);

	round_trip(&(struct message){ MESSAGE_NOTE, .text = "a note" });
	assert_string_equal(received.text, "a note");
	round_trip(&(struct message){ MESSAGE_SKIP, .pair = { "fill", "coarse", "too small" } });
	assert_string_equal(received.pair.reason, "too small");

	json_auto_t *document = json_pack("[ss]", "one", "two");
	round_trip(&(struct message){ MESSAGE_SCRIPT, .script = { 2, document, "int main;\n" } });
	assert_true(received.script.step_count == 2 && json_equal(received.script.steps, document));
	assert_string_equal(received.script.program, "int main;\n");
	round_trip(&(struct message){ MESSAGE_END, .end = { true, "fill", "coarse", document } });
	assert_true(received.end.clean && json_equal(received.end.answer, document));
	assert_string_equal(received.end.workload, "fill");
	assert_string_equal(received.end.kind, "coarse");
}

static void sensor_messages_arrive_whole(void **state)
{
	round_trip(&(struct message){ MESSAGE_SENSOR_ASSIGNMENT,
				      .sensor_assignment = { .device.pci = "0000:03:00.0", .since_usec = 5 } });
	assert_string_equal(received.sensor_assignment.device.pci, "0000:03:00.0");
	assert_int_equal(received.sensor_assignment.since_usec, 5);
	round_trip(&(struct message){ MESSAGE_READING,
				      .reading = { .reading.of[SENSOR_CORE_CELSIUS] = { true, 61 }, .pid = 44 } });
	assert_true(received.reading.reading.of[SENSOR_CORE_CELSIUS].value == 61 && received.reading.pid == 44);
	round_trip(&(struct message){ MESSAGE_KERNEL_LINE, .kernel_line = { .text = "Xid", .usec = 6 } });
	assert_string_equal(received.kernel_line.text, "Xid");
	assert_int_equal(received.kernel_line.usec, 6);
}

static void every_type_keeps_its_type(void **state)
{
	for (enum message_type type = MESSAGE_NONE + 1; type < MESSAGE_TYPE_COUNT; type++)
		if (type != MESSAGE_ASSIGNMENT && type != MESSAGE_FAILURE)
			round_trip(&(struct message){ .type = type });
}

static void what_is_no_message_is_refused(void **state)
{
	const char *const lines[] = { "",
				      "[]",
				      "{}",
				      "{\"type\":\"other\"}",
				      "{\"type\":\"failure\"}",
				      "{\"type\":\"assignment\",\"plan\":{\"threads\":\"many\"}}" };
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		message_clear(&received);
		assert_true(message_decode(&received, json_loads(lines[i], 0, NULL)) < 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(assignment_arrives_whole),  cmocka_unit_test(progress_arrives_whole),
		cmocka_unit_test(results_arrive_whole),      cmocka_unit_test(sensor_messages_arrive_whole),
		cmocka_unit_test(every_type_keeps_its_type), cmocka_unit_test(what_is_no_message_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
