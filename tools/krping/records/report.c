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
	entry->runs = entry->status != SKIPPED;
	entry->failures = verdict == KRPING_FAIL;
	report->tally[entry->status]++;
	return entry;
}

static void entry_free(struct entry *entry)
{
	free(entry->port);
	free(entry->name);
	free(entry->repeat);
	json_object_put(entry->record);
}

/* An earlier time-out must not hide wrong data. */
static int gravity(const struct entry *entry)
{
	static const int of_status[] = { [SKIPPED] = 0, [PASSED] = 1, [KNOWN] = 2, [FAILED] = 4 };

	return of_status[entry->status] +
	       (entry->failures && !strcmp(string_of(entry->record, "errno"), WRONG_DATA_ERRNO));
}

/*
 * Makes the last entry a repeat of the earlier one that had the same @key, if there is one, so
 * that repeats take no memory. It must follow every report_add(), or none.
 */
void report_fold(struct report *report, const char *key)
{
	struct entry *kept = &report->entries[strtab_add(&report->keys, key)];
	struct entry other = report->entries[report->count - 1];

	if (report->keys.count == report->count)
		return;
	report->count--;
	if (gravity(&other) > gravity(kept)) {
		other = *kept;
		*kept = report->entries[report->count];
	}
	kept->runs += other.runs;
	kept->failures += other.failures;
	report->tally[other.status]--;
	entry_free(&other);
}

/* The check of some cases of one port, for a shell. It ends in @only. */
char *report_command(const struct report *report, const char *port, u64 seed, const char *only)
{
	__autofree char *word = text_for_shell(port);

	return text_new("%s %s --seed %llu --only %s", report->command, word, seed, only);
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

	for (entry = report->entries; entry < end_of(report); entry++)
		entry_free(entry);
	report->count = 0;
}

void report_free(struct report *report)
{
	report_drop_entries(report);
	free(report->entries);
	free(report->command);
	strtab_free(&report->keys);
	expect_free(&report->expected);
}
