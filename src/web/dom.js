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

export function badge(word) {
	return html("span", { class: `badge ${word}` }, word);
}

// One that cannot be used keeps its place and the focus, which `disabled` would take from it.
export function button(action, text, isUsable = true) {
	return html("button", { "data-action": action, "aria-disabled": !isUsable && "true" }, text);
}

export function list(items) {
	return items.length > 0 && html("ul", {}, items.map((item) => html("li", {}, item)));
}

export function details(key, summary, ...content) {
	return html("details", { "data-key": key }, html("summary", {}, summary), content);
}

export function labelled(label, ...content) {
	return html("p", { class: label.toLowerCase() }, html("b", {}, `${label}: `), content);
}

export function table(headings, rows) {
	return html("div", { class: "wide" },
		html("table", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading))), rows));
}
