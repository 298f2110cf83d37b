// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verdict at the top of the page, and what it rests on. */
#include "tools/krping/page/verdict.h"

/* The page has the gravest of its files'. */
enum standing {
	STANDS_SKIP,
	STANDS_PASS,
	STANDS_STOPPED,
	STANDS_INCOMPLETE,
	STANDS_WORSE,
	STANDS_FAIL,
};

static const char * const words[] = { "SKIP", "PASS", "STOPPED", "INCOMPLETE", "WORSE", "FAIL" };

static size_t cases_with(const struct page_source *source, enum status status)
{
	return source->cases.tally[status] + source->unlisted[status];
}

static size_t all_with(const struct page_source *source, enum status status)
{
	return cases_with(source, status) + source->pairs[status];
}

static enum standing standing_of(const struct page_source *source)
{
	if (source->findings || all_with(source, FAILED))
		return STANDS_FAIL;
	if (source->torn || !source->records)
		return STANDS_INCOMPLETE;
	if (source->stopped)
		return STANDS_STOPPED;
	return all_with(source, PASSED) || all_with(source, KNOWN) ? STANDS_PASS : STANDS_SKIP;
}

static bool has_untested(const struct heat *heat)
{
	for (size_t i = 0; i < heat->nr_ends; i++)
		if (!heat->ends[i].tested)
			return true;
	return false;
}

static enum standing standing_of_all(const struct contents *contents)
{
	enum standing worst = has_untested(&contents->heat) ? STANDS_INCOMPLETE : STANDS_SKIP;

	if (contents->changes.worse)
		worst = STANDS_WORSE;
	for (size_t i = 0; i < contents->sources.count; i++)
		worst = max(worst, standing_of(&contents->sources.all[i]));
	return worst;
}

const char *page_verdict(const struct contents *contents)
{
	return words[standing_of_all(contents)];
}

bool page_has_failures(const struct contents *contents)
{
	return standing_of_all(contents) == STANDS_FAIL;
}

bool page_is_torn(const struct contents *contents)
{
	for (size_t i = 0; i < contents->sources.count; i++)
		if (contents->sources.all[i].torn)
			return true;
	return false;
}

static void add_tally(char **text, const char *title, const size_t tally[STATUSES])
{
	if (!(tally[PASSED] + tally[FAILED] + tally[KNOWN] + tally[SKIPPED]))
		return;
	text_add(text, " ", "%s: %zu passed, %zu failed", title, tally[PASSED], tally[FAILED]);
	if (tally[KNOWN])
		text_add(text, ", ", "%zu known to fail", tally[KNOWN]);
	if (tally[SKIPPED])
		text_add(text, ", ", "%zu not run", tally[SKIPPED]);
	text_add(text, "", ".");
}

static char *summary_of(const struct page_source *source)
{
	char *text = text_new("%s", source->records ? "" : "The file holds no records.");
	size_t cases[STATUSES];

	for (enum status status = 0; status < STATUSES; status++)
		cases[status] = cases_with(source, status);
	if (source->findings)
		text_add(&text, " ", "%zu finding%s.", source->findings, plural(source->findings));
	add_tally(&text, "Tests of pairs", source->pairs);
	add_tally(&text, "Cases", cases);
	if (source->superseded)
		text_add(&text, " ", "%zu passed only in a retest.", source->superseded);
	if (source->stopped)
		text_add(&text, " ", "%zu run%s stopped before the end.", source->stopped,
			 plural(source->stopped));
	if (source->torn)
		text_add(&text, " ", "The file is torn, or a run in it has no end.");
	if (!*text)
		text_add(&text, " ", "No record has a verdict.");
	return text;
}

static void put_untested(FILE *out, const struct heat *heat)
{
	struct strtab hosts = {};

	for (size_t i = 0; i < heat->nr_ends; i++)
		if (!heat->ends[i].tested)
			strtab_add(&hosts, heat->ends[i].label);
	html(out, "<div>In no pair that was tested: <div class=\"names\">");
	host_list_write(out, &hosts);
	html(out, "</div></div>\n");
	strtab_free(&hosts);
}

void page_verdict_write(FILE *out, const struct contents *contents)
{
	const struct page_sources *sources = &contents->sources;
	const char *word = page_verdict(contents);

	html(out, "<section id=\"verdict\" class=\"%s\" aria-label=\"Verdict\">", word);
	html(out, "<strong>%s</strong>\n", word);
	for (size_t i = 0; i < sources->count; i++) {
		__autofree char *summary = summary_of(&sources->all[i]);

		if (sources->count == 1)
			html(out, "%s\n", summary);
		else
			html(out, "<p><b><bdi>%s</bdi>: %s.</b> %s</p>\n", sources->all[i].path,
			     words[standing_of(&sources->all[i])], summary);
	}
	if (has_untested(&contents->heat))
		put_untested(out, &contents->heat);
	if (contents->changes.totals)
		html(out, "<p><b>From the first file to the second:</b> %s.</p>\n",
		     contents->changes.totals);
	html(out, "</section>\n");
}
