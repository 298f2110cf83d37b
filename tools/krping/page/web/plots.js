// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The plots, through Chart.js. Each also has its figures in a table, and check boxes for a
// legend, since the library's own takes no keys.
/* global make, pageData, rounded */

/**
 * These mirror format/picture.h. A coordinate that is null is NAN there.
 * @typedef {{title: string, kind: string, least: number, most: number}} Scale
 * @typedef {{x: number, y: number}} Dot
 * @typedef {{label: string, colour: number, dash: number, dots: Dot[]}} Stroke
 * @typedef {{x: Scale, y: Scale, dense: boolean, strokes: Stroke[],
 *	tags: (Dot & {text: string})[]}} Panel
 * @typedef {import('chart.js').Chart<'scatter'>} Plot
 */

const Library = /** @type {{Chart?: typeof import('chart.js').Chart}} */ (
	/** @type {unknown} */ (window)).Chart;

/**
 * Okabe and Ito's colours. Each goes with a mark of its own.
 * @type {[string, import('chart.js').PointStyle, string][]}
 */
const PENS = [
	['#0072b2', 'circle', '●'], ['#d55e00', 'rect', '■'], ['#009e73', 'triangle', '▲'],
	['#000000', 'crossRot', '✕'], ['#cc79a7', 'rectRot', '◆'], ['#e69f00', 'star', '✳'],
	['#56b4e9', 'cross', '+'],
];
const DASHES = [
	{ name: 'median', line: 'solid', pattern: [] },
	{ name: 'p99', line: 'dashed', pattern: [7, 4] },
	{ name: 'p99.9', line: 'dotted', pattern: [2, 3] },
];
const MOST_MARKS = 24, DENSE_MARKS = 8, MOST_TICKS = 9;

/**
 * @param {Panel} panel
 * @param {Scale} scale
 * @param {number} value
 */
function scaleText(panel, scale, value) {
	const tag = scale.kind === 'tagged' && panel.tags.find(other => other.x === value);
	const units = ['B', 'KiB', 'MiB', 'GiB'];

	if (scale.kind !== 'sizes')
		return tag ? tag.text : String(Number(value.toPrecision(6)));
	for (; units.length > 1 && value && value % 1024 === 0; units.shift())
		value /= 1024;
	return `${value} ${units[0]}`;
}

/**
 * Where the library's own would be odd sizes, or ten for each power of ten.
 * @param {Panel} panel
 * @param {Scale} scale
 */
function ticksOf(panel, { kind, least, most }) {
	if (kind === 'tagged')
		return panel.tags.map(tag => tag.x).sort((a, b) => a - b);
	const base = kind === 'sizes' ? 2 : 10, powers = Math.log(most / least) / Math.log(base);
	const stride = Math.ceil(powers / MOST_TICKS), ticks = [];
	const first = Math.ceil(Math.log(least) / Math.log(base) - 1e-6);

	for (let power = first; base ** power <= most * 1.001; power += stride || 1)
		ticks.push(...(base === 10 && powers < 3.5 ? [1, 2, 5] : [1]).map(n => n * base ** power));
	return ticks.filter(tick => tick <= most * 1.001);
}

/**
 * @param {Panel} panel
 * @param {Scale} scale
 */
function axisOf(panel, scale) {
	// A logarithm has no place for 0.
	const isLog = (scale.kind === 'log' || scale.kind === 'sizes') && scale.least > 0;
	const ticked = isLog || scale.kind === 'tagged';

	return {
		type: /** @type {'linear'} */ (isLog ? 'logarithmic' : 'linear'),
		min: scale.least,
		[ticked || (panel.dense && scale === panel.x) ? 'max' : 'suggestedMax']: scale.most,
		title: { display: Boolean(scale.title), text: scale.title },
		afterBuildTicks: (/** @type {import('chart.js').Scale} */ axis) => {
			if (ticked)
				axis.ticks = ticksOf(panel, scale).map(value => ({ value }));
		},
		ticks: {
			includeBounds: false,
			callback: (/** @type {number | string} */ at) => scaleText(panel, scale, Number(at)),
		},
	};
}

/**
 * @param {Panel} panel
 * @param {Stroke} stroke
 */
function strokeName(panel, { label, dash }) {
	return panel.strokes.some(other => other.dash) ? `${label}, ${DASHES[dash].name}` : label;
}

/**
 * @param {Panel} panel
 * @param {Stroke} stroke
 */
