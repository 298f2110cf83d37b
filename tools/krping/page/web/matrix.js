// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The cells of the heat maps, as maps.c has packed them, and the shade of each.
/* exported Matrix, View, Shade, SHADES */

/**
 * @typedef {{name: string, unit: string, isRate: boolean, least: number, step: number,
 *	codes: string}} FigureData
 * @typedef {{label: string, runs: string, figures: FigureData[]}} MapData
 * @typedef {{ends: string[], blamed: number[], outcomes: string[], digits: string,
 *	maps: MapData[]}} HeatData
 */

// In the order in which they matter: a square of the overview has the greatest of its pairs'.
const Shade = { UNTESTED: 0, SOUND: 1, NOT_RUN: 2, SLOWER: 3, FAILED: 8 };
const SHADES = 9;
// Where the five shades from SLOWER on begin: as factors of the reference, or as percent lost.
const FACTORS = [1.1, 1.25, 1.5, 2, 4];
const LOSSES = [0.01, 0.1, 1, 5, 20];
const CODE_LEAST = 2;

/** The pairs that one command has tested. They are numbered by row, and then by column. */
class Matrix {
	/**
	 * @param {HeatData} heat
	 * @param {MapData} data
	 */
	constructor(heat, data) {
		const numbers = data.runs ? data.runs.split(' ').map(Number) : [];

		this.heat = heat;
		this.data = data;
		/** @type {{from: number, to: number, length: number, outcome: string, cell: number}[]} */
		this.runs = [];
		this.cells = 0;
		for (let i = 0; i < numbers.length; i += 4) {
			const [from, to, length, outcome] = numbers.slice(i, i + 4);

			this.runs.push({ from, to, length, outcome: heat.outcomes[outcome], cell: this.cells });
			this.cells += length;
		}
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 * @returns {{cell: number, outcome: string} | null}
	 */
	find(from, to) {
		let low = 0, high = this.runs.length;

		while (low < high) {
			const middle = (low + high) >> 1, run = this.runs[middle];
			const order = from - run.from || (to < run.to ? -1 : Number(to >= run.to + run.length));

			if (!order)
				return { cell: run.cell + to - run.to, outcome: run.outcome };
			if (order < 0)
				high = middle;
			else
				low = middle + 1;
		}
		return null;
	}
}

/** One figure of a matrix, or only its verdicts. */
class View {
	/**
	 * @param {Matrix} matrix
	 * @param {FigureData | undefined} figure
	 */
	constructor(matrix, figure) {
		const { digits } = matrix.heat;

		this.matrix = matrix;
		this.figure = figure;
		this.digitOf = new Uint8Array(128);
		this.base = digits.length;
		for (let i = 0; i < digits.length; i++)
			this.digitOf[digits.charCodeAt(i)] = i;
		/** @type {number[]} where each shade from SLOWER on begins */
		this.bounds = [];
		this.worstShade = 0;
		this.shades = this.fitScale();
	}

	/** @param {number} cell */
	code(cell) {
		if (!this.figure)
			return 0;
		return this.digitOf[this.figure.codes.charCodeAt(2 * cell)] * this.base +
			this.digitOf[this.figure.codes.charCodeAt(2 * cell + 1)];
	}

	/** @param {number} code */
	decode(code) {
		if (!code || !this.figure)
			return NaN;
		return code < CODE_LEAST ? 0 :
			this.figure.least * Math.exp(this.figure.step * (code - CODE_LEAST));
	}

	/**
	 * The figure that the best quarter of the pairs reach. A median would go with a bad half.
	 * @param {Uint32Array} counts of each code
	 */
	bestQuartile(counts) {
		const isRate = this.figure && this.figure.isRate;
		let code = isRate ? counts.length : 0;

		for (let left = (this.matrix.cells - counts[0]) / 4; left > 0; left -= counts[code])
			code += isRate ? -1 : 1;
		return this.decode(code);
	}

	/** Sets the bounds and the worst shade, and returns the shade of each code. */
	fitScale() {
		const { figure } = this, isRate = figure && figure.isRate;
		const counts = new Uint32Array(figure ? this.base ** 2 : 1);
		const shades = new Uint8Array(counts.length);

		for (let cell = 0; cell < this.matrix.cells; cell++)
			counts[this.code(cell)]++;
		if (figure && figure.unit === '%')
			this.bounds = LOSSES;
		else if (figure)
			this.bounds = FACTORS.map(n => this.bestQuartile(counts) * (isRate ? 1 / n : n));
		counts.forEach((count, code) => {
			if (!count)
				return;
			const value = this.decode(code);
			const passed = this.bounds.filter(bound => isRate ? value < bound : value > bound);

			shades[code] = passed.length ? Shade.SLOWER + passed.length - 1 : Shade.SOUND;
			this.worstShade = Math.max(this.worstShade, shades[code]);
		});
		for (const run of this.matrix.runs)
			this.worstShade = Math.max(this.worstShade, View.shadeOf(run.outcome));
		return shades;
	}

	/**
	 * The shade of a pair that did not pass, or else 0.
	 * @param {string} outcome
	 */
	static shadeOf(outcome) {
		if (outcome.startsWith('pass'))
			return 0;
		return /^(fail|known)/.test(outcome) ? Shade.FAILED : Shade.NOT_RUN;
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	at(from, to) {
		const found = this.matrix.find(from, to);
		const code = found ? this.code(found.cell) : 0;

		return {
			outcome: found ? found.outcome : 'not tested',
			value: this.decode(code),
			shade: found ? View.shadeOf(found.outcome) || this.shades[code] : Shade.UNTESTED,
		};
	}

	/**
	 * Calls `take` for each pair. The worse a pair is, the greater is its rank.
	 * @param {(from: number, to: number, shade: number, rank: number) => void} take
	 */
	visit(take) {
		const { shades } = this, codes = shades.length;
		const isRate = this.figure && this.figure.isRate;

		for (const run of this.matrix.runs) {
			const fixed = View.shadeOf(run.outcome);

			for (let i = 0; i < run.length; i++) {
				const code = this.code(run.cell + i), shade = fixed || shades[code];

				take(run.from, run.to + i, shade,
					shade * codes + (isRate && code ? codes - code : code));
			}
		}
	}
}
