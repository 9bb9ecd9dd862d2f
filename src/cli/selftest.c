/* Runs `svmsoak run` under the fault layer, one fault and one device at a time, and once with no fault. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "model/run.h"
#include "report/text.h"
#include "supervisor/device_selection.h"
#include "supervisor/spawn.h"
#include "supervisor/worker_query.h"

#define LAYER_NAME "svmsoak-faults.so"

/* Those that work on any device. */
static const struct trial {
	const char *fault;
	const char *at;
	const char *every;
	const char *workload;
	const char *expected_class;
} trials[] = {
	{ "flipped-bit", "20", "0", "sweep", "miscompare" },
	{ "stuck-bit", "20", "0", "sweep", "miscompare" },
	{ "skipped-kernel", "30", "0", "sweep", "miscompare" },
	{ "truncated-kernel", "30", "0", "heat", "miscompare" },
	{ "rarely-wrong-unit", "1", "1", "compute", "miscompare" },
	{ "imprecise-rsqrt", "1", "1", "compute", "miscompare" },
	{ "dropped-long-read", "1", "1", "compute", "miscompare" },
	{ "idle-units", "1", "1", "sram", "degraded" },
	{ "flipped-local-bit", "1", "1", "sram", "miscompare" },
	{ "flipped-register-bit", "1", "1", "sram", "miscompare" },
	{ "flipped-cache-bit", "1", "1", "sram", "miscompare" },
	{ "wrong-fill", "100", "0", "fill", "miscompare" },
	{ "dropped-fill", "100", "0", "fill", "miscompare" },
	{ "short-unaligned-copy", "1", "1", "copy", "miscompare" },
	{ "wrong-upload", "3", "0", "link", "miscompare" },
	{ "wrong-download", "3", "0", "link", "miscompare" },
	{ "overlapping-allocation", "50", "0", "alloc", "miscompare" },
	{ "lost-atomic", "1", "1", "atomics", "atomicity" },
	{ "lost-write-at-unmap", "1", "1", "map", "miscompare" },
	{ "wrong-vector-argument", "1", "1", "args", "miscompare" },
	{ "dropped-global-offset", "1", "1", "launch", "miscompare" },
	{ "swapped-dimensions", "1", "1", "launch", "miscompare" },
	{ "sub-buffer-at-base", "1", "1", "buffers", "miscompare" },
	{ "copy-ignores-wait-list", "1", "1", "order", "ordering" },
	{ "failed-call", "100", "0", "fill", "api_error" },
	{ "crash", "100", "0", "fill", "crash" },
	{ "hang", "100", "0", "fill", "hang" },
};

/* These need what a device may lack, and are skipped if they never fire. Each must show in the first rounds. */
static const struct trial optional_trials[] = {
	{ "wrong-matrix-unit", "1", "1", "compute", "miscompare" },
	{ "wrong-matrix-in-heat", "1", "1", "heat", "miscompare" },
	{ "garbled-after-migration", "1", "1", "order", "ordering" },
};

static const struct trial background_trial = { "dropped-long-read", "1", "1", BACKGROUND_WORKLOAD, "miscompare" };
static const struct trial pinned_trial = { "torn-atomic", "1", "1", "atomics", "atomicity" };

struct selftest {
	const char *device;
	const char *kind;
	char folder[PATH_MAX];
	char fault_log[PATH_MAX];
	json_t *results;
	bool as_json;
	enum verdict verdict;
};

/*
 * Gives the run's JSON, or NULL. Its progress and records would only confuse, so they go nowhere. The background load
 * starts first, and would catch faults of kernels before the workload could, so it runs only in its own trial.
 */
static json_t *run_svmsoak(const struct selftest *test, const char *workloads, const char *duration,
			   const char *hang_timeout)
{
	const bool is_background = strcmp(workloads, BACKGROUND_WORKLOAD) == 0;
	const char *background = is_background ? "--background-load=true" : "--background-load=false";
	workloads = is_background ? "fill" : workloads;
	const char *const arguments[] = {
		"svmsoak",  "run",        "--json",   "--devices",      test->device, "--workloads",
		workloads,  "--kinds",    test->kind, "--memory",       "64MiB",      "--seed",
		"1",        "--duration", duration,   "--hang-timeout", hang_timeout, "--stop-on-failure",
		background, NULL
	};
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	pid_t pid = 0;
	const bool started =
		posix_spawn(&pid, "/proc/self/exe", &actions, NULL, (char *const *)arguments, environ) == 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	FILE *output = fdopen(ends[0], "r");
	json_t *run = json_loadf(output, 0, NULL);
	fclose(output);
	if (started)
		waitpid(pid, NULL, 0);
	return run;
}

