// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A picture in gnuplot's language. Its sizes are in pixels. */
#include <math.h>

#include "tools/krping/format/gnuplot.h"

#define PLOT_WIDTH	655
#define PLOT_HEIGHT	260
#define BAR_HEIGHT	22
#define LEFT		105
#define ABOVE		35
#define BELOW		55
#define CHAR_WIDTH	8
#define MOST_TICS	12
/* Texts that are longer lose their middle. */
#define LONGEST_LABEL	80
#define LONGEST_SLANTED	28
/* Longer tags below a panel are slanted. */
#define LONGEST_LEVEL	6
#define BLOCK		"$panel%td_stroke%td"

static const struct {
	const char *title, *line;
	double point;
} dashes[DASHES] = {
	[DASH_MEDIAN]	= { "median",	"lw 2",		0.8 },
	[DASH_P99]	= { "p99",	"lw 1.3 dt 2",	0.4 },
	[DASH_P999]	= { "p99.9",	"lw 1.3 dt 3",	0.25 },
};

struct writer {
	FILE *out;
	bool png;
	const struct picture *picture;
	int width, height;
	int top;		/* of the next panel */
	int key;		/* the width to the right of the panels with curves */
	int names;		/* and to the left of those with bars */
};

/* Okabe and Ito's, which the colour-blind can tell apart. */
static const char * const colours[PANEL_CURVES] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
};

static const int symbols[PANEL_CURVES] = { 7, 5, 9, 13, 11, 15, 7 };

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

static void put_label(const struct writer *w, const char *text, int longest)
{
	__autofree char *plain = text_plain(text), *cut = NULL;
	const char *head = plain, *tail = plain + strlen(plain);

	if (text_width(plain) <= longest)
		return put_string(w->out, plain, w->png);
	for (int n = 0; n < longest / 2; n += (*head & 0xc0) != 0x80)
		head++;
	for (int n = 1; n < longest / 2; n += (*tail & 0xc0) != 0x80)
		tail--;
	cut = text_new("%.*s…%s", (int)(head - plain), plain, tail);
	put_string(w->out, cut, w->png);
}

/* Within a multiplot gnuplot 6 warns of data that follow their command, so name them first. */
static void put_blocks(const struct writer *w, const struct panel *panel)
{
	for (const struct stroke *s = panel->strokes; s < panel->strokes + panel->nr_strokes; s++) {
		fprintf(w->out, BLOCK " << e\n", panel - w->picture->panels, s - panel->strokes);
		for (const struct dot *dot = s->dots; dot < s->dots + s->count; dot++)
			if (isnan(dot->y))
				fputc('\n', w->out);
			else
				fprintf(w->out, "%.12g %.7g\n", dot->x, dot->y);
		fputs("e\n", w->out);
	}
}

static void put_sizes(FILE *out, const struct scale *scale)
{
	int first = ceil(log2(scale->least)), last = floor(log2(scale->most));
	int stride = (last - first) / MOST_TICS + 1;

	fputs("set logscale x 2\nset xtics (", out);
	for (int power = first; power <= last; power += stride) {
		__autofree char *size = text_size(exp2(power));

		fprintf(out, "%s'%s' %.1f", power > first ? ", " : "", size, exp2(power));
	}
	fputs(")\n", out);
}

/* The longest tag in the margin below the panel, or to its left. */
static int longest_tag(const struct panel *panel, bool below)
{
	int longest = 0;

	for (const struct tag *tag = panel->tags; tag < panel->tags + panel->nr_tags; tag++)
		if (isnan(below ? tag->at.y : tag->at.x))
			longest = max(longest, text_width(tag->text));
	return min(longest, below ? LONGEST_SLANTED : LONGEST_LABEL);
}

static void put_scale(const struct writer *w, char axis, const struct scale *scale)
{
	fprintf(w->out, "set %crange [%.9g:%.9g]\n", axis, scale->least, scale->most);
	fprintf(w->out, "set %clabel ", axis);
	put_string(w->out, scale->title, w->png);
	fprintf(w->out, " offset %d,0\nunset %ctics\n", axis == 'y' ? -1 : 0, axis);
	if (scale->kind == SCALE_TAGGED)
		return;
	fprintf(w->out, "set %ctics autofreq format '%%.9g'\n", axis);
	if (scale->kind == SCALE_LOG)
		fprintf(w->out, "set logscale %c\n", axis);
	if (scale->kind == SCALE_SIZES)
		put_sizes(w->out, scale);
}

/* As labels, since gnuplot would take the text of a tic for a format. */
static void put_tags(const struct writer *w, const struct panel *panel)
{
	bool slanted = longest_tag(panel, true) > LONGEST_LEVEL;

	for (const struct tag *tag = panel->tags; tag < panel->tags + panel->nr_tags; tag++) {
		double x = tag->at.x, y = tag->at.y;

		fputs("set label ", w->out);
		put_label(w, tag->text, isnan(y) ? LONGEST_SLANTED : LONGEST_LABEL);
		if (isnan(x))
			fprintf(w->out, " at graph 0, first %g right offset -1,0\n", y);
		else if (isnan(y))
			fprintf(w->out, " at first %g, graph 0 %s offset 0,-0.8\n%s ('' %g)\n", x,
				slanted ? "right rotate by 45" : "center",
				tag == panel->tags ? "set xtics" : "set xtics add", x);
		else
			fprintf(w->out, " at %g, %g left front offset 0.8,%g\n", x, y,
				panel->style == PANEL_BARS ? 0 : -0.5);
	}
}

