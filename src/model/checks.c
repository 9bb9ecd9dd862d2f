#include "model/checks.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/macros.h"

#define FAILS(category, action) CLASS_##category, SEVERITY_FAILURE, ACTION_##action
#define WARNS(category, action) CLASS_##category, SEVERITY_WARNING, ACTION_##action

/* clang-format off */
const struct check check_rows[] = {
	/* Wrong data */
	{ "sweep.pattern heat.pattern pulse.pattern",
	  FAILS(MISCOMPARE, REPLACE), "the card's memory did not keep what a kernel wrote" },
	{ "*.arithmetic heat.audit pulse.audit", FAILS(MISCOMPARE, REPLACE), "a compute unit gave a wrong result" },
	{ "*.agreement", FAILS(MISCOMPARE, REPLACE), "a compute unit's results differ from the other units'" },
	{ "*.reference", FAILS(MISCOMPARE, RETEST), "the compiler, or all compute units alike, gave a wrong result" },
	{ "sram.local sram.registers sram.cache", FAILS(MISCOMPARE, REPLACE), "memory on the chip did not keep its data" },
	{ "*.coverage", FAILS(DEGRADED, RESET), "some of the card's compute units get no work" },
	{ "*.contents *.range *.sample *.value *.stride",
	  FAILS(MISCOMPARE, RETEST), "the driver or the card delivered wrong data" },
	{ "link.to_device link.to_host", FAILS(MISCOMPARE, RETEST), "data changed on its way between host and device" },
	{ "*.guard *.read_guard", FAILS(MISCOMPARE, REPORT_DRIVER), "a command wrote outside its range" },
	{ "map.window map.overlap share.exchange share.neighbours *.visit *.tape",
	  FAILS(MISCOMPARE, REPORT_DRIVER), "host and device disagree on what memory holds" },
	{ "args.report args.buffer chase.link",
	  FAILS(MISCOMPARE, REPORT_DRIVER), "a kernel was given, or followed, a wrong pointer" },
	{ "launch.grid launch.offset launch.far_offset launch.dimensions launch.uneven launch.any_group launch.task "
	  "launch.empty launch.wide",
	  FAILS(MISCOMPARE, REPORT_DRIVER), "a kernel did not run in the grid that it was given" },
	{ "launch.object launch.clone launch.program launch.lists launch.mixed",
	  FAILS(MISCOMPARE, REPORT_DRIVER), "a kernel object lost its arguments, its lists or its code" },
	{ "buffers.kernel buffers.read buffers.write buffers.copy buffers.fill buffers.rectangle buffers.map "
	  "buffers.migration buffers.image",
	  FAILS(MISCOMPARE, REPORT_DRIVER), "a command on a buffer over SVM missed its bytes, or did not wait" },
	{ "spaces.private spaces.local spaces.generic spaces.global spaces.constant",
	  FAILS(MISCOMPARE, RETEST), "data changed on its way through an address space" },
	{ "*.handover *.chain", FAILS(MISCOMPARE, RETEST), "one device did not get what another had written" },
	{ "cmdbuf.run", FAILS(MISCOMPARE, REPORT_DRIVER), "a command buffer did not do what was recorded in it" },
	{ "*.plant atomics.audit kernel.receipt",
	  FAILS(MISCOMPARE, RETEST), "a checking kernel did not run whole, or missed its canary" },
	{ "allocation.overlap", FAILS(MISCOMPARE, REPORT_DRIVER), "two live allocations overlap" },
	{ "atomics.final atomics.returned atomics.watched litmus.stress peer.sum subdevices.sum",
	  FAILS(ATOMICITY, RETEST), "an atomic update was lost or torn, or returned a wrong value" },
	{ "litmus.outcome", FAILS(ORDERING, RETEST), "memory accesses were seen in a forbidden order" },
	{ "order.map order.read order.copy order.fill order.free order.migration order.gate order.kernel order.unmap "
	  "order.marker order.empty",
	  FAILS(ORDERING, REPORT_DRIVER), "a command did not wait for the one before it" },
	{ "event.complete callback.early callback.once",
	  FAILS(ORDERING, REPORT_DRIVER), "a wait or a callback came early, or twice" },
	/* Calls and processes */
	{ "cl*", FAILS(API_ERROR, RETEST), "the OpenCL call of that name failed, or its command did" },
	{ "allocation.alignment callback.pointers",
	  FAILS(API_ERROR, REPORT_DRIVER), "the driver gave a wrong pointer" },
	{ "worker.progress worker.stop callback.lost",
	  FAILS(HANG, RESET), "the driver or the card stopped making progress" },
	{ "worker.signal worker.exit worker.protocol",
	  FAILS(CRASH, REPORT_DRIVER), "the driver ended the process that had loaded it" },
	{ "device.listed device.fresh_context", FAILS(DEVICE_LOST, RESET), "the driver can no longer use the device" },
	{ "daemon.stopped daemon.alive", WARNS(INTERRUPTED, NONE), "the daemon was stopped or killed during the run" },
	{ "machine.alive",
	  WARNS(INTERRUPTED, CHECK_POWER), "the machine went down; the third time under load is a failure" },
	{ "leak.memory leak.device_memory leak.descriptors",
	  WARNS(LEAK, REPORT_DRIVER), "the driver keeps what it should release" },
	{ "slowdown.rate", WARNS(SLOWDOWN, RETEST), "throughput fell and stayed down" },
	/* Rules of the specification whose breach harms no data */
	{ "event.type event.missing", WARNS(CONFORMANCE, REPORT_DRIVER), "a command's event is wrong or missing" },
	{ "allocation.hint migration.hint map.interior args.rebind launch.refused",
	  WARNS(CONFORMANCE, REPORT_DRIVER), "the driver refused a valid call" },
	{ "large.fill_count", WARNS(CONFORMANCE, REPORT_DRIVER), "the driver cut a fill's count to 32 bits" },
	{ "args.uses_svm_whole args.uses_svm_interior args.uses_svm_plain args.uses_svm_size buffers.uses_svm "
	  "buffers.host_pointer query.capabilities "
	  "query.info_base query.info_interior query.info_foreign query.list_common query.list_length "
	  "query.list_superset query.suggestion query.type_bits",
	  WARNS(CONFORMANCE, REPORT_DRIVER), "the driver answered a query wrongly" },
	{ "query.alloc_access query.alloc_alignment query.alloc_atomics query.alloc_coarse_atomics query.alloc_fine "
	  "query.alloc_property query.alloc_repeat query.alloc_size query.alloc_type query.free_flag "
	  "query.free_interior query.free_null query.fill_alignment query.fill_length query.fill_pattern "
	  "query.copy_overlap query.map_flags query.map_unmappable query.migrate_flags query.wait_list "
	  "query.argument_index query.exec_info_name query.exec_info_system query.info_name query.info_room "
	  "query.suggestion_result",
	  WARNS(CONFORMANCE, REPORT_DRIVER), "the driver gave the wrong status for an invalid or empty call" },
	/* What the card and the kernel report */
	{ "card.ecc_uncorrected card.ecc_deferred kernel.uncorrected",
	  FAILS(HARDWARE, RESET), "an error that the card could not correct" },
	{ "card.remap_failed kernel.remap_failed",
	  FAILS(HARDWARE, REPLACE), "bad memory could not be taken out of use" },
	{ "card.sram_threshold card.retired_pages",
	  FAILS(HARDWARE, REPLACE), "the card has had as many errors as its vendor allows" },
	{ "card.remap_pending card.repair_pending",
	  FAILS(HARDWARE, RESET), "a bad part stays in use until the card is reset" },
	{ "card.recovery_action kernel.needs_reset",
	  FAILS(HARDWARE, RESET), "the driver asks for a reset of the card, or a reboot" },
	{ "card.inforom", FAILS(HARDWARE, REPLACE), "the card's record of its own errors is corrupt" },
	{ "card.fabric kernel.nvlink", FAILS(HARDWARE, RESET), "an NVLink or the fabric failed" },
	{ "card.pcie_fatal", FAILS(HARDWARE, RESEAT), "a fatal error on the PCIe link to the card" },
	{ "card.power_brake card.hardware_slowdown kernel.power",
	  FAILS(HARDWARE, CHECK_POWER), "the card does not get the power that it needs" },
	{ "card.thermal_slowdown kernel.overheated",
	  FAILS(HARDWARE, CHECK_COOLING), "the card is protecting itself from overheating" },
	{ "kernel.iommu", FAILS(HARDWARE, FIX_HOST), "the host's IOMMU refused the card's reads or writes" },
	{ "kernel.firmware kernel.reset",
	  FAILS(HARDWARE, RESET), "the card's firmware stopped, or the driver reset the card" },
	{ "card.lost kernel.lost", FAILS(DEVICE_LOST, RESEAT), "the card fell off the bus" },
	{ "card.ecc_corrected kernel.corrected", WARNS(HARDWARE, NONE), "errors that the card corrected" },
	{ "card.remapped kernel.remapped", WARNS(HARDWARE, RESET), "bad memory is being taken out of use" },
	{ "card.pcie_replays card.pcie_errors card.nvlink_errors kernel.bus",
	  WARNS(HARDWARE, RESEAT), "errors on a link to the card" },
	{ "kernel.fault kernel.xid",
	  WARNS(HARDWARE, RETEST), "a program on the card faulted or hung, or another error" },
	{ "card.bad_pages", WARNS(HARDWARE, RETEST), "bad memory may still be in use, or is near the driver's limit" },
	{ "card.missing", WARNS(HARDWARE, RESEAT), "a card is on the PCI bus, and its driver could not start it" },
	{ "card.ecc_off", WARNS(HARDWARE, FIX_HOST), "ECC has been switched off" },
	{ "sensors.lost", WARNS(HARDWARE, RETEST), "the card's sensors stopped answering, so errors may have been missed" },
	{ "host.memory_uncorrected host.memory_corrected",
	  WARNS(HARDWARE, FIX_HOST), "errors in the host's memory, which are no fault of the card" },
	/* Less than the card's own rating */
	{ "rating.link rating.nvlink", WARNS(DEGRADED, RESEAT), "a link is down, or slower than both of its ends allow" },
	{ "rating.link_rate", WARNS(DEGRADED, FIX_HOST), "the host delivers far less than the link can carry" },
	{ "rating.power_limit rating.clocks", WARNS(DEGRADED, FIX_HOST), "a setting holds the card's power or clocks down" },
	{ "rating.cooling", WARNS(DEGRADED, CHECK_COOLING), "the card lowers its clocks to keep cool" },
	{ "rating.power", WARNS(DEGRADED, CHECK_POWER), "the card draws far less than its limit under full load" },
	{ "rating.slowdown", WARNS(DEGRADED, CHECK_POWER), "the card's hardware keeps slowing it down" },
	{ "rating.bandwidth", WARNS(DEGRADED, RETEST), "the memory is far slower than its clock and bus width allow" },
	/* Outside the acceptance limits; each check is named after its figure */
	{ "limit.*_celsius", FAILS(DEGRADED, CHECK_COOLING), "its temperature is outside the limits for its model" },
	{ "limit.link_*", FAILS(DEGRADED, RESEAT), "its link is outside the limits for its model" },
	{ "limit.*_watts", FAILS(DEGRADED, CHECK_POWER), "its power is outside the limits for its model" },
	{ "limit.*_per_second limit.*_bytes", FAILS(DEGRADED, RETEST), "it is outside the limits for its model" },
};
/* clang-format on */

const size_t check_row_count = COUNT_OF(check_rows);

const struct check *check_find(const char *name)
{
	for (const struct check *check = check_rows; check < check_rows + check_row_count; check++)
		for (const char *rest = check->names; *rest; rest += strspn(rest, " ")) {
			char pattern[NAME_SIZE];
			rest += snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(rest, " "), rest);
			if (fnmatch(pattern, name, 0) == 0)
				return check;
		}
	return NULL;
}

const char *action_name(enum action action)
{
	static const char *const names[ACTION_COUNT] = { "none",     "report_driver", "retest",
							 "fix_host", "check_cooling", "check_power",
							 "reset",    "reseat",        "replace" };
	return names[action];
}
