#include <stdlib.h>

#include "base/json_util.h"
#include "model/measures.h"
#include "model/reading.h"
#include "report/metrics_readings.h"
#include "unit.h"

/* Takes the value. The caller frees the text. */
static char *render(const char *phase, const char *member, json_t *value)
{
	char *text = NULL;
	size_t length = 0;
	struct metric_writer writer = { .out = open_memstream(&text, &length) };
	json_auto_t *devices = json_pack("[{ssssso}]", "id", "a", "phase", phase, member, value);
	metrics_write_readings(&writer, devices);
	fclose(writer.out);
	return text;
}

static void every_sensor_has_a_metric(void **state)
{
	for (size_t sensor = 0; sensor < SENSOR_COUNT; sensor++) {
		struct reading reading = { 0 };
		reading.of[sensor] = known(1);
		char *text = render("testing", "sensors", reading_to_json(&reading));
		if (!strstr(text, "{device=\"a\""))
			fail_msg("sensor %zu has no metric", sensor);
		free(text);
	}
}

static void readings_come_in_base_units(void **state)
{
	const struct reading reading = { .of = {
						 [SENSOR_CORE_MAX_MHZ] = known(1980),
						 [SENSOR_MEMORY_BUS_BITS] = known(5120),
						 [SENSOR_BUSY_PERCENT] = known(50),
						 [SENSOR_THROTTLE] = known(THROTTLE_POWER | THROTTLE_THERMAL),
						 [SENSOR_REMAP_PENDING] = known(0),
						 [SENSOR_FABRIC] = known(FABRIC_FAILED),
						 [SENSOR_WORKER_QUEUED_USEC] = known(2000000),
					 } };
	static const char *const lines[] = {
		"\nsvmsoak_core_max_hertz{device=\"a\"} 1980000000\n",
		"\nsvmsoak_memory_bus_bytes{device=\"a\"} 640\n",
		"\nsvmsoak_busy_ratio{device=\"a\"} 0.5\n",
		("\nsvmsoak_throttle{device=\"a\",reason=\"power\"} 1\n"
		 "svmsoak_throttle{device=\"a\",reason=\"thermal\"} 1\n"),
		"\nsvmsoak_remap_pending{device=\"a\"} 0\n",
		"\nsvmsoak_fabric{device=\"a\",state=\"failed\"} 1\n",
		"\nsvmsoak_worker_queued_seconds_total{device=\"a\"} 2\n",
	};
	char *text = render("testing", "sensors", reading_to_json(&reading));
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		if (!strstr(text, lines[i]))
			fail_msg("no %s", lines[i]);
	free(text);

	text = render("ended", "sensors", reading_to_json(&reading));
	assert_non_null(strstr(text, "svmsoak_fabric{"));
	assert_null(strstr(text, "svmsoak_throttle{"));
	free(text);
}

static void measures_outlast_the_run(void **state)
{
	const struct measures measures = {
		.of = { [MEASURE_SWEEP] = known(2968000000000), [MEASURE_HEAT_WATTS] = known(690) }
	};
	char *text = render("ended", "measured", measures_to_json(&measures));
	assert_non_null(strstr(text, "\nsvmsoak_measured_sweep_bytes_per_second{device=\"a\"} 2968000000000\n"));
	assert_non_null(strstr(text, "\nsvmsoak_measured_heat_watts{device=\"a\"} 690\n"));
	assert_null(strstr(text, "svmsoak_measured_fp32_per_second{"));
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_sensor_has_a_metric),
					    cmocka_unit_test(readings_come_in_base_units),
					    cmocka_unit_test(measures_outlast_the_run) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
