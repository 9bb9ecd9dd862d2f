#include "opencl/quirks.h"

#include <assert.h>
#include <string.h>

#include "base/macros.h"

#define NVIDIA "NVIDIA CUDA"

/* clang-format off */
static const struct {
	const char *name;
	const char *platform;
} quirks[] = {
	{ "allocator-not-thread-safe", NVIDIA },
	{ "fill-count-cut-to-32-bits", NVIDIA },
	{ "long-fill-hangs", NVIDIA },
	{ "free-callback-comes-early", NVIDIA },
	{ "free-reads-array-late", NVIDIA },
	{ "migration-ignores-wait-list", NVIDIA },
};
/* clang-format on */

quirk_set quirks_of(const struct device *device)
{
	quirk_set set = 0;
	for (size_t row = 0; row < COUNT_OF(quirks); row++)
		set |= (quirk_set)(strcmp(quirks[row].platform, device->platform) == 0) << row;
	return set;
}

bool quirks_include(quirk_set set, const char *name)
{
	size_t row = 0;
	while (row < COUNT_OF(quirks) && strcmp(quirks[row].name, name) != 0)
		row++;
	assert(row < COUNT_OF(quirks));
	return set >> row & 1;
}
