// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The curves of a plot: which records belong to one, and what to call it. Until it has its
 * label, a curve is a string with a line for each trait, and one for each setting that has
 * split it from others.
 */
#include "tools/krping/records/reader.h"
#include "tools/krping/records/series.h"
#include "tools/krping/records/settings.h"

enum trait {
	TRAIT_FILE,
	TRAIT_TEST,
	TRAIT_DEVICE,
	TRAIT_KERNEL,
	TRAIT_ROLE,
	TRAIT_NAME,
	TRAITS,
};

struct builder {
	struct series *series;
	const char *path;
	size_t failed;
	char *first[TRAITS];	/* the first point's */
	bool varies[TRAITS];
};

static bool is_drawable(struct json_object *record)
{
	return verdict_of(record) == KRPING_PASS && number_of(record, "size") > 0 &&
	       (number_of(record, "lat_ns/p50") > 0 || member(record, "bytes_per_s"));
}

static char *curve_of(struct builder *b, struct json_object *record, const char *essential)
{
	__autofree char *test = text_new("%s%s%s", string_of(record, "test"), *essential ? "," : "",
			      essential);
	const char *traits[TRAITS] = {
		b->path, test, string_of(record, "device"), string_of(record, "kernel"),
		string_of(record, "role"), string_of(record, "name"),
	};
	char *curve = NULL;

	for (enum trait trait = 0; trait < TRAITS; trait++) {
		__autofree char *plain = text_plain(traits[trait]);

		if (!b->first[trait])
			b->first[trait] = must(strdup(plain));
		b->varies[trait] |= !!strcmp(plain, b->first[trait]);
		text_add(&curve, "", "%s\n", plain);
	}
	return curve;
}

static void take(void *context, struct json_object *record, const char *text, size_t len)
{
	struct builder *b = context;
	struct series *series = b->series;
	struct point point = { number_of(record, "size"), series->nr_points };
	struct settings settings;

	if (!is_drawable(record)) {
		b->failed += member(record, "size") && verdict_of(record) != KRPING_PASS;
		return;
	}
	settings = settings_of(record);
	point.curve = strtab_take(&series->strings, curve_of(b, record, settings.essential));
	point.settings = strtab_add(&series->strings, settings.incidental);
	point.seed = strtab_take(&series->strings,
				 text_new("%s %s", settings.seed, string_of(record, "step")));
	metrics_of(record, point.metrics);
	settings_free(&settings);
	series->points = grow(series->points, series->nr_points, sizeof(point));
	series->points[series->nr_points++] = point;
}

static int by_order(const void *one, const void *other)
{
	const struct point *a = one, *b = other;

	return order_of(a->order, b->order);
}

static int by_size(const void *one, const void *other)
{
	const struct point *a = one, *b = other;

	if (a->curve != b->curve)
		return order_of(a->curve, b->curve);
	return a->size != b->size ? order_of(a->size, b->size) : by_order(a, b);
}

/* The records of one sweep share their seed. So do the steps of a check, which are no sweep. */
static int by_run(const void *one, const void *other)
{
	const struct point *a = one, *b = other;

	return a->curve != b->curve ? order_of(a->curve, b->curve) : order_of(a->seed, b->seed);
}

static const char *settings_at(const struct series *series, const struct point *point)
{
	return series->strings.texts[point->settings];
}

/* A setting in which two points of one size differ, so that they are no repeats; or NULL. */
static const char *find_conflict(const struct series *series, struct point *points, size_t count,
				 struct strtab *tried)
{
	bool found = false;
	size_t i, k;

	qsort(points, count, sizeof(*points), by_size);
	for (i = 1; i < count && !found; i++) {
		const struct point *a = &points[i - 1], *b = &points[i];
		struct strtab keys = {};

		if (a->curve == b->curve && a->size == b->size)
			settings_differences(settings_at(series, a), settings_at(series, b), &keys);
		for (k = 0; k < keys.count && !found; k++)
			found = strtab_add_new(tried, keys.texts[k]);
		strtab_free(&keys);
	}
	return found ? tried->texts[tried->count - 1] : NULL;
}

