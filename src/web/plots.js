// A device's throughput, temperature and power over the run, with its failures marked.
import { html, svg } from "./dom.js";
import { duration, rate } from "./units.js";

const WIDTH = 300;
const HEIGHT = 80;

// Old samples are thinned, so the totals give a truer rate than each one's own.
function rateBefore(sample, index, samples) {
	const earlier = samples[index - 1] ?? { tested_seconds: 0, bytes_moved: 0 };
	const seconds = sample.tested_seconds - earlier.tested_seconds;
	return seconds > 0 ? Math.max(0, sample.bytes_moved - earlier.bytes_moved) / seconds : 0;
}

const PLOTS = [
	{ name: "Throughput", read: rateBefore, format: rate },
	{ name: "Temperature", read: (sample) => sample.sensors?.core_celsius, limit: "core_limit_celsius",
		format: (value) => `${value} °C` },
	{ name: "Power", read: (sample) => sample.sensors?.power_watts, limit: "power_limit_watts",
		format: (value) => `${Math.round(value)} W` },
];

function draw(plot, run, device, samples, failures) {
	const values = samples.map(plot.read);
	const known = values.filter((value) => value !== undefined);
	if (known.length === 0)
		return false;
	const since = (item) => Math.max(0, Date.parse(item.time) - Date.parse(run.started)) / 1000;
	const span = Math.max(1, since(samples.at(-1)), ...failures.map(since));
	const peak = Math.max(...known);
	const limit = device.sensors?.[plot.limit];
	const top = 1.1 * Math.max(peak, limit ?? 0) || 1;
	const x = (item) => (WIDTH * since(item) / span).toFixed(1);
	const y = (value) => (HEIGHT * (1 - value / top)).toFixed(1);
	const line = values.map((value, index) => value === undefined ? ""
		: `${values[index - 1] === undefined ? "M" : "L"}${x(samples[index])} ${y(value)}h0`).join("");

	return html("figure", {},
		html("figcaption", {}, plot.name, html("b", {}, plot.format(known.at(-1)))),
		svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img",
			"aria-label": plot.name },
			limit !== undefined && svg("path", { class: "limit", d: `M0 ${y(limit)}h${WIDTH}` }),
			failures.map((record) => svg("path", { class: "mark", d: `M${x(record)} 0v${HEIGHT}` })),
			svg("path", { class: "line", d: line })),
		html("p", { class: "quiet" }, `peak ${plot.format(peak)} in ${duration(span)}`,
			limit !== undefined && `, limit ${plot.format(limit)}`));
}

export function plots(run, device, allSamples) {
	const samples = allSamples.filter((sample) => sample.device === device.id);
	const failures = run.failures.filter((record) => record.device === device.id && record.severity === "failure");
	if (samples.length === 0)
		return html("p", { class: "quiet" }, "There are no samples to plot.");
	return html("div", { class: "plots" }, PLOTS.map((plot) => draw(plot, run, device, samples, failures)));
}
