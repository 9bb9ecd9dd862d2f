// What went wrong in a run, device by device: its failures, what was not tested, and its warnings.
import { details, html, list } from "./dom.js";
import { findingsOf, worstFirst } from "./findings.js";
import { distinct, grouped } from "./lists.js";
import { action, findingItem, recordList } from "./records.js";
import { deviceIdentity, deviceTitle, plural } from "./units.js";

const FINDINGS_IN_SIGHT = 4;

const card = (id, tone, title, ...content) =>
	html("section", { id, class: `card ${tone}` }, html("h2", {}, title), content);

function ownerBlock(run, owner, effect) {
	const findings = findingsOf(owner, effect);
	// A device's own action also weighs its warnings. The run's may be that of a device.
	const isDecisive = (index) => effect === "fails" && index === 0;
	const items = findings.map((finding, index) =>
		findingItem(run, finding, (isDecisive(index) || effect === "warns")
			&& action(isDecisive(index) && owner !== run ? owner : finding)));
	const rest = items.splice(FINDINGS_IN_SIGHT);
	const heading = owner === run ? "The run itself"
		: [deviceTitle(owner), " ", html("span", { class: "quiet" }, deviceIdentity(owner))];
	return findings.length > 0 && html("div", { "data-key": owner.id }, html("h3", {}, heading),
		html("ul", { class: "records" }, items),
		rest.length > 0 && details("more", plural(rest.length, "more finding"), html("ul", { class: "records" }, rest)));
}

const ownerBlocks = (run, effect) =>
	[...worstFirst(run.devices), run].map((owner) => ownerBlock(run, owner, effect)).filter(Boolean);

export function failuresCard(run) {
	const blocks = ownerBlocks(run, "fails");
	const failing = run.plan.strict ? "The plan is strict, so warnings fail the run too."
		: Array.isArray(run.plan.fail_on) && run.plan.fail_on.length > 0
			&& `Warnings of these classes fail the run too: ${run.plan.fail_on.join(", ")}.`;
	return blocks.length > 0
		&& card("failures", "fail", "Failures", failing && html("p", { class: "quiet" }, failing), blocks);
}

// The reasons that no finding tells. Those of records begin with their count.
function otherReasons(run) {
	const reasons = run.reasons.map((reason) => {
		const device = run.devices.find((each) => reason.startsWith(`${deviceTitle(each)}: `));
		return { device, text: device ? reason.slice(deviceTitle(device).length + 2) : reason };
	}).filter(({ device, text }) => !/^\d/.test(text) || findingsOf(device ?? run, "fails").length === 0);
	return grouped(reasons, (reason) => reason.text).map((same) =>
		[same.flatMap(({ device }) => device ? deviceTitle(device) : []).join(", "), same[0].text].filter(Boolean).join(": "));
}

export function reasonsCard(run) {
	const reasons = otherReasons(run);
	const judged = [...run.devices, run].filter((owner) => owner.verdict === "incomplete");
	return reasons.length > 0 && card("reasons", "incomplete", "Not tested as asked", list(reasons),
		grouped(judged, (owner) => owner.advice).map(([first]) => action(first)));
}

function driverLine(run) {
	const findings = [...run.devices, run].flatMap((owner) => findingsOf(owner, "driver"));
	const checks = distinct(findings.flatMap((finding) => finding.checks));
	return checks.length > 0
		&& details("driver", `Known driver issues, which say nothing of the card: ${checks.join(", ")}`,
			recordList(run, findings));
}

function knownIssuesLines({ excused, skipped, perhaps_fixed: fixed }) {
	return [html("p", {}, `The known-issues file excused ${plural(excused, "record")} and skipped ${plural(skipped, "pair")}.`,
		fixed.length > 0 && " These lines no longer match, and are perhaps fixed:"),
	list(fixed.map(({ line, text }) => [`line ${line}: `, html("code", {}, text)]))];
}

export function warningsCard(run) {
	const content = [...ownerBlocks(run, "warns"), driverLine(run), run.known_issues && knownIssuesLines(run.known_issues)];
	return content.some(Boolean) && card("warnings", "", "Warnings, which do not fail the run", content);
}
