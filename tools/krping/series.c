// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The curves of a plot: which records belong to one, and what to call it. */
#include "tools/krping/plot.h"

/* A point is an object: its "record", its "traits" for the label, its incidental "settings". */
static struct json_object *point_new(struct json_object *record, const char *path)
{
	struct json_object *point = must(json_object_new_object());
	struct json_object *traits = must(json_object_new_object());
	struct json_object *settings = settings_incidental(record);
	char *test = text_new("%s", string_of(record, "test")), *items = settings_essential(record);

	text_add(&test, ",", "%s", items);
	set_string(traits, "file", path);
	set_string(traits, "test", test);
	set_string(traits, "device", string_of(record, "device"));
	set_string(traits, "kernel", string_of(record, "kernel"));
	set_string(traits, "role", string_of(record, "role"));
	set_string(traits, "name", string_of(record, "name"));
	json_object_object_add(point, "record", json_object_get(record));
	json_object_object_add(point, "traits", traits);
	json_object_object_add(point, "settings", settings);
	free(items);
	free(test);
	return point;
}

static bool is_drawable(struct json_object *record)
{
	return verdict_of(record) == KRPING_PASS && number_of(record, "size") > 0 &&
	       (number_of(record, "lat_ns/p50") > 0 || member(record, "bytes_per_s"));
}

static void add_file(struct json_object *points, const char *path)
{
	struct json_object *records = records_read(path);
	size_t i, failed = 0;

	for (i = 0; i < list_len(records); i++) {
		struct json_object *record = list_item(records, i);

		if (is_drawable(record))
			json_object_array_add(points, point_new(record, path));
		else if (member(record, "size") && verdict_of(record) != KRPING_PASS)
			failed++;
	}
	if (failed)
		warnx("%s: left out what did not pass, %zu of %zu records", path, failed, i);
	json_object_put(records);
}

static const char *traits_of(struct json_object *point)
{
	return json_object_to_json_string(member(point, "traits"));
}

static const char *setting_of(struct json_object *point, const char *key)
{
	return string_of(member(point, "settings"), key);
}

static char *by_size(struct json_object *point)
{
	return text_new("%s %s", traits_of(point), string_of(member(point, "record"), "size"));
}

/* The records of one sweep share their seed. */
static char *by_run(struct json_object *point)
{
	struct json_object *items = items_parse(string_of(member(point, "record"), "options"));
	char *key = text_new("%s %s", traits_of(point), string_of(items, "seed"));

	json_object_put(items);
	return key;
}

static char *by_curve(struct json_object *point)
{
	return text_new("%s", traits_of(point));
}

/* An object with a list of points under each key. */
static struct json_object *sort_out(struct json_object *points,
				    char *(*key_of)(struct json_object *point))
{
	struct json_object *heaps = must(json_object_new_object());
	size_t i;

	for (i = 0; i < list_len(points); i++) {
		char *key = key_of(list_item(points, i));

		json_object_array_add(list_at(heaps, key), json_object_get(list_item(points, i)));
		free(key);
	}
	return heaps;
}

static bool differ_in(struct json_object *points, const char *key)
{
	size_t i;

	for (i = 1; i < list_len(points); i++)
		if (strcmp(setting_of(list_item(points, i), key),
			   setting_of(list_item(points, 0), key)))
			return true;
	return false;
}

static const char *conflict_of(struct json_object *point, struct json_object *other,
			       struct json_object *tried)
{
	struct json_object_iter setting;

	json_object_object_foreachC(member(point, "settings"), setting)
		if (!member(tried, setting.key) &&
		    strcmp(setting_of(point, setting.key), setting_of(other, setting.key)))
			return setting.key;
	return NULL;
}

/* A setting in which two points of one size differ, so that they are no repeats; or NULL. */
static const char *find_conflict(struct json_object *points, struct json_object *tried)
{
	struct json_object *sizes = sort_out(points, by_size);
	struct json_object_iter size;
	const char *found = NULL;
	size_t i;

	json_object_object_foreachC(sizes, size) {
		struct json_object *first = list_item(size.val, 0);

		for (i = 1; !found && i < list_len(size.val); i++)
			found = conflict_of(first, list_item(size.val, i), tried) ?:
				conflict_of(list_item(size.val, i), first, tried);
	}
	json_object_put(sizes);
	return found;
}

/* Where @key changes within a run, the module has tuned it to each size: that stays one curve. */
static void split_by(struct json_object *points, const char *key)
{
	struct json_object *runs = sort_out(points, by_run);
	struct json_object_iter run;
	size_t i;

	json_object_object_foreachC(runs, run) {
		for (i = 0; i < list_len(run.val); i++) {
			struct json_object *point = list_item(run.val, i);
			char *item = text_new("%s=%s", key, setting_of(point, key));

			if (*setting_of(point, key) && !differ_in(run.val, key))
				set_string(member(point, "traits"), key, item);
			free(item);
		}
	}
	json_object_put(runs);
}

static void split_curves(struct json_object *points)
{
	struct json_object *curves = sort_out(points, by_curve);
	struct json_object_iter curve;

	json_object_object_foreachC(curves, curve) {
		struct json_object *tried = must(json_object_new_object());
		const char *key;

		while ((key = find_conflict(curve.val, tried))) {
			split_by(curve.val, key);
			set_string(tried, key, "");
		}
		json_object_put(tried);
	}
	json_object_put(curves);
}

/* The test, the name, and whatever else is not the same for all. */
static char *label_of(struct json_object *traits, struct json_object *all,
		      struct json_object *shown)
{
	struct json_object_iter trait;
	char *label = NULL;

	json_object_object_foreachC(traits, trait) {
		if (!member(shown, trait.key))
			set_string(shown, trait.key, settings_vary(all, trait.key) ? "yes" : "");
		if (*string_of(shown, trait.key))
			text_add(&label, " ", "%s", string_of(traits, trait.key));
	}
	return label;
}

/* Returns an object with each curve's records under its label. */
struct json_object *series_form(char * const *paths, int count)
{
	struct json_object *points = must(json_object_new_array());
	struct json_object *all = must(json_object_new_array());
	struct json_object *series = must(json_object_new_object());
	struct json_object *shown = items_parse("test=yes,name=yes");
	size_t i;

	for (i = 0; i < count; i++)
		add_file(points, paths[i]);
	split_curves(points);
	for (i = 0; i < list_len(points); i++)
		json_object_array_add(all, json_object_get(member(list_item(points, i), "traits")));
	for (i = 0; i < list_len(points); i++) {
		char *label = label_of(list_item(all, i), all, shown);

		json_object_array_add(list_at(series, label),
				      json_object_get(member(list_item(points, i), "record")));
		free(label);
	}
	json_object_put(shown);
	json_object_put(all);
	json_object_put(points);
	return series;
}
