// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The heat map: a table of pairs with their figures, which for a large cluster is a window that
// follows the selected pair.
/* global make, pageData, rounded, Matrix, View, Shade, Overview, pairDetails, pairText */

const MOST_AT_ONCE = 16, WINDOW = 12, WORST_PAIRS = 8;

/**
 * A figure that fits a cell.
 * @param {number} value
 */
function cellText(value) {
	if (value >= 999500)
		return `${rounded(value / 1e6)}M`;
	return value >= 9995 ? `${rounded(value / 1e3)}k` : rounded(value);
}

/** @param {View} view */
function legendOf(view) {
	const { figure, bounds } = view, side = figure && figure.isRate ? '<' : '>';
	const entry = (/** @type {number} */ shade, /** @type {string} */ text) =>
		make('li', {}, make('span', { class: `swatch shade-${shade}` }), text);
	const sound = figure && `${side === '<' ? '≥' : '≤'} ${rounded(bounds[0])} ${figure.unit}`;

	return [
		entry(Shade.SOUND, sound || 'passed'),
		...bounds.map((bound, i) => entry(Shade.SLOWER + i, `${side} ${rounded(bound)}`)),
		entry(Shade.FAILED, 'failed'), entry(Shade.NOT_RUN, 'skipped or stopped'),
		entry(Shade.UNTESTED, 'not tested'),
		...view.matrix.heat.blamed.length ? [make('li', {}, '◆ named in a finding')] : [],
	];
}

/**
 * The worst first.
 * @param {View} view
 */
function worstPairs(view) {
	/** @type {{from: number, to: number, rank: number}[]} */
	const worst = [];
	let least = 0;

	view.visit((from, to, _, rank) => {
		if (rank <= least)
			return;
		worst.push({ from, to, rank });
		worst.sort((a, b) => b.rank - a.rank).splice(WORST_PAIRS);
		if (worst.length === WORST_PAIRS)
			least = worst[WORST_PAIRS - 1].rank;
	});
	return worst;
}

class HeatMap {
	/**
	 * @param {HeatData} heat
	 * @param {HTMLElement} home
	 */
	constructor(heat, home) {
		const ends = heat.ends.length, matrices = heat.maps.map(map => new Matrix(heat, map));

		this.heat = heat;
		this.blamed = new Set(heat.blamed);
		this.choices = [...document.querySelectorAll('[data-view]')].map(label => {
			const [map, figure] = (label.getAttribute('data-view') || '').split(' ').map(Number);
			const view = new View(matrices[map], heat.maps[map].figures[figure]);
			const radio = make('input', { type: 'radio', name: 'view' });

			radio.addEventListener('change', () => this.show(view));
			label.prepend(radio);
			return { map, view, radio };
		});
		this.view = this.choices[0].view;
		this.size = ends > MOST_AT_ONCE ? WINDOW : ends;
		this.from = this.to = this.top = this.left = 0;
		this.overview = ends > MOST_AT_ONCE ?
			new Overview(heat, (from, to) => this.go(from, to)) : null;
		this.title = make('h3', { id: 'heat-title' });
		this.legend = make('ul', { class: 'legend' });
		this.grid = make('table', {
			id: 'grid', role: 'grid', 'aria-labelledby': 'heat-title', 'aria-describedby': 'keys',
			class: this.size <= 8 ? 'roomy' : '',
		});
		this.worst = make('ol', { id: 'worst' });
		this.details = make('div', { id: 'pair' });
		this.inputs = ['from', 'to'].map(id => make('input', { id, list: 'ends', size: '14' }));
		this.build(home);
	}

	/** @param {HTMLElement} home */
	build(home) {
		const swap = make('button', { type: 'button', id: 'swap' }, 'The other way');
		const keys = make('p', { id: 'keys', class: 'place' },
			'A row is a client and a column a server. The arrow keys, Home and End move',
			this.overview ? '; so do Page Up and Page Down, sideways with Shift.' : '.');

		swap.addEventListener('click', () => this.select(this.to, this.from));
		for (const input of this.inputs)
			input.addEventListener('change', () => this.onName(input));
		this.grid.addEventListener('keydown', event => this.onKey(event));
		document.addEventListener('click', event => this.onClick(event));
		home.append(this.title, this.legend,
			make('div', { class: 'controls' }, make('label', {}, 'From ', this.inputs[0]),
				make('label', {}, 'To ', this.inputs[1]), swap,
				make('datalist', { id: 'ends' }, ...this.heat.ends.map(end => new Option(end)))),
			make('div', { class: 'panes' }, this.overview ? this.overview.element : '',
				make('div', { class: 'window' }, make('div', { class: 'wide' }, this.grid), keys),
				this.details, make('div', {}, make('h3', {}, 'Worst pairs'), this.worst)));
	}

	/** Starts at the worst pair, of the first figure that has its shade. */
	start() {
		const { view } = this.choices.reduce((a, b) =>
			b.view.worstShade > a.view.worstShade ? b : a);
		const [{ from, to }] = worstPairs(view);

		this.place(from, to);
		this.show(view);
	}

