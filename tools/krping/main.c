// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command line. */
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <signal.h>

#include "krping.h"
#include "lib/number.h"
#include "tools/krping/cmd/check.h"
#include "tools/krping/cmd/cluster.h"
#include "tools/krping/cmd/compare.h"
#include "tools/krping/cmd/page.h"
#include "tools/krping/cmd/plot.h"
#include "tools/krping/cmd/resolve.h"
#include "tools/krping/cmd/run.h"
#include "tools/krping/cmd/show.h"
#include "tools/krping/util/child.h"

static const char help_all[] =
	"Usage: krping run [--json|--csv] [--gbit] COMMAND...\n"
	"       krping check [OPTION...] [DEVICE...]\n"
	"       krping cluster [--hosts LIST] [OPTION...] [COMMAND...]\n"
	"       krping show [--json|--csv|--tap|--junit] [--gbit] [--expect FILE] FILE...\n"
	"       krping compare [--json|--junit] [--threshold PERCENT] [--allow-missing] OLD NEW\n"
	"       krping plot [--output FILE] [--title TEXT] FILE...\n"
	"       krping report [--output FILE] [--title TEXT] [--expect FILE] FILE...\n"
	"\n"
	"run      Run a command of the module's, such as \"server\" on one host and\n"
	"         \"client,addr=HOST,test=write_bw,size=1k..1M\" on another.\n"
	"check    Test every RDMA device, or those named, and sum up.\n"
	"cluster  Test between many hosts, and name those at fault.\n"
	"show     Print records that were saved with --json.\n"
	"compare  Look for what has got worse between two files of records.\n"
	"plot     Draw a sweep, a time series, latencies or a trend.\n"
	"report   Turn result files into one HTML page.\n"
	"\n"
	"\"krping SUBCOMMAND --help\" gives its options and examples.\n"
	"Exit status: 0 pass, 1 fail, 2 bad usage, 4 skip. See krping(8).\n";

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "csv", no_argument, NULL, 'c' },
	{ "tap", no_argument, NULL, 't' },
	{ "junit", no_argument, NULL, 'u' },
	{ "gbit", no_argument, NULL, 'g' },
	{ "peer", required_argument, NULL, 'p' },
	{ "port", required_argument, NULL, 'P' },
	{ "only", required_argument, NULL, 'O' },
	{ "expect", required_argument, NULL, 'e' },
	{ "list", no_argument, NULL, 'l' },
	{ "repeat", required_argument, NULL, 'r' },
	{ "fail-fast", no_argument, NULL, 'f' },
	{ "seed", required_argument, NULL, 's' },
	{ "bundle", required_argument, NULL, 'b' },
	{ "threshold", required_argument, NULL, 'T' },
	{ "allow-missing", no_argument, NULL, 'm' },
	{ "output", required_argument, NULL, 'o' },
	{ "title", required_argument, NULL, 'i' },
	{ "hosts", required_argument, NULL, 'H' },
	{ "hostfile", required_argument, NULL, 'F' },
	{ "rsh", required_argument, NULL, 'R' },
	{ "krping", required_argument, NULL, 'K' },
	{ "sudo", no_argument, NULL, 'S' },
	{ "pattern", required_argument, NULL, 'A' },
	{ "device", required_argument, NULL, 'D' },
	{ "timeout", required_argument, NULL, 'W' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static const struct subcommand {
	const char *name;
	int (*main)(const struct args *args);
	const char *help;
	const char *letters;	/* of its options */
	int least, most;	/* words */
	const char *needs;
} subcommands[] = {
	{ "run", run_main, help_run, "jcg", 1, INT_MAX,
	  "a command, such as loopback,addr=ADDRESS,count=10" },
	{ "check", check_main, help_check, "jctugpPOelrfsb", 0, INT_MAX },
	{ "cluster", cluster_main, help_cluster, "jtugPsTHFRKSADW", 0, INT_MAX },
	{ "agent", agent_main, help_agent, "", 0, 0, "no words" },
	{ "show", show_main, help_show, "jctuge", 1, INT_MAX, "a result file" },
	{ "compare", compare_main, help_compare, "jugTm", 2, 2,
	  "two result files, the old and the new" },
	{ "plot", plot_main, help_plot, "goi", 1, INT_MAX, "a result file" },
	{ "report", page_main, help_page, "goieTm", 1, INT_MAX, "a result file" },
	{}
};

static void set_format(struct args *args, enum format format)
{
	if (args->format && args->format != format)
		errx(EXIT_USAGE, "give only one of --json, --csv, --tap and --junit");
	args->format = format;
}

static double parse_percent(const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || !(value >= 0) || isinf(value) || end[strspn(end, " %")])
		errx(EXIT_USAGE, "--threshold takes a percentage such as 10 or 2.5, not \"%s\"",
		     text);
	return value;
}

