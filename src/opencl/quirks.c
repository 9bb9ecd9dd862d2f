#include "opencl/quirks.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/*
 * A quirk is assumed of every version of its driver that has not been seen without it, not only of the one where it was
 * found. That is safe: working round it fails no sound card, and only its exact symptom is excused.
 */
struct driver {
	const char *platforms[2];
	const char *found_in; /* how CL_DRIVER_VERSION begins */
	uint32_t fixed_in;    /* the first major version that has been seen without its quirks, or 0 */
};

static const struct driver nvidia = { { "NVIDIA CUDA" }, .found_in = "580.178.04" };
static const struct driver rocm = { { "AMD Accelerated Parallel Processing" }, .found_in = "3581.0" };
static const struct driver intel_gpu = { { "Intel(R) OpenCL Graphics", "Intel(R) OpenCL HD Graphics" },
					 .found_in = "26.31" };
static const struct driver old_pocl = { { "Portable Computing Language" }, .found_in = "3.1", .fixed_in = 7 };

/* clang-format off */
static const struct quirk {
	const char *name;
	const struct driver *drivers[3];
	/* For a quirk that harms nothing and needs no code: the check of its warning, and a part of the message. */
	const char *check;
	const char *message;
} quirks[] = {
	{ "allocator-not-thread-safe", .drivers = { &nvidia } },
	{ "fill-count-cut-to-32-bits", .drivers = { &nvidia } },
	{ "long-fill-hangs", .drivers = { &nvidia } },
	{ "free-callback-comes-early", .drivers = { &nvidia } },
	{ "free-reads-array-late", .drivers = { &nvidia, &intel_gpu } },
	{ "migration-ignores-wait-list", .drivers = { &nvidia } },
	{ "unmap-ignores-wait-list", .drivers = { &nvidia } },
	{ "image-over-svm-refused", .drivers = { &nvidia } },
	{ "interior-map-refused", .drivers = { &rocm } },
	{ "kernel-objects-share-state", .drivers = { &rocm } },
	{ "unmap-reads-over-the-bus", .drivers = { &rocm } },
	{ "interior-buffer-misplaced", .drivers = { &rocm, &intel_gpu } },
	{ "staged-read-ignores-barrier", .drivers = { &intel_gpu } },
	{ "blocked-fill-loses-pattern", .drivers = { &intel_gpu } },
	{ "grid-cut-to-32-bits", .drivers = { &nvidia, &rocm, &intel_gpu } },
	{ "sub-buffer-rectangle-crashes", .drivers = { &old_pocl } },
	{ "buffer-refused-after-svm", { &nvidia }, "args.rebind", "CL_INVALID_KERNEL_ARGS" },
	{ "barrier-has-wrong-type", { &nvidia, &rocm }, "event.type", "clEnqueueBarrierWithWaitList" },
	{ "marker-has-wrong-type", { &nvidia }, "event.type", "clEnqueueMarkerWithWaitList has the command type 0x4003" },
	{ "map-flags-unchecked", { &nvidia, &intel_gpu }, "query.map_flags", "gave CL_SUCCESS" },
	{ "migration-flags-unchecked", { &nvidia }, "query.migrate_flags", "gave CL_SUCCESS" },
	{ "fill-pattern-unchecked", { &intel_gpu }, "query.fill_", "gave CL_SUCCESS" },
};
/* clang-format on */

static_assert(COUNT_OF(quirks) <= 8 * sizeof(quirk_set), "each row has a bit");

static bool begins_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static bool is_fixed(const struct driver *driver, const struct device *device)
{
	return driver->fixed_in && strtoul(device->driver, NULL, 10) >= driver->fixed_in;
}

/* The one of the quirk's drivers that this device has, or NULL. */
static const struct driver *find_driver(const struct quirk *quirk, const struct device *device)
{
	for (size_t d = 0; d < COUNT_OF(quirk->drivers) && quirk->drivers[d]; d++)
		for (size_t p = 0; p < COUNT_OF(nvidia.platforms) && quirk->drivers[d]->platforms[p]; p++)
			if (strcmp(quirk->drivers[d]->platforms[p], device->platform) == 0 &&
			    !is_fixed(quirk->drivers[d], device))
				return quirk->drivers[d];
	return NULL;
}

quirk_set quirks_of(const struct device *device)
{
	quirk_set set = 0;
	for (size_t row = 0; row < COUNT_OF(quirks); row++)
		set |= (quirk_set)(find_driver(&quirks[row], device) != NULL) << row;
	return set;
}

quirk_set quirk_named(const char *name)
{
	size_t row = 0;
	while (row < COUNT_OF(quirks) && strcmp(quirks[row].name, name) != 0)
		row++;
	assert(row < COUNT_OF(quirks));
	return (quirk_set)1 << row;
}

void quirks_label(quirk_set set, struct failure *warning)
{
	for (size_t row = 0; row < COUNT_OF(quirks); row++)
		if (set >> row & 1 && quirks[row].check && begins_with(warning->check, quirks[row].check) &&
		    strstr(warning->message, quirks[row].message))
			TEXT_COPY(warning->known_issue, quirks[row].name);
}

void quirks_describe(quirk_set set, const struct device *device, char *note)
{
	const struct driver *driver = NULL;
	char names[SENTENCE_SIZE] = "";
	for (size_t row = 0; row < COUNT_OF(quirks); row++)
		if (set >> row & 1 && !quirks[row].check) {
			TEXT_APPEND(names, "%s%s", driver ? ", " : "", quirks[row].name);
			driver = find_driver(&quirks[row], device);
		}
	*note = '\0';
	if (driver)
		text_format(
			note, SENTENCE_SIZE,
			"this driver has known bugs, found in version %s%s: %s. They are worked round, and only their "
			"exact symptoms count as warnings; set avoid_known_bugs to false to test it without that",
			driver->found_in,
			begins_with(device->driver, driver->found_in) ? "" : " and assumed of this one", names);
}
