// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * --expect: failures that are known. A line is one of these, with shell patterns:
 *
 *	[DEVICE] CASE [ERRNO,...] [# REASON]
 *	DEVICE | KERNEL | TEST: CASE [ERRNO,...] | REASON
 */
#include <fnmatch.h>

#include "lib/errname.h"
#include "lib/line.h"
#include "tools/krping/records/expect.h"
#include "tools/krping/util/file.h"
#include "tools/krping/util/strtab.h"

#define BLANK	" \t"

struct expectation {
	const char *path;
	unsigned int line;
	char *device, *kernel, *test, *pattern, *reason;
	struct strtab errnos;		/* none stands for all but wrong data */
	char *unnamed;			/* an errno that a case failed with, and is not excused */
	bool applied;			/* a case has run on its device and kernel */
	bool passed, failed, skipped;
};

static char *field(char **rest, const char *separator)
{
	return must(strdup(*rest ? krping_trim(strsep(rest, separator)) : ""));
}

static char *last_word(char *text)
{
	char *at = strchr(text, '\0');

	while (at > text && !strchr(BLANK ",", at[-1]))
		at--;
	return at;
}

static bool is_errno(const char *word)
{
	return !strcmp(word, krping_verdict_errname(krping_errno(word)));
}

/* Takes the errnos off the end of @words, with commas or blanks between. */
static void parse_errnos(struct expectation *e, char *words)
{
	char *word;

	while ((word = last_word(words)) > words && is_errno(word)) {
		strtab_add(&e->errnos, word);
		while (word > words && strchr(BLANK ",", word[-1]))
			word--;
		*word = '\0';
	}
}

static bool parse_columns(struct expectation *e, char *line)
{
	__autofree char *third = NULL;
	char *rest;

	e->device = field(&line, "|");
	e->kernel = field(&line, "|");
	third = field(&line, "|");
	e->reason = field(&line, "");
	parse_errnos(e, third);
	rest = third;
	e->test = strchr(third, ':') ? field(&rest, ":") : NULL;
	e->pattern = field(&rest, "");
	return *e->device && *e->kernel && *e->pattern;
}

static bool parse_words(struct expectation *e, char *line)
{
	char *words = krping_trim(strsep(&line, "#")), *last;

	parse_errnos(e, words);
	last = last_word(words);
	/* No case has such a name, so it would silently turn the case into a device. */
	if (last > words && !fnmatch("E[A-Z0-9]*", last, 0))
		errx(EXIT_USAGE, "%s:%u: no run ends with the errno %s", e->path, e->line, last);
	e->reason = field(&line, "");
	e->device = strpbrk(words, BLANK) ? field(&words, BLANK) : text_new("*");
	e->kernel = text_new("*");
	e->pattern = field(&words, "");
	return !strpbrk(e->pattern, BLANK);
}

static void add_line(struct expectations *list, char *line, const char *path, unsigned int number)
{
	struct expectation *e;

	list->all = grow(list->all, list->count, sizeof(*e));
	e = &list->all[list->count++];
	e->path = path;
	e->line = number;
	if (!(line[strcspn(line, "|#")] == '|' ? parse_columns : parse_words)(e, line))
		errx(EXIT_USAGE, "%s:%u: expected \"%s\" or \"%s\"", path, number,
		     "[DEVICE] CASE [ERRNO,...] [# REASON]",
		     "DEVICE | KERNEL | TEST: CASE [ERRNO,...] | REASON");
}

static void read_file(struct expectations *list, const char *path)
{
	__autofree char *text = file_read(path);
	char *rest = text, *line;
	unsigned int number;

	for (number = 1; (line = strsep(&rest, "\n")); number++) {
		line = krping_trim(line + (starts_with(line, BOM) ? strlen(BOM) : 0));
		if (*line && *line != '#')
			add_line(list, line, path, number);
	}
}

void expect_read(struct expectations *list, const char * const *paths, size_t count)
{
	for (size_t i = 0; i < count; i++)
		read_file(list, paths[i]);
}

static bool fits(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, 0);
}

static bool on_its_device(const struct expectation *e, const char *port,
			  struct json_object *record)
{
	return (fits(e->device, port) ||
		fits(e->device, string_of(record, "device")) ||
		fits(e->device, string_of(record, "driver"))) &&
	       fits(e->kernel, string_of(record, "kernel"));
}

