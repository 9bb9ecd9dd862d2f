#include "health/kernel_message.h"

#include "base/text.h"
#include "unit.h"

#define PCI "0000:3b:00.0"
#define PORT "0000:3a:08.0"
#define ROOT "0000:38:01.1"
#define XID "NVRM: Xid (PCI:0000:3b:00): "
#define AMD "amdgpu " PCI ": amdgpu: "
#define FIRMWARE "{7}[Hardware Error]: "

static struct failure failure;

static bool judge(const char *text, const char *pci, const char *ports)
{
	return kernel_message_judge(&(struct kernel_judge){ 0 }, text, pci, ports, &failure);
}

static void each_message_has_its_check_and_only_for_this_card(void **state)
{
	static const char *const cases[][2] = {
		{ "kernel.uncorrected", XID "48, pid=9, double bit error" },
		{ "kernel.uncorrected", "NVRM: Xid (PCI:0000:3B:00 GPU-I:05): 94, pid=9, Contained" },
		{ "kernel.remap_failed", "NVRM: Xid (0000:3b:00): 64, x" },
		{ "kernel.firmware", XID "119, Timeout" },
		{ "kernel.lost", XID "79, GPU has fallen off the bus." },
		{ "kernel.fault", XID "31, pid=9, name=a): 48, MMU Fault" },
		{ "kernel.remapped", XID "63, x" },
		{ "kernel.xid", XID "480, x" },
		{ "kernel.xid", XID "304, x" },
		{ "kernel.xid", XID "0, x" },
		{ "kernel.power", XID "54, x" },
		{ "kernel.needs_reset",
		  XID "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)" },
		{ "kernel.nvlink", XID "149, NETIR_LINK_EVT Fatal XC0 i0 Link 08 (0x004505c6 0x00000000)" },
		{ "kernel.bus", XID "145, RLW_CTRL Nonfatal XC0 i0 Link 00 (0x00000003 0x80000000)" },
		{ "kernel.lost", "NVRM: GPU " PCI ": GPU has fallen off the bus." },
		{ "kernel.lost", "NVRM: The NVIDIA GPU " PCI " NVRM: has fallen off the bus and is not responding" },
		{ "kernel.needs_reset", "NVRM: GPU " PCI ": RmInitAdapter failed! (0x62:0x40:1860)" },

		{ "kernel.reset", AMD "GPU reset begin!" },
		{ "kernel.lost", AMD "GPU reset(2) failed" },
		{ "kernel.lost", AMD "ASIC reset failed with error, -22 for drm dev, x" },
		{ "kernel.lost", AMD "device lost from bus!" },
		{ "kernel.uncorrected",
		  "amdgpu " PCI ": uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!" },
		{ "kernel.uncorrected",
		  AMD "{3}socket: 0, die: 1, 1 new uncorrectable hardware errors detected in umc block" },
		{ "kernel.uncorrected", AMD "socket: 0, die: 1, 2 new deferred hardware errors detected in umc block" },
		{ "kernel.uncorrected", AMD "Uncorrectable error detected in UMC inst: 1, chan_idx: 2" },
		{ "kernel.uncorrected", AMD "{4}Poison is created" },
		{ "kernel.uncorrected", AMD "poison is consumed by client 12, kick off gpu reset flow" },
		{ "kernel.uncorrected", AMD "GPU reset for gfx RAS poison consumption is issued!" },
		{ "kernel.corrected",
		  AMD "socket: 0, die: 1, 2 new correctable hardware errors detected in umc block" },
		{ "kernel.remap_failed", AMD "Saved bad pages 128 reaches threshold value 128" },
		{ "kernel.remap_failed", AMD "RAS records:130 exceed threshold:128" },
		{ "card.bad_pages", AMD "RAS records:120 exceeds 90% of threshold:128" },
		{ "kernel.overheated", AMD "ERROR: GPU over temperature range(SW CTF) detected!" },
		{ "kernel.overheated", AMD "ERROR: GPU HW Critical Temperature Fault(aka CTF) detected!" },
		{ "kernel.firmware", AMD "MES might be in unrecoverable state, issue a GPU reset" },
		{ "kernel.fault", "amdgpu " PCI ": ring gfx_0.0.0 timeout, signaled seq=1" },
		{ "kernel.fault", AMD "[gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:8 pasid:32769)" },
		{ "kernel.fault", AMD "Queue preemption failed for queue with doorbell_id: 80004000" },
		{ "kernel.xid", AMD "SMU: I'm not done with your previous command: SMN_C2PMSG_66:0x0000000E" },

		{ "kernel.reset", "i915 " PCI ": [drm] Resetting chip for stopped heartbeat on rcs0" },
		{ "kernel.fault", "i915 " PCI ": [drm] Resetting rcs0 for preemption time out" },
		{ "kernel.fault", "i915 " PCI ": [drm] GPU HANG: ecode 12:1:85dffffb" },
		{ "kernel.lost", "i915 " PCI ": [drm] *ERROR* Failed to reset chip" },
		{ "kernel.lost", "i915 " PCI ": Failed to initialize GPU, declaring it wedged!" },
		{ "kernel.needs_reset", "i915 " PCI ": [drm] GT0: GUC: Engine reset failed on 0:0 (rcs0) because 0x0" },
		{ "kernel.firmware", "i915 " PCI ": [drm] *ERROR* GT0: GUC: Crash dump notification" },
		{ "kernel.firmware", "i915 " PCI ": [drm] *ERROR* GT0: GUC: Exception notification" },
		{ "kernel.reset", "xe " PCI ": [drm] Tile0: GT0: reset started" },
		{ "kernel.lost", "xe " PCI ": [drm] *ERROR* GT0: reset failed (-ETIME)" },
		{ "kernel.needs_reset", "xe " PCI ": [drm] GT0: GuC engine reset request failed on 0:0 because 0x0" },
		{ "kernel.firmware", "xe " PCI ": [drm] *ERROR* GT0: Received early GuC crash dump notification!" },
		{ "kernel.firmware", "xe " PCI ": [drm] *ERROR* GT0: Received early GuC exception notification!" },
		{ "kernel.fault", "xe " PCI ": [drm] GT0: Engine reset: engine_class=ccs" },
		{ "kernel.fault", "xe " PCI ": [drm] GT0: Engine memory cat error: engine_class=ccs" },
		{ "kernel.fault", "xe " PCI ": [drm] GT0: Timedout job: seqno=1" },
		{ "kernel.lost", "xe " PCI ": [drm] *ERROR* CRITICAL: Xe has declared device " PCI " as wedged." },

		{ "kernel.bus", "nvidia " PCI ": PCIe Bus Error: severity=Corrected, type=Physical" },
		{ "kernel.bus", "nvidia " PCI ": PCIe Bus Error: severity=Uncorrected (Non-Fatal), x" },
		{ "kernel.uncorrected", "nvidia " PCI ": PCIe Bus Error: severity=Uncorrectable (Fatal), x" },
		{ "kernel.bus", "pcieport " PORT ": PCIe Bus Error: severity=Correctable, type=Data Link Layer" },
		{ "card.pcie_fatal", "pcieport " ROOT ": AER: PCIe Bus Error: severity=Uncorrected (Fatal), x" },
		{ "card.pcie_fatal", "pcieport " ROOT ": DPC: containment event, status:0x1f01: x" },
		{ "kernel.lost", "pcieport " PORT ": pciehp: Slot(3): Link Down" },
		{ "kernel.bus", "pcieport " ROOT ": AER: aer_status: 0x00000040, aer_mask: 0x00000000" },
		{ "kernel.bus", "nvidia " PCI ": AER: aer_status: 0x00000040, aer_mask: 0x00000000" },
		{ "kernel.bus", FIRMWARE "  device_id: " PCI },

		{ "kernel.iommu",
		  "nvidia " PCI ": AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0021 address=0xb7e40040]" },
		{ "kernel.iommu",
		  "AMD-Vi: Event logged [IO_PAGE_FAULT device=3b:00.0 domain=0x0021 address=0xb7e40040]" },
		{ "kernel.iommu", "iommu ivhd0: AMD-Vi: Event logged [IOTLB_INV_TIMEOUT device=" PCI " address=0x1]" },
		{ "kernel.iommu",
		  "DMAR: [DMA Write NO_PASID] Request device [3b:00.0] fault addr 0xfff0 [fault reason 0x05]" },
		{ "kernel.iommu", "arm-smmu-v3 arm-smmu-v3.0.auto: event: F_TRANSLATION client: " PCI " sid: 0x100" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *text = cases[i][1];
		if (!judge(text, PCI, PORT " " ROOT) || strcmp(failure.check, cases[i][0]) != 0)
			fail_msg("misjudged: %s", text);
		assert_contains(failure.message, text);
		if (judge(text, "0000:3c:00.0", "0000:3a:09.0") || judge(text, "0001:3b:00.0", "") ||
		    judge(text, "", ""))
			fail_msg("taken for another card's: %s", text);
	}
}

static void xids_that_call_for_a_reset_or_a_return_fail(void **state)
{
	static const uint8_t failing[] = { 46,  48,  54,  62,  64,  74,  79,  94,  95,  109, 110,
					   119, 120, 136, 140, 143, 144, 145, 146, 147, 148, 149,
					   150, 151, 154, 155, 156, 158, 159, 167, 169, 171, 172 };
	for (int xid = 1; xid < 256; xid++) {
		char text[SENTENCE_SIZE];
		TEXT_FORMAT(text, XID "%d, pid=1", xid);
		const bool fails = judge(text, PCI, "") && !failure_is_warning(&failure);
		if (fails != (memchr(failing, xid, sizeof failing) != NULL))
			fail_msg("misjudged: %s", text);
	}
}

static void firmware_gives_the_severity_before_the_address(void **state)
{
	struct kernel_judge reader = { 0 };
	assert_false(kernel_message_judge(&reader, FIRMWARE " Error 0, type: fatal", PCI, PORT, &failure));
	assert_true(kernel_message_judge(&reader, FIRMWARE "  device_id: " PORT, PCI, PORT, &failure));
	assert_string_equal(failure.check, "card.pcie_fatal");
	assert_false(kernel_message_judge(&reader, FIRMWARE " Error 1, type: corrected", PCI, PORT, &failure));
	assert_true(kernel_message_judge(&reader, FIRMWARE "  device_id: " PORT, PCI, PORT, &failure));
	assert_string_equal(failure.check, "kernel.bus");
}

static void hosts_memory_errors_are_the_hosts(void **state)
{
	static const char *const cases[][2] = {
		{ "host.memory_uncorrected", "EDAC MC0: 1 UE memory read error on CPU_SrcID#0_MC#0_Chan#1_DIMM#0" },
		{ "host.memory_uncorrected", "mce: Uncorrected hardware memory error in user-access at 4242a1000" },
		{ "host.memory_corrected", "EDAC MC1: 12 CE memory scrubbing error on DIMM_A1" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(judge(cases[i][1], PCI, ""));
		assert_string_equal(failure.check, cases[i][0]);
		assert_int_equal(check_find(failure.check)->action, ACTION_FIX_HOST);
	}
}

static void harmless_messages_mean_nothing(void **state)
{
	static const char *const texts[] = {
		XID "45, pid=9, Ch 00000010",
		XID "154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)",
		"NVRM: Xid (PCI:0000:3b:00",
		AMD "ring comp_1.0.0 uses VM inv eng 1 on hub 0",
		AMD "2 uncorrectable hardware errors detected in umc block",
		AMD "socket: 0, die: 1, 2 deferred hardware errors detected in total in umc block",
		"amdgpu 0000:01:00.0: amdgpu: GPU reset begin! " PCI,
		"pcieport " ROOT ": AER: Correctable error message received from 0000:3d:00.0",
		"mlx5_core 0000:3d:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), x",
		"nvme 10000:3b:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), x",
		"pcieport " ROOT ": DPC: error containment capabilities: Int Msg #0",
		"EDAC MC0: Giving out device to module skx_edac controller Skylake Socket#0 IMC#0",
		"",
	};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (judge(texts[i], PCI, PORT " " ROOT))
			fail_msg("misjudged: %s", texts[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_message_has_its_check_and_only_for_this_card),
					    cmocka_unit_test(xids_that_call_for_a_reset_or_a_return_fail),
					    cmocka_unit_test(firmware_gives_the_severity_before_the_address),
					    cmocka_unit_test(hosts_memory_errors_are_the_hosts),
					    cmocka_unit_test(harmless_messages_mean_nothing) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
