// Keeps the page up to date, and carries out what the user asks.
import { Refusal, request, token } from "./api.js";
import { untestedCards } from "./devices.js";
import { html, show } from "./dom.js";
import { load } from "./feed.js";
import { runCards, runsCard } from "./runs.js";
import { time } from "./units.js";

const POLL_MS = 2000;
const byId = (id) => document.getElementById(id);

let known = null;
let trouble = null; // why the last update failed
let commandError = "";
let asksForToken = false;
let pages = 1;
let timer;
let updates = 0;

const isLockedOut = () => trouble?.status === 401;
const notice = (tone, ...content) => html("p", { class: `notice ${tone}` }, content);

function troubleNotice() {
	if (isLockedOut())
		return notice("pending", "This daemon shows nothing without a token.");
	const cause = trouble instanceof Refusal ? `The daemon answered: ${trouble.message}.` : "The daemon is unreachable.";
	return notice("fail", cause, known && ` What is shown dates from ${time(known.time)}.`, " Still trying.");
}

function statusNotices({ status, run }) {
	const failed = status.last_failed_run;
	return [
		status.store_error && notice("fail", `Results cannot be stored: ${status.store_error}`),
		status.reload_error && notice("incomplete", `The last reload was refused: ${status.reload_error}`),
		status.autostart_held && notice("fail", "The machine kept crashing, so autostart is held until a run is started."),
		run?.id !== status.run?.id
			&& notice("pending", "This is an earlier run. ", html("a", { href: "#" }, "Show the newest.")),
		failed && failed !== run?.id
			&& notice("incomplete", html("a", { href: `#run=${failed}` }, `Run ${failed}`), " is the last that failed."),
	];
}

function controls(state, showsNewest) {
	const button = (action, text) => html("button", { "data-action": action }, text);
	if (!token.get())
		return !isLockedOut() && button("unlock", "Unlock controls");
	return [showsNewest && [state === "running" && button("pause", "Pause"),
		state === "paused" && button("resume", "Resume"), state && state !== "idle" && button("stop", "Stop")],
	button("lock", "Forget token")];
}

function render() {
	const state = trouble ? null : known?.status.state;
	document.title = ["svmsoak", trouble ? "no data" : known?.run?.verdict].filter(Boolean).join(": ");
	show(byId("state"), state && `${known.status.version}, ${state}`);
	show(byId("controls"), controls(state, known?.run?.id === known?.status.run?.id));
	show(byId("notices"), commandError && notice("fail", commandError), trouble && troubleNotice(),
		known && statusNotices(known));
	byId("unlock").hidden = !asksForToken && !isLockedOut();
	byId("start").hidden = !token.get() || state !== "idle";
	byId("view").classList.toggle("stale", Boolean(trouble));
	show(byId("view"), known && [known.run ? runCards(known.run, known.samples) : untestedCards(known.inventory),
		runsCard(known.list)]);
	show(byId("start").elements.profile, html("option", { value: "" }, "as configured"),
		known?.profiles.map((name) => html("option", {}, name)));
}

function takeRefusal(error) {
	if (error.status === 401 && token.get()) {
		commandError = `Refused: ${error.message}.`;
		token.forget();
		asksForToken = true;
	}
}

async function update() {
	const turn = ++updates;
	clearTimeout(timer);
	const runId = Number(location.hash.match(/^#run=(\d+)$/)?.[1]);
	const [result] = await Promise.allSettled([load(known, runId, pages)]);
	if (turn !== updates)
		return;
	timer = setTimeout(update, POLL_MS);
	trouble = result.reason ?? null;
	known = result.value ?? (isLockedOut() ? null : known);
	if (trouble)
		takeRefusal(trouble);
	render();
}

const control = (verb) => request(`v1/runs/${known.run.id}/${verb}`, {});

const actions = {
	unlock: () => { asksForToken = true; },
	lock: token.forget,
	older: () => { pages++; },
	pause: () => control("pause"),
	resume: () => control("resume"),
	stop: () => confirm(`End run ${known.run.id}? It cannot be resumed.`) && control("stop"),
	// A link could not carry the token.
	async report() {
		const { id, host } = known.run;
		const href = URL.createObjectURL(await (await request(`v1/runs/${id}/report?format=html`)).blob());
		html("a", { href, download: `svmsoak-${host.name}-${id}.html` }).click();
		URL.revokeObjectURL(href);
	},
};

const submissions = {
	unlock(form) {
		token.set(form.elements.token.value.trim());
		form.reset();
		asksForToken = false;
	},
	async start(form) {
		await request("v1/runs", Object.fromEntries([...new FormData(form)].filter(([, value]) => value)));
		location.hash = "";
	},
};

async function perform(action) {
	commandError = "";
	try {
		await action();
	} catch (error) {
		commandError = error instanceof Refusal ? `Refused: ${error.message}.` : "The daemon did not answer that.";
		takeRefusal(error);
	}
	render();
	update();
}

document.addEventListener("click", ({ target }) => target.dataset.action && perform(actions[target.dataset.action]));
document.addEventListener("submit", (event) => {
	event.preventDefault();
	perform(() => submissions[event.target.id](event.target));
});
window.addEventListener("hashchange", () => {
	window.scrollTo(0, 0);
	update();
});
update();
