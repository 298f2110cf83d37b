// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which panels a plot's curves get, and what is drawn in each. */
#include <math.h>

#include "tools/krping/format/compose.h"

#define PANEL_ROWS	30	/* of bars */
#define MOST_PANELS	10	/* of one kind */
#define MOST_SPREADS	(2 * PANEL_CURVES)
#define WORST_PAIRS	15
#define MOST_TAGS	16
/* About a panel's width in pixels. */
#define MOST_STEPS	650

struct composer {
	struct picture *picture;
	const struct series *series;
	char * const *paths;
	int nr_paths;
	bool gbit;
	double time_unit;
	const char *time_title;
	size_t left_out;

	enum metric metric;		/* of the panels in hand; P50 stands for all latencies */
	const struct curve **chosen;	/* their curves */
	size_t count;
};

/* A kind of panel. */
struct kind {
	bool (*wants)(const struct composer *c, const struct curve *curve);
	struct panel *(*open)(struct composer *c);
	void (*draw)(struct composer *c, struct panel *panel, const struct curve *curve,
		     unsigned int place);
	size_t room;			/* for curves */
};

static double unit_of(const struct composer *c)
{
	if (c->metric == BYTES_PER_S)
		return bandwidth_unit(c->gbit);
	return c->metric == MSGS_PER_S ? 1 : 1e3;
}

static const char *title_of(const struct composer *c)
{
	if (c->metric == BYTES_PER_S)
		return c->gbit ? "Bandwidth (Gbit/s)" : "Bandwidth (MiB/s)";
	return c->metric == MSGS_PER_S ? "Operations a second" : "Latency (µs)";
}

static double median_of(const struct point *first, size_t count, enum metric metric)
{
	return sample_of(&first->metrics[metric], count, sizeof(*first)).median;
}

/* How many points from @first on are repeats of it. */
static size_t repeats_at(const struct curve *curve, const struct point *first)
{
	const struct point *next = first;

	while (next < curve->points + curve->count && next->x == first->x)
		next++;
	return next - first;
}

static bool has_metric(const struct curve *curve, enum metric metric)
{
	for (size_t i = 0; i < curve->count; i++)
		if (!isnan(curve->points[i].metrics[metric]))
			return true;
	return false;
}

/* Whether the curve is on @axis, and the metric in hand says something of its test. */
static bool tells(const struct composer *c, const struct curve *curve, enum axis axis)
{
	const struct point *point = curve->points;

	if (point->axis != axis || !has_metric(curve, c->metric))
		return false;
	if (c->metric == BYTES_PER_S)
		return point->moves_bytes || (axis == AXIS_SIZE && point->speed_kind != BY_LATENCY);
	if (c->metric == MSGS_PER_S)
		return axis != AXIS_SIZE && point->speed_kind != BY_BANDWIDTH &&
		       (axis == AXIS_TIME || point->speed_kind != BY_LATENCY);
	return true;
}

/* A latency has strokes for its tails too, up to @last. */
static unsigned int dashes_of(const struct composer *c, enum dash last)
{
	return c->metric == P50 ? last + 1 : 1;
}

/* Through the medians of its repeats. Against load, x is the rate that was reached. */
static void draw_medians(struct composer *c, struct panel *panel, const struct curve *curve,
			 unsigned int place)
{
	const struct point *end = curve->points + curve->count, *p;
	enum axis axis = curve->points->axis;
	size_t n;

	for (enum dash dash = 0; dash < dashes_of(c, axis == AXIS_FILE ? DASH_P99 : DASH_P999);
	     dash++) {
		struct stroke *stroke = panel_stroke(panel, curve->label, place, dash);

		for (p = curve->points; p < end; p += n) {
			bool loaded = axis == AXIS_DEPTH || axis == AXIS_RATE;

			n = repeats_at(curve, p);
			/* The file before lacks it, or it failed there. */
			if (axis == AXIS_FILE && p > curve->points && p[-1].x < p->x - 1)
				stroke_add(stroke, p->x - 1, NAN);
			stroke_add(stroke, loaded ? median_of(p, n, MSGS_PER_S) : p->x,
				   median_of(p, n, c->metric + dash) / unit_of(c));
		}
	}
}

static bool wants_sizes(const struct composer *c, const struct curve *curve)
{
	return tells(c, curve, AXIS_SIZE);
}

static struct panel *open_sizes(struct composer *c)
{
	struct panel *panel = picture_add(c->picture, PANEL_POINTS, "Message size", title_of(c));

