// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A report for people, which ends with one screen. */
#include <math.h>

#include "tools/krping/check.h"

#define BRIEF_FROM	13	/* rows of skips and failures that leave no room for the tables */

/* A target's entries are next to each other. */
static bool opens_target(const struct report *report, const struct entry *entry)
{
	return entry == report->entries || strcmp(entry->target, entry[-1].target);
}

static bool opens_part(const struct step *step)
{
	return step == steps || strcmp(step->part, step[-1].part);
}

static bool is_speed(const struct step *step)
{
	return !strcmp(step->part, PART_SPEED);
}

static char *speed_cell(const struct report *report, const char *target, const struct step *step)
{
	const struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++) {
		if (entry->step != step || entry->standing != PASSED ||
		    strcmp(entry->target, target))
			continue;
		if (member(entry->record, "lat_ns"))
			return text_figure(number_of(entry->record, "lat_ns/p50") / 1e3);
		return text_figure(number_of(entry->record, "bytes_per_s") / MIB);
	}
	return text_figure(NAN);
}

static char *speed_title(const struct step *step)
{
	return text_new("%s", strchr(step->name, '.') + 1);
}

static char *speed_unit(const struct step *step)
{
	return text_new("%s", strstr(step->name, "_lat") ? "µs" : "MiB/s");
}

static char *tally_cell(const struct report *report, const char *target, const struct step *step)
{
	unsigned int tally[STANDINGS] = {};
	const struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++)
		if (!strcmp(entry->target, target) && !strcmp(entry->step->part, step->part))
			tally[entry->standing]++;
	if (!tally[PASSED] && !tally[FAILED] && !tally[KNOWN])
		return text_new("%s", tally[SKIPPED] ? "skip" : "-");
	return text_new("%u/%u", tally[PASSED], tally[PASSED] + tally[FAILED] + tally[KNOWN]);
}

static char *tally_title(const struct step *step)
{
	return text_new("%s", step->part);
}

/* A table with a row for each target, and a column for some of the steps. */
struct layout {
	bool (*wants)(const struct step *step);
	struct {
		const char *corner;
		char *(*title)(const struct step *step);
	} heads[2];
	char *(*cell)(const struct report *report, const char *target, const struct step *step);
};

static void print_table(const struct report *report, const struct layout *layout)
{
	char *align = text_new("l");
	const struct entry *entry;
	const struct step *step;
	struct grid grid = {};
	int row;

	for (step = steps; step->name; step++)
		text_add(&align, "", "%s", layout->wants(step) ? "r" : "");
	for (row = 0; row < ARRAY_SIZE(layout->heads) && layout->heads[row].title; row++) {
		grid_add(&grid, text_new("%s", layout->heads[row].corner));
		for (step = steps; step->name; step++)
			if (layout->wants(step))
				grid_add(&grid, layout->heads[row].title(step));
	}
	for (entry = report->entries; entry < end_of(report); entry++) {
		if (!opens_target(report, entry))
			continue;
		grid_add(&grid, text_new("  %s", entry->target));
		for (step = steps; step->name; step++)
			if (layout->wants(step))
				grid_add(&grid, layout->cell(report, entry->target, step));
	}
	grid.align = align;
	grid_print(&grid);
	free(align);
}

static bool has_speeds(const struct report *report)
{
	const struct entry *entry;

	for (entry = report->entries; entry < end_of(report); entry++)
		if (entry->standing == PASSED && is_speed(entry->step))
			return true;
	return false;
}

/* The verdict comes last, where a long list of failures cannot push it off the screen. */
void print_summary(const struct report *report)
{
	static const struct layout speeds = {
		is_speed, { { "Speed:", speed_title }, { "", speed_unit } }, speed_cell
	};
	static const struct layout tallies = {
		opens_part, { { "Passed:", tally_title } }, tally_cell
	};
	static const char * const verdicts[] = {
		[EXIT_PASS] = "PASS", [EXIT_FAIL] = "FAIL", [EXIT_SKIP] = "SKIP",
	};
	const unsigned int *tally = report->tally;
	unsigned int rows = groups_print(report);
	const char *verdict = report->cut_short ? "STOPPED" : verdicts[report_status(report)];

	if (has_speeds(report))
		print_table(report, &speeds);
	if (rows >= BRIEF_FROM)
		groups_print_brief(report);
	if (report_ran(report))
		print_table(report, &tallies);
	printf("%s: %u passed, %u failed, ", verdict, tally[PASSED], tally[FAILED]);
	if (tally[KNOWN])
		printf("%u known to fail, ", tally[KNOWN]);
	printf("%u skipped\n", tally[SKIPPED]);
}
