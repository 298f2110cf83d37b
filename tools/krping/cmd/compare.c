// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping compare: what has changed between two result files. */
#include "tools/krping/cmd/compare.h"
#include "tools/krping/format/grid.h"
#include "tools/krping/records/judge.h"

#define ALIGN	"lrrrl"
#define COLUMNS	(sizeof(ALIGN) - 1)

const char help_compare[] =
	"Usage: krping compare [--threshold PERCENT] [--allow-missing] OLD NEW\n"
	"\n"
	"Look for what has got worse: failures that are new, other or more frequent;\n"
	"slower medians, tails and hosts; lost datagrams; and tests that no longer run.\n"
	"\n"
	"  --threshold PERCENT  how much slower a median may be (10)\n"
	"  --allow-missing      tests that passed may be missing, skipped or stopped\n"
	"\n"
	"Examples:\n"
	"  krping compare old.json new.json\n"
	"  krping compare --threshold 25 --allow-missing nightly.json quick.json\n"
	"\n"
	"Exit status: 0 nothing is worse, 1 something is, 2 bad usage or a broken or\n"
	"torn file, 4 no test ran in both files.\n";

static const struct {
	const char *mark, *total;
} findings[FINDINGS] = {
	[WRONG_DATA]	= { "WRONG DATA",	"now with wrong data" },
	[NEW_FAILURE]	= { "NEW FAILURE",	"newly failing" },
	[OTHER_FAILURE]	= { "OTHER FAILURE",	"failing in another way" },
	[FAILS_MORE]	= { "FAILS MORE OFTEN",	"failing more often" },
	[SLOWER]	= { "SLOWER",		"slower" },
	[LOSES_MORE]	= { "LOSES MORE",	"losing more" },
	[MISSING]	= { "MISSING",		"missing" },
	[NOT_RUN]	= { "NOT RUN",		"skipped or stopped" },
	[FIXED]		= { "fixed",		"fixed" },
	[STILL_FAILS]	= { "",			"still failing" },
	[FASTER]	= { "faster",		"faster" },
	[SAME]		= { "",			"unchanged" },
	[NOW_RUNS]	= { "now runs",		"now running" },
	[ONLY_OLD]	= { "only in old",	"only in old" },
	[ONLY_NEW]	= { "only in new",	"only in new" },
	[NEVER_RAN]	= { "",			"run in neither" },
};

static const struct {
	const char *name;
	double scale;
} units[METRICS] = {
	[BYTES_PER_S]	= { "MiB/s",	MIB },
	[MSGS_PER_S]	= { "msgs/s",	1 },
	[P50]		= { "µs",	1e3 },
	[P99]		= { "µs",	1e3 },
	[P999]		= { "µs",	1e3 },
	[LOSS]		= { "%",	1 },
};

/* The rows would take more memory than the records, so each pass makes them anew. */
enum pass {
	MEASURE,
	PRINT_ROWS,
	PRINT_REASONS,
};

struct comparison {
	struct digest digest;
	struct pairs pairs;
	double threshold;
	bool allow_missing;

	enum pass pass;
	const struct pair *pair;
	enum finding worst;		/* of the pair so far */

	int widths[COLUMNS];
	bool has_rows, has_reasons, compared;
	unsigned int tally[FINDINGS];
};

static bool is_absence(enum finding finding)
{
	return finding == MISSING || finding == NOT_RUN;
}

/* A failure among repeats shows before a pass, and so does what kept one from running. */
static enum krping_verdict verdict_shown(const struct row *row, enum side side)
{
	const struct repeats *repeats = &row->sides[side];

	if (side == NEW && row->failure)
		return row->failure->verdict;
	if (repeats_with(repeats, KRPING_FAIL))
		return KRPING_FAIL;
	if (repeats_with(repeats, KRPING_PASS))
		return KRPING_PASS;
	return repeats_with(repeats, KRPING_SKIP) ? KRPING_SKIP : KRPING_STOPPED;
}

/* For a failure that has changed: the new one's errno, and the first old one's. */
static u32 errno_shown(const struct row *row, enum side side)
{
	const struct result *r = row->sides[OLD].first;

	if (side == NEW)
		return row->failure->error;
	while (r->verdict != KRPING_FAIL)
		r++;
	return r->error;
}

static char *verdict_cell(const struct comparison *c, const struct row *row, enum side side)
{
	const struct repeats *repeats = &row->sides[side];
	enum krping_verdict verdict = verdict_shown(row, side);
	bool by_errno = row->finding == WRONG_DATA || row->finding == OTHER_FAILURE;
	u32 error = by_errno ? errno_shown(row, side) : 0;
	size_t i, alike = 0;
	char *text;

	if (!repeats->count)
		return text_new("-");
	for (i = 0; i < repeats->count; i++)
		alike += repeats->first[i].verdict == verdict &&
			 (!by_errno || repeats->first[i].error == error);
	text = text_plain(error ? text_at(&c->digest, error) : krping_verdict_names[verdict]);
	if (repeats->count > 1)
		text_add(&text, " ", "(%zu of %zu)", alike, repeats->count);
	return text;
}

