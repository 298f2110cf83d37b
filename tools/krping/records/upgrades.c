// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What has changed between the inventories of two files, and may explain what else has. */
#include "tools/krping/records/upgrades.h"

static const char * const fields[] = {
	"release", "kernel", "driver", "firmware", "mtu", "link_bits_per_s",
};

static void note_field(struct upgrades *u, const char *field, struct json_object *before,
		       struct json_object *after)
{
	__autofree char *key = NULL;
	const char *old = string_of(before, field), *new = string_of(after, field);

	if (!strcmp(old, new))
		return;
	key = text_new("%s %zu %s%s", field, strlen(old), old, new);
	if (strtab_add_new(&u->keys, key)) {
		u->all = grow(u->all, u->keys.count - 1, sizeof(*u->all));
		u->all[u->keys.count - 1] =
			(struct upgrade){ field, must(strdup(old)), must(strdup(new)) };
	}
	strtab_add(&u->all[strtab_add(&u->keys, key)].hosts, string_of(after, "host"));
}

/* Takes the old file's inventories, and then the new one's. */
void upgrades_note(struct upgrades *u, struct json_object *inventory, bool is_new)
{
	__autofree char *port = text_new("%s %s %s", string_of(inventory, "host"),
					 string_of(inventory, "device"),
					 string_of(inventory, "port"));
	struct json_object *before;

	u->old = u->old ?: must(json_object_new_object());
	if (!is_new)
		set_member(u->old, port, json_object_get(inventory));
	before = json_object_object_get(u->old, port);
	for (size_t i = 0; is_new && before && i < ARRAY_SIZE(fields); i++)
		note_field(u, fields[i], before, inventory);
}

void upgrades_free(struct upgrades *u)
{
	for (size_t i = 0; i < u->keys.count; i++) {
		free(u->all[i].old);
		free(u->all[i].new);
		strtab_free(&u->all[i].hosts);
	}
	free(u->all);
	strtab_free(&u->keys);
	json_object_put(u->old);
}
