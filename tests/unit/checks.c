#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/failure.h"
#include "unit.h"

/* One of the names that the pattern stands for. */
static const char *example_of(char *pattern)
{
	for (char *star = strchr(pattern, '*'); star; star = strchr(star, '*'))
		*star = 'x';
	return pattern;
}

static void no_row_hides_another(void **state)
{
	for (const struct check *check = check_rows; check < check_rows + check_row_count; check++) {
		char names[SENTENCE_SIZE];
		TEXT_COPY(names, check->names);
		for (char *rest = names; rest;) {
			const char *name = example_of(strsep(&rest, " "));
			if (check_find(name) != check)
				fail_msg("an earlier row has %s", name);
		}
	}
}

static void wrong_data_is_a_failure_in_a_workload_of_warnings(void **state)
{
	assert_int_equal(failure_make("query.map_flags", "text").severity, SEVERITY_WARNING);
	assert_int_equal(failure_make("query.contents", "text").severity, SEVERITY_FAILURE);
	assert_null(check_find("query.unheard_of"));
}

static void write_row(const struct check *check, FILE *out)
{
	fputs("| `", out);
	for (const char *letter = check->names; *letter; letter++)
		fprintf(out, *letter == ' ' ? "`,%c`" : "%c", *letter);
	fprintf(out, "` | `%s` | %s | `%s` | %s |\n", failure_class_name(check->category),
		failure_severity(&(struct failure){ .severity = check->severity }), action_name(check->action),
		check->cause);
}

static void manual_has_the_table(void **state)
{
	char *table = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&table, &size);
	fputs("|---|---|---|---|---|\n", out);
	for (size_t i = 0; i < check_row_count; i++)
		write_row(&check_rows[i], out);
	fclose(out);

	char path[4096];
	char *manual = NULL;
	struct error error;
	TEXT_FORMAT(path, "%s/docs/checks.md", getenv("SOURCE_DIR"));
	assert_int_equal(file_read_text(path, MIB, &manual, &error), 0);
	const char *found = strstr(manual, table);
	const bool is_there = found && found[size] != '|';
	if (!is_there)
		fprintf(stderr, "docs/checks.md should hold:\n%s", table);
	free(table);
	free(manual);
	assert_true(is_there);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_row_hides_another),
		cmocka_unit_test(wrong_data_is_a_failure_in_a_workload_of_warnings),
		cmocka_unit_test(manual_has_the_table),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
