// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Result files, cut down to what "krping plot" needs of each record. */
#include <math.h>

#include "tools/krping/records/points.h"
#include "tools/krping/records/reader.h"
#include "tools/krping/records/superseded.h"
#include "tools/krping/records/unfinished.h"

const char * const point_percentiles[NR_PERCENTILES] = {
	"10", "25", "50", "75", "90", "95", "99", "99.9", "99.99", "99.999",
};

/* Where a record without "percentiles_ns" has some of them. */
static const char * const older_fields[NR_PERCENTILES] = {
	[2] = "lat_ns/p50", [6] = "lat_ns/p99", [7] = "lat_ns/p999",
};

static const char * const parts[] = { "read", "write", "from_client", "from_server" };

struct collector {
	struct points *points;
	const char *path;
	u32 file;
	size_t failed;
	struct superseded superseded;
	struct strtab followed;		/* the sessions that have intervals or probes */
	struct strtab timelines;	/* a curve and a session, for each round with intervals */
	u32 *curves;			/* of each timeline */
};

static char *traits_of(struct collector *c, struct json_object *record, const char *test)
{
	struct points *points = c->points;
	const char *traits[TRAITS] = {
		c->path, test, record_of_pair(record) ? "" : string_of(record, "device"),
		record_of_pair(record) ? "" : string_of(record, "kernel"),
		string_of(record, "role"), string_of(record, "name"),
	};
	char *curve = NULL;

	for (enum trait trait = 0; trait < TRAITS; trait++) {
		__autofree char *plain = text_plain(traits[trait]);

		if (!points->first[trait])
			points->first[trait] = must(strdup(plain));
		points->varies[trait] |= !!strcmp(plain, points->first[trait]);
		text_add(&curve, "", "%s\n", plain);
	}
	return curve;
}

/* Its curve's string, with a line for its size, its depth and its rate, except for @axis. */
char *point_curve_less(const struct points *points, const struct point *point, enum axis axis)
{
	char * const *texts = points->strings.texts;
	__autofree char *size = NULL;

	if (axis != AXIS_SIZE && !isnan(point->size))
		size = text_size(point->size);
	return text_new("%s%s\n%s\n%s\n", texts[point->curve], size ?: "",
			axis == AXIS_DEPTH ? "" : texts[point->depth],
			axis == AXIS_RATE ? "" : texts[point->rate]);
}

static u32 item_of(struct points *points, const char *essential, const char *key)
{
	struct span value = setting_in(essential, key);

	if (!value.len)
		return 0;
	return strtab_take(&points->strings, text_new("%s=%.*s", key, value.len, value.at));
}

/* All but its figures. The steps of a check go by their names, and so are no sweep. */
static struct point point_of(struct collector *c, struct json_object *record)
{
	struct settings settings = settings_of(record), none = { "", "" };
	__autofree char *others = settings_without_load(settings.essential), *test = NULL;
	struct points *points = c->points;
	struct strtab *strings = &points->strings;
	struct point point = {
		.size = number_of(record, "size"), .offered = number_of(record, "offered_per_s"),
		.file = c->file, .speed_kind = record_speed_kind(record, &settings),
	};

	text_add(&test, "", "%s", string_of(record, member(record, "step") ? "step" : "test"));
	text_add(&test, ",", "%s", member(record, "step") ? "" : others);
	point.test = strtab_add(strings, test);
	point.curve = strtab_take(strings, traits_of(c, record, test));
	point.settings = strtab_add(strings, settings.incidental);
	point.seed = strtab_add(strings, settings.seed);
	point.depth = item_of(points, settings.essential, "iodepth");
	point.rate = item_of(points, settings.essential, "rate");
	if (record_of_pair(record))
		point.hosts = strtab_take(strings, hosts_of(record));
	point.is_brief = point.speed_kind == BY_NOTHING;
	if (point.is_brief)
		point.speed_kind = record_speed_kind(record, &none);
	point.moves_bytes = point.speed_kind == BY_BANDWIDTH ||
			    !strcmp(string_of(record, "test"), "io");
	settings_free(&settings);
	return point;
}

/* Without those that the number of samples cannot show. */
static u32 add_spread(struct points *points, struct json_object *figures)
{
	float *spread;

	points->spreads = grow(points->spreads, points->nr_spreads, sizeof(*points->spreads));
	spread = points->spreads[points->nr_spreads++];
	for (int i = 0; i < NR_PERCENTILES; i++) {
		spread[i] = number_of(member(figures, "percentiles_ns"), point_percentiles[i]);
		if (isnan(spread[i]) && older_fields[i])
			spread[i] = number_of(figures, older_fields[i]);
		if (number_of(figures, "iters") * (100 - atof(point_percentiles[i])) < 99.9)
			spread[i] = NAN;
	}
	return points->nr_spreads;
}

