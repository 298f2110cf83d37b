// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A report for people, which ends with one screen. */
#include <math.h>

#include "tools/krping/format/evidence.h"
#include "tools/krping/format/grid.h"
#include "tools/krping/format/summary.h"

#define BRIEF_FROM	13	/* rows of skips and failures that leave no room for the tables */
#define BRIEF_ROWS	3	/* of a port's reasons to skip, on the last screen */
#define FEW_FAILURES	3	/* so many lines of failures come with their whole traces */
#define SHORT_TRACE	4	/* and more of them with so many events */

/* Skips or failures that are alike, and share a line. */
struct group {
	const struct entry *first;
	unsigned int count;
	int common;		/* how much of their names is the same */
};

typedef bool alike_fn(const struct entry *a, const struct entry *b);

static const char *reason_of(const struct entry *entry)
{
	return string_of(entry->record, "reason");
}

/* "no atomics", whichever test missed them; other reasons stay whole. */
static char *short_reason(const struct entry *entry)
{
	const char *reason = reason_of(entry), *lack = strstr(reason, " has no ");

	if (!lack)
		return text_new("%s", reason);
	lack += strlen(" has ");
	return must(strndup(lack, (strstr(lack, " (") ?: strchr(lack, '\0')) - lack));
}

static bool same_reason(const struct entry *a, const struct entry *b)
{
	return !strcmp(reason_of(a), reason_of(b));
}

static bool same_short_reason(const struct entry *a, const struct entry *b)
{
	__autofree char *one = short_reason(a), *other = short_reason(b);

	return !strcmp(one, other);
}

/*
 * A suite's cases are of one topic if their names agree as far as "mw.type1.bounds.". Here and in
 * same_part(), failures must also share their seed, or one command could not repeat them.
 */
static bool same_topic(const struct entry *a, const struct entry *b)
{
	const char *dot = a->name;
	int dots = starts_with(a->name, "mw.") ? 3 : 2;

	while (dot && dots--)
		dot = strchr(dot + 1, '.');
	if (a->seed != b->seed)
		return false;
	if (!dot || !member(a->record, "case"))
		return !strcmp(a->name, b->name);
	return !strncmp(a->name, b->name, dot + 1 - a->name);
}

static bool same_part(const struct entry *a, const struct entry *b)
{
	return a->seed == b->seed && !strcmp(a->step->part, b->step->part);
}

/* Returns false if the group's first entry belongs to an earlier group. */
static bool gather(const struct report *report, alike_fn *alike, struct group *group)
{
	const struct entry *first = group->first, *entry;

	group->count = 0;
	group->common = strlen(first->name);
	for (entry = report->entries; entry < end_of(report); entry++) {
		if (entry->status != first->status || strcmp(entry->port, first->port) ||
		    !alike(first, entry))
			continue;
		if (entry < first)
			return false;
		group->count++;
		while (strncmp(first->name, entry->name, group->common))
			group->common--;
	}
	return true;
}

/* Moves @group, which starts out zeroed, on to the next; false after the last. */
static bool next_group(const struct report *report, enum status status, alike_fn *alike,
		       struct group *group)
{
	group->first = group->first ? group->first + 1 : report->entries;
	for (; group->first < end_of(report); group->first++)
		if (group->first->status == status && gather(report, alike, group))
			return true;
	return false;
}

/* What the names share, in whole words. */
static int stem_len(const struct group *group)
{
	int len = group->common;

	while (group->count > 1 && len && group->first->name[len - 1] != '.')
		len--;
	return len;
}

static char *names_of(const struct group *group)
{
	if (group->count == 1)
		return text_new("%s", group->first->name);
	if (!stem_len(group))
		return text_new("%u cases", group->count);
	return text_new("%.*s* (%u)", stem_len(group), group->first->name, group->count);
}

/* This, print_failures() and print_counts() return how many rows of the screen they took. */
static unsigned int print_skips(const struct report *report)
{
	unsigned int rows = print_line("Skipped:");
	struct grid grid = { .align = "lll" };
	struct group group = {};

	while (next_group(report, SKIPPED, same_reason, &group)) {
		grid_add(&grid, text_new("  %s", group.first->port));
		grid_add(&grid, names_of(&group));
		grid_add(&grid, text_new("%s", reason_of(group.first)));
	}
	rows += grid_print(&grid);
	return rows + print_line("%s", "");
}

