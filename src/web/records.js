// A run's failures, and apart from them its warnings.
import { html } from "./dom.js";
import { deviceTitle, time } from "./units.js";

const FAILURES_IN_SIGHT = 3;

export const fails = (run, record) =>
	record.severity === "failure" || run.plan.strict || Boolean(run.plan.fail_on?.includes(record.class));

export const action = (judged) => judged.action && html("p", { class: "action" },
	html("b", {}, "Action: "), html("code", {}, judged.action), " ", judged.advice);

function entry(run, record) {
	const device = run.devices.find(({ id }) => id === record.device);
	const place = [device && deviceTitle(device), [record.workload, record.kind].filter(Boolean).join(" on "),
		...["round", "block", "offset"].map((key) => key in record && `${key} ${record[key]}`), time(record.time)];
	return html("li", { class: fails(run, record) ? "fail" : "warning" },
		html("b", {}, record.class), " ", html("code", {}, record.check), record.count > 1 && ` ×${record.count}`,
		record.diagnosis && html("p", { class: "diagnosis" }, html("b", {}, "Diagnosis: "), record.diagnosis.summary),
		html("p", {}, record.message),
		record.known_issue && html("p", {}, html("b", {}, "Known issue: "), record.known_issue),
		record.stderr && html("p", {}, html("b", {}, "Standard error: "), html("code", {}, record.stderr)),
		action(record),
		html("p", { class: "quiet" }, place.filter(Boolean).join(" · ")));
}

// A driver may earn a warning in every round, so the first of each check stands for all.
function folded(warnings) {
	const firsts = new Map();
	for (const record of warnings) {
		const key = `${record.device} ${record.check}`;
		const first = firsts.get(key);
		firsts.set(key, first ? { ...first, count: first.count + record.count } : record);
	}
	return [...firsts.values()];
}

function entries(run, records) {
	return html("ul", { class: "records" }, records.map((record) => entry(run, record)));
}

export function failuresCard(run) {
	const failures = run.failures.filter((record) => record.severity === "failure");
	const rest = failures.slice(FAILURES_IN_SIGHT);
	return failures.length > 0 && html("section", { id: "failures", class: "card" }, html("h2", {}, "Failures"),
		entries(run, failures.slice(0, FAILURES_IN_SIGHT)),
		rest.length > 0 && html("details", {}, html("summary", {}, `${rest.length} more`), entries(run, rest)));
}

export function warningsCard(run) {
	const warnings = folded(run.failures.filter((record) => record.severity === "warning"));
	const isHarmless = (record) => record.class === "conformance" && !fails(run, record);
	const ofDriver = warnings.filter(isHarmless);
	const failing = run.plan.fail_on?.length > 0 && `Those of the classes in fail_on fail the run: ${run.plan.fail_on.join(", ")}.`;
	return warnings.length > 0 && html("section", { id: "warnings", class: "card" }, html("h2", {}, "Warnings"),
		html("p", { class: "quiet" }, run.plan.strict ? "The plan is strict, so these fail the run."
			: failing || "These do not count against the verdict."),
		entries(run, warnings.filter((record) => !isHarmless(record))),
		ofDriver.length > 0 && html("details", {},
			html("summary", {}, `Harmless departures of the driver from the specification: ${ofDriver.length}`),
			entries(run, ofDriver)));
}
