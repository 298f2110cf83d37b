// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The page from top to bottom. It holds all that it needs, and may load nothing. */
#include <sys/random.h>
#include <time.h>

#include "tools/krping/page/cases.h"
#include "tools/krping/page/document.h"
#include "tools/krping/page/maps.h"
#include "tools/krping/page/verdict.h"

/* The Makefile makes these of the files in web/. */
extern const char page_style[], page_script[];

struct section {
	const char *id, *title;
	bool wanted;
	void (*write)(FILE *out, struct contents *contents);
};

static void put_findings(FILE *out, struct contents *c)
{
	html(out, "<ul>\n");
	page_findings_write(out, &c->findings);
	maps_write_failures(out, &c->heat, c->sources.count > 1);
	page_cases_write_failures(out, &c->sources);
	html(out, "</ul>\n");
}

static void put_changes(FILE *out, struct contents *c)
{
	page_changes_write(out, &c->changes);
}

static void put_pairs(FILE *out, struct contents *c)
{
	maps_write(out, &c->heat, c->sources.count > 1);
}

static void put_hosts(FILE *out, struct contents *c)
{
	port_kinds_write(out, &c->ports);
}

static void put_plots(FILE *out, struct contents *c)
{
	page_plots_write(out, &c->plots);
}

static void put_cases(FILE *out, struct contents *c)
{
	page_cases_write(out, &c->sources);
}

static void put_sections(FILE *out, struct contents *c)
{
	const struct section sections[] = {
		{ "findings", "Findings", page_has_failures(c), put_findings },
		{ "changes", "What changed", c->changes.related, put_changes },
		{ "pairs", "Pairs", c->heat.nr_maps, put_pairs },
		{ "hosts", "Hosts", c->ports.keys.count, put_hosts },
		{ "plots", "Plots", c->plots.picture.count, put_plots },
		{ "cases", "Cases", page_has_cases(&c->sources), put_cases },
	};
	const struct section *s, *end = sections + ARRAY_SIZE(sections);

	html(out, "<nav>");
	for (s = sections; s < end; s++)
		if (s->wanted)
			html(out, "<a href=\"#%s\">%s</a> ", s->id, s->title);
	html(out, "</nav>\n");
	for (s = sections; s < end; s++) {
		if (!s->wanted)
			continue;
		html(out, "<section id=\"%s\"><h2>%s</h2>\n", s->id, s->title);
		s->write(out, c);
		html(out, "</section>\n");
	}
}

static void put_time(FILE *out, time_t seconds)
{
	char text[sizeof("2000-01-01 00:00")];
	struct tm parts;

	if (gmtime_r(&seconds, &parts) && strftime(text, sizeof(text), "%F %R", &parts))
		html(out, "%s", text);
}

static void put_footer(FILE *out, const struct contents *c, const struct chart_library *library)
{
	html(out, "<footer><p>Made by krping %s from ", KRPING_RELEASE);
	for (size_t i = 0; i < c->sources.count; i++)
		html(out, "%s<bdi>%s</bdi> (%zu record%s)", i ? ", " : "", c->sources.all[i].path,
		     c->sources.all[i].records, plural(c->sources.all[i].records));
	if (c->last_time) {
		html(out, ", recorded from ");
		put_time(out, c->first_time);
		html(out, " to ");
		put_time(out, c->last_time);
		html(out, " UTC");
	}
	html(out, ".</p>\n");
	if (library->script)
		chart_library_write_notice(out, library);
	html(out, "</footer>\n");
}

/* No record can know it, so only our own elements have it. */
static char *new_nonce(void)
{
	u64 random[2];

	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		err(EXIT_USAGE, "cannot get random bytes");
	return text_new("%016llx%016llx", random[0], random[1]);
}

static void put_head(FILE *out, const char *verdict, const char *title, const char *nonce)
{
	html(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n");
	html(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; ");
	html(out, "script-src 'nonce-%s'; style-src 'nonce-%s'; ", nonce, nonce);
	html(out, "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">\n");
	html(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
	html(out, "<title>%s: %s</title>\n", verdict, title);
	fprintf(out, "<style nonce=\"%s\">\n%s</style></head>\n", nonce, page_style);
}

void document_write(FILE *out, struct contents *contents, const struct chart_library *library,
		    const char *title)
{
	__autofree char *nonce = new_nonce();

	put_head(out, page_verdict(contents), title, nonce);
	html(out, "<body><main><h1>%s</h1>\n", title);
	page_verdict_write(out, contents);
	put_sections(out, contents);
	html(out, "</main>\n");
	put_footer(out, contents, library);
	if (contents->heat.nr_maps)
		maps_write_data(out, &contents->heat, contents->sources.count > 1);
	if (library->script)
		fprintf(out, "<script nonce=\"%s\">\n%s\n</script>\n", nonce, library->script);
	fprintf(out, "<script type=\"module\" nonce=\"%s\">\n%s</script>\n", nonce, page_script);
	html(out, "</body></html>\n");
}
