#include "supervisor/record_log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "config/options.h"
#include "unit.h"

static void assert_logged(const struct failure *failures, size_t count, const char *expected)
{
	struct settings settings;
	settings_init(&settings, false);
	struct run *run = run_new(&settings.plan);
	const int terminal = dup(STDERR_FILENO);
	const int log = creat("log", 0600);
	dup2(log, STDERR_FILENO);
	for (size_t i = 0; i < count; i++)
		record_log_write(run, NULL, run_add_failure(run, &failures[i]));
	dup2(terminal, STDERR_FILENO);
	close(terminal);
	close(log);
	run_free(run);

	struct error error;
	char *text = NULL;
	assert_int_equal(file_read_text("log", MIB, &text, &error), 0);
	assert_string_equal(text, expected);
	free(text);
}

static void broken_rule_is_logged_once_whatever_the_kind(void **state)
{
	const struct failure failures[] = {
		{ .category = CLASS_CONFORMANCE,
		  .severity = SEVERITY_WARNING,
		  .check = "a",
		  .workload = "query",
		  .kind = "coarse",
		  .message = "A" },
		{ .category = CLASS_CONFORMANCE,
		  .severity = SEVERITY_WARNING,
		  .check = "a",
		  .workload = "query",
		  .kind = "fine",
		  .message = "A" },
		{ .category = CLASS_CONFORMANCE,
		  .severity = SEVERITY_WARNING,
		  .check = "b",
		  .workload = "query",
		  .kind = "fine",
		  .message = "B" },
	};
	assert_logged(failures, COUNT_OF(failures),
		      "record_log: conformance in query on coarse memory: A\n"
		      "record_log: conformance in query on fine memory: B\n");
}

static void diagnosis_is_logged_with_its_failure(void **state)
{
	struct failure failure = { .workload = "fill", .kind = "fine", .round = known(7), .message = "wrong" };
	TEXT_COPY(failure.diagnosis.summary, "a stuck bit");
	assert_logged(&failure, 1,
		      "record_log: miscompare in fill on fine memory, round 7: wrong; diagnosis: a stuck bit\n");
}

int main(void)
{
	unsetenv("JOURNAL_STREAM");
	const struct CMUnitTest tests[] = { scratch_test(broken_rule_is_logged_once_whatever_the_kind),
					    scratch_test(diagnosis_is_logged_with_its_failure) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
