#include "model/limits.h"

#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"
#include "model/sample.h"
#include "model/verdict.h"
#include "report/limits_file.h"
#include "unit.h"

#define LONG_NAME "pthread-haswell-Some Maker(R) Processor [family #7] 8481C @ 2.70GHz; rev. 2"

static json_t *limits;
static struct error error;

static int load(const char *text)
{
	write_file("limits.conf", text);
	json_decref(limits);
	limits = NULL;
	return limits_file_read("limits.conf", &limits, &error);
}

static void values_as_people_type_them(void **state)
{
	static const struct {
		const char *line;
		const char *key;
		double value;
	} cases[] = {
		{ "min_sweep_bytes_per_second = 2700 GB/s", "min_sweep_bytes_per_second", 2.7e12 },
		{ "  Min-Sweep-Bytes-Per-Second: \"2.5tb/s\"\t; why\r", "min_sweep_bytes_per_second", 2.5e12 },
		{ "min_link_to_host_bytes_per_second=2 GiB/s", "min_link_to_host_bytes_per_second", 2.0 * GIB },
		{ "max_bytes_per_second = 2.7e+12 # bare", "max_bytes_per_second", 2.7e12 },
		{ "min_fp32_per_second = 45 TFLOPS", "min_fp32_per_second", 45e12 },
		{ "min_fp64_per_second =\u00a03.5\u00a0TFLOP/s", "min_fp64_per_second", 3.5e12 },
		{ "min_heat_watts = 650W", "min_heat_watts", 650 },
		{ "max_core_celsius = 70\nmax_core_celsius = 85 \u00b0C", "max_core_celsius", 85 },
		{ "min_memory_bytes = 80 GB", "min_memory_bytes", 80e9 },
		{ "min_memory_bytes = 79G", "min_memory_bytes", 79.0 * GIB },
		{ "min_memory_bytes = 79.5 GiB", "min_memory_bytes", 79.5 * GIB },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char text[512];
		snprintf(text, sizeof text, "\xEF\xBB\xBF[ " LONG_NAME " ] # [x]\r\n%s", cases[i].line);
		assert_int_equal(load(text), 0);
		assert_true(json_number_value(json_object_get(limits_of_model(limits, LONG_NAME " "), cases[i].key)) ==
			    cases[i].value);
	}
}

