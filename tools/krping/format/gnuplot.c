// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A plot in gnuplot's language. */
#include <math.h>

#include "tools/krping/format/gnuplot.h"

#define WIDTH		900
#define PANEL_HEIGHT	340
#define KEY_LINE	19
#define MOST_TICS	12
#define BLOCK		"$curve%d_line%td"

enum panel {
	BANDWIDTH,
	LATENCY,
	PANELS,
};

static const struct line {
	enum panel panel;
	enum figure figure;
	const char *title;
	double unit;
	const char *style;
} lines[] = {
	{ BANDWIDTH,	BYTES_PER_S,	NULL,		MIB, "lw 2 ps 0.8" },
	{ LATENCY,	P50,		"median",	1e3, "lw 2 ps 0.8" },
	{ LATENCY,	P99,		"p99",		1e3, "lw 1.3 dt 2 ps 0.4" },
	{ LATENCY,	P999,		"p99.9",	1e3, "lw 1.3 dt 3 ps 0.25" },
	{}
};

/* Okabe and Ito's, which the colour-blind can tell apart. With the symbols they give 42 looks. */
static const char * const colours[] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
};

static const int symbols[] = { 7, 5, 9, 13, 11, 15 };

/* gnuplot copies "&#x" and "]]>" into an SVG as they are, where they would be markup. */
static bool is_markup(const char *text, const char *at)
{
	return starts_with(at, "&#x") || (at >= text + 2 && starts_with(at - 2, "]]>"));
}

/*
 * Every odd byte is an octal escape, so no quote ends the text and no backquote runs a command.
 * After a 0 gnuplot reads three more digits; with fewer it would take one of the text's.
 */
static void put_string(FILE *out, const char *text, bool png)
{
	__autofree char *plain = text_plain(text);
	char *at;

	fputc('"', out);
	for (at = plain; *at; at++)
		if (!png && is_markup(plain, at))
			fprintf(out, "&#x%x;", *at);
		else
			fprintf(out, strchr("\"\\`@'#;", *at) ? "\\0%03o" : "%c", *at);
	fputc('"', out);
}

static enum panel panel_of(const struct curve *curve)
{
	return isnan(curve->points->figures[P50]) ? BANDWIDTH : LATENCY;
}

static int curves_in(const struct series *series, enum panel panel)
{
	const struct curve *curve;
	int count = 0;

	for (curve = series->curves; curve < curves_end(series); curve++)
		count += panel_of(curve) == panel;
	return count;
}

/* Repeats of a size become their median. */
static void put_data(FILE *out, const struct curve *curve, const struct line *line)
{
	const struct point *first, *next, *end = curve->points + curve->count;

	for (first = curve->points; first < end; first = next) {
		struct sample sample;

		for (next = first; next < end && next->size == first->size; next++)
			;
		sample = sample_of(&first->figures[line->figure], next - first, sizeof(*first));
		fprintf(out, "%.0f %.7g\n", first->size, sample.median / line->unit);
	}
	fputs("e\n", out);
}

static struct sample sizes_in(const struct series *series, enum panel panel)
{
	struct sample range = { .least = INFINITY };
	const struct curve *curve;

	for (curve = series->curves; curve < curves_end(series); curve++) {
		if (panel_of(curve) != panel)
			continue;
		range.least = fmin(range.least, curve->points[0].size);
		range.most = fmax(range.most, curve->points[curve->count - 1].size);
	}
	return range;
}

static bool has_bandwidth(const struct series *series)
{
	const struct curve *curve;
	size_t i;

	for (curve = series->curves; curve < curves_end(series); curve++)
		for (i = 0; panel_of(curve) == BANDWIDTH && i < curve->count; i++)
			if (curve->points[i].figures[BYTES_PER_S] > 0)
				return true;
	return false;
}