	panel->x.kind = SCALE_SIZES;
	return panel;
}

static bool wants_load(const struct composer *c, const struct curve *curve)
{
	return c->metric == P50 && (tells(c, curve, AXIS_DEPTH) || tells(c, curve, AXIS_RATE));
}

static struct panel *open_load(struct composer *c)
{
	return picture_add(c->picture, PANEL_POINTS, "Load reached (operations a second)",
			   title_of(c));
}

static void draw_load(struct composer *c, struct panel *panel, const struct curve *curve,
		      unsigned int place)
{
	const struct stroke *medians;
	const struct point *p;

	draw_medians(c, panel, curve, place);
	medians = &panel->strokes[panel->nr_strokes - DASHES];
	if (curve->points->axis != AXIS_DEPTH || c->count > 2 || medians->count > MOST_TAGS)
		return;
	for (p = curve->points; p < curve->points + curve->count; p += repeats_at(curve, p)) {
		double x = median_of(p, repeats_at(curve, p), MSGS_PER_S);
		double y = median_of(p, repeats_at(curve, p), P50) / unit_of(c);

		if (x >= 0 && y > 0)
			panel_tag(panel, x, y, text_new(p == curve->points ? "depth %.0f" : "%.0f",
							p->x));
	}
}

static bool wants_trend(const struct composer *c, const struct curve *curve)
{
	return tells(c, curve, AXIS_FILE);
}

/* How much all paths start with, in whole directories. */
static int shared_directory(const struct composer *c)
{
	int len = strlen(c->paths[0]);

	for (int i = 1; i < c->nr_paths; i++)
		while (strncmp(c->paths[0], c->paths[i], len))
			len--;
	while (len && c->paths[0][len - 1] != '/')
		len--;
	return len;
}

static struct panel *open_trend(struct composer *c)
{
	struct panel *panel = picture_add(c->picture, PANEL_POINTS, "", title_of(c));
	int stride = (c->nr_paths - 1) / MOST_TAGS + 1, shared = shared_directory(c);

	panel->x.kind = SCALE_TAGGED;
	panel->x.least = -0.5;
	panel->x.most = c->nr_paths - 0.5;
	for (int i = c->nr_paths - 1; i >= 0; i -= stride)
		panel_tag(panel, i, NAN, text_new("%s", c->paths[i] + shared));
	return panel;
}

static bool wants_time(const struct composer *c, const struct curve *curve)
{
	return tells(c, curve, AXIS_TIME);
}

static struct panel *open_time(struct composer *c)
{
	return picture_add(c->picture, PANEL_LINES, c->time_title, title_of(c));
}

/* Each interval is a step as long as itself. Where some are missing, there is a gap. */
static void add_steps(const struct composer *c, struct stroke *stroke, const struct curve *curve)
{
	for (const struct point *p = curve->points; p < curve->points + curve->count; p++) {
		double y = p->metrics[c->metric + stroke->dash] / unit_of(c);
		double start = fmax(p->x - p->elapsed_ns, 0);

		if (p > curve->points && p->elapsed_ns && start - p[-1].x > p->elapsed_ns / 2)
			stroke_add(stroke, start / c->time_unit, NAN);
		stroke_add(stroke, start / c->time_unit, y);
		stroke_add(stroke, p->x / c->time_unit, y);
	}
}

/* With more intervals than pixels, each pixel keeps its extremes: one stall in a week shows. */
static void add_extremes(const struct composer *c, struct stroke *stroke, const struct curve *curve)
{
	size_t each = (curve->count - 1) / MOST_STEPS + 1;

	for (size_t first = 0; first < curve->count; first += each) {
		const struct point *p = curve->points + first;
		size_t n = min(each, curve->count - first);
		struct sample sample = sample_of(&p->metrics[c->metric + stroke->dash], n,
						 sizeof(*p));
		double x = p[n - 1].x / c->time_unit;

		if (sample.count && c->metric != P50)
			stroke_add(stroke, x, sample.least / unit_of(c));
		stroke_add(stroke, x, sample.count ? sample.most / unit_of(c) : NAN);
	}
}

static void draw_time(struct composer *c, struct panel *panel, const struct curve *curve,
		      unsigned int place)
{
	for (enum dash dash = 0; dash < dashes_of(c, DASH_P99); dash++) {
		struct stroke *stroke = panel_stroke(panel, curve->label, place, dash);

		(curve->count > MOST_STEPS ? add_extremes : add_steps)(c, stroke, curve);
	}
}

