// Building the page. Strings only ever become text nodes or attribute values, never markup.

function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		if (value !== false && value !== undefined)
			node.setAttribute(name, value);
	node.append(...children.flat(Infinity).filter((child) => child || child === 0));
	return node;
}

export function html(tag, attributes, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function badge(verdict) {
	return html("span", { class: `badge ${verdict}` }, verdict);
}

export function list(items) {
	return items.length > 0 && html("ul", {}, items.map((item) => html("li", {}, item)));
}

export function table(headings, rows) {
	return html("div", { class: "wide" },
		html("table", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading))), rows));
}

function patch(old, fresh) {
	if (old.nodeName !== fresh.nodeName) {
		old.replaceWith(fresh);
	} else if (old.nodeType === Node.TEXT_NODE) {
		if (old.data !== fresh.data)
			old.data = fresh.data;
	} else {
		for (const name of old.getAttributeNames())
			if (name !== "open" && !fresh.hasAttribute(name))
				old.removeAttribute(name);
		for (const { name, value } of fresh.attributes)
			if (old.getAttribute(name) !== value)
				old.setAttribute(name, value);
		show(old, ...fresh.childNodes);
	}
}

// Changes only what differs, so that focus, selection, scrolling and open details outlast an update.
export function show(parent, ...children) {
	const fresh = [...html("div", {}, children).childNodes];
	const old = [...parent.childNodes];
	fresh.forEach((node, index) => index < old.length ? patch(old[index], node) : parent.append(node));
	old.slice(fresh.length).forEach((node) => node.remove());
}
