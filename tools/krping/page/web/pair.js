// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The details of one pair: its figures in both directions, and its records.
/* global make, rounded */
/* exported pairDetails, pairText */

/**
 * A pair's figure with its unit, or what became of the pair.
 * @param {View} view
 * @param {number} from
 * @param {number} to
 */
function pairText(view, from, to) {
	const { value, outcome } = view.at(from, to);

	if (!view.figure || Number.isNaN(value))
		return outcome;
	return `${rounded(value)} ${view.figure.unit} ${outcome.replace(/^pass ?/, '')}`.trim();
}

/**
 * @param {HeatData} heat
 * @param {View[]} views
 * @param {View} shown
 * @param {number} from
 * @param {number} to
 * @returns {Node[]}
 */
function pairDetails(heat, views, shown, from, to) {
	const map = heat.maps.indexOf(shown.matrix.data);
	const records = [...document.querySelectorAll(`template[data-pair="${map} ${from} ${to}"]`)]
		.map(template => /** @type {HTMLTemplateElement} */ (template).content.cloneNode(true));
	const rows = views.map(view => make('tr', view === shown ? { class: 'shown' } : {},
		make('th', { scope: 'row' }, make('bdi', {}, view.matrix.data.label),
			view.figure ? `: ${view.figure.name}` : ''),
		make('td', { class: 'number' }, pairText(view, from, to)),
		make('td', { class: 'number' }, pairText(view, to, from))));

	if (!records.length && shown.matrix.find(from, to))
		records.push(make('p', { class: 'place' },
			'The page has no room for the record of this pair. It is in the result file.'));
	return [
		make('h3', {}, make('bdi', {}, heat.ends[from]), ' to ', make('bdi', {}, heat.ends[to])),
		make('div', { class: 'scroll' }, make('table', {},
			make('thead', {}, make('tr', {}, make('th', {}, 'Figure'),
				make('th', { class: 'number' }, 'This way'),
				make('th', { class: 'number' }, 'The other way'))),
			make('tbody', {}, ...rows))),
		...records,
	];
}
