// A finding, told once, with its records folded away beneath it.
import { details, html, labelled } from "./dom.js";
import { recordsOf } from "./findings.js";
import { deviceTitle, plural, time } from "./units.js";

export const action = (judged) => judged.action && labelled("Action", html("code", {}, judged.action), " ", judged.advice);

function place(run, record) {
	const title = (id) => run.devices.filter((device) => device.id === id).map(deviceTitle)[0] ?? id;
	const parts = [title(record.device), [record.workload, record.kind].filter(Boolean).join(" on "),
		...["round", "block", "offset"].map((key) => key in record && `${key} ${record[key]}`), time(record.time)];
	return html("p", { class: "quiet" }, parts.filter(Boolean).join(" · "));
}

function circumstances(run, record) {
	return [record.known_issue && labelled("Known issue", record.known_issue),
		record.stderr && labelled("Standard error", html("code", {}, record.stderr)), place(run, record)];
}

function recordItem(run, record) {
	return html("li", { "data-key": record.id },
		html("b", {}, record.class), " ", html("code", {}, record.check), record.count > 1 && ` ×${record.count}`,
		html("p", {}, record.message), record.diagnosis && labelled("Diagnosis", record.diagnosis.summary),
		circumstances(run, record));
}

export function recordList(run, findings) {
	const records = recordsOf(run, findings);
	const leftOut = findings.flatMap((finding) => finding.records).length - records.length;
	return [html("ul", { class: "records" }, records.map((record) => recordItem(run, record))),
		leftOut > 0 && html("p", { class: "quiet" }, `Left out here: ${plural(leftOut, "record")}. The report has them.`)];
}

// `conclusion` follows the diagnosis.
export function findingItem(run, finding, conclusion) {
	const gravest = run.failures.find((record) => record.id === finding.record);
	return html("li", { "data-key": finding.records[0] },
		html("b", {}, finding.title), " ", html("code", {}, finding.checks.join(", ")),
		html("p", {}, finding.message), finding.summary && labelled("Diagnosis", finding.summary), conclusion,
		gravest && circumstances(run, gravest),
		finding.records.length > 1
			&& details("records", `Its ${finding.records.length} records`, recordList(run, [finding])));
}
