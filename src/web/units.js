// Numbers as people read them.

function scaled(value, step, names) {
	let power = 0;
	for (; value >= step && power < names.length - 1; power++)
		value /= step;
	return value.toFixed(power > 0 ? 1 : 0) + names[power];
}

export const size = (bytes) => scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]);
export const count = (number) => scaled(number, 1000, ["", "k", "M", "G", "T", "P", "E"]);
export const rate = (bytes) => scaled(bytes, 1000, [" B/s", " kB/s", " MB/s", " GB/s", " TB/s"]);
export const celsius = (degrees) => `${degrees} °C`;
export const watts = (power) => `${Math.round(power)} W`;
export const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const time = (stamp) => new Date(stamp).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

export function duration(seconds) {
	const whole = Math.round(seconds);
	const parts = [[whole / 86400, "d"], [whole / 3600 % 24, "h"], [whole / 60 % 60, "m"], [whole % 60, "s"]];
	return parts.filter(([amount]) => amount >= 1).slice(0, 2)
		.map(([amount, unit]) => Math.floor(amount) + unit).join(" ") || "0s";
}

// Of a duration as a plan gives it, such as "1h30m". "forever" gives 0.
export function parseSeconds(text) {
	const worth = { d: 86400, h: 3600, m: 60, s: 1 };
	return [...text.matchAll(/([\d.]+)([dhms])/g)].reduce((sum, [, amount, unit]) => sum + amount * worth[unit], 0);
}

export function deviceTitle(device) {
	return `${{ gpu: "GPU", cpu: "CPU" }[device.type] ?? "device"} ${device.index}`;
}

export function deviceIdentity(device) {
	return [device.serial && `serial ${device.serial}`, device.pci && `PCI ${device.pci}`].filter(Boolean).join(", ");
}
