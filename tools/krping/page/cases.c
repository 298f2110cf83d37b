// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The list of cases: each record that has a verdict and is no pair's, with its repeats folded. */
#include "tools/krping/page/cases.h"
#include "tools/krping/page/details.h"
#include "tools/krping/records/settings.h"

/* Of each file. Failures have the room between the two to themselves. */
#define MOST_CASES		10000
#define MOST_WITH_FAILURES	12000
#define FIRST_FAILURES		10

/* As "show --junit" calls it, so that one expect file serves both. */
char *page_case_name(struct json_object *record)
{
	__autofree char *essential = settings_essential(record);
	const char *step = string_of(record, "step");
	char *name = *step ? text_new("%s", step) : full_name(record);

	if (!*step) {
		text_add(&name, ".", "%s", member(record, "case") ? "" : string_of(record, "size"));
		text_add(&name, ",", "%s", essential);
		text_add(&name, " ", "%s", string_of(record, "name"));
	}
	return name;
}

static char *place_of(struct json_object *record)
{
	char *place = text_new("%s", string_of(record, "host"));
	__autofree char *from = host_in(record, "local"), *to = host_in(record, "peer");

	text_add(&place, " ", "%s", string_of(record, "device"));
	if (*to && strcmp(from, to))
		text_add(&place, " ", "%s %s", is_server(record) ? "from" : "to", to);
	else if (is_server(record))
		text_add(&place, " ", "(server)");
	return place;
}

void page_cases_take(struct page_sources *sources, struct page_source *source,
		     struct json_object *record)
{
	const char *device = member(record, "device") ? string_of(record, "device") : "none";
	size_t most = verdict_of(record) == KRPING_FAIL ? MOST_WITH_FAILURES : MOST_CASES;
	__autofree char *name = page_case_name(record), *place = place_of(record);
	__autofree char *hosts = hosts_of(record);
	bool of_check = member(record, "step") || member(record, "case");
	/* A step that fails early has no addresses, and is still a repeat. */
	__autofree char *key = text_new("%s\n%s\n%s", name, place, of_check ? "" : hosts);
	struct report *cases = &source->cases, overflow = { .expected = sources->expected };

	if (cases->count < most || strtab_has(&cases->keys, key)) {
		cases->expected = sources->expected;
		report_add(cases, device, name, record);
		report_fold(cases, key);
		cases->expected = (struct expectations){};
		return;
	}
	source->unlisted[report_add(&overflow, device, name, record)->status]++;
	overflow.expected = (struct expectations){};
	report_free(&overflow);
}

bool page_has_cases(const struct page_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		if (sources->all[i].cases.count)
			return true;
	return false;
}

struct row_writer {
	FILE *out;
	size_t count;
};

typedef void row_fn(struct row_writer *w, const struct entry *entry, const char *place);

static void visit(struct row_writer *w, const struct page_sources *sources, enum status status,
		  row_fn *put)
{
	for (size_t i = 0; i < sources->count; i++) {
		const struct report *cases = &sources->all[i].cases;

		for (size_t k = 0; k < cases->count; k++) {
			__autofree char *place = NULL;

			if (cases->entries[k].status != status)
				continue;
			place = place_of(cases->entries[k].record);
			if (sources->count > 1)
				text_add(&place, ", ", "%s", sources->all[i].path);
			put(w, &cases->entries[k], place);
			w->count++;
		}
	}
}

static void put_failure(struct row_writer *w, const struct entry *entry, const char *place)
{
	__autofree char *brief = details_brief(entry->record);

	if (w->count >= FIRST_FAILURES)
		return;
	html(w->out, "<li><a href=\"#case-%zu\">%s</a> <span class=\"place\">%s</span><p>%s</p>\n",
	     w->count, entry->name, place, brief);
}

/* Items of the list of findings. They link to the rows, which come in the same order. */
void page_cases_write_failures(FILE *out, const struct page_sources *sources)
{
	struct row_writer w = { out };

	visit(&w, sources, FAILED, put_failure);
	if (w.count > FIRST_FAILURES)
		html(out, "<li><a href=\"#cases\">%zu more failed case%s</a>\n",
		     w.count - FIRST_FAILURES, plural(w.count - FIRST_FAILURES));
}

static void put_row(struct row_writer *w, const struct entry *entry, const char *place)
{
	const char *verdict = details_verdict(entry->record, entry->status);
	__autofree char *brief = details_brief(entry->record);

	html(w->out, "<details id=\"case-%zu\" data-kind=\"%s\"><summary>", w->count, verdict);
	html(w->out, "<span class=\"badge %s\">%s</span> <span>%s</span> ", verdict, verdict,
	     entry->name);
	html(w->out, "<span class=\"place\">%s</span> <span>", place);
	if (entry->runs > 1 && entry->failures)
		html(w->out, "<b>%zu of %zu repeats failed.</b> ", (size_t)entry->failures,
		     (size_t)entry->runs);
	else if (entry->runs > 1)
		html(w->out, "<b>First of %zu repeats.</b> ", (size_t)entry->runs);
	html(w->out, "%s</span></summary>", *brief ? brief : string_of(entry->record, "rule"));
	details_write(w->out, entry->record, entry->status == KNOWN ? entry->known_why : "");
	html(w->out, "</details>\n");
}

void page_cases_write(FILE *out, const struct page_sources *sources)
{
	static const enum status order[] = { FAILED, KNOWN, SKIPPED, PASSED };
	struct row_writer w = { out };
	size_t unlisted = 0;

	for (size_t i = 0; i < sources->count; i++)
		for (enum status status = 0; status < STATUSES; status++)
			unlisted += sources->all[i].unlisted[status];
	if (unlisted)
		html(out, "<p class=\"note\">The verdict also counts %zu record%s that %s</p>\n",
		     unlisted, plural(unlisted), "this list has no room for.");
	html(out, "<div class=\"rows\" data-search=\"cases\">\n");
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		visit(&w, sources, order[i], put_row);
	html(out, "</div>\n");
}
