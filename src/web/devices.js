// A device's card, with its sensors and its table of workloads against kinds.
import { badge, details, html, list, table } from "./dom.js";
import { failingRecords } from "./findings.js";
import { distinct } from "./lists.js";
import { plots } from "./plots.js";
import { count, deviceIdentity, deviceTitle, duration, size } from "./units.js";

function cell(pair, failingWarnings) {
	if (!pair || pair.state === "skipped")
		return html("td", { class: "quiet", title: pair?.reason }, "–");
	const title = [`${count(pair.rounds)} rounds`, `${size(pair.bytes_verified)} verified`, pair.mode, pair.reason,
		...["overlaps", "inconclusive", "warnings"].map((key) => pair[key] && `${key}: ${pair[key]}`)]
		.filter(Boolean).join(", ");
	const failures = pair.failures + failingWarnings(pair);
	if (failures > 0)
		return html("td", { class: "tinted fail", title }, `✗ ${count(failures)} failed`);
	if (pair.state === "ran" && pair.bytes_verified > 0)
		return html("td", { class: "tinted pass", title }, size(pair.bytes_verified));
	return html("td", { class: "quiet", title }, pair.state === "set_aside" ? "set aside" : "not yet");
}

function matrix(pairs, failingWarnings) {
	const offered = pairs.filter((pair) => pair.state !== "skipped");
	const workloads = distinct(offered.map((pair) => pair.name));
	const kinds = distinct(offered.map((pair) => pair.kind));
	const find = (name, kind) => pairs.find((pair) => pair.name === name && pair.kind === kind);
	return offered.length > 0 && table(["Verified", ...kinds], workloads.map((name) =>
		html("tr", {}, html("th", {}, name), kinds.map((kind) => cell(find(name, kind), failingWarnings)))));
}

function skips(pairs) {
	const skipped = pairs.filter((pair) => pair.state === "skipped");
	const explain = (reason) => {
		const these = skipped.filter((pair) => pair.reason === reason);
		const kinds = distinct(these.map((pair) => pair.kind));
		const areWhole = these.length === pairs.filter((pair) => kinds.includes(pair.kind)).length;
		const workloads = areWhole ? "" : `${distinct(these.map((pair) => pair.name)).join(", ")} on `;
		return `${workloads}${kinds.join(", ")}: ${reason}`;
	};
	return skipped.length > 0 && details("skips", `Skipped pairs: ${skipped.length}`,
		list(distinct(skipped.map((pair) => pair.reason)).map(explain)));
}

function heading(device) {
	const facts = [deviceIdentity(device), `driver ${device.driver ?? "unknown"}`, size(device.memory_bytes)];
	return [html("h2", {}, `${deviceTitle(device)}: ${device.name ?? ""} `, device.verdict && badge(device.verdict)),
		html("p", { class: "quiet", title: device.id }, facts.filter(Boolean).join(" · "))];
}

function state(device) {
	const share = (100 * device.covered_bytes / (device.memory_bytes || 1)).toFixed(1);
	const { throttle = [], ecc_corrected: corrected, ecc_uncorrected: uncorrected } = device.sensors ?? {};
	const errors = [corrected !== undefined && `${corrected} corrected`, uncorrected !== undefined && `${uncorrected} uncorrected`];
	return html("p", {}, `${device.phase}: ${duration(device.tested_seconds)} tested, `,
		`${size(device.covered_bytes)} covered (${share}%)`,
		throttle.length > 0 && `, throttled for ${throttle.join(", ")}`,
		errors.some(Boolean) && `. ECC errors since the driver was loaded: ${errors.filter(Boolean).join(", ")}`);
}

export function deviceCard(run, device, samples) {
	const warnings = failingRecords(run, device).filter((record) => record.severity === "warning");
	const failingWarnings = (pair) => run.plan.strict ? (pair.warnings ?? 0) - (pair.excused ?? 0)
		: warnings.filter((record) => record.workload === pair.name && record.kind === pair.kind)
			.reduce((sum, record) => sum + record.count, 0);
	return html("section", { "data-key": device.id, class: `card device ${device.verdict}` }, heading(device), state(device),
		html("div", { class: "halves" }, plots(run, device, samples),
			html("div", {}, matrix(device.workloads, failingWarnings), skips(device.workloads),
				device.notes.length > 0 && details("notes", `Notes: ${device.notes.length}`, list(device.notes)))));
}

export function untestedCard(device) {
	return html("section", { "data-key": device.id, class: "card device" }, heading(device), device.unusable);
}
