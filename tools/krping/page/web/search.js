// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A search box and a choice of kinds above each long list.
/* global make */

/** @param {HTMLElement} list */
function addSearch(list) {
	const noun = list.dataset.search || '';
	const rows = [...list.querySelectorAll('[data-kind]')].map(row => ({
		row, kind: row.getAttribute('data-kind') || '', text: '',
	}));
	const box = make('input', { type: 'search', id: `search-${noun}`, spellcheck: 'false' });
	const kinds = make('select', { id: `kind-${noun}` }, new Option('all', ''),
		...[...new Set(rows.map(row => row.kind))].map(kind => new Option(kind)));
	const count = make('output', { id: `count-${noun}` });

	function filter() {
		const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
		let shown = 0;

		for (const entry of rows) {
			if (words.length && !entry.text)
				entry.text = (entry.row.textContent || '').toLowerCase();
			const fits = (!kinds.value || kinds.value === entry.kind) &&
				words.every(word => entry.text.includes(word));

			entry.row.toggleAttribute('hidden', !fits);
			shown += Number(fits);
		}
		count.value = `${shown} of ${rows.length} ${noun}`;
	}

	// A link to a row opens it, whatever the search has hidden.
	document.addEventListener('click', event => {
		const link = event.target instanceof Element && event.target.closest('a');
		const row = link && document.getElementById(link.hash.slice(1));

		if (!(row instanceof HTMLDetailsElement) || !list.contains(row))
			return;
		box.value = '';
		kinds.value = '';
		filter();
		row.open = true;
	});
	box.addEventListener('input', filter);
	kinds.addEventListener('change', filter);
	list.before(make('div', { class: 'controls', role: 'search', 'aria-label': noun },
		make('label', {}, 'Search ', box), make('label', {}, 'Show ', kinds), count));
	filter();
}

for (const list of document.querySelectorAll('[data-search]'))
	addSearch(/** @type {HTMLElement} */ (list));