static bool wants_bars(const struct composer *c, const struct curve *curve)
{
	return tells(c, curve, AXIS_NONE) && !curve->points->followed && !curve->points->hosts;
}

static struct panel *open_bars(struct composer *c)
{
	const char *title = c->metric == P50 ? "Median latency (µs)" : title_of(c);
	struct panel *panel = picture_add(c->picture, PANEL_BARS, title, "");

	panel->y.kind = SCALE_TAGGED;
	return panel;
}

/* Takes over @label. */
static void add_bar(const struct composer *c, struct panel *panel, char *label,
		    const struct point *points, size_t count, unsigned int colour)
{
	__autofree char *tail = text_number(median_of(points, count, P99) / unit_of(c));
	double value = median_of(points, count, c->metric) / unit_of(c), row = panel->nr_strokes;
	char *text = text_number(value);

	if (c->metric == P50 && strcmp(tail, "-"))
		text_add(&text, " ", "(p99 %s)", tail);
	stroke_add(panel_stroke(panel, "", colour, 0), value, row);
	panel_tag(panel, NAN, row, label);
	panel_tag(panel, value, row, text);
	panel->y.least = row + 0.7;
	panel->y.most = -0.7;
}

static void draw_bar(struct composer *c, struct panel *panel, const struct curve *curve,
		     unsigned int place)
{
	add_bar(c, panel, text_new("%s", curve->label), curve->points, curve->count,
		curve->points->is_part ? 5 : 0);
}

/* One figure for each test. */
static bool wants_pairs(const struct composer *c, const struct curve *curve)
{
	const struct point *point = curve->points;

	return tells(c, curve, AXIS_NONE) && point->hosts &&
	       (c->metric == P50) == (point->speed_kind == BY_LATENCY) &&
	       (c->metric == BYTES_PER_S) == (point->speed_kind == BY_BANDWIDTH);
}

struct rank {
	double badness;
	const struct point *first;
	size_t count;
};

static int by_hosts(const void *a, const void *b)
{
	return order_of(((const struct point *)a)->hosts, ((const struct point *)b)->hosts);
}

static int worst_first(const void *one, const void *other)
{
	const struct rank *a = one, *b = other;

	return order_of(b->badness, a->badness) ?: order_of(a->first, b->first);
}

/* The slowest pairs of a cluster, below the median of all. */
static void draw_pairs(struct composer *c, struct panel *panel, const struct curve *curve,
		       unsigned int place)
{
	struct point *points = must(calloc(curve->count, sizeof(*points))), *p;
	struct rank *ranks = must(calloc(curve->count, sizeof(*ranks)));
	char * const *texts = c->series->points.strings.texts;
	size_t count = 0, n;

	memcpy(points, curve->points, curve->count * sizeof(*points));
	qsort(points, curve->count, sizeof(*points), by_hosts);
	for (p = points; p < points + curve->count; p += n) {
		for (n = 1; p + n < points + curve->count && p[n].hosts == p->hosts; n++)
			;
		ranks[count] = (struct rank){ median_of(p, n, c->metric), p, n };
		ranks[count].badness *= c->metric == P50 ? 1 : -1;
		count += !isnan(ranks[count].badness);
	}
	qsort(ranks, count, sizeof(*ranks), worst_first);
	panel->title = text_new("%s: the slowest pairs", curve->label);
	add_bar(c, panel, text_new("median of %zu", count), points, curve->count, 2);
	for (size_t i = 0; i < count && i < WORST_PAIRS; i++)
		add_bar(c, panel, text_new("%s", texts[ranks[i].first->hosts]), ranks[i].first,
			ranks[i].count, 0);
	free(ranks);
	free(points);
}

/* Each further nine of a percentile is one step. */
static double nines_of(int percentile)
{
	return -log10(1 - atof(point_percentiles[percentile]) / 100);
}

static double spread_at(const struct composer *c, const struct curve *curve, int percentile)
{
	float *values = must(calloc(curve->count, sizeof(*values)));
	double median;

	for (size_t i = 0; i < curve->count; i++) {
		u32 spread = curve->points[i].spread;

		values[i] = spread ? c->series->points.spreads[spread - 1][percentile] : NAN;
	}
	median = sample_of(values, curve->count, sizeof(*values)).median;
	free(values);
	return median;
}

