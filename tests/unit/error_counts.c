#include "health/error_counts.h"

#include "health/kernel_message.h"
#include "unit.h"

#define PCI "0000:3b:00.0"

static struct error_tracker tracker;
static struct symptom symptoms[MAX_HARDWARE_SYMPTOMS];

static size_t take(enum sensor sensor, uint64_t count)
{
	struct reading reading = { 0 };
	reading.of[sensor] = known(count);
	return error_tracker_take(&tracker, &reading, symptoms);
}

static void each_count_has_its_severity(void **state)
{
	static const struct {
		enum sensor sensor;
		enum symptom_class category;
	} cases[] = {
		{ SENSOR_ECC_UNCORRECTED, SYMPTOM_HARDWARE_FAILURE },
		{ SENSOR_LIFETIME_ECC_UNCORRECTED, SYMPTOM_HARDWARE_FAILURE },
		{ SENSOR_ROWS_REMAPPED_UNCORRECTED, SYMPTOM_HARDWARE_FAILURE },
		{ SENSOR_REMAP_FAILED, SYMPTOM_HARDWARE_FAILURE },
		{ SENSOR_ECC_CORRECTED, SYMPTOM_HARDWARE_WARNING },
		{ SENSOR_LIFETIME_ECC_CORRECTED, SYMPTOM_HARDWARE_WARNING },
		{ SENSOR_ROWS_REMAPPED_CORRECTED, SYMPTOM_HARDWARE_WARNING },
		{ SENSOR_REMAP_PENDING, SYMPTOM_HARDWARE_WARNING },
		{ SENSOR_PCIE_REPLAYS, SYMPTOM_HARDWARE_WARNING },
		{ SENSOR_LOST, SYMPTOM_DEVICE_LOST },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		tracker = (struct error_tracker){ 0 };
		assert_int_equal(take(cases[i].sensor, 0), 0);
		assert_true(take(cases[i].sensor, 1) > 0);
		assert_int_equal(symptoms[0].category, cases[i].category);
		assert_int_equal(take(cases[i].sensor, 1), 0);
	}
}

static void earlier_errors_are_shown_and_make_no_record(void **state)
{
	tracker = (struct error_tracker){ 0 };
	const struct reading first = { .of = { [SENSOR_ECC_UNCORRECTED] = known(2),
					       [SENSOR_LIFETIME_ECC_UNCORRECTED] = known(7),
					       [SENSOR_REMAP_FAILED] = known(1) } };
	assert_int_equal(error_tracker_take(&tracker, &first, symptoms), 0);
	assert_int_equal(error_tracker_take(&tracker, &first, symptoms), 0);
	char sentence[SENTENCE_SIZE];
	assert_true(hardware_describe_past(&first, sentence));
	assert_string_equal(sentence,
			    "before this run, the card had counted 7 uncorrected ECC errors, 1 failed row remapping");
	assert_false(hardware_describe_past(&(struct reading){ .of[SENSOR_ECC_CORRECTED] = known(0) }, sentence));
}

static void gaps_and_resets_neither_hide_nor_invent_errors(void **state)
{
	tracker = (struct error_tracker){ 0 };
	take(SENSOR_ECC_UNCORRECTED, 5);
	assert_int_equal(take(SENSOR_CORE_CELSIUS, 50), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 5), 0);
	assert_int_equal(take(SENSOR_CORE_CELSIUS, 50), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 8), 1);
	assert_int_equal(symptoms[0].count, 3);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 2), 1);
	assert_int_equal(symptoms[0].count, 2);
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
		enum symptom_class category;
	} cases[] = {
		{ "NVRM: Xid (PCI:0000:3b:00): 48, pid=9, double bit error", SYMPTOM_HARDWARE_FAILURE },
		{ "NVRM: Xid (PCI:0000:3B:00 GPU-I:05): 94, pid=9, Contained", SYMPTOM_HARDWARE_FAILURE },
		{ "NVRM: Xid (0000:3b:00): 64, x", SYMPTOM_HARDWARE_FAILURE },
		{ "NVRM: Xid (PCI:0000:3b:00): 119, Timeout", SYMPTOM_HARDWARE_FAILURE },
		{ "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.", SYMPTOM_DEVICE_LOST },
		{ "NVRM: Xid (PCI:0000:3b:00): 31, pid=9, name=a): 48, MMU Fault", SYMPTOM_HARDWARE_WARNING },
		{ "NVRM: Xid (PCI:0000:3b:00): 63, x", SYMPTOM_HARDWARE_WARNING },
		{ "NVRM: Xid (PCI:0000:3b:00): 480, x", SYMPTOM_HARDWARE_WARNING },
		{ "amdgpu " PCI ": amdgpu: GPU reset begin!", SYMPTOM_HARDWARE_FAILURE },
		{ "amdgpu " PCI ": uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!",
		  SYMPTOM_HARDWARE_FAILURE },
		{ "amdgpu " PCI ": ring gfx_0.0.0 timeout, signaled seq=1", SYMPTOM_HARDWARE_WARNING },
		{ "i915 " PCI ": [drm] Resetting chip for stopped heartbeat on rcs0", SYMPTOM_HARDWARE_FAILURE },
		{ "i915 " PCI ": [drm] Resetting rcs0 for preemption time out", SYMPTOM_HARDWARE_WARNING },
		{ "i915 " PCI ": [drm] *ERROR* Failed to reset chip", SYMPTOM_DEVICE_LOST },
		{ "xe " PCI ": [drm] Tile0: GT0: reset started", SYMPTOM_HARDWARE_FAILURE },
		{ "xe " PCI ": [drm] GT0: Engine reset: engine_class=ccs", SYMPTOM_HARDWARE_WARNING },
		{ "xe " PCI ": [drm] *ERROR* CRITICAL: Xe has declared device " PCI " as wedged.",
		  SYMPTOM_DEVICE_LOST },
		{ "nvidia " PCI ": PCIe Bus Error: severity=Corrected, type=Physical", SYMPTOM_HARDWARE_WARNING },
		{ "nvidia " PCI ": PCIe Bus Error: severity=Uncorrected (Non-Fatal), x", SYMPTOM_HARDWARE_WARNING },
		{ "nvidia " PCI ": PCIe Bus Error: severity=Uncorrectable (Fatal), x", SYMPTOM_HARDWARE_FAILURE },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		if (!kernel_message_judge(cases[i].text, PCI, symptoms) || symptoms[0].category != cases[i].category)
			fail_msg("misjudged: %s", cases[i].text);
		assert_contains(symptoms[0].message, cases[i].text);
		assert_false(kernel_message_judge(cases[i].text, "0000:3c:00.0", symptoms));
		assert_false(kernel_message_judge(cases[i].text, "0001:3b:00.0", symptoms));
		assert_false(kernel_message_judge(cases[i].text, "", symptoms));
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
		if (kernel_message_judge(texts[i], PCI, symptoms))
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
