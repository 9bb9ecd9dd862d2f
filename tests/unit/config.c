#include <stdlib.h>
#include <sys/stat.h>

#include "config/config_file.h"
#include "config/options.h"
#include "unit.h"

static struct settings settings;
static struct error error;

static int load(const char *text)
{
	write_file("a.conf", text);
	settings_init(&settings, true);
	json_auto_t *catalog = json_pack("{s[{ss}{ss}{ss}]s[]}", "workloads", "name", "pulse", "name", "fill", "name",
					 "sweep", "kinds");
	return config_file_apply(&settings, catalog, "a.conf", true, &error);
}

static void file_as_people_type_it(void **state)
{
	assert_int_equal(load("\xEF\xBB\xBF[ Run ]\r\n  Hang-Timeout = 2 min ; why not\r\n\tMEMORY: 64 MiB # small\r\n"
			      "workloads = Fill, SWEEP,\r\nlabel = \"rack#4; "
			      "left\"\r\nduration='FOREVER'\r\n[DAEMON]\r\nautostart=No"),
			 0);
	assert_int_equal(settings.plan.hang_timeout_usec, 2 * MINUTE);
	assert_int_equal(settings.plan.memory.bytes, 64 * MIB);
	assert_int_equal(settings.plan.workloads.count, 2);
	assert_string_equal(settings.plan.workloads.names[1], "sweep");
	assert_string_equal(settings.plan.label, "rack#4; left");
	assert_false(settings.autostart);
}

static void mistakes_name_file_line_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "[run]\n\nduraton = 1h\n", "a.conf:3: unknown key 'duraton'; did you mean duration?" },
		{ "[run]\nduration = 0\n", "a.conf:2: bad duration '0'" },
		{ "[run]\nduration =\n", "a.conf:2: bad duration ''" },
		{ "[run]\nmemory = 101%\n", "to 100%" },
		{ "[run]\nmemory = 512\n", "from 1MiB" },
		{ "[run]\nworkloads = swep\n", "a.conf:2: bad workloads 'swep': expected pulse, fill, sweep, or all" },
		{ "[run]\nmemory = 64\u00a0MiB\n", "no-break space" },
		{ "[run]\nstrict\n", "a.conf:2: expected 'key = value'" },
		{ "[run]\nlabel = \"rack #4\n", "left open" },
		{ "\xEF\xBB\xBF[run] duration = 8h\n", "a.conf:1: a [section] needs a line of its own" },
		{ "[run]\n  [daemon]autostart=no", "a.conf:2: a [section] needs a line of its own" },
		{ "[daemon]\nstate_dir = ~lab/x\n", "only ~/ is expanded" },
		{ "[run]\nlabel = caf\xe9\n", "not UTF-8" },
		{ "[run]\nlisten = 127.0.0.1:1\n", "listen belongs under [daemon]" },
		{ "duration = 1h\n", "duration belongs under [run]" },
		{ "[runs]\nduration = 1h\n", "unknown section [runs]" },
		{ "[daemon]\nlisten = 127.0.0.1:65536\n", "an address and a port" },
		{ "[run]\rduration = 1h\r", "CR alone" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(load(cases[i][0]) < 0);
		assert_contains(error.message, cases[i][1]);
	}
}

