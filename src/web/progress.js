// How far a run has got.
import { html } from "./dom.js";
import { duration, parseSeconds } from "./units.js";

// Such as "paused"; undefined for a run that is going, or that ended by itself.
export function interruption(run) {
	if (run.stopped)
		return run.state === "ended" ? "stopped" : "stopping";
	return run.state === "paused" ? "paused" : undefined;
}

export function progress(run) {
	const planned = parseSeconds(run.plan.duration);
	const line = (...content) => html("p", { id: "progress", class: interruption(run) }, content);
	const words = (seconds) => `${duration(seconds)}${planned ? ` of ${run.plan.duration}` : ""}`;
	if (run.state === "ended")
		return line(run.stopped ? "It was stopped after " : "It ended after ",
			run.tested_seconds < planned ? words(run.tested_seconds) : duration(run.tested_seconds), ".");
	if (!planned)
		return line(`${words(run.tested_seconds)} tested. It has no end, and goes on until it is stopped.`);

	// Each device has a clock of its own, and the run lasts until the slowest is done.
	const busy = run.devices.filter((device) => device.phase !== "ended");
	const tested = Math.min(run.tested_seconds, ...busy.map((device) => device.tested_seconds));
	return line(html("progress", { max: planned, value: tested, "aria-label": "Time tested" }),
		`${words(tested)} tested, `, tested < planned ? `${duration(planned - tested)} left` : "finishing the last rounds");
}