/* A suite's case goes by its full name, "mw.type1...", or by the record's, "type1...". */
static bool names(const struct expectation *e, const char *name, const char *full,
		  struct json_object *record)
{
	if (e->test && !fits(e->test, string_of(record, "test")))
		return false;
	if (!e->test && fits(e->pattern, name))
		return true;
	return member(record, "case") &&
	       (fits(e->pattern, full) || fits(e->pattern, string_of(record, "case")));
}

static bool is_explorers(const struct expectation *e)
{
	return e->test ? !strcmp(e->test, "explore") : starts_with(e->pattern, "explore.");
}

/* Wrong data, or a device that cannot connect, is not the fault that somebody meant. */
static bool allows(const struct expectation *e, const char *error)
{
	static const char * const unmeant[] = {
		WRONG_DATA_ERRNO, "EADDRNOTAVAIL", "ECONNREFUSED", "EHOSTUNREACH", "ENETDOWN",
		"ENETUNREACH", "ENODEV", NULL
	};

	return e->errnos.count ? strtab_has(&e->errnos, error) : !among(error, unmeant);
}

/* The reason why the case @name may fail, which may be ""; or NULL. */
const char *expect_match(struct expectations *list, const char *port, const char *name,
			 struct json_object *record)
{
	enum krping_verdict verdict = verdict_of(record);
	const char *error = string_of(record, "errno"), *known_why = NULL;
	__autofree char *full = full_name(record);
	struct expectation *other = NULL;

	for (size_t i = 0; i < list->count; i++) {
		struct expectation *e = &list->all[i];

		if (!on_its_device(e, port, record))
			continue;
		e->applied |= verdict == KRPING_PASS || verdict == KRPING_FAIL;
		/* The explorer need not meet every failure in every run. */
		e->skipped |= member(record, "programs") && is_explorers(e);
		if (!names(e, name, full, record))
			continue;
		e->passed |= verdict == KRPING_PASS;
		e->failed |= verdict == KRPING_FAIL;
		e->skipped |= verdict != KRPING_PASS && verdict != KRPING_FAIL;
		if (!known_why && allows(e, error))
			known_why = e->reason;
		if (!other && !allows(e, error))
			other = e;
	}
	if (verdict == KRPING_FAIL && !known_why && other && !other->unnamed)
		other->unnamed = text_plain(error);
	return known_why;
}

static bool is_unmatched(const struct expectation *e, bool applied)
{
	return !e->passed && !e->failed && !e->skipped && e->applied == applied;
}

/* One warning for each file, which has the numbers of its idle lines as in "3-7,9". */
static void warn_unmatched(const struct expectations *list, bool applied, const char *why)
{
	const struct expectation *e = list->all, *first;
	size_t left = list->count;
	char *numbers = NULL;

	for (; left; left--, e++) {
		if (is_unmatched(e, applied)) {
			for (first = e; left > 1 && e[1].path == e->path &&
			     e[1].line == e->line + 1 && is_unmatched(e + 1, applied); left--)
				e++;
			text_add(&numbers, ",", "%u", first->line);
			if (e > first)
				text_add(&numbers, "-", "%u", e->line);
		}
		if (!numbers || (left > 1 && e[1].path == e->path))
			continue;
		warnx("%s:%s: matched nothing: %s", e->path, numbers, why);
		free(numbers);
		numbers = NULL;
	}
}

/* Such a line would hide the fault's return. With all cases run, one that names none is a slip. */
void expect_warn_stale(const struct expectations *list, bool complete)
{
	warn_unmatched(list, false, "no such device or kernel was tested");
	if (!complete)
		warn_unmatched(list, true, "no such case was run");
	for (size_t i = 0; i < list->count; i++) {
		const struct expectation *e = &list->all[i];

		if (e->unnamed)
			warnx("%s:%u: %s fails with %s%s, which the line does not name", e->path,
			      e->line, e->pattern, e->unnamed,
			      strcmp(e->unnamed, WRONG_DATA_ERRNO) ? "" : " (wrong data)");
		else if (e->passed && !e->failed && !is_explorers(e))
			warnx("%s:%u: %s is expected to fail, but now passes", e->path, e->line,
			      e->pattern);
		else if (complete && is_unmatched(e, true))
			warnx("%s:%u: %s names no case", e->path, e->line, e->pattern);
	}
}

void expect_free(struct expectations *list)
{
	for (size_t i = 0; i < list->count; i++) {
		struct expectation *e = &list->all[i];

		strtab_free(&e->errnos);
		free(e->unnamed);
		free(e->device);
		free(e->kernel);
		free(e->test);
		free(e->pattern);
		free(e->reason);
	}
	free(list->all);
}
