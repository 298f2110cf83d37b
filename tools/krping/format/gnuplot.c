// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A plot in gnuplot's language. */
#include <math.h>

#include "tools/krping/format/gnuplot.h"

#define WIDTH		900
#define PANEL_HEIGHT	340
#define KEY_LINE	19
#define MOST_TICS	12
#define BLOCK		"$curve%d_line%td"

/* The first is for bandwidth, and the rest for latency. */
static const struct line {
	enum metric metric;
	const char *title;
	double unit;
	const char *style;
} lines[] = {
	{ BYTES_PER_S,	NULL,		MIB, "lw 2 ps 0.8" },
	{ P50,		"median",	1e3, "lw 2 ps 0.8" },
	{ P99,		"p99",		1e3, "lw 1.3 dt 2 ps 0.4" },
	{ P999,		"p99.9",	1e3, "lw 1.3 dt 3 ps 0.25" },
};

/* The curves that share axes, each drawn with these of lines[]. */
struct panel {
	bool latency;
	const struct line *first_line, *end_line;
	struct curve *curves;
	int count;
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

/* Repeats of a size become their median. */
static void put_data(FILE *out, const struct curve *curve, const struct line *line)
{
	const struct point *first, *next, *end = curve->points + curve->count;

	for (first = curve->points; first < end; first = next) {
		struct sample sample;

		for (next = first; next < end && next->size == first->size; next++)
			;
		sample = sample_of(&first->metrics[line->metric], next - first, sizeof(*first));
		fprintf(out, "%.0f %.7g\n", first->size, sample.median / line->unit);
	}
	fputs("e\n", out);
}

static void put_axes(FILE *out, const struct panel *panel)
{
	double least = INFINITY, most = 0;
	int first, last, stride, power;
	bool has_bandwidth = false;
	const struct curve *curve;

	for (curve = panel->curves; curve < panel->curves + panel->count; curve++) {
		least = fmin(least, curve->points[0].size);
		most = fmax(most, curve->points[curve->count - 1].size);
		for (size_t i = 0; i < curve->count; i++)
			has_bandwidth |= curve->points[i].metrics[BYTES_PER_S] > 0;
	}
	first = floor(log2(least));
	last = ceil(log2(most));
	stride = (last - first) / MOST_TICS + 1;
	fprintf(out, "set xrange [%g:%g]\nset xtics (", exp2(first - 0.3), exp2(last + 0.3));
	for (power = first; power <= last; power += stride) {
		__autofree char *size = text_size(exp2(power));

		fprintf(out, "%s'%s' %.1f", power > first ? ", " : "", size, exp2(power));
	}
	fputs(")\n", out);
	if (!panel->latency)
		fprintf(out, "set ylabel 'Bandwidth (MiB/s)'\nset yrange [0:%s]\n",
			has_bandwidth ? "*" : "1");
	else
		fputs("set ylabel 'Latency (µs)'\nset yrange [*:*]\n"
		      "set logscale y\nset grid mytics\n", out);
}

/* Within a multiplot gnuplot 6 warns of data that follow their command, so name them first. */
static void put_blocks(FILE *out, const struct panel *panel)
{
	const struct line *line;

	for (int i = 0; i < panel->count; i++) {
		for (line = panel->first_line; line < panel->end_line; line++) {
			fprintf(out, BLOCK " << e\n", i, line - lines);
			put_data(out, &panel->curves[i], line);
		}
	}
}

static void put_styles(FILE *out, const struct panel *panel, bool png)
{
	const struct line *line;

	for (int i = 0; i < panel->count; i++) {
		for (line = panel->first_line; line < panel->end_line; line++) {
			fprintf(out, BLOCK " with linespoints lc rgb '%s' pt %d %s title ",
				i, line - lines, colours[i % ARRAY_SIZE(colours)],
				symbols[i % ARRAY_SIZE(symbols)], line->style);
			put_string(out, line == panel->first_line ? panel->curves[i].label : "",
				   png);
			fputs(", ", out);
		}
	}
	for (line = panel->first_line; line < panel->end_line; line++)
		if (line->title)
			fprintf(out, "keyentry with lp lc rgb '#777777' pt -1 %s title '%s', ",
				line->style, line->title);
	fputs("keyentry notitle\n", out);
}

static struct panel panel_of(const struct series *series, bool latency)
{
	struct panel panel = {
		.latency = latency,
		.first_line = latency ? lines + 1 : lines,
		.end_line = latency ? lines + ARRAY_SIZE(lines) : lines + 1,
		.curves = must(calloc(series->count, sizeof(*series->curves))),
	};

	for (size_t i = 0; i < series->count; i++)
		if (!isnan(series->curves[i].points->metrics[P50]) == latency)
			panel.curves[panel.count++] = series->curves[i];
	return panel;
}

static void put_panel(FILE *out, const struct panel *panel, bool png)
{
	if (!panel->count)
		return;
	put_axes(out, panel);
	fputs("plot ", out);
	put_styles(out, panel, png);
	fputs("unset title\n", out);
}

/* The keys stand right of the panels, so that they hide no curve. Returns their width. */
static int key_width(const struct series *series)
{
	const struct curve *curve;
	int longest = 8;

	for (curve = series->curves; curve < series->curves + series->count; curve++)
		longest = max(longest, text_width(curve->label));
	return 90 + 9 * longest;
}

void gnuplot_write(FILE *out, const struct series *series, bool png, const char *title)
{
	struct panel bandwidth = panel_of(series, false), latency = panel_of(series, true);
	int panels = !!bandwidth.count + !!latency.count;
	int entries = max(bandwidth.count, latency.count + 3);
	int height = max(PANEL_HEIGHT, 110 + KEY_LINE * entries);
	int key = key_width(series), width = WIDTH - 160 + key;

	fputs("set encoding utf8\n", out);
	fprintf(out, "set terminal %s size %d,%d noenhanced background 'white'\n",
		png ? "pngcairo font 'sans,10'" : "svg font 'sans-serif,13'", width,
		panels * height);
	fprintf(out, "set lmargin at screen %g\nset rmargin at screen %g\n", 85.0 / width,
		1 - (double)key / width);
	fputs("set key outside right top Left reverse\n", out);
	fputs("set logscale x 2\nset xlabel 'Message size'\n", out);
	fputs("set grid lt 1 lc rgb '#dddddd', lt 1 lc rgb '#f0f0f0'\nset format y '%g'\n", out);
	put_blocks(out, &bandwidth);
	put_blocks(out, &latency);
	fprintf(out, "set multiplot layout %d,1\nset title ", panels);
	put_string(out, title, png);
	fputc('\n', out);
	put_panel(out, &bandwidth, png);
	put_panel(out, &latency, png);
	fputs("unset multiplot\n", out);
	free(bandwidth.curves);
	free(latency.curves);
}