static void note_result(struct selftest *test, const char *fault, const char *outcome, const char *detail,
			enum verdict verdict)
{
	test->verdict = larger(test->verdict, verdict);
	json_array_append_new(test->results, json_pack("{ssssssss}", "device", test->device, "fault", fault, "outcome",
						       outcome, "detail", detail));
	if (!test->as_json)
		report_line(stdout, "  %-23s %-13s %s", fault, outcome, detail);
	fflush(stdout);
}

static const json_t *find_failure(const json_t *run, const char *class_name)
{
	const json_t *records = json_object_get(run, "failures");
	for (size_t i = 0; i < json_array_size(records); i++)
		if (member_is(json_array_get(records, i), "class", class_name))
			return json_array_get(records, i);
	return NULL;
}

static void try_fault(struct selftest *test, const struct trial *trial, bool is_optional)
{
	unlink(test->fault_log);
	setenv("FAULT", trial->fault, true);
	setenv("FAULT_AT", trial->at, true);
	setenv("FAULT_EVERY", trial->every, true);
	json_auto_t *run = run_svmsoak(test, trial->workload, is_optional ? "1s" : "20s",
				       strcmp(trial->fault, "hang") == 0 ? "3s" : "60s");
	const json_t *record = find_failure(run, trial->expected_class);
	const char *diagnosis = member_text(json_object_get(record, "diagnosis"), "summary");
	char detail[SENTENCE_SIZE];
	TEXT_FORMAT(detail, "%s (%s)%s%s", trial->expected_class, member_text(record, "check"), *diagnosis ? ": " : "",
		    diagnosis);

	const bool fired = access(test->fault_log, F_OK) == 0;
	if (!fired && is_optional && member_is(run, "verdict", "pass"))
		note_result(test, trial->fault, "skipped", "the device lacks what it breaks", VERDICT_PASS);
	else if (!fired)
		note_result(test, trial->fault, "not injected", "the layer never reached it", VERDICT_FAIL);
	else if (record && member_is(run, "verdict", "fail"))
		note_result(test, trial->fault, "caught", detail, VERDICT_PASS);
	else
		note_result(test, trial->fault, "missed", element_text(json_object_get(run, "reasons"), 0),
			    VERDICT_FAIL);
}

/* A failure under a fault shows nothing unless there is none without it. The harmless fault shows the layer loaded. */
static bool try_without_fault(struct selftest *test)
{
	char workloads[SENTENCE_SIZE] = "";
	for (size_t i = 0; i < COUNT_OF(trials); i++)
		TEXT_APPEND(workloads, "%s,", trials[i].workload);
	unlink(test->fault_log);
	setenv("FAULT", "chatter", true);
	setenv("FAULT_AT", "1", true);
	setenv("FAULT_EVERY", "0", true);
	json_auto_t *run = run_svmsoak(test, workloads, "1s", "60s");
	const char *reason = run ? element_text(json_object_get(run, "reasons"), 0) : "svmsoak run gave no result";
	const bool passed = member_is(run, "verdict", "pass");
	const bool loaded = access(test->fault_log, F_OK) == 0;
	if (!passed)
		note_result(test, "none", "did not pass", reason,
			    member_is(run, "verdict", "fail") ? VERDICT_FAIL : VERDICT_INCOMPLETE);
	else if (!loaded)
		note_result(test, "none", "no layer",
			    "the fault layer did not load: it needs an OpenCL loader that heeds OPENCL_LAYERS, such as "
			    "ocl-icd 2.3",
			    VERDICT_FAIL);
	else
		note_result(test, "none", "passed", "the layer is loaded, and nothing is found without a fault",
			    VERDICT_PASS);
	return passed && loaded;
}

