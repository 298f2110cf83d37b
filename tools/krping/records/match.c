// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Records with equal essential settings form a family. Within it, those of one file with equal
 * incidental settings are repeats: a group. Two groups pair if each is the other's nearest.
 */
#include "tools/krping/records/match.h"
#include "tools/krping/records/settings.h"

/* The search for the nearest is quadratic. This many distances take a few seconds. */
#define MOST_DISTANCES	1000000
#define FEW_DISTANCES	4

struct group {
	struct repeats repeats;
	const char *settings;
	struct group *partner;
};

struct family {
	struct group *groups[SIDES];
	size_t count[SIDES];
	struct strtab varying;	/* the keys in which the groups of a side differ */
};

struct matcher {
	struct digest *digest;
	u8 *devices, *names;	/* for each string, a bit for each side that has it as such */
	struct pairs pairs;
	u64 distances;
	bool gave_up;
};

/* "before" and "after", or one host's mlx5_0 and another's, tell the files apart, not the runs. */
static u32 shared(const u8 *sides, u32 string)
{
	return sides[string] == (BIT(OLD) | BIT(NEW)) ? string : 0;
}

static int by_group(const void *one, const void *other)
{
	const struct result *a = one, *b = other;

	if (a->family != b->family)
		return order_of(a->family, b->family);
	if (a->side != b->side)
		return order_of(a->side, b->side);
	if (a->settings != b->settings)
		return order_of(a->settings, b->settings);
	return order_of(a->hosts, b->hosts);
}

static void form_families(struct matcher *m)
{
	struct result *results = m->digest->results, *end = results + m->digest->count, *r;
	struct strtab families = {};

	m->devices = must(calloc(m->digest->strings.count, 1));
	m->names = must(calloc(m->digest->strings.count, 1));
	for (r = results; r < end; r++) {
		m->devices[r->device] |= BIT(r->side);
		m->names[r->name] |= BIT(r->side);
	}
	for (r = results; r < end; r++)
		r->family = strtab_take(&families, text_new("%x %x %x", r->what,
							    shared(m->devices, r->device),
							  shared(m->names, r->name)));
	strtab_free(&families);
	qsort(results, m->digest->count, sizeof(*results), by_group);
}

/* Returns the first result of the next family. */
static const struct result *form_groups(const struct digest *digest, struct family *family,
					const struct result *first)
{
	const struct result *r;
	struct group *group = NULL;

	for (r = first; r < digest->results + digest->count && r->family == first->family; r++) {
		if (!group || r->side != r[-1].side || r->settings != r[-1].settings) {
			struct group **groups = &family->groups[r->side];

			*groups = grow(*groups, family->count[r->side], sizeof(*group));
			group = *groups + family->count[r->side]++;
			group->repeats.first = r;
			group->settings = text_at(digest, r->settings);
			settings_differences((*groups)->settings, group->settings,
					     &family->varying);
		}
		group->repeats.count++;
	}
	return r;
}

static void join(struct group *old, struct group *new)
{
	old->partner = new;
	new->partner = old;
}

static char *varying_values(const struct family *family, const struct group *group)
{
	char *text = text_new("%s", "");

	for (u32 i = 0; i < family->varying.count; i++) {
		struct span value = setting_in(group->settings, family->varying.texts[i]);

		text_add(&text, "", "%.*s,", value.len, value.at);
	}
	return text;
}

/* Groups that agree in all that varies are each other's nearest, and need no search. */
static void pair_alike(struct family *family)
{
	struct group **old = must(calloc(family->count[OLD] + 1, sizeof(*old)));
	struct strtab kinds = {};
	size_t i, nr_old;

	for (i = 0; i < family->count[OLD]; i++)
		old[strtab_take(&kinds, varying_values(family, &family->groups[OLD][i]))] =
			&family->groups[OLD][i];
	nr_old = kinds.count;
	for (i = 0; i < family->count[NEW]; i++) {
		u32 kind = strtab_take(&kinds, varying_values(family, &family->groups[NEW][i]));

		if (kind < nr_old && !old[kind]->partner)
			join(old[kind], &family->groups[NEW][i]);
	}
	strtab_free(&kinds);
	free(old);
}

static bool is_ipv6(const struct group *group)
{
	struct span address = setting_in(group->settings, "addr");

	return memchr(address.at, ':', address.len);
}

static unsigned int distance(const struct group *a, const struct group *b)
{
	/* Another host has other addresses, but IPv4 should still meet IPv4. */
	return settings_differences(a->settings, b->settings, NULL) +
	       (is_ipv6(a) != is_ipv6(b) ? 100 : 0);
}

/* The free group of @side that is nearest to @group; NULL in a tie, since we do not guess. */
static struct group *nearest(struct family *family, enum side side, const struct group *group)
{
	unsigned int least = UINT_MAX, apart;
	struct group *best = NULL;

	for (size_t i = 0; i < family->count[side]; i++) {
		struct group *other = &family->groups[side][i];

		apart = other->partner ? UINT_MAX : distance(group, other);
		if (apart <= least)
			best = apart < least ? other : NULL;
		least = min(least, apart);
	}
	return best;
}

