#include "health/kernel_message.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define XID_LEAD "NVRM: Xid ("

struct meaning {
	const char *check;
	const char *words;
};

static const struct meaning uncorrected = { "kernel.uncorrected", "an uncorrected error" };
static const struct meaning remap_failed = { "kernel.remap_failed", "that bad memory could not be taken out of use" };
static const struct meaning firmware = { "kernel.firmware", "that the card's firmware has stopped" };
static const struct meaning reset = { "kernel.reset", "a reset of the whole card" };
static const struct meaning needs_reset = { "kernel.needs_reset", "an error that calls for a reset" };
static const struct meaning nvlink = { "kernel.nvlink", "that an NVLink has failed" };
static const struct meaning power = { "kernel.power", "that the card lacks power" };
static const struct meaning overheated = { "kernel.overheated", "that the card has overheated" };
static const struct meaning iommu = { "kernel.iommu", "an IOMMU fault for the card" };
static const struct meaning lost = { "kernel.lost", "that the card is out of reach" };
static const struct meaning fatal_bus = { "card.pcie_fatal", "a fatal PCIe error on the way to the card" };
static const struct meaning corrected = { "kernel.corrected", "corrected errors" };
static const struct meaning remapped = { "kernel.remapped", "that a bad part is being taken out of use" };
static const struct meaning many_bad_pages = { "card.bad_pages", "that the card has many bad pages" };
static const struct meaning bus = { "kernel.bus", "an error on a link to the card" };
static const struct meaning pcie = { "kernel.bus", "a PCIe error on the way to the card" };
/* Any program on the card can cause these. If it was ours, its worker reports a failure of its own. */
static const struct meaning program = { "kernel.fault", "that a program on the card faulted or hung" };
static const struct meaning other = { "kernel.xid", "an error on the card" };
static const struct meaning host_uncorrected = { "host.memory_uncorrected",
						 "an uncorrected error in the host's memory" };
static const struct meaning host_corrected = { "host.memory_corrected", "a corrected error in the host's memory" };

/*
 * After NVIDIA's catalogue of October 2025. The first row that has the number, and whose words are in the line, counts.
 * Any other Xid is a warning.
 */
static const struct {
	const struct meaning *meaning;
	const char *words;
	uint8_t numbers[12];
} xids[] = {
	/* The clean-up after any killed process; test messages; power smoothing is back on. */
	{ NULL, "", { 45, 106, 107, 162 } },
	{ NULL, " to 0x0 ", { 154 } }, /* no recovery is needed any more */
	{ &uncorrected, "", { 48, 94, 95, 140, 171, 172 } },
	{ &remap_failed, "", { 64 } },
	{ &firmware, "", { 62, 119, 120, 169 } },
	{ &needs_reset, "", { 46, 109, 110, 143, 151, 154, 156, 158, 159, 167 } },
	{ &bus, " Nonfatal ", { 144, 145, 146, 147, 148, 149, 150 } },
	{ &nvlink, "", { 74, 136, 144, 145, 146, 147, 148, 149, 150, 155 } },
	{ &power, "", { 54 } },
	{ &lost, "", { 79 } },
	{ &corrected, "", { 92 } },
	{ &remapped, "", { 63, 160 } },
	{ &bus, "", { 121 } },
	{ &program, "", { 8, 11, 13, 25, 31, 32, 43, 69 } },
};

/*
 * CARD and PORT stand for the addresses. The first match counts. Of amdgpu's lines with ECC counts only those that say
 * "new" are here: the others repeat totals from before the run.
 */