static void add_value(struct values *values, const char *value)
{
	values->all = grow(values->all, values->count, sizeof(*values->all));
	values->all[values->count++] = value;
}

/* By the module's rules for a number. */
static u64 parse_number(const char *option, const char *text, u64 least, u64 most)
{
	char buf[KRPING_LINE_LEN];
	struct seq_buf why = krping_text(buf, sizeof(buf));
	u64 value;

	if (!krping_number_parse(text, KRPING_PLAIN, &value) || value < least || value > most)
		errx(EXIT_USAGE, "%s takes a whole number from %llu to %llu, not \"%s\"", option,
		     least, most, text);
	if (krping_number_ambiguous(text, &why))
		errx(EXIT_USAGE, "%s: %s", option, buf);
	return value;
}

static u64 parse_timeout(const char *text)
{
	u64 ms;

	if (!krping_number_parse(text, KRPING_MSECS, &ms) || ms < 1000 || ms > 24 * 3600 * 1000)
		errx(EXIT_USAGE, "--timeout takes a time from 1s to 24h, not \"%s\"", text);
	return ms;
}

static void set_option(struct args *args, int letter)
{
	switch (letter) {
	case 'j':
		return set_format(args, FORMAT_JSON);
	case 'c':
		return set_format(args, FORMAT_CSV);
	case 't':
		return set_format(args, FORMAT_TAP);
	case 'u':
		return set_format(args, FORMAT_JUNIT);
	case 'P':
		args->port = parse_port(optarg);
		return;
	case 'O':
		return add_value(&args->only, optarg);
	case 'e':
		return add_value(&args->expect, optarg);
	case 'H':
		return add_value(&args->hosts, optarg);
	case 'D':
		return add_value(&args->devices, optarg);
	case 'W':
		args->timeout_ms = parse_timeout(optarg);
		return;
	case 'r':
		args->repeat = parse_number("--repeat", optarg, 1, U32_MAX);
		return;
	case 's':
		args->seed = parse_number("--seed", optarg, 0, U64_MAX - 1);
		return;
	case 'T':
		args->threshold = parse_percent(optarg);
		return;
	}
}

static const char *option_name(int letter)
{
	const struct option *option = options;

	while (option->val != letter)
		option++;
	return option->name;
}

/* getopt has named it. If it is one of perftest's or rping's, say what stands for it. */
static void refuse_option(char **argv)
{
	char buf[KRPING_LINE_LEN], flag[] = { '-', optopt, '\0' };
	struct seq_buf advice = krping_text(buf, sizeof(buf));
	const char *argument = argv[optind];

	if (!optopt || starts_with(argv[optind - 1], "--") || optopt == 'o')
		errx(EXIT_USAGE, "see \"krping --help\"");
	if (argument && starts_with(argument, flag))
		argument += strlen(flag);
	if (optopt == 'd' && argv[1] && !strcmp(argv[1], "check"))
		errx(EXIT_USAGE, "check takes its devices as words: krping check %s",
		     argument ?: "DEVICE");
	krping_explain_flag(flag, argument ?: "", &advice);
	errx(EXIT_USAGE, "a test's %s", buf);
}

