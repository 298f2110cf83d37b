// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The curves of a plot: along what they run, which points belong to one, and what to call it.
 * Until it has its label, a curve is a string with a line for each trait, and one for each
 * setting that has split it from others.
 */
#include <math.h>

#include "tools/krping/records/series.h"

/* A measurement in so many files makes a trend. Sweeps stay such while they fit one panel. */
#define TREND_FILES		3
#define TREND_FILES_OF_SWEEPS	8

static int by_order(const void *one, const void *other)
{
	const struct point *a = one, *b = other;

	return order_of(a->order, b->order);
}

static int by_x(const void *one, const void *other)
{
	const struct point *a = one, *b = other;

	if (a->axis != b->axis)
		return order_of(a->axis, b->axis);
	if (a->curve != b->curve)
		return order_of(a->curve, b->curve);
	return a->x != b->x ? order_of(a->x, b->x) : by_order(a, b);
}

/* The records of one sweep share their seed. */
static int by_run(const void *one, const void *other)
{
	const struct point *a = one, *b = other;

	return a->curve != b->curve ? order_of(a->curve, b->curve) : order_of(a->seed, b->seed);
}

static const char *settings_at(const struct points *all, const struct point *point)
{
	return all->strings.texts[point->settings];
}

/* A setting in which two points at one x differ, so that they are no repeats; or NULL. */
static const char *find_conflict(const struct points *all, struct point *points, size_t count,
				 struct strtab *tried)
{
	bool found = false;
	size_t i, k;

	qsort(points, count, sizeof(*points), by_x);
	for (i = 1; i < count && !found; i++) {
		const struct point *a = &points[i - 1], *b = &points[i];
		struct strtab keys = {};

		if (a->curve == b->curve && a->x == b->x)
			settings_differences(settings_at(all, a), settings_at(all, b), &keys);
		for (k = 0; k < keys.count && !found; k++)
			found = strtab_add_new(tried, keys.texts[k]);
		strtab_free(&keys);
	}
	return found ? tried->texts[tried->count - 1] : NULL;
}

/* Where @key changes within a run, the module has tuned it to each size: that stays one curve. */
static void split_by(struct points *all, struct point *points, size_t count, const char *key)
{
	struct point *run, *next;

	qsort(points, count, sizeof(*points), by_run);
	for (run = points; run < points + count; run = next) {
		struct span value = setting_in(settings_at(all, run), key);
		bool fixed = value.len;
		u32 curve;

		for (next = run; next < points + count && !by_run(run, next); next++)
			fixed &= spans_equal(value, setting_in(settings_at(all, next), key));
		if (!fixed)
			continue;
		curve = strtab_take(&all->strings,
				    text_new("%s%s=%.*s\n", all->strings.texts[run->curve], key,
					     value.len, value.at));
		while (run < next)
			run++->curve = curve;
	}
}

/* How many points from @first on are of its curve. */
static size_t curve_len(const struct points *all, size_t first)
{
	size_t end = first;

	while (end < all->count && all->all[end].curve == all->all[first].curve &&
	       all->all[end].axis == all->all[first].axis)
		end++;
	return end - first;
}

static void sort_points(struct points *all)
{
	qsort(all->all, all->count, sizeof(*all->all), by_x);
}

static void split_curves(struct points *all)
{
	size_t first, count;

	sort_points(all);
	for (first = 0; first < all->count; first += count) {
		struct strtab tried = {};
		const char *key;

		count = curve_len(all, first);
		while ((key = find_conflict(all, all->all + first, count, &tried)))
			split_by(all, all->all + first, count, key);
		strtab_free(&tried);
	}
}

/* How many values a curve's totals have on @axis. A rate with a unit is one, at any size. */
static size_t count_values(struct point *points, size_t count, enum axis axis)
{
	size_t values = 1, i;

	for (i = 0; i < count; i++)
		if (axis == AXIS_SIZE)
			points[i].x = fmax(points[i].size, 0);
		else
			points[i].x = axis == AXIS_DEPTH ? points[i].depth : points[i].rate;
	qsort(points, count, sizeof(*points), by_x);
	for (i = 1; i < count; i++)
		values += points[i].x != points[i - 1].x;
	return values;
}

/* Each test runs along what its longest sweep varies. Returns whether any point has an axis. */
static bool choose_axes(struct points *all)
{
	struct {
		size_t values;
		enum axis axis;
	} *best, *of;
	struct point *point;
	bool swept = false;
	size_t count;

	best = must(calloc(all->strings.count, sizeof(*best)));
	sort_points(all);
	for (point = all->all; point < all->all + all->count && point->is_total; point += count) {
		count = curve_len(all, point - all->all);
		of = &best[point->test];
		for (enum axis axis = AXIS_SIZE; axis <= AXIS_RATE; axis++) {
			size_t values = count_values(point, count, axis);

			if (values > 1 && values >= of->values)
				*of = (typeof(*of)){ values, axis };
		}
	}
	for (point = all->all; point < all->all + all->count; point++) {
		if (point->is_total && (best[point->test].axis != AXIS_SIZE || point->size > 0))
			point->axis = best[point->test].axis;
		swept |= point->axis != AXIS_NONE;
	}
	free(best);
	return swept;
}

