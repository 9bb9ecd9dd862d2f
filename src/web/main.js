// Keeps the page up to date, and carries out what the user asks.
import { followNewestRun, nameNewestRun, wantedRun } from "./address.js";
import { allowedBy, Refusal, request, token } from "./api.js";
import { html } from "./dom.js";
import { load, stage } from "./feed.js";
import { buttons, needsToken, notice, statusNotices, title, troubleNotice } from "./header.js";
import { keepingFocus, show } from "./patch.js";
import { mainCards } from "./runs.js";
import { chosenOptions, showStartForm } from "./start.js";

const POLL_MS = 2000;
const byId = (id) => document.getElementById(id);

let known = null;
let trouble = null; // why the last update failed
let commandError = null; // its text, and the situation in which it was first shown
let asksForToken = false;
let pages = 1;
let timer;
let updates = 0;
const underWay = new Set();

function render() {
	const live = trouble ? null : known;
	document.title = title(known, trouble);
	keepingFocus(byId("view"), () => {
		show(byId("state"), live && `${live.status.version}, ${live.status.state}`);
		show(byId("controls"), buttons(known, trouble));
		show(byId("notices"), commandError && notice("fail", commandError.text), trouble && troubleNotice(known, trouble),
			known && statusNotices(known));
		byId("unlock").hidden = !asksForToken && !needsToken(trouble);
		showStartForm(live?.allows === "control" && live.status.state === "idle" && live);
		byId("view").classList.toggle("stale", Boolean(trouble));
		show(byId("view"), known && mainCards(known));
	});
}

function forgetToken() {
	token.forget();
	known &&= { ...known, allows: null };
}

// An error is shown until the next command, or until the run or the daemon has moved on.
function expireCommandError() {
	const situation = `${stage(known?.status.run)} ${Boolean(trouble)}`;
	if (commandError && (commandError.situation ??= situation) !== situation)
		commandError = null;
}

async function update() {
	const turn = ++updates;
	clearTimeout(timer);
	// After an outage this may be another daemon, with other runs under the same ids.
	const [result] = await Promise.allSettled([load(trouble ? null : known, wantedRun(), pages)]);
	if (turn !== updates)
		return;
	if (result.reason?.status === 401 && token.get()) {
		commandError = { text: `Refused: ${result.reason.message}.` };
		asksForToken = true;
		forgetToken();
		return update();
	}
	timer = setTimeout(update, POLL_MS);
	trouble = result.reason ?? null;
	known = result.value ?? (needsToken(trouble) ? null : known);
	if (!trouble)
		nameNewestRun(known.status.run);
	expireCommandError();
	render();
}

const control = (verb) => request(`v1/runs/${known.run.id}/${verb}`, {});

const actions = {
	unlock() {
		asksForToken = true;
		render();
		byId("unlock").elements.token.focus();
	},
	lock: forgetToken,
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
	async unlock(form) {
		const offered = form.elements.token.value.trim();
		form.reset();
		if (await allowedBy(offered) === "read" && !needsToken(trouble))
			throw new Refusal(403, "that is the read-only token, and the controls need the other");
		token.set(offered);
		asksForToken = false;
	},
	async start(form) {
		await request("v1/runs", chosenOptions());
		form.reset();
		known.status.state = "running"; // so that the form goes at once, and cannot be sent twice
		followNewestRun();
	},
};

async function perform(command, form) {
	if (underWay.has(command))
		return;
	underWay.add(command);
	commandError = null;
	try {
		await command(form);
	} catch (error) {
		commandError = { text: error instanceof Refusal ? `Refused: ${error.message}.` : "The daemon did not answer that." };
	}
	underWay.delete(command);
	render();
	update();
}

document.addEventListener("click", ({ target, detail: clicks }) => {
	// The second click of a double click may land on what the first one brought there.
	if (target.dataset.action && !target.hasAttribute("aria-disabled") && clicks < 2)
		perform(actions[target.dataset.action]);
});
document.addEventListener("submit", (event) => {
	event.preventDefault();
	perform(submissions[event.target.id], event.target);
});
byId("start").addEventListener("input", render);
window.addEventListener("hashchange", () => {
	commandError = null;
	window.scrollTo(0, 0);
	update();
});
update();
