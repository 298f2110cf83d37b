// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping run: commands in the module's own language. */
#include "tools/krping/cmd/plan.h"
#include "tools/krping/cmd/run.h"
#include "tools/krping/host/command.h"
#include "tools/krping/records/settings.h"
#include "tools/krping/util/child.h"
#include "tools/krping/util/file.h"

const char help_run[] =
	"Usage: krping run [--json|--csv] [--gbit] COMMAND...\n"
	"\n"
	"Run a command of the module's, as root, and print a table of its results.\n"
	"A command is a role (server, client or loopback) and options, with commas or\n"
	"blanks between. \"krping run help\" lists the options and the tests, and \"-\"\n"
	"reads commands from standard input, one a line.\n"
	"\n"
	"  --json  print the records, one a line, for show, compare and plot\n"
	"  --csv   print the records for a spreadsheet\n"
	"  --gbit  give bandwidth in Gbit/s in the table\n"
	"\n"
	"Examples:\n"
	"  krping run server\n"
	"  krping run client,addr=192.0.2.1,validate,count=10\n"
	"  krping run client,addr=192.0.2.1,test=io,duration=1m,interval=1s\n"
	"  krping run --json loopback,addr=192.0.2.1,test=write_bw,size=1k..1M >new.json\n"
	"\n"
	"Exit status: 0 pass, 1 fail, 2 bad usage or a refused command, 4 skip.\n";

struct run {
	struct output out;
	bool explained;		/* the table has shown a reason */
};

static bool has_verb(const char *text)
{
	static const char * const verbs[] = {
		"client", "server", "loopback", "stop", "await", "clear", "help",
	};
	__autofree char *command = command_items(text);
	struct json_object *items = items_parse(command);
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		found |= !!member(items, verbs[i]);
	json_object_put(items);
	return found;
}

/* Words are items of one command, but a second role starts the next. */
static char *command_text(const struct args *args)
{
	bool had_verb = false;
	char *text = NULL;

	if (args->nr_words == 1 && !strcmp(args->words[0], "-"))
		return file_read("-");
	for (int i = 0; i < args->nr_words; i++) {
		bool verb = has_verb(args->words[i]);

		text_add(&text, verb && had_verb ? "\n" : ",", "%s", args->words[i]);
		had_verb |= verb;
	}
	return text;
}

/* From our copy of the module's tables: it would only log them, and only for root. */
static void list(const char *title, bool (*describe)(unsigned int index, struct seq_buf *out))
{
	char buf[KRPING_LINE_LEN];
	struct seq_buf text = krping_text(buf, sizeof(buf));

	puts(title);
	for (unsigned int i = 0; describe(i, &text); i++) {
		int name = strcspn(buf, " ");

		printf("%-15.*s %s\n", name, buf, buf + name + strspn(buf + name, " "));
		text = krping_text(buf, sizeof(buf));
	}
}

static void take(void *context, struct json_object *record)
{
	struct run *run = context;

	output_record(&run->out, record);
	run->explained |= run->out.format == FORMAT_TEXT && record_has_verdict(record) &&
			  verdict_of(record) != KRPING_PASS;
}

static void warn_of_background(const struct plan *plan)
{
	const struct plan_line *line;

	for (line = plan->lines; line < plan->lines + plan->count; line++) {
		__autofree char *item = NULL, *word = NULL;

		if (!line->opts.background || line->awaited)
			continue;
		if (!*line->opts.name) {
			warnx("started in the background; await= would need a name=");
			continue;
		}
		item = text_new("await=%s", line->opts.name);
		word = text_for_shell(item);
		warnx("started in the background; for its verdict: %s run %s",
		      program_invocation_name, word);
	}
}

static int carry_out(const struct host *host, const struct plan *plan, const struct args *args)
{
	struct run run = { .out.format = args->format, .out.table.gbit = args->gbit };
	struct outcome outcome;

	host_need_module(host);
	signals_catch();
	outcome = host_send(host, plan->text, &(struct sink){ take, &run, "running" });
	if (!outcome.refused)
		output_end(&run.out);
	if (outcome.dropped)
		warnx("%llu record%s missing: %s", outcome.dropped,
		      outcome.dropped == 1 ? " is" : "s are",
		      "dropped by \"clear\", past max_results, or while the output was blocked");
	if (!outcome.err || outcome.err == EOPNOTSUPP)
		warn_of_background(plan);
	if (!outcome.err)
		return EXIT_PASS;
	if (outcome.refused || outcome.dropped || !run.explained)
		warnx("%s", outcome.why);
	if (outcome.refused)
		return EXIT_USAGE;
	return outcome.err == EOPNOTSUPP ? EXIT_SKIP : EXIT_FAIL;
}

int run_main(const struct args *args)
{
	__autofree char *text = command_text(args);
	int status = EXIT_PASS;
	struct plan plan;

	if (strlen(text) > KRPING_MAX_WRITE)
		errx(EXIT_USAGE, "the commands are longer than 64 KiB");
	plan_make(&plan, text);
	if (!plan.count) {
		warnx("there is no command to run");
		status = EXIT_USAGE;
	} else if (plan.count == 1 && plan.lines->opts.verb == KRPING_HELP) {
		list("Verbs and options:", krping_opts_help);
		list("\nTests:", krping_tests_help);
	} else {
		status = carry_out(&local_host, &plan, args);
	}
	plan_free(&plan);
	return status;
}
