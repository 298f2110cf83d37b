// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands that "krping cluster" runs between each pair: the user's, or its own. */
#include "tools/krping/cmd/cluster_commands.h"
#include "tools/krping/cmd/plan.h"
#include "tools/krping/records/settings.h"

/* Only parsed, so that a client is complete. */
#define ANY_SERVER	"192.0.2.1"

static const char * const defaults[] = {
	"test=ping,validate,size=64k,count=10",
	"test=send_lat,size=64,duration=200ms",
	"test=write_bw,size=64k,duration=500ms",
};

/* Returns whether the module would take @items from a client. */
static bool parse(struct krping_opts *opts, const char *items, char why[KRPING_LINE_LEN])
{
	__autofree char *line = text_new("client,addr=" ANY_SERVER ",%s", items);
	struct seq_buf text = krping_text(why, KRPING_LINE_LEN);

	return !krping_opts_parse(opts, line, &text);
}

static void refuse_ours(const char *text, struct json_object *items, const struct krping_opts *opts)
{
	static const char * const ours[] = {
		"addr", "addr6", "port", "src", "dev", "allow", "clients", "barrier", "background",
		"server", "loopback", "mcast",
	};

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		if (member(items, ours[i]))
			errx(EXIT_USAGE, "\"%s\": leave out %s; %s", text, ours[i],
			     "cluster sets up the ends itself, and has --device and --port");
	if (*opts->addr && strcmp(opts->addr, ANY_SERVER))
		errx(EXIT_USAGE, "\"%s\": leave out the address; hosts go after --hosts", text);
	if (!opts->count && !krping_given(opts->duration))
		errx(EXIT_USAGE, "\"%s\" would never end; give count= or duration=", text);
}

/* A few validated iterations check data, and their time is noise. */
static enum measure measure_of(const char *test, const struct krping_opts *opts)
{
	static const char * const suites[] = { "mw", "verbs", "explore", NULL };
	static const char * const by_rate[] = { "fr", "txn", "conn", NULL };

	if (among(test, suites) || (!strcmp(test, "ping") && !krping_given(opts->duration)))
		return MEASURE_NOTHING;
	if (strstr(test, "_lat"))
		return MEASURE_LATENCY;
	return among(test, by_rate) ? MEASURE_RATE : MEASURE_BYTES;
}

static enum flow flow_of(const char *test, const struct krping_opts *opts)
{
	static const char * const one_way[] = { "send_bw", "write_bw", "read_bw", NULL };

	if (opts->duplex || !among(test, one_way))
		return FLOW_BOTH;
	return starts_with(test, "read") == opts->reverse ? FLOW_OUT : FLOW_IN;
}

static char *server_options(struct json_object *items)
{
	static const char * const local[] = { "poll", "cq", "cpu", "timeout", "risky" };
	char *text = text_new("%s", "");

	for (size_t i = 0; i < ARRAY_SIZE(local); i++) {
		const char *value = string_of(items, local[i]);

		if (member(items, local[i]))
			text_add(&text, "", ",%s%s%s", local[i], *value ? "=" : "", value);
	}
	return text;
}

static void add_command(struct cluster *cluster, const char *text)
{
	struct json_object *items = items_parse(text);
	char why[KRPING_LINE_LEN];
	struct command *command;
	struct krping_opts opts;
	bool parsed = parse(&opts, text, why);

	refuse_ours(text, items, parsed ? &opts : &(struct krping_opts){ .count = 1 });
	if (!parsed)
		errx(EXIT_USAGE, "%s", why);
	cluster->commands = grow(cluster->commands, cluster->nr_commands, sizeof(*command));
	command = &cluster->commands[cluster->nr_commands++];
	command->text = must(strdup(text));
	command->server = server_options(items);
	command->test = must(strdup(*opts.test ? opts.test : "ping"));
	command->measure = measure_of(command->test, &opts);
	command->flow = flow_of(command->test, &opts);
	command->quiet = (krping_given_or(opts.timeout, KRPING_DEFAULT_TIMEOUT) +
			  (krping_given(opts.duration) ? opts.duration : 0)) / 1000.0;
	if (command->measure == MEASURE_NOTHING && !strcmp(command->test, "ping") &&
	    !krping_given(opts.count))
		text_add(&command->text, ",", "count=10");
	json_object_put(items);
}

static bool names_test(const char *items)
{
	char why[KRPING_LINE_LEN];
	struct krping_opts opts;

	return parse(&opts, items, why) && *opts.test;
}

/* Words are items of one command, but a second test starts the next. */
static void add_words(struct cluster *cluster, const struct args *args)
{
	__autofree char *text = NULL;

	for (int i = 0; i < args->nr_words; i++) {
		__autofree char *plain = text_plain(args->words[i]), *items = command_items(plain);

		if (text && names_test(text) && names_test(items)) {
			add_command(cluster, text);
			*text = '\0';
		}
		text_add(&text, ",", "%s", items);
	}
	if (!*text)
		errx(EXIT_USAGE, "the command is empty");
	add_command(cluster, text);
}

void cluster_commands_make(struct cluster *cluster, const struct args *args)
{
	size_t first;

	cluster->words = text_new("%s", "");
	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
		if (!args->nr_words || (!i && cluster->pattern.kind == PATTERN_INCAST))
			add_command(cluster, defaults[i]);
	first = cluster->nr_commands;
	if (args->nr_words)
		add_words(cluster, args);
	for (size_t i = first; i < cluster->nr_commands; i++) {
		__autofree char *word = text_for_shell(cluster->commands[i].text);

		text_add(&cluster->words, "", " %s", word);
	}
}

void cluster_commands_free(struct cluster *cluster)
{
	for (size_t i = 0; i < cluster->nr_commands; i++) {
		free(cluster->commands[i].text);
		free(cluster->commands[i].server);
		free(cluster->commands[i].test);
	}
	free(cluster->commands);
	free(cluster->words);
}