static void put_style(const struct writer *w, const struct panel *panel, const struct stroke *s)
{
	if (panel->style == PANEL_BARS)
		fputs(" using ($1/2):2:($1/2):(0.36) with boxxyerror fs solid noborder", w->out);
	else if (panel->style == PANEL_LINES)
		fprintf(w->out, " with lines %s", dashes[s->dash].line);
	else
		fprintf(w->out, " with linespoints %s pt %d ps %g", dashes[s->dash].line,
			symbols[s->colour], dashes[s->dash].point * (s->count > 40 ? 0.4 : 1));
	fprintf(w->out, " lc rgb '%s' title ", colours[s->colour]);
	put_label(w, s->dash ? "" : s->label, LONGEST_LABEL);
}

static bool is_blank(const struct stroke *stroke)
{
	for (size_t i = 0; i < stroke->count; i++)
		if (!isnan(stroke->dots[i].y))
			return false;
	return true;
}

static void put_strokes(const struct writer *w, const struct panel *panel)
{
	enum dash last = 0;

	fputs("plot ", w->out);
	for (const struct stroke *s = panel->strokes; s < panel->strokes + panel->nr_strokes; s++) {
		if (is_blank(s))
			continue;
		fprintf(w->out, BLOCK, panel - w->picture->panels, s - panel->strokes);
		put_style(w, panel, s);
		fputs(", ", w->out);
		last = max(last, s->dash);
	}
	for (enum dash dash = 0; last && dash <= last; dash++)
		fprintf(w->out, "keyentry with lines lc rgb '#777777' %s title '%s', ",
			dashes[dash].line, dashes[dash].title);
	fputs("keyentry notitle\n", w->out);
}

static int plot_height(const struct panel *panel)
{
	return panel->style == PANEL_BARS ? BAR_HEIGHT * (panel->nr_strokes + 0.4) : PLOT_HEIGHT;
}

static int room_below(const struct panel *panel)
{
	int longest = longest_tag(panel, true);

	return longest > LONGEST_LEVEL ? max(BELOW, 20 + 6 * longest) : BELOW;
}

static void put_panel(struct writer *w, const struct panel *panel)
{
	bool bars = panel->style == PANEL_BARS;
	double width = w->width, height = w->height;

	w->top += ABOVE;
	fprintf(w->out, "set lmargin at screen %g\nset rmargin at screen %g\n",
		(bars ? w->names : LEFT) / width, 1 - (bars ? 30 : w->key) / width);
	fprintf(w->out, "set tmargin at screen %g\nset bmargin at screen %g\n", 1 - w->top / height,
		1 - (w->top + plot_height(panel)) / height);
	w->top += plot_height(panel) + room_below(panel);
	fputs("unset logscale\nset title ", w->out);
	put_label(w, panel->title ?: "", LONGEST_LABEL);
	fputs(" offset 0,-0.5\n", w->out);
	put_scale(w, 'x', &panel->x);
	put_scale(w, 'y', &panel->y);
	put_tags(w, panel);
	fputs("set grid xtics ytics mytics lt 1 lc rgb '#dddddd', lt 1 lc rgb '#f0f0f0'\n", w->out);
	put_strokes(w, panel);
	fputs("unset label\n", w->out);
}

/* The keys stand right of the panels, so that they hide no curve. */
static void measure(struct writer *w, const struct panel *panel)
{
	int longest = 8;

	w->height += ABOVE + plot_height(panel) + room_below(panel);
	if (panel->style == PANEL_BARS) {
		w->names = max(w->names, 30 + CHAR_WIDTH * longest_tag(panel, false));
		w->width = max(w->width, w->names + PLOT_WIDTH);
		return;
	}
	for (size_t i = 0; i < panel->nr_strokes; i++)
		longest = max(longest, min(text_width(panel->strokes[i].label), LONGEST_LABEL));
	w->key = max(w->key, 90 + CHAR_WIDTH * longest);
	w->width = max(w->width, LEFT + PLOT_WIDTH + w->key);
}

void gnuplot_write(FILE *out, const struct picture *picture, bool png, const char *title)
{
	const struct panel *end = picture->panels + picture->count, *panel;
	struct writer w = { out, png, picture };

	/* The first panel's own title leaves no room for the picture's. */
	w.top = picture->panels->title ? ABOVE - 10 : 0;
	w.height = w.top;
	for (panel = picture->panels; panel < end; panel++)
		measure(&w, panel);
	fputs("set encoding utf8\n", out);
	fprintf(out, "set terminal %s size %d,%d noenhanced background 'white'\n",
		png ? "pngcairo font 'sans,10'" : "svg font 'sans-serif,13'", w.width, w.height);
	fputs("set key at graph 1.01, graph 1 left top Left reverse\n", out);
	for (panel = picture->panels; panel < end; panel++)
		put_blocks(&w, panel);
	fputs("set multiplot\nset label ", out);
	put_label(&w, title, w.width / CHAR_WIDTH);
	fprintf(out, " at screen 0.5, screen %g center\n", 1 - 16.0 / w.height);
	for (panel = picture->panels; panel < end; panel++)
		put_panel(&w, panel);
	fputs("unset multiplot\n", out);
}
