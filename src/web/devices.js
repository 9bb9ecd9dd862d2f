// A device's card, with its table of workloads against kinds.
import { badge, html, list, table } from "./dom.js";
import { plots } from "./plots.js";
import { action, fails } from "./records.js";
import { count, deviceTitle, duration, size } from "./units.js";

const distinct = (values) => [...new Set(values)];

function cell(pair, warningsFail) {
	if (!pair || pair.state === "skipped")
		return html("td", { class: "quiet", title: pair?.reason }, "–");
	const title = [`${count(pair.rounds)} rounds`, `${size(pair.bytes_verified)} verified`, pair.mode, pair.reason,
		...["overlaps", "inconclusive", "warnings"].map((key) => pair[key] && `${key}: ${pair[key]}`)]
		.filter(Boolean).join(", ");
	const failures = pair.failures + (warningsFail(pair) ? pair.warnings : 0);
	if (failures > 0)
		return html("td", { class: "tinted fail", title }, `✗ ${count(failures)} failed`);
	if (pair.state === "ran" && pair.bytes_verified > 0)
		return html("td", { class: "tinted pass", title }, size(pair.bytes_verified));
	return html("td", { class: "quiet", title }, pair.state === "set_aside" ? "set aside" : "not yet");
}

function matrix(pairs, warningsFail) {
	const offered = pairs.filter((pair) => pair.state !== "skipped");
	const workloads = distinct(offered.map((pair) => pair.name));
	const kinds = distinct(offered.map((pair) => pair.kind));
	const find = (name, kind) => pairs.find((pair) => pair.name === name && pair.kind === kind);
	return offered.length > 0 && table(["Verified", ...kinds], workloads.map((name) =>
		html("tr", {}, html("th", {}, name), kinds.map((kind) => cell(find(name, kind), warningsFail)))));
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
	return skipped.length > 0 && html("details", {}, html("summary", {}, `Skipped pairs: ${skipped.length}`),
		list(distinct(skipped.map((pair) => pair.reason)).map(explain)));
}

function heading(device) {
	const facts = [device.serial && `serial ${device.serial}`, device.pci, `driver ${device.driver ?? "unknown"}`,
		size(device.memory_bytes)];
	return [html("h2", {}, `${deviceTitle(device)}: ${device.name ?? ""} `, device.verdict && badge(device.verdict)),
		html("p", { class: "quiet", title: device.id }, facts.filter(Boolean).join(" · "))];
}

export function deviceCard(run, device, samples) {
	const share = (100 * device.covered_bytes / (device.memory_bytes || 1)).toFixed(1);
	const throttle = device.sensors?.throttle ?? [];
	const warningsFail = (pair) => run.plan.strict || run.failures.some((record) => record.severity === "warning"
		&& record.device === device.id && record.workload === pair.name && record.kind === pair.kind && fails(run, record));
	return html("section", { class: `card device ${device.verdict}` }, heading(device),
		device.action !== "none" && action(device),
		html("div", { class: "halves" },
			html("div", {},
				html("p", {}, `${device.phase}: ${duration(device.tested_seconds)} tested, `,
					`${size(device.covered_bytes)} covered (${share}%)`,
					throttle.length > 0 && `, throttled for ${throttle.join(", ")}`),
				plots(run, device, samples)),
			html("div", {}, matrix(device.workloads, warningsFail), skips(device.workloads),
				device.notes.length > 0 && html("details", {},
					html("summary", {}, `Notes: ${device.notes.length}`), list(device.notes)))));
}

export function untestedCards(inventory) {
	return [html("section", { class: "card" }, html("h2", {}, "There has been no run"),
		list([inventory.problem, inventory.advice].flat().filter(Boolean))),
	inventory.devices.map((device) => html("section", { class: "card device" }, heading(device), device.unusable))];
}
