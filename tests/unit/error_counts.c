#include "health/error_counts.h"

#include "health/kernel_message.h"
#include "unit.h"

#define PCI "0000:3b:00.0"

static struct error_tracker tracker;
static struct failure failures[MAX_COUNTER_FAILURES];

static size_t take(enum sensor sensor, uint64_t count)
{
	struct reading reading = { 0 };
	reading.of[sensor] = known(count);
	return error_tracker_take(&tracker, &reading, failures);
}

static void each_count_has_its_severity(void **state)
{
	static const struct {
		enum sensor sensor;
		enum failure_class category;
		enum severity severity;
	} cases[] = {
		{ SENSOR_ECC_UNCORRECTED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_LIFETIME_ECC_UNCORRECTED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_ROWS_REMAPPED_UNCORRECTED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_REMAP_FAILED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_ECC_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_LIFETIME_ECC_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_ROWS_REMAPPED_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_REMAP_PENDING, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_PCIE_REPLAYS, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_LOST, CLASS_DEVICE_LOST, SEVERITY_FAILURE },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		tracker = (struct error_tracker){ 0 };
		assert_int_equal(take(cases[i].sensor, 0), 0);
		assert_true(take(cases[i].sensor, 1) > 0);
		assert_int_equal(failures[0].category, cases[i].category);
		assert_int_equal(failures[0].severity, cases[i].severity);
		assert_int_equal(take(cases[i].sensor, 1), 0);
	}
}

static void earlier_errors_are_shown_and_make_no_record(void **state)
{
	tracker = (struct error_tracker){ 0 };
	const struct reading first = { .of = { [SENSOR_ECC_UNCORRECTED] = known(2),
					       [SENSOR_LIFETIME_ECC_UNCORRECTED] = known(7),
					       [SENSOR_REMAP_FAILED] = known(1) } };
	assert_int_equal(error_tracker_take(&tracker, &first, failures), 0);
	assert_int_equal(error_tracker_take(&tracker, &first, failures), 0);
	char sentence[SENTENCE_SIZE];
	assert_true(error_counts_describe_past(&first, sentence));
	assert_string_equal(sentence,
			    "before this run, the card had counted 7 uncorrected ECC errors, 1 failed row remapping");
	assert_false(error_counts_describe_past(&(struct reading){ .of[SENSOR_ECC_CORRECTED] = known(0) }, sentence));
}

static void gaps_and_resets_neither_hide_nor_invent_errors(void **state)
{
	tracker = (struct error_tracker){ 0 };
	take(SENSOR_ECC_UNCORRECTED, 5);
	assert_int_equal(take(SENSOR_CORE_CELSIUS, 50), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 5), 0);
	assert_int_equal(take(SENSOR_CORE_CELSIUS, 50), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 8), 1);
	assert_int_equal(failures[0].count, 3);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 2), 1);
	assert_int_equal(failures[0].count, 2);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 0), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 1), 1);
}

static void error_in_two_counts_is_one_error(void **state)
{
	tracker = (struct error_tracker){ 0 };
	take(SENSOR_ECC_CORRECTED, 0);
	take(SENSOR_LIFETIME_ECC_CORRECTED, 40);
	assert_int_equal(take(SENSOR_ECC_CORRECTED, 1), 1);
	assert_int_equal(take(SENSOR_LIFETIME_ECC_CORRECTED, 41), 0);
}

