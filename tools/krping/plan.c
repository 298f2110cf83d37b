// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The module keeps the records of all runs together. Ours are known by their "options":
 * we choose the seed, which the module would have drawn anyway, or else give a name.
 */
#include <sys/random.h>

#include "tools/krping/drive.h"

/*
 * Read the items of @command that tell runs apart, with the module's own parser. The others
 * are left out, since the loaded module may know options that we do not.
 */
bool identify(struct krping_opts *opts, const char *command)
{
	static const char * const telling[] = {
		"client", "server", "loopback", "stop", "await", "help", "background", "clients",
		"name", "addr", "addr6", "port", "seed", "test", "wlat", "rlat", "bw", "fr", NULL
	};
	char *copy = must(strdup(command)), *rest = copy, *item, *kept = NULL;
	char buf[KRPING_LINE_LEN];
	struct krping_text why = krping_text(buf, sizeof(buf));
	int error;

	while ((item = strsep(&rest, ","))) {
		char *name = item_name(item);

		text_add(&kept, ",", "%s", among(name, telling) ? item : "");
		free(name);
	}
	error = krping_opts_parse(opts, kept, &why);
	if (error)
		krping_opts_init(opts);
	free(kept);
	free(copy);
	return !error;
}

static u32 random_u32(void)
{
	u32 number;

	if (getentropy(&number, sizeof(number)))
		err(EXIT_USAGE, "cannot draw a random number");
	return number;
}

static void mark(struct plan_line *line, char **command)
{
	struct krping_opts *opts = &line->opts;

	if (opts->verb != KRPING_SERVER && !krping_given(opts->seed)) {
		opts->seed = random_u32();
		text_add(command, ",", "seed=%llu", opts->seed);
	} else if (!*opts->name) {
		snprintf(opts->name, sizeof(opts->name), "krping-%08x", random_u32());
		text_add(command, ",", "name=%s", opts->name);
		line->named_by_us = true;
	}
}

static void refer_back(struct plan *plan, struct plan_line *line)
{
	bool all = line->opts.verb == KRPING_STOP && !strcasecmp(line->opts.name, "all");
	struct plan_line *earlier;

	line->refers_back = all;
	for (earlier = plan->lines; earlier < line; earlier++) {
		if (!earlier->opts.background ||
		    (!all && strcmp(earlier->opts.name, line->opts.name)))
			continue;
		earlier->awaited = true;
		line->refers_back = true;
	}
}

static char *add_line(struct plan *plan, const char *text)
{
	struct plan_line *line;
	char *command;

	if (starts_with(text, BOM))
		text += strlen(BOM);
	if (strchr("#", text[strspn(text, " \t\r")]))
		return text_new("%s", "");
	command = resolve_command(text);
	plan->lines = grow(plan->lines, plan->count, sizeof(*plan->lines));
	line = &plan->lines[plan->count++];
	identify(&line->opts, command);
	if (krping_starts_run(&line->opts))
		mark(line, &command);
	else if (line->opts.verb == KRPING_STOP || line->opts.verb == KRPING_AWAIT)
		refer_back(plan, line);
	return command;
}

/* Each line keeps its number, which a refusal gives. */
void plan_make(struct plan *plan, const char *text)
{
	char *copy = must(strdup(text)), *rest = copy, *line;

	*plan = (struct plan){ .text = text_new("%s", "") };
	while ((line = strsep(&rest, "\n")) && (rest || *line)) {
		char *command = add_line(plan, line);

		text_add(&plan->text, "", "%s\n", command);
		free(command);
	}
	free(copy);
}

static bool wrote(const struct krping_opts *run, const struct krping_opts *record)
{
	if (run->verb != record->verb || strcmp(run->name, record->name) ||
	    strcmp(run->addr, record->addr) ||
	    krping_given_or(run->port, KRPING_DEFAULT_PORT) !=
	    krping_given_or(record->port, KRPING_DEFAULT_PORT))
		return false;
	/* A server's records have its clients' settings. */
	if (run->verb == KRPING_SERVER)
		return true;
	return run->seed == record->seed && !strcmp(*run->test ? run->test : "ping", record->test);
}

static void drop_name(struct json_object *record, const char *name)
{
	char *options = must(strdup(string_of(record, "options")));
	char *item = text_new(",name=%s", name), *at = strstr(options, item);

	if (at)
		memmove(at, at + strlen(item), strlen(at + strlen(item)) + 1);
	set_string(record, "options", options);
	json_object_object_del(record, "name");
	free(item);
	free(options);
}

/* Returns the line whose run wrote @record, or NULL. A name of our making is taken off it. */
const struct plan_line *plan_claim(const struct plan *plan, struct json_object *record)
{
	const struct plan_line *line;
	struct krping_opts opts;

	if (!identify(&opts, string_of(record, "options")) || !krping_starts_run(&opts))
		return NULL;
	for (line = plan->lines; line < plan->lines + plan->count; line++) {
		if (!wrote(&line->opts, &opts))
			continue;
		if (line->named_by_us)
			drop_name(record, opts.name);
		return line;
	}
	return NULL;
}

void plan_free(struct plan *plan)
{
	free(plan->text);
	free(plan->lines);
}
