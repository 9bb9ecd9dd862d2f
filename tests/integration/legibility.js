// For browser.py: lists the visible text that is too faint or too small, and a page wider than its window.
(() => {
	const MIN_CONTRAST = 4.5;
	const MIN_PIXELS = 11;
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
	const ancestry = (element) => element ? [...ancestry(element.parentElement), element] : [];

	// Each layer is a CSS colour and its opacity. Painting them blends them, whatever their notation.
	function luminance(layers) {
		for (const [colour, opacity] of [["white", 1], ...layers]) {
			Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity });
			canvas.fillRect(0, 0, 1, 1);
		}
		const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
			.map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
		return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
	}

	function faultsOf(element, text, style) {
		let opacity = 1;
		const ground = ancestry(element).map((each) => getComputedStyle(each))
			.map((each) => [each.backgroundColor, opacity *= each.opacity]);
		const isDrawn = element instanceof SVGElement;
		const lights = [luminance(ground), luminance([...ground, [isDrawn ? style.fill : style.color, opacity]])];
		const contrast = (Math.max(...lights) + 0.05) / (Math.min(...lights) + 0.05);
		const { a: across, d: down } = isDrawn ? element.getScreenCTM() : { a: 1, d: 1 };
		const pixels = parseFloat(style.fontSize) * Math.min(across, down);
		return [contrast < MIN_CONTRAST && `contrast ${contrast.toFixed(2)}`, pixels < MIN_PIXELS && `${pixels.toFixed(1)} px`]
			.filter(Boolean).map((fault) => `${fault}: ${text.slice(0, 30)}`);
	}

	const closed = [...document.querySelectorAll("details:not([open])")];
	closed.forEach((details) => { details.open = true; });
	const ownText = (element) => element.placeholder
		|| [...element.childNodes].filter((node) => node instanceof Text).map((node) => node.data).join("").trim();
	const written = [...document.body.querySelectorAll("*")].filter((each) => each.checkVisibility() && ownText(each));
	const faults = written.flatMap((element) =>
		faultsOf(element, ownText(element), getComputedStyle(element, element.placeholder ? "::placeholder" : null)));
	if (document.documentElement.scrollWidth > document.documentElement.clientWidth)
		faults.unshift(`the page is ${document.documentElement.scrollWidth} px wide`);
	closed.forEach((details) => { details.open = false; });
	return written.length > 0 ? faults.slice(0, 10) : ["there is no text"];
})();
