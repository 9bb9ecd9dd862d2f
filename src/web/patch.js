// Updating the page. Only what differs is changed, so that focus, selection, scrolling and open details outlast it.
import { html } from "./dom.js";

// A node is reused only for one with the same key, or the focus would be left on another button.
const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || node.dataset?.action || ""}`;

function patch(old, fresh) {
	if (old.nodeType === Node.TEXT_NODE) {
		if (old.data !== fresh.data)
			old.data = fresh.data;
		return old;
	}
	for (const name of old.getAttributeNames())
		if (name !== "open" && !fresh.hasAttribute(name))
			old.removeAttribute(name);
	for (const { name, value } of fresh.attributes)
		if (old.getAttribute(name) !== value)
			old.setAttribute(name, value);
	show(old, ...fresh.childNodes);
	return old;
}

export function show(parent, ...children) {
	const unused = [...parent.childNodes];
	const nodes = [...html("div", {}, children).childNodes].map((fresh) => {
		const index = unused.findIndex((old) => keyOf(old) === keyOf(fresh));
		return index < 0 ? fresh : patch(unused.splice(index, 1)[0], fresh);
	});
	unused.forEach((node) => node.remove());
	nodes.forEach((node, index) => {
		if (parent.childNodes[index] !== node)
			parent.insertBefore(node, parent.childNodes[index] ?? null);
	});
}

// An element loses the focus when it is moved. If it has gone, `fallback` gets the focus.
export function keepingFocus(fallback, change) {
	const focused = document.activeElement;
	change();
	if (focused !== document.body)
		(focused.getClientRects().length > 0 ? focused : fallback).focus({ preventScroll: true });
}