function datasetOf(panel, stroke) {
	const [colour, pointStyle] = PENS[stroke.colour % PENS.length];
	const stride = Math.ceil(stroke.dots.length / (panel.dense ? DENSE_MARKS : MOST_MARKS));

	return {
		label: strokeName(panel, stroke), data: stroke.dots, showLine: true, clip: 6,
		borderColor: colour, backgroundColor: colour, borderWidth: stroke.dash ? 1.3 : 2,
		borderDash: DASHES[stroke.dash].pattern, pointStyle, pointBorderWidth: 1.5,
		pointRadius: stroke.dots.map((_, i) => i % stride ? 0 : stroke.dash ? 2.5 : 4),
	};
}

/**
 * Such as the depth beside each point of a sweep.
 * @param {Panel} panel
 * @param {import('chart.js').Chart} plot
 */
function drawTags(panel, { ctx, scales }) {
	ctx.save();
	ctx.font = '11px sans-serif';
	for (const { x, y, text } of panel.tags)
		if (x !== null && y !== null)
			ctx.fillText(text, scales.x.getPixelForValue(x) + 6, scales.y.getPixelForValue(y) + 12);
	ctx.restore();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Panel} panel
 * @returns {Plot | undefined}
 */
function drawPanel(canvas, panel) {
	return Library && new Library(canvas, {
		type: 'scatter',
		data: { datasets: panel.strokes.map(stroke => datasetOf(panel, stroke)) },
		plugins: [{ id: 'tags', afterDatasetsDraw: plot => drawTags(panel, plot) }],
		options: {
			animation: false, maintainAspectRatio: false,
			interaction: { mode: 'nearest', intersect: false },
			scales: { x: axisOf(panel, panel.x), y: axisOf(panel, panel.y) },
			plugins: {
				legend: { display: false },
				tooltip: {
					callbacks: {
						label: ({ dataset, parsed: { x, y } }) =>
							`${dataset.label}: ${rounded(y)} at ${scaleText(panel, panel.x, x)}`,
					},
				},
			},
		},
	});
}

/**
 * @param {Panel} panel
 * @param {Plot} plot
 */
function curveChoices(panel, plot) {
	const dashes = DASHES.filter((_, dash) => panel.strokes.some(stroke => stroke.dash === dash));
	const items = panel.strokes.filter(stroke => !stroke.dash).map(({ label, colour }) => {
		const box = make('input', { type: 'checkbox', checked: '' });
		const [ink, , glyph] = PENS[colour % PENS.length];
		const mark = make('b', { class: 'mark', 'aria-hidden': 'true' }, glyph);

		mark.style.color = ink;
		box.addEventListener('change', () => {
			panel.strokes.forEach((stroke, i) => {
				if (stroke.colour === colour)
					plot.setDatasetVisibility(i, box.checked);
			});
			plot.update();
		});
		return make('li', {}, make('label', {}, box, mark, make('bdi', {}, label)));
	});

	if (dashes.length > 1)
		items.push(make('li', { class: 'place' },
			dashes.map(({ name, line }) => `${line}: ${name}`).join(', ')));
	return make('ul', { class: 'legend' }, ...items);
}

/** @param {Panel} panel */
function panelTable(panel) {
	const body = make('tbody');

	for (const stroke of panel.strokes)
		for (const { x, y } of stroke.dots.filter(dot => dot.y !== null))
			body.append(make('tr', {}, make('th', { scope: 'row' }, strokeName(panel, stroke)),
				make('td', { class: 'number' }, scaleText(panel, panel.x, x)),
				make('td', { class: 'number' }, rounded(y))));
	return make('div', { class: 'scroll' }, make('table', {},
		make('thead', {}, make('tr', {}, make('th', {}, 'Curve'),
			...[panel.x, panel.y].map(scale => make('th', { class: 'number' }, scale.title)))),
		body));
}

/** @param {Element} figure */
function addPlot(figure) {
	const panel = /** @type {Panel} */ (pageData(figure.getAttribute('data-plot') || ''));
	const canvas = make('canvas', { role: 'img', 'aria-label': 'A plot. Its figures follow.' });
	const table = make('details', {}, make('summary', {}, 'The figures'));

	table.addEventListener('toggle', () => table.append(panelTable(panel)), { once: true });
	figure.append(Library ? make('div', { class: 'chart' }, canvas) :
		make('p', { class: 'note' }, 'Chart.js was missing where this page was made.'), table);
	const plot = drawPanel(canvas, panel);

	if (plot)
		table.before(curveChoices(panel, plot));
	else
		table.open = true;
}

if (Library)
	Library.defaults.color = getComputedStyle(document.body).color;
document.querySelectorAll('[data-plot]').forEach(addPlot);
