#include "model/sample.h"

#include "base/clock.h"
#include "base/json_util.h"

static struct sampled read_totals(const struct run_device *device)
{
	return (struct sampled){ run_device_total(device), device->tested_usec, device->finished };
}

void samples_restart(struct run *run)
{
	for (struct run_device *device = run->devices; device < run->devices + run->device_count; device++)
		device->sampled = device->rate_from = device->next_rate_from = read_totals(device);
}

static void set_rate(json_t *sample, const char *key, uint64_t now, uint64_t before, uint64_t usec)
{
	const double rate = usec ? (double)subtract_or_zero(now, before) * SECOND / (double)usec : 0;
	member_set_count(sample, key, rate < (double)INT64_MAX ? (uint64_t)rate : INT64_MAX);
}

/* Single readings swing far about the limit: an H100 that was held to 700 W gave 804 W. */
static void update_mean_power(struct run_device *device)
{
	const struct maybe milliwatts = device->reading.of[SENSOR_POWER_MILLIWATTS];
	const uint64_t usec = subtract_or_zero(device->tested_usec, device->sampled.tested_usec);
	if (!milliwatts.known || usec == 0 || device->phase != PHASE_TESTING)
		return;
	const double weight = device->mean_watts > 0 ? (double)usec / (double)device->tested_usec : 1;
	device->mean_watts += weight * ((double)milliwatts.value / 1000 - device->mean_watts);
}

static json_t *take_sample(struct run_device *device, uint64_t id, time_t time)
{
	const struct sampled now = read_totals(device);
	if (now.tested_usec >= device->next_rate_from.tested_usec + MIN_RATE_WINDOW) {
		device->rate_from = device->next_rate_from;
		device->next_rate_from = now;
	}
	const struct sampled before = device->rate_from;
	const bool was_idle = now.tested_usec == device->sampled.tested_usec;
	const uint64_t usec =
		was_idle ? 0 : larger(subtract_or_zero(now.tested_usec, before.tested_usec), MIN_RATE_WINDOW);
	update_mean_power(device);
	device->sampled = now;
	device->peak = run_device_peak(device);

	json_t *sample = json_pack("{sI ss ss ss}", "id", (json_int_t)id, "time", clock_format(time).text, "device",
				   device->device.id, "phase", phase_name(device->phase));
	member_set_seconds(sample, "tested_seconds", now.tested_usec);
	member_set_count(sample, "operations", now.total.operations);
	member_set_count(sample, "bytes_moved", now.total.bytes_moved);
	member_set_count(sample, "bytes_verified", now.total.bytes_verified);
	member_set_count(sample, "failures", device->failures);
	set_rate(sample, "operations_per_second", now.total.operations, before.total.operations, usec);
	set_rate(sample, "bytes_per_second", now.total.bytes_moved, before.total.bytes_moved, usec);
	const struct reading sensors = reading_for_sample(&device->reading);
	reading_write(&sensors, sample, "sensors");
	return sample;
}

json_t *samples_take(struct run *run, time_t now)
{
	json_t *samples = json_array();
	for (size_t i = 0; i < run->device_count; i++)
		if (!run->devices[i].sampled.finished)
			json_array_append_new(samples, take_sample(&run->devices[i], ++run->samples_taken, now));
	run->sample_ticks += json_array_size(samples) > 0;
	return samples;
}