static const struct {
	const char *pattern;
	const struct meaning *meaning;
} phrases[] = {
	{ "NVRM: *GPU*CARD*fallen off the bus*", &lost },
	{ "NVRM: GPU CARD: RmInitAdapter failed*", &needs_reset },

	{ "amdgpu CARD: *uncorrectable hardware error(*", &uncorrected },
	{ "amdgpu CARD: * new uncorrectable hardware errors*", &uncorrected },
	{ "amdgpu CARD: * new deferred hardware errors*", &uncorrected },
	{ "amdgpu CARD: *Uncorrectable error detected in UMC*", &uncorrected },
	{ "amdgpu CARD: *[Pp]oison is c[ro]*", &uncorrected }, /* created, or consumed */
	{ "amdgpu CARD: *RAS poison consumption is issued*", &uncorrected },
	{ "amdgpu CARD: * new correctable hardware errors*", &corrected },
	{ "amdgpu CARD: *bad pages * reaches threshold*", &remap_failed },
	{ "amdgpu CARD: *RAS records:* exceed threshold*", &remap_failed },
	{ "amdgpu CARD: *RAS records:* exceeds 90%*", &many_bad_pages },
	{ "amdgpu CARD: *ERROR: GPU * CTF) detected*", &overheated },
	{ "amdgpu CARD: *might be in *unrecoverable state*", &firmware },
	{ "amdgpu CARD: *GPU reset begin*", &reset },
	{ "amdgpu CARD: *GPU reset(*) failed*", &lost },
	{ "amdgpu CARD: *ASIC reset failed*", &lost },
	{ "amdgpu CARD: *device lost from bus*", &lost },
	{ "amdgpu CARD: *ring * timeout*", &program },
	{ "amdgpu CARD: *page fault (*", &program },
	{ "amdgpu CARD: *ueue preemption [ft]*", &program }, /* failed, or timed out */
	{ "amdgpu CARD: *SMU: I'm not done with your previous command*", &other },

	{ "i915 CARD: *Failed to reset chip*", &lost },
	{ "i915 CARD: *declaring it wedged*", &lost },
	{ "i915 CARD: *Resetting chip*", &reset },
	{ "i915 CARD: *Engine reset failed*", &needs_reset },
	{ "i915 CARD: *[Cc]rash dump notification*", &firmware },
	{ "i915 CARD: *[Ee]xception notification*", &firmware },
	{ "i915 CARD: *Resetting * for *", &program },
	{ "i915 CARD: *GPU HANG*", &program },

	{ "xe CARD: *declared device * as wedged*", &lost },
	{ "xe CARD: *: reset failed*", &lost },
	{ "xe CARD: *: reset started*", &reset },
	{ "xe CARD: *engine reset request failed*", &needs_reset },
	{ "xe CARD: *[Cc]rash dump notification*", &firmware },
	{ "xe CARD: *[Ee]xception notification*", &firmware },
	{ "xe CARD: *Engine reset*", &program },
	{ "xe CARD: *Engine memory * error*", &program },
	{ "xe CARD: *Timedout job*", &program },

	{ "* CARD: *PCIe Bus Error: severity=Uncorrect* (Fatal)*", &uncorrected },
	{ "* PORT: *PCIe Bus Error: severity=Uncorrect* (Fatal)*", &fatal_bus },
	{ "* PORT: *containment event*", &fatal_bus },
	{ "* PORT: *Slot(*): Link Down*", &lost },
	{ "* CARD: *PCIe Bus Error*", &pcie },
	{ "* PORT: *PCIe Bus Error*", &pcie },
	{ "* CARD: *aer_status:*", &pcie }, /* where the firmware has the errors first */
	{ "* PORT: *aer_status:*", &pcie },
	{ "*Hardware Error]: *device_id: CARD", &pcie },
	{ "*Hardware Error]: *device_id: PORT", &pcie },

	{ "* CARD: AMD-Vi: Event logged*", &iommu },
	{ "*AMD-Vi: Event logged * device=CARD*", &iommu },
	{ "DMAR: *Request device \\[CARD] *fault*", &iommu },
	{ "arm-smmu-v3 *event: * client: CARD *", &iommu },

	{ "EDAC MC*: [1-9]* UE *", &host_uncorrected },
	{ "mce: Uncorrected hardware memory error*", &host_uncorrected },
	{ "EDAC MC*: [1-9]* CE *", &host_corrected },
};

/* "NVRM: Xid (PCI:0000:3b:00): 79, ...". The address lacks its function, and MIG adds words after it. */
static const struct meaning *xid_meaning(const char *place, const char *pci)
{
	place += strncmp(place, "PCI:", 4) == 0 ? 4 : 0;
	const size_t length = strcspn(pci, ".");
	const char *number = strstr(place, "): ");
	if (!number || strcspn(place, ". )") != length || strncasecmp(place, pci, length) != 0)
		return NULL;
	const uint64_t xid = strtoull(number + 3, NULL, 10);
	for (size_t i = 0; i < COUNT_OF(xids) && xid > 0 && xid <= UINT8_MAX; i++)
		if (memchr(xids[i].numbers, (int)xid, sizeof xids[i].numbers) && strstr(number, xids[i].words))
			return xids[i].meaning;
	return &other;
}

/* Puts a word of four letters in the place of an address, unless that is only the end of a longer one. */
static void name_address(char *line, const char *address, size_t length, const char *word)
{
	for (char *at = line; (at = memmem(at, strlen(at), address, length)); at++)
		if (length > 4 && (at == line || !(isxdigit((unsigned char)at[-1]) || at[-1] == ':'))) {
			memcpy(at, word, 4);
			memmove(at + 4, at + length, strlen(at + length) + 1);
		}
}

static const struct meaning *phrase_meaning(const char *text, const char *pci, const char *ports)
{
	char line[SENTENCE_SIZE];
	TEXT_COPY(line, text);
	name_address(line, pci, strlen(pci), "CARD");
	/* The IOMMUs' drivers may leave out the domain. */
	if (strncmp(pci, "0000:", 5) == 0)
		name_address(line, pci + 5, strlen(pci + 5), "CARD");
	for (const char *port = ports; *port; port += strspn(port, " ")) {
		name_address(line, port, strcspn(port, " "), "PORT");
		port += strcspn(port, " ");
	}
	for (size_t i = 0; i < COUNT_OF(phrases); i++)
		if (fnmatch(phrases[i].pattern, line, 0) == 0)
			return phrases[i].meaning;
	return NULL;
}

bool kernel_message_judge(struct kernel_judge *judge, const char *text, const char *pci, const char *ports,
			  struct failure *failure)
{
	if (!*pci)
		return false;
	if (fnmatch("*Hardware Error]: *Error *, type: *", text, 0) == 0)
		judge->is_in_fatal_section = strstr(text, "type: fatal");
	const bool is_xid = strncmp(text, XID_LEAD, strlen(XID_LEAD)) == 0;
	const struct meaning *meaning =
		is_xid ? xid_meaning(text + strlen(XID_LEAD), pci) : phrase_meaning(text, pci, ports);
	if (meaning == &pcie && judge->is_in_fatal_section && strstr(text, "device_id:"))
		meaning = &fatal_bus;
	if (meaning)
		*failure = failure_make(meaning->check, "the kernel reports %s: %s", meaning->words, text);
	return meaning;
}
