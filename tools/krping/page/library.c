// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The chart library. It is read when a page needs it, so the command builds and runs without. */
#include <unistd.h>

#include "tools/krping/page/library.h"
#include "tools/krping/util/file.h"

#define DEBIAN_SCRIPT	"/usr/share/javascript/chart.js/chart.min.js"
#define DEBIAN_LICENCE	"/usr/share/doc/libjs-chart.js/copyright"

/* If it cannot, it says why and leaves @library empty. */
void chart_library_load(struct chart_library *library)
{
	const char *named = getenv("KRPING_CHART_JS");
	const char *path = named && *named ? named : DEBIAN_SCRIPT, *why = NULL;
	char *script = NULL;

	if (access(path, R_OK))
		why = strerror(errno);
	else
		script = file_read(path);
	if (script && !strstr(script, "Chart.js v3.") && !strstr(script, "Chart.js v4."))
		why = "not Chart.js 3 or 4";
	else if (script && (strcasestr(script, "</script") || strstr(script, "<!--")))
		why = "it has text that cannot stand in a script element";
	if (why) {
		warnx("%s: %s", path, why);
		warnx("the page has tables in place of plots, which need Chart.js (%s)",
		      "Debian: apt install libjs-chart.js; or set KRPING_CHART_JS to its file");
		free(script);
		return;
	}
	library->script = script;
	if (!strcmp(path, DEBIAN_SCRIPT) && !access(DEBIAN_LICENCE, R_OK))
		library->licence = file_read(DEBIAN_LICENCE);
}

void chart_library_write_notice(FILE *out, const struct chart_library *library)
{
	__autofree char *copy = must(strdup(library->licence ?: ""));
	char *rest = copy, *line;

	html(out, "<details><summary>The plots are drawn by Chart.js, under the MIT licence.");
	html(out, "</summary><pre>Its copyright notice opens its script in this page.\n\n");
	while ((line = strsep(&rest, "\n")))
		html(out, "%s\n", line);
	html(out, "</pre></details>\n");
}

void chart_library_free(struct chart_library *library)
{
	free(library->script);
	free(library->licence);
}
