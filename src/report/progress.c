#include "report/progress.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "model/sample.h"

static void update_rates(struct progress *progress, const struct counters *total, uint64_t tested_usec)
{
	const uint64_t elapsed = subtract_or_zero(tested_usec, progress->sampled_usec);
	if (elapsed == 0 || (elapsed < MIN_RATE_WINDOW && progress->sampled_usec))
		return;
	const double seconds = (double)larger(elapsed, MIN_RATE_WINDOW) / SECOND;
	progress->bytes_per_second =
		(double)subtract_or_zero(total->bytes_moved, progress->sampled.bytes_moved) / seconds;
	progress->operations_per_second =
		(double)subtract_or_zero(total->operations, progress->sampled.operations) / seconds;
	progress->sampled = *total;
	progress->sampled_usec = tested_usec;
}

void progress_update(struct progress *progress, const struct run *run)
{
	struct counters total = { 0 };
	uint64_t tested_usec = 0;
	uint64_t failures = 0;
	const char *phase = "listing devices";
	for (size_t d = 0; d < run->device_count; d++) {
		const struct run_device *device = &run->devices[d];
		const struct counters counters = run_device_total(device);
		counters_add(&total, &counters);
		failures = add_saturating(failures, device->failures);
		tested_usec = larger(tested_usec, device->tested_usec);
		if (d == 0 || device->phase == PHASE_TESTING || strcmp(phase, "ended") == 0)
			phase = phase_name(device->phase);
	}
	for (size_t i = 0; i < run->group_count; i++) {
		const struct failure *record = &run->failures[run->groups[i].gravest];
		if (!*record->device && !failure_is_warning(record))
			failures = add_saturating(failures, run->groups[i].count);
	}
	update_rates(progress, &total, tested_usec);

	const uint64_t duration = run->plan.duration_usec;
	progress->fraction = duration ? (double)smaller(tested_usec, duration) / (double)duration : -1;
	if (strcmp(phase, "testing") != 0) {
		TEXT_COPY(progress->line, phase);
	} else {
		TEXT_FORMAT(progress->line, "%s %s, %.1f GB/s, %s op/s",
			    units_duration(duration ? subtract_or_zero(duration, tested_usec) : tested_usec).text,
			    duration ? "left" : "tested", progress->bytes_per_second / 1e9,
			    units_count((uint64_t)progress->operations_per_second).text);
	}
	TEXT_APPEND(progress->line, ", %" PRIu64 " failure%s", failures, text_plural(failures));
}
