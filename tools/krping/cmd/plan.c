// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turning what a user has typed into the lines that the module takes. */
#include "lib/line.h"
#include "tools/krping/cmd/plan.h"
#include "tools/krping/cmd/resolve.h"
#include "tools/krping/records/settings.h"
#include "tools/krping/records/steps.h"

/* The items of @text with commas between, and no comment. */
char *command_items(const char *text)
{
	__autofree char *copy = must(strdup(text));
	char *items = text_new("%s", ""), *item;
	struct krping_line line = { .rest = copy };

	if (starts_with(copy, BOM))
		line.rest += strlen(BOM);
	while ((item = krping_line_next(&line)))
		text_add(&items, ",", "%s", item);
	return items;
}

/* A case of "krping check" that belongs to no suite stands for the options that it runs with. */
static const struct step *step_called(const char *item)
{
	__autofree char *name = item_name(item), *value = item_value(item);
	const struct step *step = steps;

	while (step->name && (strcmp(name, "case") || strcasecmp(value, step->name) ||
			      step_is_suite(step)))
		step++;
	return step->name ? step : NULL;
}

/* The step's options go first, so that the user's own replace them. */
static char *expand_steps(const char *command)
{
	__autofree char *copy = must(strdup(command));
	char *rest = copy, *item;
	__autofree char *others = NULL;
	char *options = text_new("%s", "");
	const struct step *first = NULL;

	while ((item = strsep(&rest, ","))) {
		const struct step *step = step_called(item);

		if (step && first && step != first)
			errx(EXIT_USAGE, "\"%s\": the command already has case=%s; %s", item,
			     first->name, "give each a command of its own");
		if (step)
			first = step;
		else
			text_add(&others, ",", "%s", item);
	}
	text_add(&options, ",", "%s", first ? first->options : "");
	text_add(&options, ",", "%s", others ?: "");
	return options;
}

static void refer_back(struct plan *plan, const struct plan_line *line)
{
	bool all = line->opts.verb == KRPING_STOP && !strcasecmp(line->opts.name, "all");
	struct plan_line *earlier;

	for (earlier = plan->lines; earlier < line; earlier++)
		earlier->awaited |= all || !strcmp(earlier->opts.name, line->opts.name);
}

/* A line that does not parse is the module's to refuse. */
static void add_line(struct plan *plan, const char *command)
{
	__autofree char *copy = must(strdup(command));
	char buf[KRPING_LINE_LEN];
	struct seq_buf why = krping_text(buf, sizeof(buf));
	struct plan_line *line;

	plan->lines = grow(plan->lines, plan->count, sizeof(*plan->lines));
	line = &plan->lines[plan->count++];
	line->awaited = false;
	if (krping_opts_parse(&line->opts, copy, &why))
		krping_opts_init(&line->opts);
	if (line->opts.verb == KRPING_STOP || line->opts.verb == KRPING_AWAIT)
		refer_back(plan, line);
}

/* Each line keeps its number, which a refusal gives. */
void plan_make(struct plan *plan, const char *text)
{
	__autofree char *copy = must(strdup(text));
	char *rest = copy, *line;

	*plan = (struct plan){ .text = text_new("%s", "") };
	while ((line = strsep(&rest, "\n")) && (rest || *line)) {
		__autofree char *items = command_items(line), *expanded = expand_steps(items);
		__autofree char *command = resolve_command(expanded);

		if (*command)
			add_line(plan, command);
		text_add(&plan->text, "", "%s\n", command);
	}
}

void plan_free(struct plan *plan)
{
	free(plan->text);
	free(plan->lines);
}