/* What it measures, whichever file it is in and whichever kernel ran it. */
static char *measurement_of(const struct points *all, const struct point *point)
{
	__autofree char *whole = point_curve_less(all, point, AXIS_NONE);
	char *text = NULL, *rest = whole;

	for (enum trait trait = 0; trait < TRAITS; trait++) {
		const char *line = strsep(&rest, "\n");

		if (trait == TRAIT_FILE || trait == TRAIT_KERNEL)
			line = "";
		text_add(&text, "", "%s\n", line);
	}
	text_add(&text, "", "%s", rest);
	return text;
}

/* Whether any measurement is in @least files. */
static bool recurs(struct points *all, u32 least)
{
	struct {
		u32 files, latest;
	} *seen = NULL, *of;
	struct strtab measurements = {};
	bool found = false;

	qsort(all->all, all->count, sizeof(*all->all), by_order);
	for (const struct point *p = all->all; p < all->all + all->count && !found; p++) {
		u32 known = measurements.count, number;

		if (!p->is_total)
			continue;
		number = strtab_take(&measurements, measurement_of(all, p));
		if (number == known)
			seen = grow(seen, known, sizeof(*seen));
		of = &seen[number];
		of->files += number == known || of->latest != p->file;
		of->latest = p->file;
		found = of->files >= least;
	}
	strtab_free(&measurements);
	free(seen);
	return found;
}

static void place_total(struct points *all, struct point *point)
{
	const char *depth = strchr(all->strings.texts[point->depth], '=');

	point->curve = strtab_take(&all->strings, point->axis == AXIS_FILE ?
				   measurement_of(all, point) :
				   point_curve_less(all, point, point->axis));
	point->x = 0;
	if (point->axis == AXIS_SIZE)
		point->x = point->size;
	else if (point->axis == AXIS_DEPTH)
		point->x = depth ? strtoul(depth + 1, NULL, 10) : 1;
	else if (point->axis == AXIS_RATE)
		point->x = isnan(point->offered) ? INFINITY : point->offered;
	else if (point->axis == AXIS_FILE)
		point->x = point->file;
}

/* Reads and writes would triple the curves of a sweep, so only single figures keep them. */
static void place_points(struct points *all, bool trend)
{
	size_t count = all->count;

	all->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct point point = all->all[i];

		if (trend)
			point.axis = AXIS_FILE;
		if ((trend && !point.is_total) || (point.is_part && point.axis != AXIS_NONE))
			continue;
		if (point.is_total)
			place_total(all, &point);
		all->all[all->count++] = point;
	}
}

/* The test, the name, and whatever else is not the same for all. */
static char *label_of(const struct points *all, const char *curve)
{
	char *label = text_new("%s", "");
	unsigned int line;

	for (line = 0; *curve; line++) {
		int len = strcspn(curve, "\n");

		if (line == TRAIT_TEST || line >= TRAIT_NAME || all->varies[line])
			text_add(&label, " ", "%.*s", len, curve);
		curve += len + !!curve[len];
	}
	return label;
}

/* Numbers the curves in the order in which the files have them. */
static void label_curves(struct series *series)
{
	struct points *all = &series->points;
	struct strtab curves = {};
	struct curve *curve;
	size_t i;

	qsort(all->all, all->count, sizeof(*all->all), by_order);
	for (i = 0; i < all->count; i++)
		all->all[i].curve = strtab_add(&curves, all->strings.texts[all->all[i].curve]);
	sort_points(all);
	for (i = 0; i < all->count; i += curve->count) {
		series->curves = grow(series->curves, series->count, sizeof(*curve));
		curve = &series->curves[series->count++];
		curve->label = label_of(all, curves.texts[all->all[i].curve]);
		curve->points = &all->all[i];
		curve->count = curve_len(all, i);
	}
	strtab_free(&curves);
}

void series_form(struct series *series, char * const *paths, int count)
{
	struct points *all = &series->points;
	u32 least;

	points_read(all, paths, count);
	if (!all->count)
		return;
	least = choose_axes(all) ? TREND_FILES_OF_SWEEPS : TREND_FILES;
	place_points(all, count >= least && recurs(all, least));
	split_curves(all);
	label_curves(series);
}

/* Its value if all points agree on it; otherwise "". */
const char *series_shared(const struct series *series, enum trait trait)
{
	return series->points.varies[trait] ? "" : series->points.first[trait];
}

void series_free(struct series *series)
{
	for (size_t i = 0; i < series->count; i++)
		free(series->curves[i].label);
	free(series->curves);
	points_free(&series->points);
}
