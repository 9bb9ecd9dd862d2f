// What opens the page: the verdict, what to do, and one line for each device.
import { runAddress } from "./address.js";
import { badge, button, details, html, list, table } from "./dom.js";
import { meanRate, peakOf } from "./figures.js";
import { needsAction, worstFirst } from "./findings.js";
import { grouped } from "./lists.js";
import { interruption, progress } from "./progress.js";
import { celsius, deviceIdentity, deviceTitle, plural, rate, time, watts } from "./units.js";

function meaning(run) {
	const failed = run.devices.filter((device) => device.verdict === "fail").length;
	return {
		pass: run.plan.duration === "forever" ? "Nothing failed for as long as it ran."
			: "The whole plan was tested on every device, and nothing failed.",
		pending: "No failure so far.",
		incomplete: "Nothing failed, but less was tested than asked.",
		fail: failed > 0 ? `${failed} of ${plural(run.devices.length, "device")} failed.` : "The run failed.",
	}[run.verdict];
}

// Advice is an instruction, a colon and the cause. The cause is told with the finding.
function instructions(run) {
	const line = (judged, whom) => html("p", { class: "action" }, html("b", {}, judged.advice.split(":")[0]), whom);
	const groups = grouped(worstFirst(run.devices).filter(needsAction), (device) => device.action);
	const names = (devices) => devices.length === 1 && deviceIdentity(devices[0])
		? `${deviceTitle(devices[0])} (${deviceIdentity(devices[0])})` : devices.map(deviceTitle).join(", ");
	return [groups.map((devices) => line(devices[0], `: ${names(devices)}`)),
		needsAction(run) && !groups.some(([device]) => device.action === run.action) && line(run, ".")];
}

function deviceRow(device, samples) {
	const figure = (value, format) => value === undefined ? undefined : format(value);
	const cells = [device.pci, device.serial, badge(device.verdict),
		figure(device.measured?.sweep_bytes_per_second ?? meanRate(device), rate),
		figure(device.measured?.heat_watts ?? device.mean_watts ?? peakOf(device, samples, "power_watts"), watts),
		figure(peakOf(device, samples, "core_celsius", "memory_celsius"), celsius),
		needsAction(device) ? html("code", {}, device.action) : undefined];
	return html("tr", { "data-key": device.id, class: device.verdict === "fail" && "tinted fail" },
		html("th", {}, deviceTitle(device)), cells.map((cell) => html("td", { class: !cell && "none" }, cell || "–")));
}

function unwatched(run) {
	const gaps = run.devices.flatMap((device) => (device.unwatched ?? []).map((gap) => ({ ...gap, device })));
	const groups = grouped(gaps, (gap) => gap.what);
	const explain = (same) => [same[0].what, ` (${same.map((gap) => deviceTitle(gap.device)).join(", ")})`,
		same[0].advice && `: ${same[0].advice}`];
	return gaps.length > 0 && details("unwatched", `Not watched: ${groups.map(([gap]) => gap.what).join("; ")}`,
		list(grouped(gaps, (gap) => gap.what + gap.advice).map(explain)));
}

export function answerCard(run, samples) {
	const facts = [run.host.name, `started ${time(run.started)}`, `seed ${run.plan.seed}`];
	return html("section", { id: "run", class: `card ${interruption(run) === "paused" ? "paused" : ""} ${run.verdict}` },
		html("div", { class: "title" },
			html("h2", {}, badge(run.verdict), " ", html("a", { href: runAddress(run.id) }, `Run ${run.id}`),
				run.plan.label && `: ${run.plan.label}`, " ", interruption(run) && badge(interruption(run))),
			button("report", "Save report")),
		html("p", {}, meaning(run)), instructions(run), progress(run),
		run.devices.length > 0 && html("div", { id: "devices" },
			table(["Device", "PCI", "Serial", "Verdict", "Bandwidth", "Power", "Peak", "Action"],
				worstFirst(run.devices).map((device) => deviceRow(device, samples)))),
		html("p", { class: "quiet" }, facts.join(" · ")), unwatched(run));
}