	/** @param {View} view */
	show(view) {
		const { figure, matrix } = view, { ends } = this.heat;
		const map = this.heat.maps.indexOf(matrix.data);

		this.view = view;
		for (const choice of this.choices)
			choice.radio.checked = choice.view === view;
		this.worst.replaceChildren(...worstPairs(view).map(({ from, to }) => make('li', {},
			make('a', { href: '#pairs', 'data-show': `${map} ${from} ${to}` },
				make('bdi', {}, ends[from]), ' to ', make('bdi', {}, ends[to])),
			`: ${pairText(view, from, to)}`)));
		this.title.replaceChildren(make('bdi', {}, matrix.data.label),
			figure ? `: ${figure.name} in ${figure.unit}` : '');
		this.legend.replaceChildren(...legendOf(view));
		if (this.overview)
			this.overview.draw(view);
		this.render();
	}

	/**
	 * A step moves the window only as far as it must, and a jump centres it.
	 * @param {number} from
	 * @param {number} to
	 */
	place(from, to) {
		const count = this.heat.ends.length;
		const within = (/** @type {number} */ n, /** @type {number} */ most) =>
			Math.max(0, Math.min(most, n));
		const follow = (/** @type {number} */ first, /** @type {number} */ end) => {
			const beyond = end - first - within(end - first, this.size - 1);

			return within(Math.abs(beyond) > 1 ? end - (this.size >> 1) : first + beyond,
				count - this.size);
		};

		this.from = within(from, count - 1);
		this.to = within(to, count - 1);
		this.top = follow(this.top, this.from);
		this.left = follow(this.left, this.to);
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	select(from, to) {
		this.place(from, to);
		this.render();
	}

	/**
	 * Also takes the focus there.
	 * @param {number} from
	 * @param {number} to
	 */
	go(from, to) {
		this.select(from, to);
		/** @type {HTMLElement} */ (this.grid.querySelector('[tabindex="0"]')).focus();
	}

	/**
	 * @param {number} end
	 * @param {string} scope
	 */
	header(end, scope) {
		const name = this.heat.ends[end], blamed = this.blamed.has(end);

		return make('th', { scope, title: name, class: blamed ? 'blamed' : '' },
			make('span', {}, blamed ? '◆ ' : '', make('bdi', {}, name)));
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	cell(from, to) {
		const { value, outcome, shade } = this.view.at(from, to), { ends } = this.heat;
		const selected = from === this.from && to === this.to;
		const verdict = outcome.split(' ')[0].replace('stopped', 'stop');
		const word = shade === Shade.UNTESTED ? '' : verdict;

		return make('td', {
			class: `shade-${shade}`, tabindex: selected ? '0' : '-1', 'data-cell': `${from} ${to}`,
			'aria-selected': String(selected),
			'aria-label': `${ends[from]} to ${ends[to]}: ${pairText(this.view, from, to)}`,
		}, shade === Shade.FAILED || Number.isNaN(value) ? word : cellText(value));
	}

	render() {
		const range = (/** @type {number} */ first) =>
			Array.from({ length: this.size }, (_, i) => first + i);
		const columns = range(this.left);

		this.grid.replaceChildren(
			make('tr', {}, make('th', { class: 'corner' }, 'from ↓ to →'),
				...columns.map(to => this.header(to, 'col'))),
			...range(this.top).map(from => make('tr', {}, this.header(from, 'row'),
				...columns.map(to => this.cell(from, to)))));
		this.details.replaceChildren(...pairDetails(this.heat,
			this.choices.map(choice => choice.view), this.view, this.from, this.to));
		[this.from, this.to].forEach((end, i) => {
			this.inputs[i].value = this.heat.ends[end];
			this.inputs[i].setCustomValidity('');
		});
		if (this.overview)
			this.overview.mark(this.top, this.left, this.size);
	}

	/** @param {HTMLInputElement} input */
	onName(input) {
		const name = input.value.trim().toLowerCase();
		const names = this.heat.ends.map(end => end.toLowerCase());
		const end = [this.heat.ends.indexOf(input.value), names.indexOf(name),
			names.findIndex(other => other.includes(name))].find(found => found >= 0);

		if (end === undefined) {
			input.setCustomValidity('No host has that name.');
			input.reportValidity();
		} else if (input === this.inputs[0]) {
			this.select(end, this.to);
		} else {
			this.select(this.from, end);
		}
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const all = this.heat.ends.length, page = event.shiftKey ? [0, this.size] : [this.size, 0];
		const edge = [event.ctrlKey ? all : 0, all];
		const move = new Map([
			['ArrowUp', [-1, 0]], ['ArrowDown', [1, 0]],
			['ArrowLeft', [0, -1]], ['ArrowRight', [0, 1]],
			['PageUp', page.map(n => -n)], ['PageDown', page],
			['Home', edge.map(n => -n)], ['End', edge],
		]).get(event.key);

		if (!move || event.altKey || event.metaKey)
			return;
		event.preventDefault();
		this.go(this.from + move[0], this.to + move[1]);
	}

	/** @param {MouseEvent} event */
	onClick(event) {
		const target = event.target instanceof Element &&
			event.target.closest('[data-cell], [data-show]');

		if (!target)
			return;
		const [to, from, map] = (target.getAttribute('data-cell') ||
			target.getAttribute('data-show') || '').split(' ').map(Number).reverse();
		const choice = this.choices.find(other => other.map === map);

		event.preventDefault();
		if (choice && choice.view.matrix !== this.view.matrix)
			this.show(choice.view);
		this.go(from, to);
	}
}

{
	const heat = /** @type {HeatData | null} */ (pageData('heat-data'));
	const home = document.getElementById('heat');

	if (heat && home)
		new HeatMap(heat, home).start();
}
