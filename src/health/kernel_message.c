#include "health/kernel_message.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define XID_LEAD "NVRM: Xid ("

struct meaning {
	const char *check;
	const char *words;
};

static const struct meaning uncorrected = { "kernel.uncorrected", "an uncorrected error" };
static const struct meaning remap_failed = { "kernel.remap_failed", "that bad memory could not be taken out of use" };
static const struct meaning firmware = { "kernel.firmware", "that the card's firmware has stopped" };
static const struct meaning reset = { "kernel.reset", "a reset of the whole card" };
static const struct meaning lost = { "kernel.lost", "that the card is out of reach" };
static const struct meaning corrected = { "kernel.corrected", "many corrected errors" };
static const struct meaning remapped = { "kernel.remapped", "that bad memory is being taken out of use" };
static const struct meaning bus = { "kernel.bus", "an error on a link to the card" };
/* Any program on the card can cause these. If it was ours, its worker reports a failure of its own. */
static const struct meaning program = { "kernel.fault", "that a program on the card faulted or hung" };
static const struct meaning other = { "kernel.xid", "an error on the card" };

/* The first match counts. amdgpu's lines with ECC counts are not here: they repeat totals from before the run. */
static const struct {
	const char *pattern;
	const struct meaning *meaning;
} phrases[] = {
	{ "amdgpu *uncorrectable hardware error(*", &uncorrected },
	{ "amdgpu *GPU reset begin*", &reset },
	{ "amdgpu *device lost from bus*", &lost },
	{ "amdgpu *ring * timeout*", &program },
	{ "amdgpu *page fault (*", &program },
	{ "i915 *Failed to reset chip*", &lost },
	{ "i915 *Resetting chip*", &reset },
	{ "i915 *Resetting * for *", &program },
	{ "i915 *GPU HANG*", &program },
	{ "xe *declared device * as wedged*", &lost },
	{ "xe *: reset started*", &reset },
	{ "xe *Engine reset*", &program },
	{ "xe *Timedout job*", &program },
	{ "*PCIe Bus Error: severity=Uncorrect* (Fatal)*", &uncorrected },
	{ "*PCIe Bus Error*", &bus },
};

/* "NVRM: Xid (PCI:0000:3b:00): 79, ...". The address lacks its function, and MIG adds words after it. */
static const struct meaning *xid_meaning(const char *place, const char *pci)
{
	static const struct meaning *const xids[] = {
		[8] = &program,    [13] = &program,      [31] = &program,      [43] = &program,  [48] = &uncorrected,
		[62] = &firmware,  [63] = &remapped,     [64] = &remap_failed, [74] = &bus,      [79] = &lost,
		[92] = &corrected, [94] = &uncorrected,  [95] = &uncorrected,  [109] = &program, [119] = &firmware,
		[120] = &firmware, [140] = &uncorrected,
	};
	place += strncmp(place, "PCI:", 4) == 0 ? 4 : 0;
	const size_t length = strcspn(pci, ".");
	const char *number = strstr(place, "): ");
	if (!number || strcspn(place, ". )") != length || strncasecmp(place, pci, length) != 0)
		return NULL;
	const uint64_t xid = strtoull(number + 3, NULL, 10);
	if (xid == 45) /* the clean-up after any process that is killed */
		return NULL;
	return xid < COUNT_OF(xids) && xids[xid] ? xids[xid] : &other;
}

/* "amdgpu 0000:03:00.0: ...". An address later in the line is only mentioned. */
static const struct meaning *phrase_meaning(const char *text, const char *pci)
{
	const char *blank = strchr(text, ' ');
	if (!blank || strncmp(blank + 1, pci, strlen(pci)) != 0)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(phrases); i++)
		if (fnmatch(phrases[i].pattern, text, 0) == 0)
			return phrases[i].meaning;
	return NULL;
}

bool kernel_message_judge(const char *text, const char *pci, struct failure *failure)
{
	if (!*pci)
		return false;
	const bool is_xid = strncmp(text, XID_LEAD, strlen(XID_LEAD)) == 0;
	const struct meaning *meaning = is_xid ? xid_meaning(text + strlen(XID_LEAD), pci) : phrase_meaning(text, pci);
	if (!meaning)
		return false;
	*failure = failure_make(meaning->check, "the kernel reports %s: %s", meaning->words, text);
	return true;
}
