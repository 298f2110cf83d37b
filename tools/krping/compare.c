// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping compare: what has changed between two result files. */
#include <math.h>

#include "tools/krping/match.h"

#define FEW_ITERATIONS	100

enum finding {
	SAME,
	NEW_FAILURE,
	SLOWER,
	FASTER,
	FIXED,
	STILL_FAILS,
	NOW_RUNS,
	NOT_RUN,
	ONLY_OLD,
	ONLY_NEW,
	NEVER_RAN,
	FINDINGS,
};

static const struct {
	const char *mark, *total;
} findings[FINDINGS] = {
	[SAME]		= { "",			"unchanged" },
	[NEW_FAILURE]	= { "NEW FAILURE",	"newly failing" },
	[SLOWER]	= { "SLOWER",		"slower" },
	[FASTER]	= { "faster",		"faster" },
	[FIXED]		= { "fixed",		"fixed" },
	[STILL_FAILS]	= { "still fails",	"still failing" },
	[NOW_RUNS]	= { "now runs",		"now running" },
	[NOT_RUN]	= { "no longer runs",	"no longer running" },
	[ONLY_OLD]	= { "only in old",	"only in old" },
	[ONLY_NEW]	= { "only in new",	"only in new" },
	[NEVER_RAN]	= { "",			"run in neither" },
};

struct figure {
	const char *field, *unit;
	double scale;
	bool lower_is_better;
};

static const struct figure latency = { "lat_ns/p50", "µs", 1e3, true };
static const struct figure bandwidth = { "bytes_per_s", "MiB/s", MIB };
static const struct figure rate = { "msgs_per_s", "msgs/s", 1 };

struct comparison {
	double threshold;
	struct grid grid;
	unsigned int tally[FINDINGS];
	char *reasons;
};

static size_t count(struct json_object *records, enum krping_verdict verdict)
{
	size_t i, n = 0;

	for (i = 0; records && i < list_len(records); i++)
		n += verdict_of(list_item(records, i)) == verdict;
	return n;
}

/* One failure among repeats is a failure. */
static enum krping_verdict verdict_over(struct json_object *records)
{
	if (count(records, KRPING_FAIL))
		return KRPING_FAIL;
	if (count(records, KRPING_PASS))
		return KRPING_PASS;
	return count(records, KRPING_SKIP) ? KRPING_SKIP : KRPING_STOPPED;
}

static char *verdict_cell(struct json_object *records)
{
	enum krping_verdict verdict = verdict_over(records);

	if (!records)
		return text_new("-");
	if (list_len(records) == 1)
		return text_new("%s", krping_verdict_names[verdict]);
	return text_new("%s (%zu of %zu)", krping_verdict_names[verdict], count(records, verdict),
			list_len(records));
}

/* The spread is half the range, against the median. */
static char *figure_cell(const struct sample *sample, const struct figure *figure)
{
	char *text = text_figure(sample->median / figure->scale);

	text_add(&text, " ", "%s", figure->unit);
	if (sample->count > 1)
		text_add(&text, " ", "±%.1f%% (%zu)", sample->median ?
			 50 * (sample->most - sample->least) / sample->median : 0, sample->count);
	return text;
}

/* Takes over the three cells. */
static void add_row(struct comparison *c, const struct pair *pair, enum finding finding,
		    char *old, char *new, char *change)
{
	char *note = text_new("%s", findings[finding].mark);

	if (pair->changes)
		text_add(&note, " ", "(%s)", pair->changes);
	grid_add(&c->grid, text_plain(pair->label));
	grid_add(&c->grid, old);
	grid_add(&c->grid, new);
	grid_add(&c->grid, change);
	grid_add(&c->grid, note);
}

/* Returns @worst, or what this figure shows if that is worse. */
static enum finding judge_figure(struct comparison *c, const struct pair *pair,
				 const struct figure *figure, enum finding worst)
{
	struct sample old = sample_of(pair->records[OLD], figure->field);
	struct sample new = sample_of(pair->records[NEW], figure->field);
	double gain = 100 * (new.median - old.median);
	double loss = figure->lower_is_better ? gain : -gain;
	enum finding finding = SAME;

	if (!old.count || !new.count)
		return worst;
	if (fabs(loss) > c->threshold * old.median)
		finding = loss > 0 ? SLOWER : FASTER;
	add_row(c, pair, finding, figure_cell(&old, figure), figure_cell(&new, figure),
		old.median ? text_new("%+.1f%%", gain / old.median) : text_new("-"));
	return worst == SLOWER || finding == SAME ? worst : finding;
}

static bool both_have(const struct pair *pair, const struct figure *figure)
{
	return sample_of(pair->records[OLD], figure->field).count &&
	       sample_of(pair->records[NEW], figure->field).count;
}

