// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Records with equal essential settings form a family. Within it, those of one file with equal
 * incidental settings are repeats: a group. Two groups pair if each is the other's nearest.
 */
#include "tools/krping/match.h"

struct group {
	struct json_object *records, *settings;
	struct group *partner;
};

struct family {
	struct group *groups[SIDES];
	size_t count[SIDES];
};

/* The names and devices that each file has. */
struct known {
	struct json_object *values[SIDES];
};

static void learn(struct json_object *values, struct json_object *records, const char *field)
{
	size_t i;

	for (i = 0; i < list_len(records); i++)
		set_string(values, string_of(list_item(records, i), field), "");
}

/* "before" and "after", or one host's mlx5_0 and another's, tell the files apart, not the runs. */
static const char *shared(const struct known *known, struct json_object *record, const char *field)
{
	const char *value = string_of(record, field);

	return json_object_object_get(known->values[OLD], value) &&
	       json_object_object_get(known->values[NEW], value) ? value : "";
}

/* A label for people, which also serves as the key. */
static char *family_of(struct json_object *record, const struct known *names,
		       const struct known *devices)
{
	char *text = text_new("%s", shared(devices, record, "device"));
	char *settings = settings_essential(record);

	text_add(&text, " ", "%s", string_of(record, "test"));
	text_add(&text, ",", "%s", settings);
	text_add(&text, " ", "%s", string_of(record, "case"));
	free(settings);
	if (member(record, "size") && !member(record, "case")) {
		char *size = text_size(number_of(record, "size"));

		text_add(&text, " ", "%s", size);
		free(size);
	}
	if (!strcmp(string_of(record, "role"), "server"))
		text_add(&text, " ", "(server)");
	if (*shared(names, record, "name"))
		text_add(&text, " ", "\"%s\"", string_of(record, "name"));
	return text;
}

static void form_groups(struct family *family, enum side side, struct json_object *records)
{
	size_t i, at;

	for (i = 0; i < list_len(records); i++) {
		struct json_object *settings = settings_incidental(list_item(records, i));
		struct group *group;

		for (at = 0; at < family->count[side]; at++)
			if (json_object_equal(family->groups[side][at].settings, settings))
				break;
		if (at == family->count[side])
			family->groups[side] = grow(family->groups[side], family->count[side]++,
						    sizeof(*group));
		group = &family->groups[side][at];
		if (!group->records) {
			group->records = must(json_object_new_array());
			group->settings = json_object_get(settings);
		}
		json_object_array_add(group->records, json_object_get(list_item(records, i)));
		json_object_put(settings);
	}
}

static unsigned int cost(const char *key, const char *a, const char *b)
{
	if (!strcmp(a, b))
		return 0;
	/* Another host has other addresses, but IPv4 should still meet IPv4. */
	return !strcmp(key, "addr") && !strchr(a, ':') != !strchr(b, ':') ? 100 : 1;
}

/* Also lists the differences in *@changes, unless that is NULL. */
static unsigned int distance(const struct group *a, const struct group *b, char **changes)
{
	struct json_object_iter item;
	unsigned int sum = 0;

	json_object_object_foreachC(a->settings, item) {
		const char *from = string_of(a->settings, item.key);
		const char *to = string_of(b->settings, item.key);

		sum += cost(item.key, from, to);
		if (changes && strcmp(from, to))
			text_add(changes, ", ", "%s %s -> %s", item.key, from, *to ? to : "none");
	}
	json_object_object_foreachC(b->settings, item) {
		if (member(a->settings, item.key))
			continue;
		sum++;
		if (changes)
			text_add(changes, ", ", "%s none -> %s", item.key,
				 string_of(b->settings, item.key));
	}
	return sum;
}

/* The free group of @side that is nearest to @group; NULL in a tie, since we do not guess. */
static struct group *nearest(struct family *family, enum side side, const struct group *group)
{
	unsigned int least = UINT_MAX, apart;
	struct group *best = NULL;
	size_t i;

	for (i = 0; i < family->count[side]; i++) {
		struct group *other = &family->groups[side][i];

		apart = other->partner ? UINT_MAX : distance(group, other, NULL);
		if (apart <= least)
			best = apart < least ? other : NULL;
		least = min(least, apart);
	}
	return best;
}

