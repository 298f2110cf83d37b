// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * --expect: failures that are known. A line is one of these, with shell patterns:
 *
 *	[DEVICE] CASE [# REASON]
 *	DEVICE | KERNEL | TEST: CASE | REASON
 */
#include <fnmatch.h>

#include "lib/line.h"
#include "tools/krping/check.h"

#define BLANK	" \t"

static char *field(char **rest, const char *separator)
{
	return must(strdup(*rest ? krping_trim(strsep(rest, separator)) : ""));
}

static bool parse_columns(struct expectation *e, char *line)
{
	char *third, *rest;

	e->device = field(&line, "|");
	e->kernel = field(&line, "|");
	third = field(&line, "|");
	e->reason = field(&line, "");
	rest = third;
	e->test = strchr(third, ':') ? field(&rest, ":") : NULL;
	e->pattern = field(&rest, "");
	free(third);
	return *e->device && *e->kernel && *e->pattern;
}

static bool parse_words(struct expectation *e, char *line)
{
	char *words = krping_trim(strsep(&line, "#"));

	e->reason = field(&line, "");
	e->device = strpbrk(words, BLANK) ? field(&words, BLANK) : text_new("*");
	e->kernel = text_new("*");
	e->pattern = field(&words, "");
	return !strpbrk(e->pattern, BLANK);
}

static void add_line(struct report *report, char *line, char *where)
{
	struct expectation *e;

	report->expectations = grow(report->expectations, report->nr_expectations, sizeof(*e));
	e = &report->expectations[report->nr_expectations++];
	e->where = where;
	if (!(line[strcspn(line, "|#")] == '|' ? parse_columns : parse_words)(e, line))
		errx(EXIT_USAGE, "%s: expected \"[DEVICE] CASE [# REASON]\" or \"%s\"", where,
		     "DEVICE | KERNEL | TEST: CASE | REASON");
}

void expect_read(struct report *report, const char *path)
{
	char *text = file_read(path), *rest = text, *line;
	unsigned int number;

	for (number = 1; (line = strsep(&rest, "\n")); number++) {
		line = krping_trim(line + (starts_with(line, BOM) ? strlen(BOM) : 0));
		if (*line && *line != '#')
			add_line(report, line, text_new("%s:%u", path, number));
	}
	free(text);
}

static bool fits(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, 0);
}

static bool on_its_device(const struct expectation *e, const struct entry *entry)
{
	return (fits(e->device, entry->target) ||
		fits(e->device, string_of(entry->record, "device")) ||
		fits(e->device, string_of(entry->record, "driver"))) &&
	       fits(e->kernel, string_of(entry->record, "kernel"));
}

/* A suite's case goes by its name here, "mw.type1...", or by the record's, "type1...". */
static bool names(const struct expectation *e, const struct entry *entry)
{
	struct json_object *record = entry->record;

	if (e->test && !fits(e->test, string_of(record, "test")))
		return false;
	return (!e->test && fits(e->pattern, entry->name)) ||
	       (member(record, "case") && fits(e->pattern, string_of(record, "case")));
}

/* The reason why @entry may fail, which may be ""; or NULL. */
const char *expect_excuse(struct report *report, const struct entry *entry)
{
	enum krping_verdict verdict = verdict_of(entry->record);
	const char *excuse = NULL;
	size_t i;

	for (i = 0; i < report->nr_expectations; i++) {
		struct expectation *e = &report->expectations[i];

		if (!on_its_device(e, entry) || !names(e, entry))
			continue;
		excuse = excuse ?: e->reason;
		e->passed += verdict == KRPING_PASS;
		e->failed += verdict == KRPING_FAIL;
		e->skipped += verdict != KRPING_PASS && verdict != KRPING_FAIL;
	}
	return excuse;
}

static bool applied(const struct report *report, const struct expectation *e)
{
	size_t i;

	for (i = 0; i < report->count; i++)
		if (report->entries[i].standing == PASSED && on_its_device(e, &report->entries[i]))
			return true;
	return false;
}

/* Such a line would hide the fault's return. With all cases run, one that names none is a slip. */
void expect_tell_stale(const struct report *report, bool complete)
{
	size_t i;

	fflush(stdout);
	for (i = 0; i < report->nr_expectations; i++) {
		const struct expectation *e = &report->expectations[i];

		if (e->passed && !e->failed)
			warnx("%s: %s is expected to fail, but now passes", e->where, e->pattern);
		else if (complete && !e->test && !e->failed && !e->skipped && applied(report, e))
			warnx("%s: %s names no case", e->where, e->pattern);
	}
}

void expect_free(struct report *report)
{
	size_t i;

	for (i = 0; i < report->nr_expectations; i++) {
		struct expectation *e = &report->expectations[i];

		free(e->where);
		free(e->device);
		free(e->kernel);
		free(e->test);
		free(e->pattern);
		free(e->reason);
	}
	free(report->expectations);
}
