// What the page knows of the daemon. Only what can have changed is fetched again.
import { get, getSamples } from "./api.js";

const RUNS_PER_PAGE = 10;
// The daemon thins old samples, so starting over keeps a long visit small.
const MOST_SAMPLES_PER_DEVICE = 1500;

const stage = (run) => run && `${run.id} ${run.started} ${run.state} ${run.verdict}`;

async function loadSamples(run, before) {
	const goesOn = before?.run?.id === run.id && before.run.started === run.started
		&& before.samples.length < MOST_SAMPLES_PER_DEVICE * run.devices.length;
	const kept = goesOn ? before.samples : [];
	if (goesOn && before.run.state === "ended")
		return kept;
	return kept.concat(await getSamples(run.id, kept.at(-1)?.id ?? 0));
}

async function loadRuns(newest, before, pages) {
	if (before && stage(before.status.run) === stage(newest) && before.pages === pages)
		return { ...before.list, runs: before.list.runs.map((run) => run.id === newest.id ? newest : run) };
	const list = { runs: [], next: 0 };
	for (let page = 0; page < pages && list.next !== null; page++) {
		const { runs, next } = await get(`v1/runs?limit=${RUNS_PER_PAGE}&after=${list.next}`);
		list.runs.push(...runs);
		list.next = next;
	}
	return list;
}

// `before` is the last result, or null. Without `runId` the newest run is shown.
export async function load(before, runId, pages) {
	const status = await get("v1/status");
	let run = status.run;
	if (runId && runId !== run?.id)
		run = before?.run?.id === runId && before.run.state === "ended" ? before.run : await get(`v1/runs/${runId}`);
	return {
		status, run, pages,
		samples: run ? await loadSamples(run, before) : [],
		inventory: run ? null : await get("v1/devices"),
		list: await loadRuns(status.run, before, pages),
		profiles: before?.profiles ?? (await get("openapi.json")).components.schemas.Plan.properties.profile.enum,
		time: Date.now(),
	};
}
