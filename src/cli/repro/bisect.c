#include "cli/repro/bisect.h"

#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/macros.h"

struct bisection {
	char *keep;
	uint64_t kept;
	bisect_trial *fails;
	void *owner;
};

/* Tries dropping each group of `run` consecutive steps that are still kept. Returns 1 if any could be dropped. */
static int drop_runs(struct bisection *bisection, uint64_t run)
{
	const size_t size = strlen(bisection->keep) + 1;
	char *fewer = heap_zeroed(size, 1);
	int dropped_any = 0;
	for (size_t place = 0; bisection->keep[place] && dropped_any >= 0;) {
		memcpy(fewer, bisection->keep, size);
		uint64_t dropped = 0;
		for (; fewer[place] && dropped < run; place++) {
			dropped += fewer[place] == '1';
			fewer[place] = '0';
		}
		const int fails =
			dropped > 0 && dropped < bisection->kept ? bisection->fails(bisection->owner, fewer) : 0;
		if (fails > 0) {
			memcpy(bisection->keep, fewer, size);
			bisection->kept -= dropped;
		}
		dropped_any = fails != 0 ? fails : dropped_any;
	}
	free(fewer);
	return dropped_any;
}

int bisect(char *keep, bisect_trial *fails, void *owner)
{
	struct bisection bisection = { .fails = fails, .owner = owner };
	for (bisection.keep = keep; *keep; keep++)
		bisection.kept += *keep == '1';
	int r = 1;
	for (uint64_t run = bisection.kept; r >= 0 && bisection.kept > 1 && (run > 1 || r > 0);) {
		run = (smaller(run, bisection.kept) + 1) / 2;
		r = drop_runs(&bisection, run);
	}
	return r < 0 ? r : 0;
}
