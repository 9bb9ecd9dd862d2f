// One run in full, and the list of runs.
import { deviceCard } from "./devices.js";
import { badge, html, list, table } from "./dom.js";
import { action, failuresCard, warningsCard } from "./records.js";
import { deviceTitle, duration, time } from "./units.js";

const MEANINGS = {
	pass: "The whole plan was tested on every device, and nothing failed.",
	pending: "No failure so far.",
	incomplete: "Nothing failed, but less was tested than asked.",
};

function summary(run) {
	const facts = [run.host.name, run.state, `started ${time(run.started)}`,
		`${duration(run.tested_seconds)} tested`, `duration ${run.plan.duration}`, `seed ${run.plan.seed}`];
	const unwatched = run.devices.flatMap((device) =>
		(device.unwatched ?? []).map(({ what, advice }) => [deviceTitle(device), what, advice].filter(Boolean).join(": ")));
	return html("section", { id: "run", class: `card ${run.verdict}` },
		html("button", { class: "aside", "data-action": "report" }, "Save report"),
		html("h2", {}, badge(run.verdict), ` Run ${run.id}`, run.plan.label && `: ${run.plan.label}`),
		html("p", { class: "quiet" }, facts.join(" · ")),
		html("p", {}, MEANINGS[run.verdict]), list(run.reasons), run.action !== "none" && action(run),
		unwatched.length > 0 && [html("p", {}, html("b", {}, "Not watched:")), list(unwatched)]);
}

export function runCards(run, samples) {
	return [summary(run), html("div", {}, failuresCard(run)),
		html("div", {}, run.devices.map((device) => deviceCard(run, device, samples))),
		html("div", {}, warningsCard(run))];
}

export function runsCard({ runs, next }) {
	const row = (run) => html("tr", {},
		[html("a", { href: `#run=${run.id}` }, `Run ${run.id}`), badge(run.verdict), time(run.started),
			duration(run.tested_seconds), run.plan.label].map((content) => html("td", {}, content)));
	return runs.length > 0 && html("section", { id: "runs", class: "card" }, html("h2", {}, "Runs"),
		table(["Run", "Verdict", "Started", "Tested", "Label"], runs.map(row)),
		next && html("button", { "data-action": "older" }, "Older runs"));
}
