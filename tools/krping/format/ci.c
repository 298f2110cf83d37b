// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A report as TAP and as JUnit XML. In both a known failure is a skip, which fails no job. */
#include <math.h>

#include "tools/krping/format/ci.h"
#include "tools/krping/format/evidence.h"

static const char *why_cut_short(const struct report *report)
{
	return report->failed_fast ? FAILED_FAST : "stopped before all cases had run";
}

/* A case has one entry however often it ran, since CI tells cases apart by their names. */
static char *message_of(const struct entry *entry)
{
	const char *reason = string_of(entry->record, "reason");
	char *message = text_new("%s%s", entry->status == KNOWN ? "known failure: " : "",
				 entry->status == KNOWN && *entry->known_why ? entry->known_why :
									       reason);

	if (entry->failures && entry->runs > 1)
		text_add(&message, " ", "(failed %u of %u times)", entry->failures, entry->runs);
	return message;
}

static const char *type_of(const struct entry *entry)
{
	return string_of(entry->record, member(entry->record, "errno") ? "errno" : "finding");
}

/* The reason gives only the figure that missed its limit. */
static char *figures_of(struct json_object *record)
{
	static const struct {
		const char *name, *field;
	} times[] = {
		{ "p50", "lat_ns/p50" }, { "p99", "lat_ns/p99" }, { "stall", "stall_ns" },
	};
	__autofree char *bandwidth = text_number(number_of(record, "bytes_per_s") / MIB);
	char *line = text_new("figures: %s MiB/s", bandwidth);

	if (member(record, "msgs_per_s"))
		text_add(&line, ", ", "%.0f msgs/s", number_of(record, "msgs_per_s"));
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		__autofree char *time = text_time(number_of(record, times[i].field));

		if (member(record, times[i].field))
			text_add(&line, ", ", "%s %s", times[i].name, time);
	}
	return line;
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
		__autofree char *figures = figures_of(entry->record);

		print_line("not ok %zu %s", number, name);
		print_line("# %s: %s", type_of(entry), message);
		if (record_has_figures(entry->record))
			print_line("# %s", figures);
		print_line("# repeat: %s", entry->repeat);
		evidence_print(entry->record, WHOLE_TRACE, "# ");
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

static void xml_line(void *context, const char *line)
{
	putchar('\n');
	xml_text(line);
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
		__autofree char *figures = figures_of(entry->record);

		fputs("><failure", stdout);
		xml_attribute("type", type_of(entry));
		xml_attribute("message", message);
		fputs(">repeat: ", stdout);
		xml_text(entry->repeat);
		if (record_has_figures(entry->record))
			xml_line(NULL, figures);
		evidence_lines(entry->record, WHOLE_TRACE, xml_line, NULL);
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
		if (report->begun)
			printf("# seed %llu, repeats %u\n", report->seed, report->begun);
		return;
	}
	puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>");
	printf("  <testsuite name=\"krping\" tests=\"%u\"", count + error);
	printf(" failures=\"%u\" errors=\"%d\" skipped=\"%u\">\n",
	       tally[FAILED], error, tally[KNOWN] + tally[SKIPPED]);
	if (!report->begun)
		return;
	printf("    <properties><property name=\"seed\" value=\"%llu\"/>", report->seed);
	printf("<property name=\"repeats\" value=\"%u\"/></properties>\n", report->begun);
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
			printf("Bail out! %s\n", why_cut_short(report));
		return;
	}
	if (report->cut_short) {
		fputs("    <testcase classname=\"krping\" name=\"check\"><error", stdout);
		xml_attribute("message", why_cut_short(report));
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
