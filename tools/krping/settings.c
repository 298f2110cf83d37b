// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A command's items, and which of them tell one measurement from another. Essential ones
 * make it another test. Incidental ones may change a figure, but are often not the user's
 * choice: the module tunes them, or they come with the machine. The rest change nothing.
 */
#include "lib/line.h"
#include "tools/krping/cli.h"

static const char * const essential[] = {
	"validate", "duplex", "reverse", "ud", "mcast", "imm", "srq", "poll", "server_inv",
	"read_inv", "local_dma_lkey", "mem_mode", "qps", "threads", "sge", "offset", "ops", NULL
};

/* Without effect on a result, or in a field of the record. */
static const char * const ignored[] = {
	"port", "seed", "wait", "timeout", "verbose", "background", "dev",
	"client", "server", "name", "test", "case", "size", NULL
};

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
	struct json_object *items = must(json_object_new_object());
	char *copy = must(strdup(command)), *rest = copy, *item;

	while ((item = strsep(&rest, ","))) {
		char *name = item_name(item), *value = item_value(item);

		if (*name)
			set_string(items, name, value);
		free(name);
		free(value);
	}
	free(copy);
	return items;
}

/* A record names these or not, by how far its run got. */
static bool is_default(const char *item, const char *test)
{
	static const char * const defaults[] = { "qps=1", "threads=1", "sge=1", "offset=0", NULL };
	static const char * const registering[] = { "ping", "txn", NULL };

	return among(item, defaults) ||
	       !strcmp(item, among(test, registering) ? "mem_mode=reg" : "mem_mode=mr");
}

/* As items of a command, in a fixed order. */
char *settings_essential(struct json_object *record)
{
	struct json_object *items = items_parse(string_of(record, "options"));
	const char * const *name;
	char *text = text_new("%s", "");

	for (name = essential; *name; name++) {
		const char *value = string_of(items, *name);
		char *item = text_new("%s%s%s", *name, *value ? "=" : "", value);

		if (member(items, *name) && !is_default(item, string_of(record, "test")))
			text_add(&text, ",", "%s", item);
		free(item);
	}
	json_object_put(items);
	return text;
}

/* As an object. An option of a later release is among them. */
struct json_object *settings_incidental(struct json_object *record)
{
	struct json_object *items = items_parse(string_of(record, "options"));
	struct json_object *settings = must(json_object_new_object());
	struct json_object_iter item;

	if (member(record, "device"))
		set_string(settings, "device", string_of(record, "device"));
	json_object_object_foreachC(items, item)
		if (!among(item.key, essential) && !among(item.key, ignored))
			set_string(settings, item.key, *string_of(items, item.key) ?
				   string_of(items, item.key) : "on");
	json_object_put(items);
	return settings;
}

/* Whether the objects of @list differ in @key. */
bool settings_vary(struct json_object *list, const char *key)
{
	size_t i;

	for (i = 1; i < list_len(list); i++)
		if (strcmp(string_of(list_item(list, i), key), string_of(list_item(list, 0), key)))
			return true;
	return false;
}