/* Notes in @given which options there were, by their values; a flag's is "". */
static void parse_options(struct args *args, int argc, char **argv, const char **given)
{
	int letter;

	while ((letter = getopt_long(argc, argv, "ho:", options, NULL)) != -1) {
		const char *value = optarg ?: "";

		if (letter == '?')
			refuse_option(argv);
		if (given[letter] && strcmp(given[letter], value) && !strchr("OeHD", letter))
			errx(EXIT_USAGE, "--%s is given twice, as \"%s\" and as \"%s\"; give one",
			     option_name(letter), given[letter], value);
		set_option(args, letter);
		given[letter] = value;
	}
	args->peer = given['p'];
	args->output = given['o'];
	args->title = given['i'];
	args->allow_missing = given['m'];
	args->gbit = given['g'];
	args->list = given['l'];
	args->fail_fast = given['f'];
	args->has_seed = given['s'];
	args->bundle = given['b'];
	args->has_threshold = given['T'];
	args->hostfile = given['F'];
	args->rsh = given['R'];
	args->krping = given['K'];
	args->sudo = given['S'];
	args->pattern = given['A'];
	args->words = argv + optind;
	args->nr_words = argc - optind;
}

static const struct subcommand *find_subcommand(const char *name)
{
	struct krping_guess guess = { .word = name };
	const struct subcommand *sub;

	for (sub = subcommands; sub->name; sub++) {
		if (!strcmp(name, sub->name))
			return sub;
		krping_guess_try(&guess, sub->name);
	}
	errx(EXIT_USAGE, "there is no subcommand \"%s\"; did you mean \"%s%s\"?", name,
	     strpbrk(name, ",=") ? "run " : guess.best, strpbrk(name, ",=") ? name : "");
}

static void answer(const char *text)
{
	fputs(text, stdout);
	exit(output_flush() ? EXIT_PASS : EXIT_USAGE);
}

static void allow_only(const char **given, const char *letters, const char *command)
{
	const struct option *option;

	for (option = options; option->name; option++)
		if (given[option->val] && !strchr(letters, option->val))
			errx(EXIT_USAGE, "--%s is no option of \"%s\"", option->name, command);
}

static const struct subcommand *parse(struct args *args, int argc, char **argv)
{
	const char *given[CHAR_MAX] = {};
	const struct subcommand *sub;

	parse_options(args, argc, argv, given);
	if (given['V'])
		answer("krping " KRPING_RELEASE "\n");
	/* "krping help [SUBCOMMAND]" is "krping [SUBCOMMAND] --help". */
	if (args->nr_words && !strcmp(*args->words, "help")) {
		given['h'] = *args->words++;
		args->nr_words--;
	}
	if (given['h'])
		answer(args->nr_words ? find_subcommand(*args->words)->help : help_all);
	if (!args->nr_words) {
		fputs(help_all, stderr);
		exit(EXIT_USAGE);
	}
	sub = find_subcommand(*args->words++);
	args->nr_words--;
	allow_only(given, sub->letters, sub->name);
	if (args->list)
		allow_only(given, "lOj", "check --list");
	if (args->nr_words < sub->least || args->nr_words > sub->most)
		errx(EXIT_USAGE, "\"%s\" takes %s", sub->name, sub->needs);
	return sub;
}

int main(int argc, char **argv)
{
	struct args args = { .threshold = 10, .repeat = 1 };
	const struct subcommand *sub;
	int status, fd;

	/* Or, were standard output closed, a file of ours would take its place. */
	for (fd = 0; fd <= 2; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			return EXIT_USAGE;
	signal(SIGCHLD, SIG_DFL);
	sub = parse(&args, argc, argv);
	status = sub->main(&args);
	if (!output_flush())
		status = EXIT_USAGE;
	signals_finish();
	free(args.only.all);
	free(args.expect.all);
	free(args.hosts.all);
	free(args.devices.all);
	return status;
}
