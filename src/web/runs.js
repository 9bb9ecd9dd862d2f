// The page's main part: one run in full, or why there is none, and the list of runs.
import { runAddress } from "./address.js";
import { answerCard } from "./answer.js";
import { deviceCard, untestedCard } from "./devices.js";
import { badge, button, html, list, table } from "./dom.js";
import { worstFirst } from "./findings.js";
import { interruption } from "./progress.js";
import { failuresCard, reasonsCard, warningsCard } from "./troubles.js";
import { duration, time } from "./units.js";

function runCards(run, samples) {
	return html("div", { "data-key": run.id }, answerCard(run, samples), failuresCard(run), reasonsCard(run),
		warningsCard(run), worstFirst(run.devices).map((device) => deviceCard(run, device, samples)));
}

function missingCard() {
	return html("section", { id: "missing", class: "card incomplete" }, html("h2", {}, "There is no such run"),
		html("p", {}, "This daemon never made it, or has deleted it to keep its store small. ",
			html("a", { href: "#" }, "Show the newest.")));
}

// The daemon's advice is on finding a GPU, which a plan for other devices does not need.
function firstRunCards({ devices, problem, advice = [] }, plan) {
	const finds = (selector) => devices.some((device) =>
		["all", "auto", device.type, device.id, device.pci, String(device.index)].includes(selector));
	return [html("section", { id: "no-run", class: "card" }, html("h2", {}, "There has been no run"),
		html("p", {}, "To start one, unlock the controls and press Start, or run ", html("code", {}, "svmsoak start"),
			" on the daemon's host."),
		list([problem, plan.devices.every(finds) ? [] : advice].flat().filter(Boolean))),
	devices.map(untestedCard)];
}

function runsCard({ runs, next }) {
	const row = (run) => html("tr", { "data-key": run.id },
		[html("a", { href: runAddress(run.id) }, `Run ${run.id}`), badge(run.verdict), interruption(run) ?? run.state,
			time(run.started), duration(run.tested_seconds), run.plan.label].map((content) => html("td", {}, content)));
	return runs.length > 0 && html("section", { id: "runs", class: "card" }, html("h2", {}, "Runs"),
		table(["Run", "Verdict", "State", "Started", "Tested", "Label"], runs.map(row)),
		next && button("older", "Older runs"));
}

export function mainCards({ run, samples, isMissing, inventory, status, list: runs }) {
	if (isMissing)
		return [missingCard(), runsCard(runs)];
	return [run ? runCards(run, samples) : firstRunCards(inventory, status.config.run), runsCard(runs)];
}