static bool may_search(struct matcher *m, const struct family *family)
{
	u64 old = 0, new = 0, cost;

	for (size_t i = 0; i < family->count[OLD]; i++)
		old += !family->groups[OLD][i].partner;
	for (size_t i = 0; i < family->count[NEW]; i++)
		new += !family->groups[NEW][i].partner;
	if (old * new <= FEW_DISTANCES)
		return old && new;
	cost = old * (old + new);
	if (m->distances + cost > MOST_DISTANCES) {
		m->gave_up = true;
		return false;
	}
	m->distances += cost;
	return true;
}

static bool pair_some(struct family *family)
{
	bool paired = false;

	for (size_t i = 0; i < family->count[OLD]; i++) {
		struct group *old = &family->groups[OLD][i];
		struct group *new = old->partner ? NULL : nearest(family, NEW, old);

		if (!new || nearest(family, OLD, new) != old)
			continue;
		join(old, new);
		paired = true;
	}
	return paired;
}

/* The first keys that tell the groups of @side apart, with commas between. */
static char *telling_keys(const struct family *family, enum side side)
{
	size_t count = family->count[side], nr_kinds = 1, i, k;
	u32 *kind = must(calloc(count + 1, sizeof(*kind)));
	char *keys = text_new("%s", "");

	for (k = 0; k < family->varying.count && nr_kinds < count; k++) {
		const char *key = family->varying.texts[k];
		struct strtab kinds = {};

		for (i = 0; i < count; i++) {
			struct span value = setting_in(family->groups[side][i].settings, key);

			kind[i] = strtab_take(&kinds, text_new("%x %.*s", kind[i], value.len,
							       value.at));
		}
		if (kinds.count > nr_kinds)
			text_add(&keys, ",", "%s", key);
		nr_kinds = kinds.count;
		strtab_free(&kinds);
	}
	free(kind);
	return keys;
}

static void add_pairs(struct matcher *m, const struct family *family, enum side side)
{
	u32 keys = strtab_take(&m->digest->strings, telling_keys(family, side));
	struct pairs *pairs = &m->pairs;

	for (size_t i = 0; i < family->count[side]; i++) {
		const struct group *group = &family->groups[side][i];
		struct pair *pair;

		if (side == NEW && group->partner)
			continue;
		pairs->all = grow(pairs->all, pairs->count, sizeof(*pair));
		pair = &pairs->all[pairs->count++];
		pair->keys = keys;
		pair->by_device = shared(m->devices, group->repeats.first->device);
		pair->by_name = shared(m->names, group->repeats.first->name);
		pair->sides[side] = group->repeats;
		if (group->partner)
			pair->sides[NEW] = group->partner->repeats;
	}
}

/* In the order of the old file, then of what only the new one has. Reorders the results. */
struct pairs pairs_match(struct digest *digest)
{
	const struct result *next = digest->results;
	struct matcher m = { digest };

	form_families(&m);
	while (next < digest->results + digest->count) {
		struct family family = {};

		next = form_groups(digest, &family, next);
		pair_alike(&family);
		while (may_search(&m, &family) && pair_some(&family))
			;
		add_pairs(&m, &family, OLD);
		add_pairs(&m, &family, NEW);
		free(family.groups[OLD]);
		free(family.groups[NEW]);
		strtab_free(&family.varying);
	}
	if (m.gave_up)
		warnx("too many records differ in their options to pair them all by nearness");
	free(m.devices);
	free(m.names);
	return m.pairs;
}

char *pair_label(const struct digest *digest, const struct pair *pair)
{
	__autofree char *keys = must(strdup(text_at(digest, pair->keys)));
	const struct result *r = pair->sides[OLD].first ?: pair->sides[NEW].first;
	char *rest = keys, *key;
	bool paired = pair->sides[OLD].count && pair->sides[NEW].count;
	/* What has no partner is known best by its own device and name. */
	u32 device = pair->by_device || !paired ? r->device : 0;
	char *text = text_new("%s%s%s", text_at(digest, device), device ? " " : "",
			      text_at(digest, r->what));

	if (r->name && (pair->by_name || !paired))
		text_add(&text, " ", "\"%s\"", text_at(digest, r->name));
	while ((key = strsep(&rest, ",")) && *key) {
		struct span value = setting_in(text_at(digest, r->settings), key);

		if (value.len && (!device || strcmp(key, "device")))
			text_add(&text, " ", "%s=%.*s", key, value.len, value.at);
	}
	return text;
}

static struct span or_none(struct span value)
{
	return value.len ? value : (struct span){ "none", strlen("none") };
}

/* The incidental settings in which the sides differ, or NULL. */
char *pair_changes(const struct digest *digest, const struct pair *pair)
{
	const char *old, *new;
	struct strtab keys = {};
	char *changes = NULL;

	if (!pair->sides[OLD].count || !pair->sides[NEW].count)
		return NULL;
	old = text_at(digest, pair->sides[OLD].first->settings);
	new = text_at(digest, pair->sides[NEW].first->settings);
	settings_differences(old, new, &keys);
	for (u32 i = 0; i < keys.count; i++) {
		struct span from = or_none(setting_in(old, keys.texts[i]));
		struct span to = or_none(setting_in(new, keys.texts[i]));

		text_add(&changes, ", ", "%s %.*s -> %.*s", keys.texts[i], from.len, from.at,
			 to.len, to.at);
	}
	strtab_free(&keys);
	return changes;
}
