// Small helpers for arrays.

export const distinct = (values) => [...new Set(values)];

// The items with equal keys as arrays, in the order of their first members.
export function grouped(items, keyOf) {
	return distinct(items.map(keyOf)).map((key) => items.filter((item) => keyOf(item) === key));
}

// Undefined if no value is known.
export function highest(values) {
	const known = values.filter(Number.isFinite);
	return known.length > 0 ? Math.max(...known) : undefined;
}
