// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command line. */
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <signal.h>

#include "krping.h"
#include "tools/krping/cli.h"

static const char usage[] =
	"Usage: krping run [--json|--csv] COMMAND...\n"
	"       krping check [OPTION...] [DEVICE...]\n"
	"       krping show [--json|--csv|--tap|--junit] [--expect FILE] FILE...\n"
	"       krping compare [--threshold PERCENT] [--allow-missing] OLD NEW\n"
	"       krping plot [--output FILE] [--title TEXT] FILE...\n"
	"\n"
	"run      Run a command of the module's, such as \"server\" on one host and\n"
	"         \"client,addr=HOST,test=write_bw,size=1k..1M\" on another. \"-\" reads\n"
	"         commands from standard input, and \"help\" lists the module's options.\n"
	"check    Test every RDMA device, or those named, and sum up.\n"
	"           --peer HOST, --port N  against \"server,clients=0\" there\n"
	"           --only PREFIX          only cases whose names start so\n"
	"           --expect FILE          these failures are known\n"
	"           --tap, --junit         print an entry for each case\n"
	"           --json, --csv          print the records\n"
	"show     Print records that were saved with --json.\n"
	"compare  Look for new failures, and slowdowns past --threshold (10).\n"
	"plot     Draw bandwidth and latency by size, to an .svg or .png (krping.svg).\n"
	"\n"
	"Exit status: 0 pass, 1 fail, 2 bad usage, 4 skip. See krping(8).\n";

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "csv", no_argument, NULL, 'c' },
	{ "tap", no_argument, NULL, 't' },
	{ "junit", no_argument, NULL, 'u' },
	{ "peer", required_argument, NULL, 'p' },
	{ "port", required_argument, NULL, 'P' },
	{ "only", required_argument, NULL, 'O' },
	{ "expect", required_argument, NULL, 'e' },
	{ "threshold", required_argument, NULL, 'T' },
	{ "allow-missing", no_argument, NULL, 'm' },
	{ "output", required_argument, NULL, 'o' },
	{ "title", required_argument, NULL, 'i' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static const struct subcommand {
	const char *name;
	int (*main)(const struct args *args);
	const char *letters;	/* of its options */
	int least, most;	/* words */
	const char *needs;
} subcommands[] = {
	{ "run", run_main, "jc", 1, INT_MAX, "a command, such as loopback,addr=ADDRESS,count=10" },
	{ "check", check_main, "jctupPOe", 0, INT_MAX },
	{ "show", show_main, "jctue", 1, INT_MAX, "a result file" },
	{ "compare", compare_main, "Tm", 2, 2, "two result files, the old and the new" },
	{ "plot", plot_main, "oi", 1, INT_MAX, "a result file" },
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

static unsigned int parse_port(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || !value || value > U16_MAX)
		errx(EXIT_USAGE, "--port takes 1 to %u, not \"%s\"", U16_MAX, text);
	return value;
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
	case 'p':
		args->peer = optarg;
		return;
	case 'P':
		args->port = parse_port(optarg);
		return;
	case 'O':
		args->only = optarg;
		return;
	case 'e':
		args->expect = optarg;
		return;
	case 'm':
		args->allow_missing = true;
		return;
	case 'T':
		args->threshold = parse_percent(optarg);
		return;
	case 'o':
		args->output = optarg;
		return;
	case 'i':
		args->title = optarg;
		return;
	}
}

/* Notes in @given which options there were. */
static void parse_options(struct args *args, int argc, char **argv, bool *given)
{
	int letter;

	while ((letter = getopt_long(argc, argv, "ho:", options, NULL)) != -1) {
		if (letter == '?')
			errx(EXIT_USAGE, "see \"krping --help\"");
		if (letter == 'h' || letter == 'V') {
			fputs(letter == 'h' ? usage : "krping " KRPING_RELEASE "\n", stdout);
			exit(EXIT_PASS);
		}
		set_option(args, letter);
		given[letter] = true;
	}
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

static const struct subcommand *parse(struct args *args, int argc, char **argv)
{
	bool given[CHAR_MAX] = {};
	const struct subcommand *sub;
	const struct option *option;

	parse_options(args, argc, argv, given);
	if (!args->nr_words || !strcmp(*args->words, "help")) {
		fputs(usage, args->nr_words ? stdout : stderr);
		exit(args->nr_words ? EXIT_PASS : EXIT_USAGE);
	}
	sub = find_subcommand(*args->words++);
	args->nr_words--;
	for (option = options; option->name; option++)
		if (given[option->val] && !strchr(sub->letters, option->val))
			errx(EXIT_USAGE, "--%s is no option of \"%s\"", option->name, sub->name);
	if (args->nr_words < sub->least || args->nr_words > sub->most)
		errx(EXIT_USAGE, "\"%s\" takes %s", sub->name, sub->needs);
	return sub;
}

int main(int argc, char **argv)
{
	struct args args = { .threshold = 10 };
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
	return status;
}