static size_t trace_room(const struct report *report)
{
	struct group group = {};
	unsigned int groups = 0;

	while (next_group(report, FAILED, same_topic, &group))
		if (++groups > FEW_FAILURES)
			return SHORT_TRACE;
	return WHOLE_TRACE;
}

static unsigned int print_failures(const struct report *report)
{
	unsigned int rows = print_line("Failed:");
	size_t events = trace_room(report);
	struct group group = {};

	while (next_group(report, FAILED, same_topic, &group)) {
		const struct entry *first = group.first;
		__autofree char *names = names_of(&group);
		int len = strlen(first->repeat);

		/* With less of the case's name, the command runs all that start so. */
		if (member(first->record, "case") && !member(first->record, "program"))
			len -= strlen(first->name + stem_len(&group));
		rows += print_line("  %s %s%s: %s", first->port, names,
				   group.count > 1 ? ", first" : "", reason_of(first));
		rows += print_line("      %.*s", len, first->repeat);
		rows += evidence_print(first->record, events, "      ");
	}
	return rows + print_line("%s", "");
}

static void add_counts(struct grid *grid, const struct report *report, bool always)
{
	const struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++) {
		bool each_time = entry->failures == entry->runs;

		if (!entry->failures || each_time != always)
			continue;
		grid_add(grid, text_new("  %u of %u", entry->failures, entry->runs));
		grid_add(grid, text_new("%s", entry->port));
		grid_add(grid, text_new("%s%s", entry->name,
					entry->status == KNOWN ? " (known)" : ""));
	}
}

/* Those that fail only at times are what repeats are for, so they come last and stay in view. */
static unsigned int print_counts(const struct report *report)
{
	unsigned int rows = print_line("How often each failed:");
	struct grid grid = { .align = "rll" };

	add_counts(&grid, report, true);
	add_counts(&grid, report, false);
	rows += grid_print(&grid);
	return rows + print_line("%s", "");
}

/* As many reasons on a line as fit there whole, and a count of the cases that find no room. */
static void print_ports_skips(const struct report *report, const char *port)
{
	__autofree char *line = text_new("  %s  ", port);
	unsigned int rows = 1, left = 0;
	struct group group = {};
	const char *glue = "";

	while (next_group(report, SKIPPED, same_short_reason, &group)) {
		__autofree char *item = short_reason(group.first);

		if (strcmp(port, group.first->port))
			continue;
		text_add(&item, " ", "(%u)", group.count);
		if (!*glue || text_width(line) + strlen(glue) + text_width(item) <= SCREEN_WIDTH) {
			text_add(&line, glue, "%s", item);
			glue = "; ";
		} else if (rows < BRIEF_ROWS) {
			rows++;
			print_line("%s", line);
			free(line);
			line = text_new("  %*s  %s", text_width(port), "", item);
		} else {
			left += group.count;
		}
	}
	print_line("%s", line);
	if (left)
		print_line("  %*s  other reasons, given above (%u)", text_width(port), "", left);
}

static void print_brief_skips(const struct report *report)
{
	struct strtab ports = {};
	const struct entry *entry;

	puts("Skipped, and why:");
	for (entry = report->entries; entry < end_of(report); entry++)
		if (entry->status == SKIPPED && strtab_add_new(&ports, entry->port))
			print_ports_skips(report, entry->port);
	strtab_free(&ports);
}

/* The commands of the full list would take a line for each topic, and overrun it. */
static void print_brief_failures(const struct report *report)
{
	struct grid grid = { .align = "rl" };
	struct group group = {};

	puts("Failed, for the reasons above; to repeat them:");
	while (next_group(report, FAILED, same_part, &group)) {
		const struct entry *first = group.first;
		__autofree char *only = must(strndup(first->name, group.common));

		grid_add(&grid, text_new("  %u", group.count));
		grid_add(&grid, report_command(report, first->port, first->seed, only));
	}
	grid_print(&grid);
}

static bool opens_part(const struct step *step)
{
	return step == steps || strcmp(step->part, step[-1].part);
}

static bool is_speed(const struct step *step)
{
	return !strcmp(step->part, PART_SPEED);
}

static char *speed_cell(const struct report *report, const char *port, const struct step *step)
{
	const struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++) {
		if (entry->step != step || entry->status != PASSED ||
		    strcmp(entry->port, port))
			continue;
		if (strstr(step->name, "_lat"))
			return text_number(number_of(entry->record, "lat_ns/p50") / 1e3);
		return text_number(number_of(entry->record, "bytes_per_s") /
				   bandwidth_unit(report->gbit));
	}
	return text_number(NAN);
}

