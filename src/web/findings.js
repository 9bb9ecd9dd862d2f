// Reading the daemon's judgement of a run. A finding is the records of one cause; its owner is a device, or the run.

const VERDICTS = ["pass", "pending", "incomplete", "fail"];

export const needsAction = (judged) => Boolean(judged.action) && judged.action !== "none";

export function worstFirst(devices) {
	const urgency = (device) => 2 * VERDICTS.indexOf(device.verdict) + needsAction(device);
	return [...devices].sort((first, second) => urgency(second) - urgency(first));
}

// `effect` is "fails", "warns" or "driver".
export const findingsOf = (owner, effect) => (owner.findings ?? []).filter((finding) => finding.effect === effect);

// Those that the run carries, which is 100 at most.
export function recordsOf(run, findings) {
	const ids = new Set(findings.flatMap((finding) => finding.records));
	return run.failures.filter((record) => ids.has(record.id));
}

export const failingRecords = (run, owner) => recordsOf(run, findingsOf(owner, "fails"));