/* The spread is half the range, against the median. */
static char *metric_cell(const struct row *row, enum side side)
{
	const struct sample *sample = &row->samples[side];
	char *text = text_number(sample->median / units[row->metric].scale);

	text_add(&text, " ", "%s", units[row->metric].name);
	if (sample->count > 1)
		text_add(&text, " ", "±%.1f%% (%zu)", sample->median ?
			 50 * (sample->most - sample->least) / sample->median : 0, sample->count);
	return text;
}

static char *change_cell(const struct row *row)
{
	double old = row->samples[OLD].median, new = row->samples[NEW].median;

	return old ? text_new("%+.1f%%", 100 * (new - old) / old) : text_new("-");
}

static char *label_cell(const struct comparison *c, const struct row *row)
{
	__autofree char *label = pair_label(&c->digest, c->pair);

	if (row->hosts)
		text_add(&label, " ", "%s", text_at(&c->digest, row->hosts));
	if (row->aspect)
		text_add(&label, ", ", "%s", row->aspect);
	return text_plain(label);
}

static char *note_cell(const struct comparison *c, const struct row *row)
{
	__autofree char *changes = pair_changes(&c->digest, c->pair);
	char *note;
	const char *mark = findings[row->finding].mark;

	/* Capitals are for what fails the comparison. */
	if (c->allow_missing && is_absence(row->finding))
		mark = row->finding == MISSING ? "missing" : "not run";
	note = text_new("%s", mark);
	if (changes)
		text_add(&note, " ", "(%s)", changes);
	return note;
}

static void put_row(struct comparison *c, const struct row *row)
{
	char *cells[COLUMNS];

	cells[0] = label_cell(c, row);
	if (row->metric == METRICS) {
		cells[1] = verdict_cell(c, row, OLD);
		cells[2] = verdict_cell(c, row, NEW);
		cells[3] = text_new("%s", "");
	} else {
		cells[1] = metric_cell(row, OLD);
		cells[2] = metric_cell(row, NEW);
		cells[3] = change_cell(row);
	}
	/* Nothing follows it, so it needs no width. */
	cells[4] = c->pass == MEASURE ? text_new("%s", "") : note_cell(c, row);
	if (c->pass == MEASURE)
		grid_measure(ALIGN, c->widths, cells);
	else
		grid_print_row(ALIGN, c->widths, cells);
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		free(cells[i]);
	c->has_rows = true;
}

static void take_row(void *context, const struct row *row)
{
	struct comparison *c = context;
	bool explained = row->failure && !(c->allow_missing && is_absence(row->finding));

	c->worst = min(c->worst, row->finding);
	c->has_reasons |= explained;
	c->compared |= row->finding >= FIXED && row->finding <= SAME;
	if (c->pass == PRINT_REASONS && explained) {
		__autofree char *label = label_cell(c, row);

		print_line("%s: %s", label, text_at(&c->digest, row->failure->reason));
	} else if (c->pass != PRINT_REASONS &&
		   (row->metric != METRICS || *findings[row->finding].mark)) {
		put_row(c, row);
	}
}

static void run_pass(struct comparison *c, enum pass pass)
{
	struct judge judge = { &c->digest, c->threshold, take_row, c };

	c->pass = pass;
	for (c->pair = c->pairs.all; c->pair < c->pairs.all + c->pairs.count; c->pair++) {
		c->worst = FINDINGS;
		judge_pair(&judge, c->pair);
		c->tally[c->worst] += pass == MEASURE;
	}
}

static void print_findings(struct comparison *c)
{
	static char * const titles[] = { "test", "old", "new", "change", "" };
	__autofree char *totals = NULL;

	grid_measure(ALIGN, c->widths, titles);
	run_pass(c, MEASURE);
	if (c->has_rows) {
		grid_print_row(ALIGN, c->widths, titles);
		run_pass(c, PRINT_ROWS);
		putchar('\n');
	}
	if (c->has_reasons) {
		run_pass(c, PRINT_REASONS);
		putchar('\n');
	}
	for (enum finding finding = 0; finding < FINDINGS; finding++)
		if (c->tally[finding])
			text_add(&totals, ", ", "%u %s", c->tally[finding],
				 findings[finding].total);
	printf("%s; the threshold is %g%%\n", totals, c->threshold);
	output_flush();
}

static int status_of(const struct comparison *c)
{
	enum finding worst = 0;

	while (!c->tally[worst])
		worst++;
	if (c->digest.torn)
		return EXIT_USAGE;
	if (worst < MISSING)
		return EXIT_FAIL;
	if (is_absence(worst) && !c->allow_missing) {
		warnx("tests that passed have not run; if that is meant, give --allow-missing");
		return EXIT_FAIL;
	}
	if (c->compared)
		return EXIT_PASS;
	warnx("nothing was compared: no test has run to a pass or a failure in both files");
	return EXIT_SKIP;
}

int compare_main(const struct args *args)
{
	struct comparison c = {
		.threshold = args->threshold, .allow_missing = args->allow_missing,
	};
	int status;

	digest_read(&c.digest, args->words);
	c.pairs = pairs_match(&c.digest);
	print_findings(&c);
	status = status_of(&c);
	free(c.pairs.all);
	digest_free(&c.digest);
	return status;
}