static char *tally_cell(const struct report *report, const char *port, const struct step *step)
{
	unsigned int tally[STATUSES] = {};
	const struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++)
		if (!strcmp(entry->port, port) && !strcmp(entry->step->part, step->part))
			tally[entry->status]++;
	if (!tally[PASSED] && !tally[FAILED] && !tally[KNOWN])
		return text_new("%s", tally[SKIPPED] ? "skip" : "-");
	return text_new("%u/%u", tally[PASSED], tally[PASSED] + tally[FAILED] + tally[KNOWN]);
}

/* Below the titles that @grid holds: a row for each port, with a column for some steps. */
static void print_table(const struct report *report, struct grid *grid,
			bool (*wants)(const struct step *step),
			char *(*cell)(const struct report *report, const char *port,
				      const struct step *step))
{
	__autofree char *align = text_new("l");
	struct strtab ports = {};
	const struct entry *entry;
	const struct step *step;

	for (step = steps; step->name; step++)
		text_add(&align, "", "%s", wants(step) ? "r" : "");
	for (entry = report->entries; entry < end_of(report); entry++) {
		if (!strtab_add_new(&ports, entry->port))
			continue;
		grid_add(grid, text_new("  %s", entry->port));
		for (step = steps; step->name; step++)
			if (wants(step))
				grid_add(grid, cell(report, entry->port, step));
	}
	strtab_free(&ports);
	grid->align = align;
	grid_print(grid);
}

static void print_speeds(const struct report *report)
{
	const struct step *step;
	struct grid grid = {};

	grid_add(&grid, text_new("Speed:"));
	for (step = steps; step->name; step++)
		if (is_speed(step))
			grid_add(&grid, text_new("%s", strchr(step->name, '.') + 1));
	grid_add(&grid, text_new("%s", ""));
	for (step = steps; step->name; step++)
		if (is_speed(step))
			grid_add(&grid, text_new("%s", strstr(step->name, "_lat") ? "µs" :
						 bandwidth_name(report->gbit)));
	print_table(report, &grid, is_speed, speed_cell);
}

static void print_tallies(const struct report *report)
{
	const struct step *step;
	struct grid grid = {};

	grid_add(&grid, text_new("Passed:"));
	for (step = steps; step->name; step++)
		if (opens_part(step))
			grid_add(&grid, text_new("%s", step->part));
	print_table(report, &grid, opens_part, tally_cell);
}

static bool has_speeds(const struct report *report)
{
	const struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++)
		if (entry->status == PASSED && is_speed(entry->step))
			return true;
	return false;
}

/* The verdict comes last, where a long list of failures cannot push it off the screen. */
void print_summary(const struct report *report)
{
	static const char * const verdicts[] = {
		[EXIT_PASS] = "PASS", [EXIT_FAIL] = "FAIL", [EXIT_SKIP] = "SKIP",
	};
	const unsigned int *tally = report->tally;
	unsigned int rows = 0;
	bool stopped = report->cut_short && !report->failed_fast;
	const char *verdict = stopped ? "STOPPED" : verdicts[report_status(report)];

	if (tally[SKIPPED])
		rows += print_skips(report);
	if (tally[FAILED])
		rows += print_failures(report);
	if (report->repeats > 1 && (tally[FAILED] || tally[KNOWN]))
		rows += print_counts(report);
	if (has_speeds(report))
		print_speeds(report);
	if (rows >= BRIEF_FROM && tally[SKIPPED])
		print_brief_skips(report);
	if (rows >= BRIEF_FROM && tally[FAILED])
		print_brief_failures(report);
	if (report_ran(report))
		print_tallies(report);
	if (report->failed_fast)
		puts("--fail-fast " FAILED_FAST);
	printf("%s: %u passed, %u failed, ", verdict, tally[PASSED], tally[FAILED]);
	if (tally[KNOWN])
		printf("%u known to fail, ", tally[KNOWN]);
	printf("%u skipped", tally[SKIPPED]);
	if (report->repeats > 1 && report->cut_short)
		printf(", up to repeat %u of %u", report->begun, report->repeats);
	else if (report->repeats > 1)
		printf(", in %u repeats", report->repeats);
	putchar('\n');
}
