// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The cases of a check, and how each stands. */
#include "tools/krping/records/report.h"

/* The entry is valid until the next is added. */
struct entry *report_add(struct report *report, const char *port, const char *name,
			 struct json_object *record)
{
	enum krping_verdict verdict = verdict_of(record);
	struct entry *entry;
	const char *known_why;

	report->entries = grow(report->entries, report->count, sizeof(*report->entries));
	entry = &report->entries[report->count++];
	entry->port = must(strdup(port));
	entry->name = must(strdup(name));
	entry->record = json_object_get(record);
	known_why = expect_match(&report->expected, port, name, record);
	entry->known_why = known_why ?: "";
	if (verdict == KRPING_FAIL)
		entry->status = known_why ? KNOWN : FAILED;
	else
		entry->status = verdict == KRPING_PASS ? PASSED : SKIPPED;
	report->tally[entry->status]++;
	return entry;
}

/* Whether any case was more than skipped. */
bool report_ran(const struct report *report)
{
	return report->count > report->tally[SKIPPED];
}

int report_status(const struct report *report)
{
	if (report->tally[FAILED] || report->cut_short)
		return EXIT_FAIL;
	return report_ran(report) ? EXIT_PASS : EXIT_SKIP;
}

/* The tally still counts them. */
void report_drop_entries(struct report *report)
{
	struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++) {
		free(entry->port);
		free(entry->name);
		free(entry->repeat);
		json_object_put(entry->record);
	}
	report->count = 0;
}

void report_free(struct report *report)
{
	report_drop_entries(report);
	free(report->entries);
	free(report->command);
	expect_free(&report->expected);
}
