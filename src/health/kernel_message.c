#include "health/kernel_message.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define XID_LEAD "NVRM: Xid ("

struct meaning {
	enum symptom_class category;
	const char *check;
	const char *words;
};

static const struct meaning uncorrected = { SYMPTOM_HARDWARE_FAILURE, "kernel.uncorrected", "an uncorrected error" };
static const struct meaning remap_failed = { SYMPTOM_HARDWARE_FAILURE, "kernel.remap_failed",
					     "that bad memory could not be taken out of use" };
static const struct meaning firmware = { SYMPTOM_HARDWARE_FAILURE, "kernel.firmware",
					 "that the card's firmware has stopped" };
static const struct meaning reset = { SYMPTOM_HARDWARE_FAILURE, "kernel.reset", "a reset of the whole card" };
static const struct meaning lost = { SYMPTOM_DEVICE_LOST, "kernel.lost", "that the card is out of reach" };
static const struct meaning corrected = { SYMPTOM_HARDWARE_WARNING, "kernel.corrected", "many corrected errors" };
static const struct meaning remapped = { SYMPTOM_HARDWARE_WARNING, "kernel.remapped",
					 "that bad memory is being taken out of use" };
static const struct meaning bus = { SYMPTOM_HARDWARE_WARNING, "kernel.bus", "an error on a link to the card" };
/* Any program on the card can cause these. If it was ours, its worker reports a failure of its own. */
static const struct meaning program = { SYMPTOM_HARDWARE_WARNING, "kernel.fault",
					"that a program on the card faulted or hung" };
static const struct meaning other = { SYMPTOM_HARDWARE_WARNING, "kernel.xid", "an error on the card" };

static const struct {
	uint32_t number;
	const struct meaning *meaning;
} xids[] = {
	{ 8, &program },       { 13, &program },  { 31, &program },   { 43, &program },
	{ 45, NULL }, /* the clean-up after any process that is killed */
	{ 48, &uncorrected },  { 62, &firmware }, { 63, &remapped },  { 64, &remap_failed },
	{ 74, &bus },          { 79, &lost },     { 92, &corrected }, { 94, &uncorrected },
	{ 95, &uncorrected },  { 109, &program }, { 119, &firmware }, { 120, &firmware },
	{ 140, &uncorrected },
};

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
	place += strncmp(place, "PCI:", 4) == 0 ? 4 : 0;
	const size_t length = strcspn(pci, ".");
	const char *number = strstr(place, "): ");
	if (!number || strcspn(place, ". )") != length || strncasecmp(place, pci, length) != 0)
		return NULL;
	const uint64_t xid = strtoull(number + 3, NULL, 10);
	for (size_t i = 0; i < COUNT_OF(xids); i++)
		if (xids[i].number == xid)
			return xids[i].meaning;
	return &other;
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

bool kernel_message_judge(const char *text, const char *pci, struct symptom *symptom)
{
	if (!*pci)
		return false;
	const bool is_xid = strncmp(text, XID_LEAD, strlen(XID_LEAD)) == 0;
	const struct meaning *meaning = is_xid ? xid_meaning(text + strlen(XID_LEAD), pci) : phrase_meaning(text, pci);
	if (!meaning)
		return false;
	*symptom = (struct symptom){ .category = meaning->category, .check = meaning->check, .count = 1 };
	TEXT_FORMAT(symptom->message, "the kernel reports %s: %s", meaning->words, text);
	return true;
}
