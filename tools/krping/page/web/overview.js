// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// All pairs of a large cluster at once. Each square has the shade of the worst pair in it, so
// that one bad pair in a million still shows.
/* global make, SHADES */
/* exported Overview */

const SIDE = 512, MOST_SQUARES = 128, LEFT = 96, TOP = 32, TICKS = 4;

class Overview {
	/**
	 * @param {HeatData} heat
	 * @param {(from: number, to: number) => void} select
	 */
	constructor(heat, select) {
		this.heat = heat;
		/** How many ends share a square, along each side. */
		this.span = Math.ceil(heat.ends.length / MOST_SQUARES);
		this.squares = Math.ceil(heat.ends.length / this.span);
		this.pixels = Math.floor(SIDE / this.squares);
		this.side = this.squares * this.pixels;
		/** For each square, the row and the column of its worst pair. */
		this.worst = new Int32Array(2 * this.squares ** 2);
		this.canvas = make('canvas', {
			id: 'overview', role: 'img',
			'aria-label': 'All pairs at once. The table that follows has the same, in part.',
		});
		this.frame = make('div', { class: 'frame' });
		this.element = make('figure', { class: 'overview' },
			make('div', {}, this.canvas, this.frame),
			make('figcaption', {}, this.span === 1 ? 'All pairs. Click on one to go there.' :
				`A square is the worst of ${this.span} × ${this.span} pairs. Click to go to it.`));
		this.canvas.addEventListener('click', event => {
			const row = this.squareAt(event.offsetY - TOP);
			const column = this.squareAt(event.offsetX - LEFT);
			const at = 2 * (row * this.squares + column);

			if (this.worst[at] < 0)
				select(row * this.span, column * this.span);
			else
				select(this.worst[at], this.worst[at + 1]);
		});
	}

	/** @param {number} offset */
	squareAt(offset) {
		return Math.max(0, Math.min(this.squares - 1, Math.floor(offset / this.pixels)));
	}

	/** @param {number} end */
	offsetOf(end) {
		return end / this.span * this.pixels;
	}

	/** @param {CanvasRenderingContext2D} pen */
	drawAxes(pen) {
		const { ends, blamed } = this.heat;

		pen.fillStyle = getComputedStyle(this.canvas).color;
		pen.font = '11px sans-serif';
		pen.lineWidth = 0.5;
		pen.strokeRect(LEFT, TOP, this.side, this.side);
		for (let tick = 0; tick < TICKS; tick++) {
			const end = Math.floor(tick * ends.length / TICKS), offset = this.offsetOf(end);
			const label = ends[end].length > 14 ? `…${ends[end].slice(-13)}` : ends[end];

			pen.fillRect(LEFT + offset, 2, 1, TOP - 2);
			pen.fillRect(4, TOP + offset, LEFT - 4, 1);
			pen.fillText(label, LEFT + offset + 4, 12, this.side / TICKS - 8);
			pen.fillText(label, 4, TOP + offset + 13, LEFT - 20);
		}
		pen.textAlign = 'center';
		for (const end of blamed) {
			const middle = (Math.floor(end / this.span) + 0.5) * this.pixels;

			pen.fillText('◆', LEFT + middle, TOP - 4);
			pen.fillText('◆', LEFT - 8, TOP + middle + 4);
		}
	}

	/** @param {View} view */
	draw(view) {
		const { canvas, span, squares, pixels, worst } = this;
		const ranks = new Uint32Array(squares ** 2), shades = new Uint8Array(squares ** 2);
		const style = getComputedStyle(canvas), ratio = Math.ceil(devicePixelRatio);
		const colours = Array.from({ length: SHADES },
			(_, shade) => style.getPropertyValue(`--shade-${shade}`));

		worst.fill(-1);
		view.visit((from, to, shade, rank) => {
			const square = Math.floor(from / span) * squares + Math.floor(to / span);

			if (rank <= ranks[square])
				return;
			ranks[square] = rank;
			shades[square] = shade;
			worst[2 * square] = from;
			worst[2 * square + 1] = to;
		});
		canvas.width = ratio * (LEFT + this.side);
		canvas.height = ratio * (TOP + this.side);
		canvas.style.width = `${LEFT + this.side}px`;
		const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

		pen.scale(ratio, ratio);
		shades.forEach((shade, square) => {
			pen.fillStyle = colours[shade];
			pen.fillRect(LEFT + square % squares * pixels,
				TOP + Math.floor(square / squares) * pixels, pixels, pixels);
		});
		this.drawAxes(pen);
	}

	/**
	 * Frames the part that the table shows.
	 * @param {number} top
	 * @param {number} left
	 * @param {number} size
	 */
	mark(top, left, size) {
		const side = `${this.offsetOf(size)}px`;

		Object.assign(this.frame.style, {
			top: `${TOP + this.offsetOf(top)}px`, left: `${LEFT + this.offsetOf(left)}px`,
			width: side, height: side,
		});
	}
}
