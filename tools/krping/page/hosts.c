// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A cluster's inventory. A thousand hosts that are alike take one row. */
#include <math.h>

#include "tools/krping/page/hosts.h"

#define FIRST_HOSTS	8

struct port_kind {
	struct json_object *first;
	struct strtab hosts;
};

static const struct {
	const char *field, *title;
} columns[] = {
	{ "device", "Device" }, { "port", "Port" }, { "driver", "Driver" },
	{ "firmware", "Firmware" }, { "kernel", "Kernel" }, { "release", "krping" },
	{ "mtu", "MTU" },
};

void port_kinds_take(struct port_kinds *kinds, struct json_object *inventory)
{
	char *key = text_new("%s", string_of(inventory, "link_bits_per_s"));
	u32 known = kinds->keys.count, number;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		text_add(&key, "", "\n%s", string_of(inventory, columns[i].field));
	number = strtab_take(&kinds->keys, key);
	if (number == known) {
		kinds->all = grow(kinds->all, known, sizeof(*kinds->all));
		kinds->all[number].first = json_object_get(inventory);
	}
	strtab_add(&kinds->all[number].hosts, string_of(inventory, "host"));
}

/* A long list folds. */
void host_list_write(FILE *out, const struct strtab *hosts)
{
	size_t count = hosts->count;

	if (count > FIRST_HOSTS)
		html(out, "<details class=\"hosts\"><summary>%zu hosts</summary>", count);
	for (size_t i = 0; i < count; i++)
		html(out, "%s<bdi>%s</bdi>", i ? ", " : "", hosts->texts[i]);
	if (count > FIRST_HOSTS)
		html(out, "</details>");
}

static int rarest_first(const void *one, const void *other)
{
	const struct port_kind *a = one, *b = other;

	if (a->hosts.count != b->hosts.count)
		return a->hosts.count < b->hosts.count ? -1 : 1;
	return strverscmp(a->hosts.texts[0], b->hosts.texts[0]);
}

void port_kinds_write(FILE *out, struct port_kinds *kinds)
{
	qsort(kinds->all, kinds->keys.count, sizeof(*kinds->all), rarest_first);
	html(out, "<div class=\"scroll\"><table><thead><tr><th>Hosts");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		html(out, "<th>%s", columns[i].title);
	html(out, "<th>Link<tbody>\n");
	for (struct port_kind *kind = kinds->all; kind < kinds->all + kinds->keys.count; kind++) {
		double rate = number_of(kind->first, "link_bits_per_s");
		char link[32];

		html(out, "<tr><th scope=\"row\">");
		host_list_write(out, &kind->hosts);
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			html(out, "<td>%s", string_of(kind->first, columns[i].field));
		snprintf(link, sizeof(link), "%g Gbit/s", rate / 1e9);
		html(out, "<td>%s\n", isnan(rate) ? "" : link);
	}
	html(out, "</table></div>\n");
}

void port_kinds_free(struct port_kinds *kinds)
{
	for (size_t i = 0; i < kinds->keys.count; i++) {
		json_object_put(kinds->all[i].first);
		strtab_free(&kinds->all[i].hosts);
	}
	free(kinds->all);
	strtab_free(&kinds->keys);
}
