// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The cases that "krping check" knows: which of them --only picks, and --list. */
#include "lib/explore/finding.h"
#include "tools/krping/cmd/cases.h"
#include "tools/krping/format/grid.h"
#include "tools/krping/records/steps.h"
#include "tools/krping/util/strtab.h"

struct search {
	const char *stem;
	struct strtab words;	/* what follows it in the names, up to the next dot */
};

struct listing {
	const struct values *prefixes;
	struct output out;
	struct grid grid;
};

static void note_word(void *context, const char *name, const char *rule)
{
	struct search *search = context;

	if (!starts_with(name, search->stem))
		return;
	name += strlen(search->stem);
	strtab_take(&search->words, must(strndup(name, strcspn(name, "."))));
}

/* NULL if no name starts with @stem. */
static char *words_after(const char *stem)
{
	struct search search = { stem };
	char *words = NULL;

	steps_visit_cases(note_word, &search);
	for (size_t i = 0; i < search.words.count; i++)
		text_add(&words, ", ", "%s", search.words.texts[i]);
	strtab_free(&search.words);
	return words;
}

/* The advice goes back to the last dot up to which @prefix is right. */
static void insist_on_case(const char *prefix)
{
	__autofree char *stem = must(strdup(prefix)), *words = words_after(prefix);
	size_t len = strlen(stem);

	if (words || (starts_with(prefix, "explore.") && explore_name_exists(case_of(prefix))))
		return;
	while (!words) {
		for (len--; len && stem[len - 1] != '.'; len--)
			;
		stem[len] = '\0';
		words = words_after(stem);
	}
	errx(EXIT_USAGE, "no case's name starts with \"%s\"; %s%s%s %s; see \"%s\"", prefix,
	     len ? "after \"" : "they start with", stem, len ? "\" come" : "", words,
	     "krping check --list");
}

static bool is_covered(const struct values *only, size_t index)
{
	const char *prefix = only->all[index];

	for (size_t i = 0; i < only->count; i++)
		if (starts_with(prefix, only->all[i]) &&
		    (i < index || strcmp(prefix, only->all[i])))
			return true;
	return false;
}

/*
 * @only without those that start with another, whose cases would run twice. The caller frees
 * the array. One that picks no case ends the program.
 */
struct values cases_prefixes(const struct values *only)
{
	struct values kept = { must(calloc(only->count + 1, sizeof(*kept.all))) };

	for (size_t i = 0; i < only->count; i++) {
		insist_on_case(only->all[i]);
		if (!is_covered(only, i))
			kept.all[kept.count++] = only->all[i];
	}
	return kept;
}

static void list_case(void *context, const char *name, const char *rule)
{
	struct listing *listing = context;
	bool picked = !listing->prefixes->count;
	struct json_object *object;

	for (size_t i = 0; i < listing->prefixes->count; i++)
		picked |= starts_with(name, listing->prefixes->all[i]);
	if (!picked)
		return;
	if (listing->out.format == FORMAT_TEXT) {
		grid_add(&listing->grid, text_new("%s", name));
		grid_add(&listing->grid, text_new("%s", rule));
		return;
	}
	object = must(json_object_new_object());
	set_string(object, "name", name);
	set_string(object, "rule", rule);
	output_record(&listing->out, object);
	json_object_put(object);
}

void cases_list(const struct values *prefixes, enum format format)
{
	struct listing listing = { prefixes, .out.format = format, .grid.align = "ll" };

	steps_visit_cases(list_case, &listing);
	grid_print(&listing.grid);
}
