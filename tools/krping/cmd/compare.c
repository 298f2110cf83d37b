// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping compare: what has changed between two result files. */
#include "tools/krping/cmd/compare.h"
#include "tools/krping/format/comparison.h"

const char help_compare[] =
	"Usage: krping compare [OPTION...] OLD NEW\n"
	"\n"
	"Look for what has got worse: failures that are new, other or more frequent;\n"
	"slower medians, tails and hosts; lost datagrams; and tests that no longer run.\n"
	"\n"
	"  --threshold PERCENT  how much slower a median may be (10)\n"
	"  --allow-missing      tests that passed may be missing, skipped or stopped\n"
	"  --gbit               give bandwidth in Gbit/s\n"
	"  --json               print one object, with every row\n"
	"  --junit              print a case for each measurement\n"
	"\n"
	"Examples:\n"
	"  krping compare old.json new.json\n"
	"  krping compare --threshold 25 --allow-missing nightly.json quick.json\n"
	"  krping compare --junit last-week.json this-week.json >report.xml\n"
	"\n"
	"Exit status: 0 nothing is worse, 1 something is, 2 bad usage or a broken or\n"
	"torn file, 4 no test ran in both files.\n";

static enum finding worst_of(const struct comparison *c)
{
	enum finding worst = 0;

	while (!c->tally[worst])
		worst++;
	return worst;
}

static int status_of(const struct comparison *c)
{
	if (c->digest.torn)
		return EXIT_USAGE;
	if (change_fails(&c->view, worst_of(c)))
		return EXIT_FAIL;
	return c->compared ? EXIT_PASS : EXIT_SKIP;
}

static void explain(const struct comparison *c, int status)
{
	if (status == EXIT_FAIL && change_is_absence(worst_of(c)))
		warnx("tests that passed have not run; if that is meant, give --allow-missing");
	if (status == EXIT_SKIP)
		warnx("nothing was compared: no test has run to a pass or a failure in both files");
}

static void print_junit(struct comparison *c, const struct args *args)
{
	__autofree char *old = text_for_shell(args->words[OLD]);
	__autofree char *new = text_for_shell(args->words[NEW]);
	__autofree char *command = text_new("krping compare --threshold %g", c->threshold);

	text_add(&command, " ", "%s", args->allow_missing ? "--allow-missing" : "");
	text_add(&command, " ", "-- %s %s", old, new);
	comparison_junit(c, command);
}

int compare_main(const struct args *args)
{
	struct comparison c = {
		.threshold = args->threshold,
		.view = { &c.digest, .allow_missing = args->allow_missing, .gbit = args->gbit },
	};
	int status;

	digest_read(&c.digest, args->words);
	c.pairs = pairs_match(&c.digest);
	comparison_tally(&c);
	status = status_of(&c);
	if (args->format == FORMAT_JSON)
		comparison_json(&c, status);
	else if (args->format == FORMAT_JUNIT)
		print_junit(&c, args);
	else
		comparison_text(&c);
	output_flush();
	explain(&c, status);
	free(c.pairs.all);
	digest_free(&c.digest);
	return status;
}
