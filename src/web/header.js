// What stands above the run: the tab's title, the buttons and the notices.
import { runAddress } from "./address.js";
import { Refusal } from "./api.js";
import { button, html } from "./dom.js";
import { interruption } from "./progress.js";
import { time } from "./units.js";

export const notice = (tone, ...content) => html("p", { class: `notice ${tone}` }, content);

// `trouble` is why the last update failed. A 403 is for a host name that is not loopback's, which a token overcomes.
export const needsToken = (trouble) => trouble?.status === 401 || trouble?.status === 403;

export function title(known, trouble) {
	const run = known?.run;
	const words = trouble ? "no data" : known?.isMissing ? "no such run"
		: run && [run.verdict, interruption(run)].filter(Boolean).join(", ");
	return ["svmsoak", words].filter(Boolean).join(": ");
}

// Pause and Resume each keep their place, so that a second click can never undo the first.
function runButtons({ run }) {
	const isIn = (state) => run.state === state && !run.stopped;
	return run && run.state !== "ended" && [button("pause", "Pause", isIn("running")),
		button("resume", "Resume", isIn("paused")), button("stop", "Stop", !run.stopped)];
}

export function buttons(known, trouble) {
	const controls = known?.allows === "control";
	return known && [controls ? !trouble && runButtons(known) : button("unlock", "Unlock controls"),
		known.allows && button("lock", "Forget token")];
}

export function troubleNotice(known, trouble) {
	if (needsToken(trouble))
		return notice("pending", "This daemon shows nothing without a token.");
	const cause = trouble instanceof Refusal ? `The daemon answered: ${trouble.message}.` : "The daemon is unreachable.";
	return notice("fail", cause, known && ` What is shown dates from ${time(known.time)}.`, " Still trying.");
}

export function statusNotices({ status, run, allows }) {
	const failed = status.last_failed_run;
	return [
		status.store_error && notice("fail", `Results cannot be stored: ${status.store_error}`),
		status.reload_error && notice("incomplete", `The last reload was refused: ${status.reload_error}`),
		status.autostart_held && notice("fail", "The machine kept crashing, so autostart is held until a run is started."),
		status.state === "paused"
			&& notice("paused", `Run ${status.run.id} is paused: nothing is being tested, and its clock stands still.`),
		allows === "read" && notice("pending", "This is the read-only token, so the controls stay locked."),
		run && run.id !== status.run?.id
			&& notice("pending", "This is an earlier run. ", html("a", { href: "#" }, "Show the newest.")),
		failed && failed !== run?.id
			&& notice("incomplete", html("a", { href: runAddress(failed) }, `Run ${failed}`), " is the last that failed."),
	];
}