/* Few devices have pinned memory, and only a run tells whether it passes its trial. */
static void try_pinned_memory(struct selftest *test)
{
	test->kind = "pinned";
	setenv("FAULT", "", true);
	json_auto_t *run = run_svmsoak(test, pinned_trial.workload, "0.1s", "60s");
	const char *reason = element_text(json_object_get(run, "reasons"), 0);
	if (member_is(run, "verdict", "pass"))
		try_fault(test, &pinned_trial, false);
	else if (member_is(run, "verdict", "incomplete"))
		note_result(test, pinned_trial.fault, "skipped", reason, VERDICT_PASS);
	else
		note_result(test, "none", "did not pass", reason, VERDICT_FAIL);
}

static void try_devices(struct selftest *test, const struct run *chosen)
{
	for (size_t d = 0; d < chosen->device_count; d++) {
		const struct device *device = &chosen->devices[d].device;
		test->device = device->id;
		test->kind = "coarse";
		if (!test->as_json)
			report_line(stdout, "%s: %s", device_title(device).text, device->name);
		if (!try_without_fault(test))
			continue;
		for (size_t i = 0; i < COUNT_OF(trials); i++)
			try_fault(test, &trials[i], false);
		try_fault(test, &background_trial, false);
		for (size_t i = 0; i < COUNT_OF(optional_trials); i++)
			try_fault(test, &optional_trials[i], true);
		try_pinned_memory(test);
	}
	for (size_t i = 0; i < json_array_size(chosen->incomplete_reasons); i++) {
		log_error("%s", element_text(chosen->incomplete_reasons, i));
		test->verdict = larger(test->verdict, VERDICT_INCOMPLETE);
	}
	if (chosen->device_count == 0)
		test->verdict = VERDICT_INCOMPLETE;
}

static int test_with_layer(const struct plan *plan, bool as_json, struct error *error)
{
	struct selftest test = { .as_json = as_json };
	json_auto_t *inventory = NULL;
	if (worker_query_devices(&inventory, error) < 0)
		return command_fail(error, STATUS_INCOMPLETE);
	const char *temporary = getenv("TMPDIR");
	TEXT_FORMAT(test.folder, "%s/svmsoak-XXXXXX", temporary ? temporary : P_tmpdir);
	if (!mkdtemp(test.folder))
		return command_fail(error, error_set(error, STATUS_INCOMPLETE, "cannot make %s: %m", test.folder));
	TEXT_FORMAT(test.fault_log, "%s/fault", test.folder);

	char layer[PATH_MAX];
	spawn_find_private_file(LAYER_NAME, layer);
	setenv("OPENCL_LAYERS", layer, true);
	setenv("FAULT_LOG", test.fault_log, true);
	struct run *chosen = run_new(plan);
	device_selection_apply(chosen, inventory);
	test.results = json_array();
	try_devices(&test, chosen);
	run_free(chosen);
	unlink(test.fault_log);
	rmdir(test.folder);

	json_auto_t *outcome = json_pack("{ssso}", "verdict", verdict_name(test.verdict), "results", test.results);
	if (as_json)
		json_print(outcome, stdout);
	else
		report_line(stdout, "Verdict: %s", verdict_name(test.verdict));
	return command_keep_verdict(test.verdict);
}

int command_selftest(char *const *arguments)
{
	const char *devices = "gpu";
	bool as_json = false;
	const struct own_flag own_flags[] = {
		{ "devices", "gpu, cpu, all, auto, or ids, serial numbers, PCI addresses and indexes [gpu]", NULL,
		  &devices, "LIST" },
		{ "json", "Print JSON, and only that, on standard output", &as_json, NULL, NULL },
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak selftest [--devices LIST] [--json]",
		"Inject faults between svmsoak and the driver, and show that each is caught. Exit "
		"status: 0 if all are, 1 if not, 3 if a device could not be tested.",
		own_flags, NO_OPTIONS, arguments
	};
	command_parse_or_exit(&command_line);
	command_outlive_output();
	struct error error;
	struct settings settings;
	settings_init(&settings, false);
	if (settings_set(&settings, option_find("devices"), devices, &error) < 0)
		return command_fail(&error, STATUS_USAGE);
	return test_with_layer(&settings.plan, as_json, &error);
}
