// The page's address. It always names the run that is shown, so that a copy of it leads to that run.
// A tab that was opened without one keeps following the newest run, which only its own history knows.

export const runAddress = (id) => `#run=${id}`;

// What the address asks for, as it was typed; undefined for the newest run.
export const wantedRun = () => history.state?.followsNewest ? undefined : location.hash.match(/^#run=(.*)/)?.[1];

export function nameNewestRun(run) {
	const hash = run ? runAddress(run.id) : "";
	if (wantedRun() === undefined && location.hash !== hash)
		history.replaceState({ followsNewest: true }, "", hash || location.pathname);
}

export function followNewestRun() {
	if (wantedRun() !== undefined)
		history.pushState(null, "", location.pathname);
}