static void kernel_messages_have_their_meaning(void **state)
{
	static const struct {
		const char *text;
		enum failure_class category;
		enum severity severity;
	} cases[] = {
		{ "NVRM: Xid (PCI:0000:3b:00): 48, pid=9, double bit error", CLASS_HARDWARE, SEVERITY_FAILURE },
		{ "NVRM: Xid (PCI:0000:3B:00 GPU-I:05): 94, pid=9, Contained", CLASS_HARDWARE, SEVERITY_FAILURE },
		{ "NVRM: Xid (0000:3b:00): 64, x", CLASS_HARDWARE, SEVERITY_FAILURE },
		{ "NVRM: Xid (PCI:0000:3b:00): 119, Timeout", CLASS_HARDWARE, SEVERITY_FAILURE },
		{ "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.", CLASS_DEVICE_LOST, SEVERITY_FAILURE },
		{ "NVRM: Xid (PCI:0000:3b:00): 31, pid=9, name=a): 48, MMU Fault", CLASS_HARDWARE, SEVERITY_WARNING },
		{ "NVRM: Xid (PCI:0000:3b:00): 63, x", CLASS_HARDWARE, SEVERITY_WARNING },
		{ "NVRM: Xid (PCI:0000:3b:00): 480, x", CLASS_HARDWARE, SEVERITY_WARNING },
		{ "amdgpu " PCI ": amdgpu: GPU reset begin!", CLASS_HARDWARE, SEVERITY_FAILURE },
		{ "amdgpu " PCI ": uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!", CLASS_HARDWARE,
		  SEVERITY_FAILURE },
		{ "amdgpu " PCI ": ring gfx_0.0.0 timeout, signaled seq=1", CLASS_HARDWARE, SEVERITY_WARNING },
		{ "i915 " PCI ": [drm] Resetting chip for stopped heartbeat on rcs0", CLASS_HARDWARE,
		  SEVERITY_FAILURE },
		{ "i915 " PCI ": [drm] Resetting rcs0 for preemption time out", CLASS_HARDWARE, SEVERITY_WARNING },
		{ "i915 " PCI ": [drm] *ERROR* Failed to reset chip", CLASS_DEVICE_LOST, SEVERITY_FAILURE },
		{ "xe " PCI ": [drm] Tile0: GT0: reset started", CLASS_HARDWARE, SEVERITY_FAILURE },
		{ "xe " PCI ": [drm] GT0: Engine reset: engine_class=ccs", CLASS_HARDWARE, SEVERITY_WARNING },
		{ "xe " PCI ": [drm] *ERROR* CRITICAL: Xe has declared device " PCI " as wedged.", CLASS_DEVICE_LOST,
		  SEVERITY_FAILURE },
		{ "nvidia " PCI ": PCIe Bus Error: severity=Corrected, type=Physical", CLASS_HARDWARE,
		  SEVERITY_WARNING },
		{ "nvidia " PCI ": PCIe Bus Error: severity=Uncorrected (Non-Fatal), x", CLASS_HARDWARE,
		  SEVERITY_WARNING },
		{ "nvidia " PCI ": PCIe Bus Error: severity=Uncorrectable (Fatal), x", CLASS_HARDWARE,
		  SEVERITY_FAILURE },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		if (!kernel_message_judge(cases[i].text, PCI, failures) || failures[0].category != cases[i].category ||
		    failures[0].severity != cases[i].severity)
			fail_msg("misjudged: %s", cases[i].text);
		assert_contains(failures[0].message, cases[i].text);
		assert_false(kernel_message_judge(cases[i].text, "0000:3c:00.0", failures));
		assert_false(kernel_message_judge(cases[i].text, "0001:3b:00.0", failures));
		assert_false(kernel_message_judge(cases[i].text, "", failures));
	}
}

static void harmless_messages_mean_nothing(void **state)
{
	static const char *const texts[] = {
		"NVRM: Xid (PCI:0000:3b:00): 45, pid=9, Ch 00000010",
		"NVRM: Xid (PCI:0000:3b:00",
		"amdgpu " PCI ": amdgpu: ring comp_1.0.0 uses VM inv eng 1 on hub 0",
		"amdgpu " PCI ": amdgpu: 2 uncorrectable hardware errors detected in umc block",
		"amdgpu 0000:01:00.0: amdgpu: GPU reset begin! " PCI,
		"",
	};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (kernel_message_judge(texts[i], PCI, failures))
			fail_msg("misjudged: %s", texts[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_count_has_its_severity),
					    cmocka_unit_test(earlier_errors_are_shown_and_make_no_record),
					    cmocka_unit_test(gaps_and_resets_neither_hide_nor_invent_errors),
					    cmocka_unit_test(error_in_two_counts_is_one_error),
					    cmocka_unit_test(kernel_messages_have_their_meaning),
					    cmocka_unit_test(harmless_messages_mean_nothing) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
