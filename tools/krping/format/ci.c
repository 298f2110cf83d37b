// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A report as TAP and as JUnit XML. In both a known failure is a skip, which fails no job. */
#include <math.h>

#include "tools/krping/format/ci.h"

#define CUT_SHORT	"stopped before all cases had run"

static char *message_of(const struct entry *entry)
{
	const char *reason = string_of(entry->record, "reason");

	if (entry->status == KNOWN)
		return text_new("known failure: %s", *entry->known_why ? entry->known_why : reason);
	return text_new("%s", reason);
}

/* A '#' in a name would start a directive. */
static char *tap_name(const struct entry *entry)
{
	__autofree char *name = text_new("%s %s", entry->port, entry->name);
	char *escaped = text_new("%s", "");
	const char *at;

	for (at = name; *at; at++)
		text_add(&escaped, "", strchr("#\\", *at) ? "\\%c" : "%c", *at);
	return escaped;
}

static void tap_entry(const struct entry *entry, size_t number)
{
	__autofree char *name = tap_name(entry), *message = message_of(entry);

	if (entry->status == PASSED) {
		print_line("ok %zu %s", number, name);
	} else if (entry->status != FAILED) {
		print_line("ok %zu %s # SKIP %s", number, name, message);
	} else {
		print_line("not ok %zu %s", number, name);
		print_line("# %s: %s", string_of(entry->record, "errno"), message);
		print_line("# repeat: %s", entry->repeat);
	}
}

static void xml_text(const char *text)
{
	__autofree char *plain = text_plain(text);
	char *at;

	for (at = plain; *at; at++)
		printf(strchr("&<>\"'", *at) ? "&#%d;" : "%c", *at);
}

static void xml_attribute(const char *name, const char *value)
{
	printf(" %s=\"", name);
	xml_text(value);
	putchar('"');
}

static void junit_case(const struct entry *entry)
{
	double elapsed = number_of(entry->record, "elapsed_ns");
	__autofree char *message = message_of(entry);

	fputs("    <testcase", stdout);
	xml_attribute("classname", entry->port);
	xml_attribute("name", entry->name);
	if (!isnan(elapsed))
		printf(" time=\"%.3f\"", elapsed / 1e9);
	if (entry->status == PASSED) {
		puts("/>");
	} else if (entry->status != FAILED) {
		fputs("><skipped", stdout);
		xml_attribute("message", message);
		puts("/></testcase>");
	} else {
		fputs("><failure", stdout);
		xml_attribute("type", string_of(entry->record, "errno"));
		xml_attribute("message", message);
		fputs(">repeat: ", stdout);
		xml_text(entry->repeat);
		puts("</failure></testcase>");
	}
}

/* Needs only the tally, so that the entries may follow one by one. */
void ci_begin(enum format format, const struct report *report)
{
	const unsigned int *tally = report->tally;
	unsigned int count = tally[PASSED] + tally[FAILED] + tally[KNOWN] + tally[SKIPPED];
	bool error = report->cut_short;

	if (format == FORMAT_TAP) {
		puts("TAP version 13");
		if (!error)
			printf("1..%u%s\n", count, count ? "" : " # SKIP nothing to test");
		return;
	}
	puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>");
	printf("  <testsuite name=\"krping\" tests=\"%u\"", count + error);
	printf(" failures=\"%u\" errors=\"%d\" skipped=\"%u\">\n",
	       tally[FAILED], error, tally[KNOWN] + tally[SKIPPED]);
}

void ci_entry(enum format format, const struct entry *entry, size_t number)
{
	if (format == FORMAT_TAP)
		tap_entry(entry, number);
	else
		junit_case(entry);
}

void ci_end(enum format format, const struct report *report)
{
	if (format == FORMAT_TAP) {
		if (report->cut_short)
			puts("Bail out! " CUT_SHORT);
		return;
	}
	if (report->cut_short) {
		fputs("    <testcase classname=\"krping\" name=\"check\"><error", stdout);
		xml_attribute("message", CUT_SHORT);
		puts("/></testcase>");
	}
	puts("  </testsuite>\n</testsuites>");
}

void ci_print(enum format format, const struct report *report)
{
	ci_begin(format, report);
	for (size_t i = 0; i < report->count; i++)
		ci_entry(format, &report->entries[i], i + 1);
	ci_end(format, report);
}
