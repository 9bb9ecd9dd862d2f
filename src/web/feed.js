// What the page knows of the daemon. Only what can have changed is fetched again.
import { allowedBy, get, getSamples, token } from "./api.js";

const RUNS_PER_PAGE = 10;
// The daemon thins old samples, so starting over keeps a long visit small.
const MAX_SAMPLES_PER_DEVICE = 1500;
const NO_SUCH_RUN = { run: null, samples: [], isMissing: true };

export const stage = (run) => run && `${run.id} ${run.started} ${run.state} ${run.verdict}`;

// It asks even after a run has ended, and so learns when the run is deleted.
async function loadSamples(run, before) {
	const goesOn = before?.run?.id === run.id && before.run.started === run.started
		&& before.samples.length < MAX_SAMPLES_PER_DEVICE * run.devices.length;
	const kept = goesOn ? before.samples : [];
	return kept.concat(await getSamples(run.id, kept.at(-1)?.id ?? 0));
}

async function loadRun(newest, before, wanted) {
	if (wanted !== undefined && !/^\d+$/.test(wanted))
		return NO_SUCH_RUN;
	const isAtHand = (run) => run?.id === Number(wanted);
	try {
		let run = newest;
		if (wanted !== undefined && !isAtHand(newest))
			run = isAtHand(before?.run) && before.run.state === "ended" ? before.run : await get(`v1/runs/${wanted}`);
		return { run, samples: run ? await loadSamples(run, before) : [], isMissing: false };
	} catch (error) {
		if (error.status === 404)
			return NO_SUCH_RUN;
		throw error;
	}
}

async function loadRuns(pages) {
	const list = { runs: [], next: 0 };
	for (let page = 0; page < pages && list.next !== null; page++) {
		const { runs, next } = await get(`v1/runs?limit=${RUNS_PER_PAGE}&after=${list.next}`);
		list.runs.push(...runs);
		list.next = next;
	}
	return list;
}

// `before` is the last result, or null. Without `wanted` the newest run is shown.
export async function load(before, wanted, pages) {
	const status = await get("v1/status");
	const allows = token.get() && await allowedBy(token.get());
	const shown = await loadRun(status.run, before, wanted);
	const hasSameRuns = before?.pages === pages && stage(before.status.run) === stage(status.run)
		&& before.isMissing === shown.isMissing;
	const list = hasSameRuns ? before.list : await loadRuns(pages);
	const hasSameConfig = JSON.stringify(before?.status.config) === JSON.stringify(status.config);
	return {
		...shown, status, allows, pages,
		inventory: status.run ? null : await get("v1/devices"),
		list: { ...list, runs: list.runs.map((run) => run.id === status.run?.id ? status.run : run) },
		profiles: hasSameConfig ? before.profiles : (await get("v1/profiles")).profiles,
		time: Date.now(),
	};
}
