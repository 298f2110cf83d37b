// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A report's skips and failures, in full and in brief. Cases that are alike share a line. */
#include "tools/krping/check.h"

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
static char *gist_of(const struct entry *entry)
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

static bool same_gist(const struct entry *a, const struct entry *b)
{
	char *one = gist_of(a), *other = gist_of(b);
	bool same = !strcmp(one, other);

	free(one);
	free(other);
	return same;
}

/* A suite's cases are of one topic if their names agree as far as "mw.type1.bounds." */
static bool same_topic(const struct entry *a, const struct entry *b)
{
	const char *dot = a->name;
	int dots = starts_with(a->name, "mw.") ? 3 : 2;

	while (dot && dots--)
		dot = strchr(dot + 1, '.');
	if (!dot || !member(a->record, "case"))
		return !strcmp(a->name, b->name);
	return !strncmp(a->name, b->name, dot + 1 - a->name);
}

static bool same_part(const struct entry *a, const struct entry *b)
{
	return !strcmp(a->step->part, b->step->part);
}

/* Returns false if the group's first entry belongs to an earlier group. */
static bool gather(const struct report *report, alike_fn *alike, struct group *group)
{
	const struct entry *first = group->first, *entry;

	group->count = 0;
	group->common = strlen(first->name);
	for (entry = report->entries; entry < end_of(report); entry++) {
		if (entry->standing != first->standing || strcmp(entry->target, first->target) ||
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
static bool next_group(const struct report *report, enum standing standing, alike_fn *alike,
		       struct group *group)
{
	group->first = group->first ? group->first + 1 : report->entries;
	for (; group->first < end_of(report); group->first++)
		if (group->first->standing == standing && gather(report, alike, group))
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

static unsigned int print_skips(const struct report *report)
{
	unsigned int rows = print_line("Skipped:");
	struct grid grid = { .align = "lll" };
	struct group group = {};

	while (next_group(report, SKIPPED, same_reason, &group)) {
		grid_add(&grid, text_new("  %s", group.first->target));
		grid_add(&grid, names_of(&group));
		grid_add(&grid, text_new("%s", reason_of(group.first)));
	}
	rows += grid_print(&grid);
	return rows + print_line("%s", "");
}

static unsigned int print_failures(const struct report *report)
{
	unsigned int rows = print_line("Failed:");
	struct group group = {};

	while (next_group(report, FAILED, same_topic, &group)) {
		const struct entry *first = group.first;
		/* With less of the case's name, the command runs all that start so. */
		int len = strlen(first->repeat) - strlen(first->name + stem_len(&group));
		char *names = names_of(&group);

		rows += print_line("  %s %s%s: %s", first->target, names,
				   group.count > 1 ? ", first" : "", reason_of(first));
		rows += print_line("      %.*s", len, first->repeat);
		free(names);
	}
	return rows + print_line("%s", "");
}

/* Returns how many rows of the screen that took. */
unsigned int groups_print(const struct report *report)
{
	unsigned int rows = report->tally[SKIPPED] ? print_skips(report) : 0;

	return rows + (report->tally[FAILED] ? print_failures(report) : 0);
}

/* As many reasons on a line as fit there whole. */
static void print_brief_skips(const struct report *report)
{
	char *line = text_new("Skipped, and why:");
	struct group group = {};
	const char *target = "";

	while (next_group(report, SKIPPED, same_gist, &group)) {
		bool opens = strcmp(target, group.first->target);
		char *item = gist_of(group.first);

		target = group.first->target;
		text_add(&item, " ", "(%u)", group.count);
		if (opens || text_width(line) + strlen("; ") + text_width(item) > SCREEN_WIDTH) {
			print_line("%s", line);
			free(line);
			line = text_new("  %*s  %s", text_width(target), opens ? target : "", item);
		} else {
			text_add(&line, "; ", "%s", item);
		}
		free(item);
	}
	print_line("%s", line);
	free(line);
}

/* The seeded commands of the full list would take a line for each topic, and overrun it. */
static void print_brief_failures(const struct report *report)
{
	struct grid grid = { .align = "rl" };
	struct group group = {};

	puts("Failed, for the reasons above; to repeat them:");
	while (next_group(report, FAILED, same_part, &group)) {
		char *target = text_for_shell(group.first->target);

		grid_add(&grid, text_new("  %u", group.count));
		grid_add(&grid, text_new("%s %s --only %.*s", report->command, target, group.common,
					 group.first->name));
		free(target);
	}
	grid_print(&grid);
}

void groups_print_brief(const struct report *report)
{
	if (report->tally[SKIPPED])
		print_brief_skips(report);
	if (report->tally[FAILED])
		print_brief_failures(report);
}