static void add_point(struct points *points, struct point point, struct json_object *figures)
{
	float metrics[METRICS];

	figures_metrics(figures, metrics);
	memcpy(point.metrics, metrics, sizeof(point.metrics));
	if (!number_of(figures, "iters")) {
		point.metrics[BYTES_PER_S] = 0;
		point.metrics[MSGS_PER_S] = 0;
	}
	if (point.is_total && member(figures, "lat_ns"))
		point.spread = add_spread(points, figures);
	point.order = points->count;
	points->all = grow(points->all, points->count, sizeof(point));
	points->all[points->count++] = point;
}

static void add_total(struct collector *c, struct json_object *record, u32 ticket)
{
	__autofree char *session = session_key(record);
	struct point point = point_of(c, record), part;
	struct strtab *strings = &c->points->strings;

	point.is_total = true;
	point.ticket = ticket;
	point.followed = strtab_has(&c->followed, session);
	add_point(c->points, point, record);
	for (size_t i = 0; i < ARRAY_SIZE(parts) && !point.hosts; i++) {
		if (!(number_of(member(record, parts[i]), "iters") > 0))
			continue;
		part = point;
		part.is_part = true;
		part.curve = strtab_take(strings, text_new("%s%s\n", strings->texts[point.curve],
							   parts[i]));
		add_point(c->points, part, member(record, parts[i]));
	}
}

/* A median over repeats would hide the stall of one, so each has a curve, with its number. */
static u32 timeline_of(struct collector *c, const char *curve, const char *session)
{
	struct strtab *strings = &c->points->strings;
	u32 known = c->timelines.count;
	u32 timeline = strtab_take(&c->timelines, text_new("%s%s", curve, session));
	char *numbered;

	if (timeline < known)
		return c->curves[timeline];
	numbered = text_new("%s\n", curve);
	for (u32 repeat = 2; strtab_has(strings, numbered); repeat++) {
		free(numbered);
		numbered = text_new("%s(%u)\n", curve, repeat < 100 ? repeat : timeline + repeat);
	}
	c->curves = grow(c->curves, known, sizeof(*c->curves));
	c->curves[timeline] = strtab_take(strings, numbered);
	return c->curves[timeline];
}

static void add_partial(struct collector *c, struct json_object *record)
{
	__autofree char *session = session_key(record), *hosts = NULL, *curve = NULL;
	bool is_probe = record_kind(record) == RECORD_PROBE;
	struct point point = point_of(c, record);

	strtab_add(&c->followed, session);
	point.axis = is_probe ? AXIS_RATE : AXIS_TIME;
	curve = point_curve_less(c->points, &point, point.axis);
	if (is_probe) {
		point.x = isnan(point.offered) ? INFINITY : point.offered;
		point.curve = strtab_add(&c->points->strings, curve);
	} else {
		hosts = is_server(record) || record_of_pair(record) ? hosts_of(record) : NULL;
		text_add(&curve, "", "%s\n", hosts ?: "");
		point.x = number_of(record, "at_ns");
		point.elapsed_ns = fmax(number_of(record, "elapsed_ns"), 0);
		point.curve = timeline_of(c, curve, session);
	}
	if (!isnan(point.x))
		add_point(c->points, point, record);
}

static bool has_speed(struct json_object *record)
{
	return !member(record, "case") && (member(record, "lat_ns") ||
	       member(record, "bytes_per_s") || member(record, "msgs_per_s"));
}

static void take(void *context, struct json_object *record, const char *text, size_t len)
{
	enum record_kind kind = record_kind(record);
	struct collector *c = context;
	u32 ticket = superseded_note(&c->superseded, record);

	if (kind == RECORD_INTERVAL || kind == RECORD_PROBE)
		add_partial(c, record);
	else if (kind == RECORD_RESULT && !record_has_figures(record))
		c->failed += member(record, "size") || member(record, "iters");
	else if (kind == RECORD_RESULT && has_speed(record))
		add_total(c, record, ticket);
}

/* The time of a brief check of data is noise, and is drawn only for want of anything else. */
static void weed(struct points *points, const struct superseded *superseded)
{
	size_t count = points->count, i;
	bool all_brief = true;

	for (i = 0; i < count; i++)
		all_brief &= points->all[i].is_brief;
	for (i = 0, points->count = 0; i < count; i++)
		if ((all_brief || !points->all[i].is_brief) &&
		    !is_superseded(superseded, points->all[i].ticket))
			points->all[points->count++] = points->all[i];
}

void points_read(struct points *points, char * const *paths, int count)
{
	struct collector c = { points };

	strtab_add(&points->strings, "");
	for (c.file = 0; c.file < count; c.file++) {
		struct records records;

		c.path = paths[c.file];
		c.failed = 0;
		records = records_read(c.path, take, &c);
		points->torn |= records.torn;
		if (c.failed)
			warnx("%s: left out what did not pass, %zu of %zu records", c.path,
			      c.failed, records.count);
	}
	weed(points, &c.superseded);
	superseded_free(&c.superseded);
	strtab_free(&c.followed);
	strtab_free(&c.timelines);
	free(c.curves);
}

void points_free(struct points *points)
{
	for (int i = 0; i < TRAITS; i++)
		free(points->first[i]);
	strtab_free(&points->strings);
	free(points->spreads);
	free(points->all);
}