static bool wants_spread(const struct composer *c, const struct curve *curve)
{
	int known = 0;

	for (int i = 0; i < NR_PERCENTILES && c->metric == P50 && tells(c, curve, AXIS_NONE); i++)
		known += !isnan(spread_at(c, curve, i));
	return known > 1;
}

static struct panel *open_spread(struct composer *c)
{
	struct panel *panel = picture_add(c->picture, PANEL_POINTS, "Percentile", title_of(c));

	panel->x.kind = SCALE_TAGGED;
	panel->x.most = nines_of(NR_PERCENTILES - 1) + 0.15;
	for (int i = 0; i < NR_PERCENTILES; i++)
		if (strcmp(point_percentiles[i], "25"))
			panel_tag(panel, nines_of(i), NAN, text_new("%s", point_percentiles[i]));
	return panel;
}

static void draw_spread(struct composer *c, struct panel *panel, const struct curve *curve,
			unsigned int place)
{
	struct stroke *stroke = panel_stroke(panel, curve->label, place, 0);

	for (int i = 0; i < NR_PERCENTILES; i++)
		if (!isnan(spread_at(c, curve, i)))
			stroke_add(stroke, nines_of(i), spread_at(c, curve, i) / unit_of(c));
}

static const struct kind kinds[] = {
	{ wants_trend,	open_trend,	draw_medians,	PANEL_CURVES },
	{ wants_sizes,	open_sizes,	draw_medians,	PANEL_CURVES },
	{ wants_load,	open_load,	draw_load,	PANEL_CURVES },
	{ wants_time,	open_time,	draw_time,	PANEL_CURVES },
	{ wants_pairs,	open_bars,	draw_pairs,	1 },
	{ wants_bars,	open_bars,	draw_bar,	PANEL_ROWS },
	{ wants_spread,	open_spread,	draw_spread,	PANEL_CURVES },
};

/* More curves than one panel has room for are dealt evenly to several. */
static void add_panels(struct composer *c, const struct kind *kind)
{
	size_t first = c->picture->count, panels, opened = 0;
	unsigned int place = 0;
	struct panel *panel = NULL;

	c->count = 0;
	for (size_t i = 0; i < c->series->count; i++)
		if (kind->wants(c, &c->series->curves[i]))
			c->chosen[c->count++] = &c->series->curves[i];
	/* The bars already give two percentiles of each. */
	if (!c->count || (kind->draw == draw_spread && c->count > MOST_SPREADS))
		return;
	c->left_out = max(c->left_out, c->count - min(c->count, MOST_PANELS * kind->room));
	c->count = min(c->count, MOST_PANELS * kind->room);
	panels = (c->count - 1) / kind->room + 1;
	for (size_t i = 0; i < c->count; i++) {
		if (i * panels / c->count == opened) {
			panel = kind->open(c);
			opened++;
			place = 0;
		}
		kind->draw(c, panel, c->chosen[i], place++);
	}
	picture_fit(c->picture, first, c->metric == P50 ? panel->style != PANEL_BARS :
		    kind->open == open_trend);
}

static void choose_time_unit(struct composer *c)
{
	static const struct {
		const char *title;
		double ns;
	} units[] = {
		{ "Time (s)", 1e9 }, { "Time (minutes)", 60e9 }, { "Time (hours)", 3600e9 },
		{ "Time (days)", 86400e9 },
	};
	const struct points *points = &c->series->points;
	double longest = 0;
	size_t i;

	for (i = 0; i < points->count; i++)
		if (points->all[i].axis == AXIS_TIME)
			longest = fmax(longest, points->all[i].x);
	for (i = 0; i + 1 < ARRAY_SIZE(units) && longest >= 4 * units[i + 1].ns; i++)
		;
	c->time_unit = units[i].ns;
	c->time_title = units[i].title;
}

/* The picture refers to the labels of @series. */
void picture_compose(struct picture *picture, const struct series *series, char * const *paths,
		     int nr_paths, bool gbit)
{
	struct composer c = { picture, series, paths, nr_paths, gbit };

	c.chosen = must(calloc(series->count + 1, sizeof(*c.chosen)));
	choose_time_unit(&c);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (c.metric = BYTES_PER_S; c.metric <= P50; c.metric++)
			add_panels(&c, &kinds[i]);
	if (c.left_out)
		warnx("there is no room for the last %zu curves or bars; plot fewer records",
		      c.left_out);
	free(c.chosen);
}
