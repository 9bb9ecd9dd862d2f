// The form that starts a run. It says how long the run will be before it is started.
import { html } from "./dom.js";
import { show } from "./patch.js";

const form = document.getElementById("start");

export const chosenOptions = () =>
	Object.fromEntries([...new FormData(form)].map(([key, value]) => [key, value.trim()]).filter(([, value]) => value));

export function showStartForm(known) {
	form.hidden = !known;
	if (!known)
		return;
	const { profile, duration } = form.elements;
	show(profile, html("option", { value: "" }, "as configured"),
		known.profiles.map((plan) => html("option", {}, plan.profile)));
	const plan = known.profiles.find((each) => each.profile === profile.value) ?? known.status.config.run;
	duration.placeholder = plan.duration;
	const length = (chosenOptions().duration ?? plan.duration).replace(/^[\d.]+$/, "$& seconds");
	show(document.getElementById("length"),
		length === "forever" ? "The run will go on forever, until it is stopped." : `The run will test for ${length}.`,
		" Give a duration such as 90s, 30m, 8h or 2d.");
}
