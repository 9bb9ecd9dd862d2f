// A device's rates and peaks, from its totals and samples.
import { highest } from "./lists.js";

// Counters arrive in lumps, so a rate over less time than this can be several times too high.
const MIN_RATE_SECONDS = 1;
const ORIGIN = { tested_seconds: 0, bytes_moved: 0 };

export const samplesOf = (device, samples) => samples.filter((sample) => sample.device === device.id);

// Old samples are thinned, so the totals give a truer rate than each one's own. Without testing there is none.
export function rateAt(sample, index, samples) {
	if (sample.tested_seconds <= (samples[index - 1] ?? ORIGIN).tested_seconds)
		return undefined;
	for (let back = index - 1; back >= -1; back--) {
		const earlier = samples[back] ?? ORIGIN;
		const seconds = sample.tested_seconds - earlier.tested_seconds;
		if (seconds >= MIN_RATE_SECONDS)
			return Math.max(0, sample.bytes_moved - earlier.bytes_moved) / seconds;
	}
	return undefined;
}

export function meanRate(device) {
	const bytes = device.workloads.reduce((sum, pair) => sum + (pair.bytes_moved ?? 0), 0);
	return bytes > 0 && device.tested_seconds > 0 ? bytes / device.tested_seconds : undefined;
}

export function peakOf(device, samples, ...sensors) {
	const readings = [device.sensors, device.sensors_peak, ...samplesOf(device, samples).map((sample) => sample.sensors)];
	return highest(readings.flatMap((reading) => sensors.map((sensor) => reading?.[sensor])));
}