/* Where @key changes within a run, the module has tuned it to each size: that stays one curve. */
static void split_by(struct series *series, struct point *points, size_t count, const char *key)
{
	struct point *run, *next;

	qsort(points, count, sizeof(*points), by_run);
	for (run = points; run < points + count; run = next) {
		struct span value = setting_in(settings_at(series, run), key);
		bool fixed = value.len;
		u32 curve;

		for (next = run; next < points + count && !by_run(run, next); next++)
			fixed &= spans_equal(value, setting_in(settings_at(series, next), key));
		if (!fixed)
			continue;
		curve = strtab_take(&series->strings,
				    text_new("%s%s=%.*s\n", series->strings.texts[run->curve], key,
					     value.len, value.at));
		while (run < next)
			run++->curve = curve;
	}
}

/* How many points from @first on are of its curve. */
static size_t curve_len(const struct series *series, size_t first)
{
	size_t end = first;

	while (end < series->nr_points && series->points[end].curve == series->points[first].curve)
		end++;
	return end - first;
}

static void split_curves(struct series *series)
{
	size_t first, count;

	qsort(series->points, series->nr_points, sizeof(*series->points), by_size);
	for (first = 0; first < series->nr_points; first += count) {
		struct strtab tried = {};
		const char *key;

		count = curve_len(series, first);
		while ((key = find_conflict(series, series->points + first, count, &tried)))
			split_by(series, series->points + first, count, key);
		strtab_free(&tried);
	}
}

/* The test, the name, and whatever else is not the same for all. */
static char *label_of(const struct builder *b, const char *curve)
{
	char *label = text_new("%s", "");
	unsigned int line;

	for (line = 0; *curve; line++) {
		int len = strcspn(curve, "\n");

		if (line == TRAIT_TEST || line >= TRAIT_NAME || b->varies[line])
			text_add(&label, " ", "%.*s", len, curve);
		curve += len + 1;
	}
	return label;
}

/* In the order in which the files have them. */
static void label_curves(const struct builder *b)
{
	struct series *series = b->series;
	struct point *points = series->points;
	struct curve *curve;

	qsort(points, series->nr_points, sizeof(*points), by_order);
	for (size_t i = 0; i < series->nr_points; i++)
		points[i].curve = strtab_take(&series->labels,
					      label_of(b, series->strings.texts[points[i].curve]));
	qsort(points, series->nr_points, sizeof(*points), by_size);
	series->curves = must(calloc(series->labels.count, sizeof(*curve)));
	for (size_t i = 0; i < series->nr_points; i += curve->count) {
		curve = &series->curves[series->count++];
		curve->label = series->labels.texts[points[i].curve];
		curve->points = &points[i];
		curve->count = curve_len(series, i);
	}
}

void series_form(struct series *series, char * const *paths, int count)
{
	struct builder b = { series };

	for (int i = 0; i < count; i++) {
		struct records records;

		b.path = paths[i];
		b.failed = 0;
		records = records_read(b.path, take, &b);
		series->torn |= records.torn;
		if (b.failed)
			warnx("%s: left out what did not pass, %zu of %zu records", b.path,
			      b.failed, records.count);
	}
	if (!series->nr_points)
		return;
	split_curves(series);
	label_curves(&b);
	series->device = must(strdup(b.varies[TRAIT_DEVICE] ? "" : b.first[TRAIT_DEVICE]));
	series->kernel = must(strdup(b.varies[TRAIT_KERNEL] ? "" : b.first[TRAIT_KERNEL]));
	for (int i = 0; i < TRAITS; i++)
		free(b.first[i]);
}

void series_free(struct series *series)
{
	strtab_free(&series->strings);
	strtab_free(&series->labels);
	free(series->points);
	free(series->curves);
	free(series->device);
	free(series->kernel);
}
