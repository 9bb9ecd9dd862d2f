// A device's throughput, temperatures, power and clocks over the run, with its failures marked.
import { html, svg } from "./dom.js";
import { meanRate, rateAt, samplesOf } from "./figures.js";
import { failingRecords } from "./findings.js";
import { highest } from "./lists.js";
import { celsius, duration, rate, watts } from "./units.js";

const WIDTH = 300;
const HEIGHT = 80;

const sensor = (key) => (sample) => sample.sensors?.[key];

// The figure beside the name is the latest value, unless `headline` knows better. `memory` is a second line.
const PLOTS = [
	{ name: "Throughput", read: rateAt, format: rate, headline: throughputAtRest },
	{ name: "Temperature", read: sensor("core_celsius"), memory: sensor("memory_celsius"), limit: "core_limit_celsius",
		format: celsius },
	{ name: "Power", read: sensor("power_watts"), limit: "power_limit_watts", format: watts },
	{ name: "Clocks", read: sensor("core_mhz"), memory: sensor("memory_mhz"), format: (value) => `${value} MHz` },
];

function throughputAtRest(device) {
	if (device.phase === "ended" && meanRate(device))
		return `mean ${rate(meanRate(device))}`;
	return device.phase !== "testing" && device.phase;
}

// The line breaks where a value is missing.
function line(style, values, xs, y) {
	const step = (value, index) => value === undefined ? ""
		: `${values[index - 1] === undefined ? "M" : "L"}${xs[index]} ${y(value)}h0`;
	return svg("path", { class: style, d: values.map(step).join("") });
}

function draw(plot, device, samples, axis) {
	const [values, ofMemory] = [plot.read, plot.memory].map((read) => read ? samples.map(read) : []);
	const latest = (series) => series.findLast(Number.isFinite);
	const say = (word, value) => value !== undefined && `${word}${plot.format(value)}`;
	const headline = plot.headline?.(device) || say("", latest(values));
	const limit = device.sensors?.[plot.limit];
	const top = 1.1 * highest([...values, ...ofMemory, limit]) || 1;
	const y = (value) => (HEIGHT * (1 - value / top)).toFixed(1);
	const facts = [say("peak ", highest(values)), say("limit ", limit), `over ${duration(axis.seconds)}`];

	return (headline || latest(ofMemory) !== undefined) && html("figure", { "data-key": plot.name },
		html("figcaption", {}, html("span", {}, plot.name),
			html("span", { class: "memory" }, say("memory ", latest(ofMemory))), html("b", {}, headline)),
		svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img",
			"aria-label": plot.name },
			limit !== undefined && svg("path", { class: "limit", d: `M0 ${y(limit)}h${WIDTH}` }),
			axis.marks.map((x) => svg("path", { class: "mark", d: `M${x} 0v${HEIGHT}` })),
			line("line", values, axis.xs, y), line("line memory", ofMemory, axis.xs, y)),
		html("p", { class: "quiet" }, facts.filter(Boolean).join(", ")));
}

export function plots(run, device, allSamples) {
	const samples = samplesOf(device, allSamples);
	if (samples.length === 0)
		return html("p", { class: "quiet" }, "There are no samples to plot.");
	const failures = failingRecords(run, device);
	const since = (item) => Math.max(0, Date.parse(item.time) - Date.parse(run.started)) / 1000;
	const seconds = Math.max(1, since(samples.at(-1)), ...failures.map(since));
	const x = (item) => (WIDTH * since(item) / seconds).toFixed(1);
	const axis = { seconds, xs: samples.map(x), marks: failures.map(x) };
	return html("div", { class: "plots" }, PLOTS.map((plot) => draw(plot, device, samples, axis)));
}