/* Such as the pings of "krping check", whose time is noise. */
static bool only_checks_data(struct json_object *record)
{
	struct json_object *items = items_parse(string_of(record, "options"));
	bool brief = member(items, "validate") && number_of(record, "iters") < FEW_ITERATIONS;

	json_object_put(items);
	return brief;
}

static enum finding judge_figures(struct comparison *c, const struct pair *pair)
{
	/* These are not about bytes: the lengths of "fr" even follow the seed. */
	static const char * const by_rate[] = { "fr", "txn", "conn", NULL };
	const char *test = string_of(list_item(pair->records[OLD], 0), "test");
	enum finding worst;

	if (only_checks_data(list_item(pair->records[OLD], 0)))
		return SAME;
	worst = judge_figure(c, pair, &latency, SAME);
	if (strstr(test, "_lat"))
		return worst;
	if (both_have(pair, &bandwidth) && !(among(test, by_rate) && both_have(pair, &rate)))
		return judge_figure(c, pair, &bandwidth, worst);
	return judge_figure(c, pair, &rate, worst);
}

static enum finding judge_verdicts(const struct pair *pair)
{
	enum krping_verdict old = verdict_over(pair->records[OLD]);
	enum krping_verdict new = verdict_over(pair->records[NEW]);

	if (new == KRPING_FAIL)
		return old == KRPING_FAIL ? STILL_FAILS : NEW_FAILURE;
	if (!pair->records[OLD] || !pair->records[NEW])
		return pair->records[OLD] ? ONLY_OLD : ONLY_NEW;
	if (new == KRPING_PASS)
		return old == KRPING_PASS ? SAME : old == KRPING_FAIL ? FIXED : NOW_RUNS;
	return old == KRPING_PASS || old == KRPING_FAIL ? NOT_RUN : NEVER_RAN;
}

static void note_reason(struct comparison *c, const struct pair *pair)
{
	struct json_object *records = pair->records[NEW];
	char *line, *plain;
	size_t i = 0;

	while (verdict_of(list_item(records, i)) != KRPING_FAIL)
		i++;
	line = text_new("%s: %s", pair->label, string_of(list_item(records, i), "reason"));
	plain = text_plain(line);
	text_add(&c->reasons, "\n", "%s", plain);
	free(plain);
	free(line);
}

static void judge(struct comparison *c, const struct pair *pair)
{
	enum finding finding = judge_verdicts(pair);

	if (finding == SAME)
		finding = judge_figures(c, pair);
	else if (finding != NEVER_RAN && finding != STILL_FAILS)
		add_row(c, pair, finding, verdict_cell(pair->records[OLD]),
			verdict_cell(pair->records[NEW]), text_new("%s", ""));
	if (finding == NEW_FAILURE)
		note_reason(c, pair);
	c->tally[finding]++;
}

static void print_findings(struct comparison *c)
{
	char *totals = NULL;
	enum finding finding;
	bool rows = c->grid.count > strlen(c->grid.align);

	if (rows) {
		grid_print(&c->grid);
		putchar('\n');
	}
	grid_free(&c->grid);
	if (c->reasons)
		printf("%s\n\n", c->reasons);
	for (finding = 0; finding < FINDINGS; finding++)
		if (c->tally[finding])
			text_add(&totals, ", ", "%u %s", c->tally[finding],
				 findings[finding].total);
	printf("%s; the threshold is %g%%\n", totals, c->threshold);
	fflush(stdout);
	free(totals);
	free(c->reasons);
}

static int status_of(const unsigned int *tally)
{
	if (tally[NEW_FAILURE] || tally[SLOWER])
		return EXIT_FAIL;
	if (tally[SAME] || tally[FASTER] || tally[FIXED] || tally[STILL_FAILS])
		return EXIT_PASS;
	warnx("nothing was compared: no test has run to a pass or a failure in both files");
	return EXIT_SKIP;
}

int compare_main(const struct args *args)
{
	static const char * const titles[] = { "test", "old", "new", "change", "" };
	struct comparison c = { .threshold = args->threshold, .grid.align = "lrrrl" };
	struct json_object *files[SIDES];
	struct pairs pairs;
	size_t i;

	for (i = 0; i < SIDES; i++) {
		files[i] = records_read(args->words[i]);
		if (!list_len(files[i]))
			errx(EXIT_USAGE, "there is nothing to compare");
	}
	pairs = pairs_match(files);
	for (i = 0; i < ARRAY_SIZE(titles); i++)
		grid_add(&c.grid, text_new("%s", titles[i]));
	for (i = 0; i < pairs.count; i++)
		judge(&c, &pairs.all[i]);
	print_findings(&c);
	pairs_free(&pairs);
	json_object_put(files[OLD]);
	json_object_put(files[NEW]);
	return status_of(c.tally);
}
