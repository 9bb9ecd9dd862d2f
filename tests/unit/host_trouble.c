/* What counts as a sign that a worker hit a limit of the host, and what is kept of its output. */
#include "supervisor/host_trouble.h"

#include <sys/resource.h>
#include <unistd.h>

#include "supervisor/worker_output.h"
#include "unit.h"

#define LARGE_LIMIT (UINT64_C(1) << 60)

static struct heartbeat heartbeat;
static struct host_evidence evidence = { .heartbeat = &heartbeat };

static bool is_excused(const char *check, const char *message, const char *output)
{
	struct failure failure = failure_make(check, "%s", message);
	evidence.recent_output = output;
	return host_trouble_explain(&evidence, &failure);
}

static void set_limit(int resource, rlim_t value)
{
	struct rlimit limit;
	assert_int_equal(getrlimit(resource, &limit), 0);
	if (limit.rlim_max != RLIM_INFINITY)
		skip();
	limit.rlim_cur = value;
	assert_int_equal(setrlimit(resource, &limit), 0);
}

static void it_takes_both_a_limit_and_its_symptom(void **state)
{
	set_limit(RLIMIT_DATA, RLIM_INFINITY);
	set_limit(RLIMIT_AS, RLIM_INFINITY);
	assert_false(is_excused("worker.signal", "", "LLVM ERROR: out of memory\n"));
	assert_false(is_excused("clCreateContext", "CL_OUT_OF_HOST_MEMORY", ""));
	assert_false(is_excused("device.listed", "", ""));

	set_limit(RLIMIT_AS, LARGE_LIMIT);
	assert_true(is_excused("worker.signal", "", "LLVM ERROR: out of memory\n"));
	assert_true(is_excused("clCreateContext", "CL_OUT_OF_HOST_MEMORY", ""));
	assert_true(is_excused("device.listed", "", ""));
	assert_false(is_excused("worker.signal", "", "an assertion failed\n"));
	assert_false(is_excused("clWaitForEvents", "CL_OUT_OF_RESOURCES", ""));

	assert_false(is_excused("worker.progress", "", "out of memory\n"));
	evidence.address_space = LARGE_LIMIT - MIB;
	assert_true(is_excused("worker.progress", "", ""));
	assert_false(is_excused("sweep.pattern", "", ""));
	evidence.address_space = 0;
}

static void errno_counts_only_of_a_recent_call(void **state)
{
	struct activity *slot = &heartbeat.slots[2];
	errno = EMFILE;
	activity_enter_call(slot, "clCreateContext");
	activity_leave_call(slot);
	assert_false(is_excused("clCreateContext", "", ""));
	activity_enter_call(slot, "clCreateContext");
	errno = EMFILE;
	activity_leave_call(slot);
	assert_true(is_excused("clCreateContext", "", ""));
	slot->shortage_usec -= RECENT_TROUBLE;
	assert_false(is_excused("clCreateContext", "", ""));
}

static void lack_of_files_explains_neither_wrong_data_nor_a_hang(void **state)
{
	const char *const said = "ld: Too many open files\n";
	assert_true(is_excused("worker.exit", "", said));
	assert_false(is_excused("sweep.pattern", "", said));
	assert_false(is_excused("allocation.alignment", "", said));
	assert_false(is_excused("worker.progress", "", said));
}

static void busy_card_is_no_lack_of_threads(void **state)
{
	assert_true(is_excused("worker.signal", "", "posix_spawn failed: Resource temporarily unavailable\n"));
	assert_false(is_excused("worker.signal", "", "in thread 2\nioctl: Resource temporarily unavailable\n"));
}

static void output_is_kept_as_clean_lines_and_grows_stale(void **state)
{
	static const char printed[] = "one\n\n\033[1m\xff\0two\n";
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], printed, sizeof printed - 1), sizeof printed - 1);
	close(ends[1]);
	assert_non_null(freopen("/dev/null", "w", stderr));
	struct worker_output output = { 0 };
	assert_true(worker_output_read(&output, ends[0]));
	assert_false(worker_output_read(&output, ends[0]));
	close(ends[0]);

	char lines[64];
	worker_output_lines(&output, lines, sizeof lines);
	json_auto_t *as_utf8 = json_string(lines);
	assert_true(as_utf8 && !strchr(lines, '\033'));
	assert_memory_equal(lines, "one\n", 4);
	assert_contains(lines, "?two");
	assert_contains(worker_output_recent(&output), "two");
	output.printed_at -= 6 * SECOND;
	assert_string_equal(worker_output_recent(&output), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_takes_both_a_limit_and_its_symptom),
		cmocka_unit_test(lack_of_files_explains_neither_wrong_data_nor_a_hang),
		cmocka_unit_test(errno_counts_only_of_a_recent_call),
		cmocka_unit_test(busy_card_is_no_lack_of_threads),
		cmocka_unit_test(output_is_kept_as_clean_lines_and_grows_stale),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
