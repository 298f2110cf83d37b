// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A command's items, and which of them tell one measurement from another. Essential ones
 * make it another test. Incidental ones may change a metric, but are often not the user's
 * choice: the module tunes them, or they come with the machine. The rest change nothing.
 */
#include "lib/line.h"
#include "tools/krping/records/settings.h"

static const char * const essential[] = {
	"validate", "duplex", "reverse", "ud", "mcast", "imm", "srq", "poll", "server_inv",
	"read_inv", "local_dma_lkey", "mem_mode", "qps", "threads", "sge", "offset", "ops",
	"events", "rwmixread", "bssplit", "capsule", "latency_target", "latency_percentile",
	"iodepth", "rate", NULL
};

/* Without effect on a result, or in a field of the record. */
static const char * const ignored[] = {
	"port", "wait", "timeout", "verbose", "background", "dev", "allow", "max_loss",
	"client", "server", "name", "test", "case", "size", "interval", "min_rate", "max_latency",
	"max_stall", NULL
};

/* Where the hosts have names, these only say the same again. */
static const char * const places[] = { "addr", "addr6", "src", NULL };

static char *trimmed(const char *text, size_t len)
{
	char *copy = must(strndup(text, len)), *start = krping_trim(copy);

	return memmove(copy, start, strlen(start) + 1);
}

/* In the spelling of the module's table. */
char *item_name(const char *item)
{
	char *name = trimmed(item, strcspn(item, "="));

	krping_fold(name);
	return name;
}

/* "" for a flag. */
char *item_value(const char *item)
{
	const char *equals = strchr(item, '=');

	return trimmed(equals ? equals + 1 : "", SIZE_MAX);
}

/* An object of names and values. As in the module, the last of a name counts. */
struct json_object *items_parse(const char *command)
{
	__autofree char *copy = must(strdup(command));
	struct json_object *items = must(json_object_new_object());
	char *rest = copy, *item;

	while ((item = strsep(&rest, ","))) {
		__autofree char *name = item_name(item), *value = item_value(item);

		if (*name)
			set_string(items, name, value);
	}
	return items;
}

/* A record names these or not, by how far its run got. */
static bool is_default(const char *name, const char *value, const char *test)
{
	static const char * const ones[] = { "qps", "threads", "sge", NULL };
	static const char * const registering[] = { "ping", "txn", "io", NULL };

	if (!strcmp(name, "iodepth"))
		return !strcmp(value, "1") && strcmp(test, "io");
	if (!strcmp(name, "rwmixread"))
		return !strcmp(value, "50");
	if (!strcmp(name, "capsule"))
		return !strcmp(value, "4096");
	if (!strcmp(name, "server_inv"))
		return !*value && !strcmp(test, "io");
	if (!strcmp(name, "latency_percentile"))
		return !strcmp(value, "99");
	if (!strcmp(name, "mem_mode"))
		return !strcmp(value, among(test, registering) ? "reg" : "mr");
	if (!strcmp(name, "offset"))
		return !strcmp(value, "0");
	return !strcmp(value, "1") && among(name, ones);
}

static char *put_item(char *start, char *end, const char *name, const char *value)
{
	if (end > start)
		*end++ = ',';
	end = stpcpy(end, name);
	return *value ? stpcpy(stpcpy(end, "="), value) : end;
}

/*
 * As items_parse() would have them, but without an object: this runs for each of a million
 * records. An option of a later release is incidental.
 */
struct settings settings_of(struct json_object *record)
{
	bool of_pair = record_of_pair(record);
	const char *device = of_pair ? "" : string_of(record, "device"), *seed = "";
	__autofree char *copy = must(strdup(string_of(record, "options")));
	char *rest = copy, *value, *end;
	const char *chosen[ARRAY_SIZE(essential)] = {};
	size_t len = strlen(copy), count = 0, i;
	/* An item has at least a letter and a comma; a NULL ends the names. */
	const char **names = must(calloc(len + 4, sizeof(*names))), **values = names + len / 2 + 2;
	struct settings settings;

