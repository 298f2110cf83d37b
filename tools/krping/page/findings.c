// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What "krping cluster" has found, as items of the list of findings. */
#include "tools/krping/page/findings.h"
#include "tools/krping/page/hosts.h"

#define MOST_FINDINGS	2000

static void put_item(FILE *out, struct json_object *record, const struct strtab *hosts,
		     const char *path)
{
	html(out, "<li><span class=\"badge fail\">%s</span> <div class=\"names\">",
	     string_of(record, "finding"));
	host_list_write(out, hosts);
	html(out, "</div> <span class=\"place\">%s</span><p>%s</p>", path,
	     string_of(record, "reason"));
	if (*string_of(record, "command"))
		html(out, "<p><code>%s</code></p>", string_of(record, "command"));
	html(out, "\n");
}

/* Also marks its hosts in @heat. @path is "" if there is only one file. */
void page_findings_take(struct page_findings *findings, struct heat *heat,
			struct json_object *record, const char *path)
{
	struct json_object *names = member(record, "hosts");
	struct strtab hosts = {};

	for (size_t i = 0; json_object_is_type(names, json_type_array) &&
	     i < json_object_array_length(names); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(names, i));

		if (!name)
			continue;
		strtab_add(&hosts, name);
		heat_blame(heat, name, member(record, "devices"));
	}
	if (findings->count++ < MOST_FINDINGS)
		put_item(fragment_stream(&findings->items), record, &hosts, path);
	strtab_free(&hosts);
}

void page_findings_write(FILE *out, struct page_findings *findings)
{
	fragment_write(&findings->items, out);
	if (findings->count > MOST_FINDINGS)
		html(out, "<li>The page has no room for the other %zu findings.\n",
		     findings->count - MOST_FINDINGS);
}
