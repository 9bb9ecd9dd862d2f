// Requests to the daemon, and the token that goes with them.

const READ_TIMEOUT_MS = 8000;
const COMMAND_TIMEOUT_MS = 15000;

// The daemon answered, with an error.
export class Refusal extends Error {
	constructor(status, detail) {
		super(detail);
		this.status = status;
	}
}

export const token = {
	get: () => sessionStorage.getItem("token"),
	set: (text) => sessionStorage.setItem("token", text),
	forget: () => sessionStorage.removeItem("token"),
};

export async function request(path, body, bearer = token.get()) {
	const response = await fetch(path, {
		method: body ? "POST" : "GET",
		body: body && JSON.stringify(body),
		headers: bearer ? { Authorization: `Bearer ${bearer}` } : {},
		signal: AbortSignal.timeout(body ? COMMAND_TIMEOUT_MS : READ_TIMEOUT_MS),
	});
	if (!response.ok)
		throw new Refusal(response.status, (await response.json()).detail);
	return response;
}

export async function get(path) {
	return (await request(path)).json();
}

// "read" or "control". A wrong token is refused, even where reading needs none.
export async function allowedBy(bearer) {
	return (await (await request("v1/token", undefined, bearer)).json()).allows;
}

export async function getSamples(runId, after) {
	const samples = [];
	for (let next = after; next !== null;) {
		const page = await get(`v1/runs/${runId}/samples?limit=1000&after=${next}`);
		samples.push(...page.samples);
		next = page.next;
	}
	return samples;
}