	while ((value = strsep(&rest, ","))) {
		char *name = krping_trim(strsep(&value, "="));
		const char *given = value ? krping_trim(value) : "";

		krping_fold(name);
		i = index_in(essential, name);
		if (essential[i]) {
			chosen[i] = given;
		} else if (!strcmp(name, "seed")) {
			seed = given;
		} else if (*name && !among(name, ignored) && !(of_pair && among(name, places))) {
			i = index_in(names, name);
			count += !names[i];
			names[i] = name;
			values[i] = *given ? given : "on";
		}
	}
	/* A search finds its own rate. Without one, the percentile only belongs to a limit. */
	if (chosen[index_in(essential, "latency_target")])
		chosen[index_in(essential, "rate")] = NULL;
	else
		chosen[index_in(essential, "latency_percentile")] = NULL;
	settings.seed = must(strdup(seed));
	settings.essential = must(calloc(len + 1, 1));
	for (end = settings.essential, i = 0; essential[i]; i++)
		if (chosen[i] && !is_default(essential[i], chosen[i], string_of(record, "test")))
			end = put_item(settings.essential, end, essential[i], chosen[i]);
	len += strlen("device=,") + strlen(device) + count * strlen("=on");
	settings.incidental = must(calloc(len + 1, 1));
	end = settings.incidental;
	if (*device)
		end = put_item(end, end, "device", device);
	for (i = 0; i < count; i++)
		end = put_item(settings.incidental, end, names[i], values[i]);
	free(names);
	return settings;
}

void settings_free(struct settings *settings)
{
	free(settings->essential);
	free(settings->incidental);
	free(settings->seed);
}

char *settings_essential(struct json_object *record)
{
	struct settings settings = settings_of(record);

	free(settings.incidental);
	free(settings.seed);
	return settings.essential;
}

bool spans_equal(struct span a, struct span b)
{
	return a.len == b.len && !memcmp(a.at, b.at, a.len);
}

/* Takes the first item off *@list; false if there is none. */
static bool next_setting(const char **list, struct span *key, struct span *value)
{
	const char *at = *list, *end = strchrnul(at, ',');
	const char *equals = memchr(at, '=', end - at);

	*key = (struct span){ at, (equals ?: end) - at };
	*value = equals ? (struct span){ equals + 1, end - equals - 1 } : (struct span){ "" };
	*list = *end ? end + 1 : end;
	return *at;
}

static struct span find_setting(const char *list, struct span wanted)
{
	struct span key, value;

	while (next_setting(&list, &key, &value))
		if (spans_equal(key, wanted))
			return value;
	return (struct span){ "" };
}

/* The value of @key, which is empty if it is not there. */
struct span setting_in(const char *incidental, const char *key)
{
	return find_setting(incidental, (struct span){ key, strlen(key) });
}

/* @essential less iodepth= and rate=, which a list sweeps. They are the last in it. */
char *settings_without_load(const char *essential)
{
	const char *rest = essential, *end = essential;
	struct span key, value;

	while (next_setting(&rest, &key, &value) && !starts_with(key.at, "iodepth=") &&
	       !starts_with(key.at, "rate="))
		end = strchrnul(key.at, ',');
	return must(strndup(essential, end - essential));
}

static unsigned int note_key(struct strtab *keys, struct span key)
{
	if (keys)
		strtab_take(keys, must(strndup(key.at, key.len)));
	return 1;
}

/* In how many keys two lists of incidental settings differ. Adds them to @keys, if any. */
unsigned int settings_differences(const char *a, const char *b, struct strtab *keys)
{
	struct span key, value, other_key, other;
	const char *rest_a = a, *rest_b = b;
	unsigned int count = 0;
	bool in_step = true;

	if (a == b)
		return 0;
	/* Most lists have the same keys in the same order, and need no search. */
	while (next_setting(&rest_a, &key, &value)) {
		in_step &= next_setting(&rest_b, &other_key, &other) && spans_equal(key, other_key);
		if (!spans_equal(value, in_step ? other : find_setting(b, key)))
			count += note_key(keys, key);
	}
	if (!in_step)
		rest_b = b;
	while (next_setting(&rest_b, &key, &value))
		if (value.len && !find_setting(a, key).len)
			count += note_key(keys, key);
	return count;
}