static void put_axes(FILE *out, const struct series *series, enum panel panel)
{
	struct sample sizes = sizes_in(series, panel);
	int first = floor(log2(sizes.least)), last = ceil(log2(sizes.most)), power;
	int stride = (last - first) / MOST_TICS + 1;

	fprintf(out, "set xrange [%g:%g]\nset xtics (", exp2(first - 0.3), exp2(last + 0.3));
	for (power = first; power <= last; power += stride) {
		__autofree char *size = text_size(exp2(power));

		fprintf(out, "%s'%s' %.1f", power > first ? ", " : "", size, exp2(power));
	}
	fputs(")\n", out);
	if (panel == BANDWIDTH)
		fprintf(out, "set ylabel 'Bandwidth (MiB/s)'\nset yrange [0:%s]\n",
			has_bandwidth(series) ? "*" : "1");
	else
		fputs("set ylabel 'Latency (µs)'\nset yrange [*:*]\n"
		      "set logscale y\nset grid mytics\n", out);
}

/* Within a multiplot gnuplot 6 warns of data that follow their command, so name them first. */
static void put_blocks(FILE *out, const struct series *series, enum panel panel)
{
	const struct curve *curve;
	const struct line *line;
	int number = 0;

	for (curve = series->curves; curve < curves_end(series); curve++) {
		if (panel_of(curve) != panel)
			continue;
		for (line = lines; line->style; line++) {
			if (line->panel != panel)
				continue;
			fprintf(out, BLOCK " << e\n", number, line - lines);
			put_data(out, curve, line);
		}
		number++;
	}
}

static void put_styles(FILE *out, const struct series *series, enum panel panel, bool png)
{
	const struct curve *curve;
	const struct line *line;
	int number = 0;

	for (curve = series->curves; curve < curves_end(series); curve++) {
		if (panel_of(curve) != panel)
			continue;
		for (line = lines; line->style; line++) {
			if (line->panel != panel)
				continue;
			fprintf(out, BLOCK " with linespoints lc rgb '%s' pt %d %s title ",
				number, line - lines, colours[number % ARRAY_SIZE(colours)],
				symbols[number % ARRAY_SIZE(symbols)], line->style);
			put_string(out, line == lines || line[-1].panel != panel ?
				   curve->label : "", png);
			fputs(", ", out);
		}
		number++;
	}
	for (line = lines; line->style; line++)
		if (line->panel == panel && line->title)
			fprintf(out, "keyentry with lp lc rgb '#777777' pt -1 %s title '%s', ",
				line->style, line->title);
	fputs("keyentry notitle\n", out);
}

/* The keys stand right of the panels, so that they hide no curve. Returns their width. */
static int key_width(const struct series *series)
{
	const struct curve *curve;
	int longest = 8;

	for (curve = series->curves; curve < curves_end(series); curve++)
		longest = max(longest, text_width(curve->label));
	return 90 + 9 * longest;
}

void script_write(FILE *out, const struct series *series, bool png, const char *title)
{
	int panels = !!curves_in(series, BANDWIDTH) + !!curves_in(series, LATENCY);
	int entries = max(curves_in(series, BANDWIDTH), curves_in(series, LATENCY) + 3);
	int height = max(PANEL_HEIGHT, 110 + KEY_LINE * entries);
	int key = key_width(series), width = WIDTH - 160 + key;
	enum panel panel;

	fputs("set encoding utf8\n", out);
	fprintf(out, "set terminal %s size %d,%d noenhanced background 'white'\n",
		png ? "pngcairo font 'sans,10'" : "svg font 'sans-serif,13'", width,
		panels * height);
	fprintf(out, "set lmargin at screen %g\nset rmargin at screen %g\n", 85.0 / width,
		1 - (double)key / width);
	fputs("set key outside right top Left reverse\n", out);
	fputs("set logscale x 2\nset xlabel 'Message size'\n", out);
	fputs("set grid lt 1 lc rgb '#dddddd', lt 1 lc rgb '#f0f0f0'\nset format y '%g'\n", out);
	for (panel = 0; panel < PANELS; panel++)
		put_blocks(out, series, panel);
	fprintf(out, "set multiplot layout %d,1\nset title ", panels);
	put_string(out, title, png);
	fputc('\n', out);
	for (panel = 0; panel < PANELS; panel++) {
		if (!curves_in(series, panel))
			continue;
		put_axes(out, series, panel);
		fputs("plot ", out);
		put_styles(out, series, panel, png);
		fputs("unset title\n", out);
	}
	fputs("unset multiplot\n", out);
}