static void mistakes_name_the_line(void **state)
{
	static const char *const cases[][2] = {
		{ "[a]\n\nmin_swep_bytes_per_second = 1 GB/s",
		  "limits.conf:3: unknown limit 'min_swep_bytes_per_second'; did you mean "
		  "min_sweep_bytes_per_second?" },
		{ "[a]\ncore_celsius = 80", "did you mean max_core_celsius?" },
		{ "[a]\nmin_sweep = 3 TB/s", "did you mean min_sweep_bytes_per_second?" },
		{ "[a]\nmin_watts = 600", "did you mean min_heat_watts?" },
		{ "[a]\nheat_watts = 80", "did you mean min_heat_watts?" },
		{ "[a]\nmin_sweep_bytes_per_second = 2700", ":2: bad min_sweep_bytes_per_second '2700'" },
		{ "[a]\nmin_sweep_bytes_per_second = 2,700 GB/s", ":2: bad" },
		{ "[a]\nmin_sweep_bytes_per_second = 400 Gb/s", ":2: bad" },
		{ "[a]\nmin_sweep_bytes_per_second = 700 W", ":2: bad" },
		{ "[a]\nmin_heat_watts = -1", ":2: bad" },
		{ "[a]\nmin_heat_watts = nan", ":2: bad" },
		{ "[a]\nmin_heat_watts =", ":2: bad" },
		{ "[a]\nmax_core_celsius = 1e999", ":2: bad" },
		{ "[a]\nmax_core_celsius = 180 F", ":2: bad" },
		{ "[a]\nmin_memory_bytes = 80", ":2: bad" },
		{ "[a]\nmax_heat_watts = 1\n[A]\nmin_heat_watts = 2", ":4: min_heat_watts is above max_heat_watts" },
		{ "max_core_celsius = 80", ":1: limits belong under the [name of a model]" },
		{ "[a\n", ":1: expected" },
		{ "# nothing\n", "holds no limits" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(load(cases[i][0]) < 0);
		assert_contains(error.message, cases[i][1]);
	}
}

/* Of a run that passes but for its limits. */
static struct run *make_run(const char *text)
{
	struct settings settings;
	settings_init(&settings, false);
	assert_int_equal(load(text), 0);
	TEXT_COPY(settings.plan.limits_file, "limits.conf");
	settings.plan.limits = limits;
	struct run *run = run_new(&settings.plan);
	json_auto_t *offers = json_pack("[{ssss}]", "name", "sweep", "kind", "coarse");
	struct run_device *device =
		run_add_device(run, &(struct device){ .id = "card", .name = "Model A", .has_svm = true }, offers);
	device->pairs[0].counters = (struct counters){ .rounds = 1, .bytes_verified = 1 };
	device->tested_usec = settings.plan.duration_usec;
	device->all_verified = run->has_ended = true;
	return run;
}

static void figure_outside_its_limit_gets_a_record_with_both(void **state)
{
	struct run *run = make_run("[model a]\nmin_sweep_bytes_per_second = 2700 GB/s\nmax_core_celsius = 80");
	struct run_device *device = &run->devices[0];
	struct failure records[FIGURE_COUNT];
	device->measured.of[MEASURE_SWEEP] = known(2700000000000);
	device->reading.of[SENSOR_CORE_CELSIUS] = known(80);
	assert_int_equal(limits_judge(&run->plan, device, records), 0);
	assert_int_equal(verdict_of_run(run, NULL), VERDICT_PASS);

	device->measured.of[MEASURE_SWEEP] = known(1500000000000);
	device->reading.of[SENSOR_CORE_CELSIUS] = known(81);
	json_decref(samples_take(run, 0));
	device->reading.of[SENSOR_CORE_CELSIUS] = known(40);
	assert_int_equal(limits_judge(&run->plan, device, records), 2);
	assert_contains(records[0].message, "1500 GB/s, below the limit of 2700 GB/s");
	assert_contains(records[1].message, "81 C, above the limit of 80 C");

	device->tested_usec--;
	assert_int_equal(limits_judge(&run->plan, device, records), 1);
	assert_int_equal(failure_advice(&records[0]).action, ACTION_CHECK_COOLING);
	run_free(run);
}

static void every_figure_has_a_check_that_fails(void **state)
{
	for (size_t i = 0; i < FIGURE_COUNT; i++) {
		char check[NAME_SIZE];
		TEXT_FORMAT(check, "limit.%s", figures[i].key);
		assert_false(failure_is_warning(&(struct failure){ .severity = failure_make(check, "text").severity }));
	}
}

static void what_cannot_be_judged_is_no_pass(void **state)
{
	static const char *const cases[][2] = {
		{ "[Model A]\nmax_core_celsius = 80", "the limit max_core_celsius could not be checked" },
		{ "[Model A]\nmin_fp64_per_second = 0", "the limit min_fp64_per_second could not be checked" },
		{ "[Model B]\nmin_heat_watts = 1", "there are no limits for [Model A] in limits.conf" },
		{ "[Model A]\n", "there are no limits for [Model A]" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct run *run = make_run(cases[i][0]);
		json_auto_t *reasons = json_array();
		assert_int_equal(verdict_of_run(run, reasons), VERDICT_INCOMPLETE);
		assert_contains(element_text(reasons, 0), cases[i][1]);
		run_free(run);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(values_as_people_type_them),
		scratch_test(mistakes_name_the_line),
		scratch_test(figure_outside_its_limit_gets_a_record_with_both),
		scratch_test(every_figure_has_a_check_that_fails),
		scratch_test(what_cannot_be_judged_is_no_pass),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