static void comments_end_a_line_but_not_a_quote(void **state)
{
	static const char *const cases[][2] = {
		{ "label = \"rack #4\"", "rack #4" },
		{ "label: 'a ; b'\t# it's \"c\"\r", "a ; b" },
		{ "label = rack #4", "rack" },
		{ "label=#4", "#4" },
		{ "label = ; none", "" },
		{ "label = [a] it's # 'b'", "[a] it's" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char text[128];
		snprintf(text, sizeof text, "[daemon];[x] y\n[run] # label = \"\r\n ;[x] y\n%s\nseed = '1'",
			 cases[i][0]);
		assert_int_equal(load(text), 0);
		assert_string_equal(settings.plan.label, cases[i][1]);
	}
}

static void paths_may_start_at_home(void **state)
{
	setenv("HOME", "/home/lab", true);
	assert_int_equal(load("[daemon]\nstate_dir = ~/x~\ntls_key = ~/k\n[run]\nlabel = ~/x\n"), 0);
	assert_string_equal(settings.state_dir, "/home/lab/x~");
	assert_string_equal(settings.tls_key, "/home/lab/k");
	assert_string_equal(settings.plan.label, "~/x");
}

static void client_reads_past_a_mistake_under_run(void **state)
{
	write_file("a.conf.d/10.conf", "[daemon]\ntoken_file = t\n");
	assert_true(load("[Run]\nduraton = 8h\n") < 0);
	assert_int_equal(config_file_apply_daemon_part(&settings, "a.conf", true, &error), 0);
	assert_string_equal(settings.token_file, "t");
}

static void drop_ins_apply_in_order(void **state)
{
	write_file("a.conf.d/20.conf", "[run]\nthreads = 3\n");
	write_file("a.conf.d/10.conf", "[run]\nthreads = 2\nseed = 7\n");
	write_file("a.conf.d/30.conf~", "junk");
	assert_int_equal(load("[run]\nthreads = 1\nseed = 6\n"), 0);
	assert_int_equal(settings.plan.threads, 3);
	assert_int_equal(settings.plan.seed.value, 7);
}

static void profile_counts_where_it_is_named_below_its_neighbours(void **state)
{
	assert_int_equal(load("[run]\nduration = 1h\nprofile = Burn-In\n"), 0);
	assert_int_equal(settings.plan.duration_usec, HOUR);
	assert_int_equal(settings.plan.emphasis, EMPHASIS_MEMORY);
	assert_true(name_list_has(&settings.plan.workloads, "all") && name_list_has(&settings.plan.workloads, "pulse"));
	assert_int_equal(load("[run]\nprofile = driver\n"), 0);
	assert_false(settings.plan.avoid_known_bugs);

	write_file("a.conf.d/10.conf", "[run]\nprofile = quick\n");
	assert_int_equal(load("[run]\nduration = 1h\n"), 0);
	assert_int_equal(settings.plan.duration_usec, MINUTE);

	write_file("a.conf.d/20.conf", "[run]\nduration = 2h\n");
	write_file("a.conf.d/30.conf", "[run]\nthreads = 2\n");
	assert_int_equal(load(""), 0);
	assert_int_equal(settings.plan.duration_usec, 2 * HOUR);

	write_file("a.conf.d/30.conf", "[run]\nprofil = quick\n");
	assert_true(load("") < 0);
	assert_contains(error.message, "a.conf.d/30.conf:2: unknown key 'profil'; did you mean profile?");
}

static void folder_is_not_an_empty_file(void **state)
{
	assert_int_equal(mkdir("folder", 0700), 0);
	assert_true(config_file_apply(&settings, NULL, "folder", true, &error) < 0);
	assert_int_equal(config_file_apply(&settings, NULL, "absent", false, &error), 0);
}

static void plan_survives_json(void **state)
{
	assert_int_equal(
		load("[run]\ndevices=0,0000:3B:00.0\nduration=1.5h\nmemory=12.5%\nseed=0xffffffffffffffff\nthreads=7\n"
		     "max_size=1025\nstrict=on\nlabel=\xc3\xa9\n"),
		0);
	json_auto_t *sent = plan_to_json(&settings.plan);
	struct plan received = { 0 };
	assert_int_equal(plan_from_json(&received, sent, &error), 0);
	json_auto_t *again = plan_to_json(&received);
	assert_true(json_equal(sent, again));
	assert_int_equal(received.memory.percent_hundredths, 1250);
	assert_int_equal(received.seed.value, UINT64_MAX);
	assert_string_equal(received.devices.names[1], "0000:3b:00.0");

	json_auto_t *wrong = json_pack("{sf}", "threads", 2.0);
	assert_true(plan_from_json(&received, wrong, &error) < 0);
	assert_contains(error.message, "expected a string or a whole number");
	assert_int_equal(received.threads, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(file_as_people_type_it),
					    scratch_test(mistakes_name_file_line_and_cause),
					    scratch_test(comments_end_a_line_but_not_a_quote),
					    scratch_test(paths_may_start_at_home),
					    scratch_test(client_reads_past_a_mistake_under_run),
					    scratch_test(drop_ins_apply_in_order),
					    scratch_test(profile_counts_where_it_is_named_below_its_neighbours),
					    scratch_test(folder_is_not_an_empty_file),
					    scratch_test(plan_survives_json) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