static bool pair_some(struct family *family)
{
	bool paired = false;
	size_t i;

	for (i = 0; i < family->count[OLD]; i++) {
		struct group *old = &family->groups[OLD][i];
		struct group *new = old->partner ? NULL : nearest(family, NEW, old);

		if (!new || nearest(family, OLD, new) != old)
			continue;
		old->partner = new;
		new->partner = old;
		paired = true;
	}
	return paired;
}

/* Adds the first settings that tell @group from the others of its file. */
static char *label_of(const char *label, const struct family *family, enum side side,
		      const struct group *group)
{
	struct json_object *alike = must(json_object_new_array());
	char *text = text_new("%s", label);
	struct json_object_iter item;
	size_t i;

	for (i = 0; i < family->count[side]; i++)
		json_object_array_add(alike, json_object_get(family->groups[side][i].settings));
	json_object_object_foreachC(group->settings, item) {
		const char *value = string_of(group->settings, item.key);

		if (!settings_vary(alike, item.key))
			continue;
		text_add(&text, " ", "%s=%s", item.key, value);
		for (i = list_len(alike); i--;)
			if (strcmp(string_of(list_item(alike, i), item.key), value))
				json_object_array_del_idx(alike, i, 1);
	}
	json_object_put(alike);
	return text;
}

static void add_pairs(struct pairs *pairs, const char *label, struct family *family, enum side side)
{
	size_t i;

	for (i = 0; i < family->count[side]; i++) {
		const struct group *group = &family->groups[side][i];
		struct pair *pair;

		if (side == NEW && group->partner)
			continue;
		pairs->all = grow(pairs->all, pairs->count, sizeof(*pair));
		pair = &pairs->all[pairs->count++];
		pair->label = label_of(label, family, side, group);
		pair->records[side] = json_object_get(group->records);
		if (!group->partner)
			continue;
		pair->records[NEW] = json_object_get(group->partner->records);
		distance(group, group->partner, &pair->changes);
	}
}

static void match_family(struct pairs *pairs, const char *label, struct json_object *sides)
{
	struct family family = {};
	enum side side;
	size_t i;

	for (side = OLD; side < SIDES; side++)
		form_groups(&family, side, list_item(sides, side));
	while (pair_some(&family))
		;
	for (side = OLD; side < SIDES; side++)
		add_pairs(pairs, label, &family, side);
	for (side = OLD; side < SIDES; side++) {
		for (i = 0; i < family.count[side]; i++) {
			json_object_put(family.groups[side][i].records);
			json_object_put(family.groups[side][i].settings);
		}
		free(family.groups[side]);
	}
}

/* An object that has, under each family's label, a list of records for each side. */
static struct json_object *form_families(struct json_object *files[SIDES],
					 const struct known *names, const struct known *devices)
{
	struct json_object *families = must(json_object_new_object());
	enum side side;
	size_t i;

	for (side = OLD; side < SIDES; side++) {
		for (i = 0; i < list_len(files[side]); i++) {
			struct json_object *record = list_item(files[side], i);
			char *label = family_of(record, names, devices);
			struct json_object *sides = list_at(families, label);

			while (list_len(sides) < SIDES)
				json_object_array_add(sides, must(json_object_new_array()));
			json_object_array_add(list_item(sides, side), json_object_get(record));
			free(label);
		}
	}
	return families;
}

/* In the order of the old file, then of what only the new one has. */
struct pairs pairs_match(struct json_object *files[SIDES])
{
	struct json_object_iter family;
	struct json_object *families;
	struct known names, devices;
	struct pairs pairs = {};
	enum side side;

	for (side = OLD; side < SIDES; side++) {
		names.values[side] = must(json_object_new_object());
		devices.values[side] = must(json_object_new_object());
		learn(names.values[side], files[side], "name");
		learn(devices.values[side], files[side], "device");
	}
	families = form_families(files, &names, &devices);
	json_object_object_foreachC(families, family)
		match_family(&pairs, family.key, family.val);
	json_object_put(families);
	for (side = OLD; side < SIDES; side++) {
		json_object_put(names.values[side]);
		json_object_put(devices.values[side]);
	}
	return pairs;
}

void pairs_free(struct pairs *pairs)
{
	size_t i;

	for (i = 0; i < pairs->count; i++) {
		free(pairs->all[i].label);
		free(pairs->all[i].changes);
		json_object_put(pairs->all[i].records[OLD]);
		json_object_put(pairs->all[i].records[NEW]);
	}
	free(pairs->all);
}
