// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What has changed in one measurement: over all its repeats, and for each of its hosts. */
#include <math.h>

#include "tools/krping/records/judge.h"

/* With fewer repeats, their range says little about the noise. */
#define SOME_REPEATS	3
#define MANY_REPEATS	5

/* Between identical runs a tail often differs threefold, so less takes many repeats to show. */
#define TAIL_LEAP	5
#define TAIL_SHIFT	2
#define LONE_LEAP	4

/* Hosts that differ by more do so by their make, and not by chance. */
#define HOSTS_NOISE	2

/* The share that is lost must double, and grow by this many percent of what was sent. */
#define LOSS_RISE	1

static const struct tail {
	enum figure figure;
	const char *name;
	double each, total;	/* the iterations that it takes in a repeat, and in all of them */
} tails[] = {
	{ P99,	"p99",		1000,	1000 },
	{ P999,	"p99.9",	10000,	30000 },
};

struct trial {
	const struct judge *judge;
	u32 hosts;			/* 0 for all together */
	struct repeats sides[SIDES];
	const struct sample *crowd;	/* for @hosts: each old figure over all hosts */
	bool stranger;			/* @hosts are only in the new file */
};

static bool is_rate(enum figure figure)
{
	return figure == BYTES_PER_S || figure == MSGS_PER_S;
}

static struct sample sample_in(const struct repeats *repeats, enum figure figure)
{
	if (!repeats->count)
		return (struct sample){ .median = NAN };
	return sample_of(&repeats->first->figures[figure], repeats->count, sizeof(struct result));
}

static double worst_of(const struct sample *sample, enum figure figure)
{
	return is_rate(figure) ? sample->least : sample->most;
}

static double spread_of(const struct sample *sample)
{
	return sample->least ? sample->most / sample->least : INFINITY;
}

/* Whether @new is worse than @old by more than @factor, and by more than the threshold. */
static bool is_worse(const struct trial *t, enum figure which, double old, double new,
		     double factor)
{
	double threshold = t->judge->threshold;

	if (is_rate(which))
		return new * factor < old && 100 * (old - new) > threshold * old;
	return new > old * factor && 100 * (new - old) > threshold * old;
}

static struct row row_of(const struct trial *t, enum figure which)
{
	return (struct row){
		.finding = SAME, .hosts = t->hosts, .figure = which,
		.sides = { t->sides[OLD], t->sides[NEW] },
		.samples[OLD] = t->stranger ? t->crowd[which] : sample_in(&t->sides[OLD], which),
		.samples[NEW] = sample_in(&t->sides[NEW], which),
	};
}

/* Of a single host, only what is worse is news. */
static void tell(const struct trial *t, const struct row *row)
{
	if (!t->hosts || row->finding <= NOT_RUN)
		t->judge->tell(t->judge->context, row);
}

/* The median hides one slow client of a host's many, and a stall that comes now and then. */
static void judge_worst(const struct trial *t, struct row row)
{
	struct sample *old = &row.samples[OLD], *new = &row.samples[NEW];

	if (old->count < SOME_REPEATS ||
	    !is_worse(t, row.figure, worst_of(old, row.figure), worst_of(new, row.figure),
		      LONE_LEAP * spread_of(old)))
		return;
	*old = (struct sample){ 1, worst_of(old, row.figure) };
	*new = (struct sample){ 1, worst_of(new, row.figure) };
	row.aspect = "worst repeat";
	row.finding = SLOWER;
	tell(t, &row);
}

/* Clients share a server unevenly, so one of them must fall by more than they differed. */
static bool host_is_slower(const struct trial *t, const struct row *row)
{
	const struct sample *old = &row->samples[OLD];
	double noise = spread_of(old->count >= SOME_REPEATS ? old : &t->crowd[row->figure]);
	double from = t->stranger ? worst_of(old, row->figure) : old->median;

	noise = fmin(noise, HOSTS_NOISE);
	return is_worse(t, row->figure, is_rate(row->figure) ? from / noise : from * noise,
			row->samples[NEW].median, 1);
}

static enum finding median_finding(const struct trial *t, const struct row *row)
{
	double old = row->samples[OLD].median, new = row->samples[NEW].median;

	if (t->hosts)
		return host_is_slower(t, row) ? SLOWER : SAME;
	if (is_worse(t, row->figure, old, new, 1))
		return SLOWER;
	return 100 * fabs(new - old) > t->judge->threshold * old ? FASTER : SAME;
}

/* Returns whether both files have that figure. */
static bool judge_median(const struct trial *t, enum figure which, bool several_hosts)
{
	struct row row = row_of(t, which);

	if (!row.samples[OLD].count || !row.samples[NEW].count)
		return false;
	row.finding = median_finding(t, &row);
	tell(t, &row);
	if (row.finding != SLOWER && !several_hosts)
		judge_worst(t, row);
	return true;
}

static bool shows_tail(const struct repeats *repeats, const struct tail *tail)
{
	double total = 0;
	size_t i;

	for (i = 0; i < repeats->count; i++)
		if (repeats->first[i].figures[ITERS] >= tail->each)
			total += repeats->first[i].figures[ITERS];
	return total >= tail->total;
}

/* Over the repeats that are long enough to have one. */
static struct sample tail_sample(const struct repeats *repeats, const struct tail *tail)
{
	float *values = must(calloc(repeats->count, sizeof(*values)));
	struct sample sample;
	size_t i, n = 0;

	for (i = 0; i < repeats->count; i++)
		if (repeats->first[i].figures[ITERS] >= tail->each)
			values[n++] = repeats->first[i].figures[tail->figure];
	sample = sample_of(values, n, sizeof(*values));
	free(values);
	return sample;
}

/* The worst that is usual: one repeat that was disturbed must not excuse all that follow. */
static double usual_most(const struct sample *old)
{
	return old->count >= SOME_REPEATS ? old->most_but_one : old->most;
}

static void judge_tail(const struct trial *t, const struct tail *tail)
{
	struct row row = {
		.finding = SLOWER, .hosts = t->hosts, .figure = tail->figure, .aspect = tail->name,
	};
	const struct sample *old = &row.samples[OLD], *new = &row.samples[NEW];
	bool leapt, shifted;

	if (!shows_tail(&t->sides[OLD], tail) || !shows_tail(&t->sides[NEW], tail))
		return;
	row.samples[OLD] = tail_sample(&t->sides[OLD], tail);
	row.samples[NEW] = tail_sample(&t->sides[NEW], tail);
	if (!old->count || !new->count)
		return;
	/* Of two new repeats, the median is half of one that was disturbed. */
	if (new->count < SOME_REPEATS)
		leapt = is_worse(t, tail->figure, old->most, new->least, TAIL_LEAP);
	else
		leapt = is_worse(t, tail->figure, old->most, new->median, TAIL_LEAP) ||
			is_worse(t, tail->figure, usual_most(old), new->least, TAIL_LEAP);
	shifted = min(old->count, new->count) >= MANY_REPEATS &&
		  is_worse(t, tail->figure, old->most, new->least, TAIL_SHIFT);
	if (leapt || shifted)
		tell(t, &row);
}

static void judge_loss(const struct trial *t)
{
	struct row row = row_of(t, LOSS);

	row.finding = LOSES_MORE;
	row.aspect = "lost";
	if (row.samples[OLD].count &&
	    row.samples[NEW].median > 2 * usual_most(&row.samples[OLD]) + LOSS_RISE)
		tell(t, &row);
}

static enum pace pace_of(const struct repeats *repeats)
{
	size_t i;

	for (i = 0; i < repeats->count; i++)
		if (repeats->first[i].verdict == KRPING_PASS)
			return repeats->first[i].pace;
	return BY_NOTHING;
}

static void judge_figures(const struct trial *t, enum pace by, bool several_hosts)
{
	size_t i;

	if (by == BY_NOTHING)
		return;
	judge_median(t, P50, several_hosts);
	if (by != BY_LATENCY &&
	    !judge_median(t, by == BY_RATE ? MSGS_PER_S : BYTES_PER_S, several_hosts))
		judge_median(t, by == BY_RATE ? BYTES_PER_S : MSGS_PER_S, several_hosts);
	for (i = 0; i < ARRAY_SIZE(tails); i++)
		judge_tail(t, &tails[i]);
	judge_loss(t);
}

/* Takes the repeats of @hosts off the front of @rest. */
static struct repeats take_hosts(struct repeats *rest, u32 hosts)
{
	struct repeats taken = { rest->first };

	while (rest->count && rest->first->hosts == hosts) {
		rest->first++;
		rest->count--;
		taken.count++;
	}
	return taken;
}

/* Moves @t on to the next hosts of either side; false after the last. */
static bool next_hosts(struct trial *t, struct repeats rest[SIDES])
{
	enum side side;

	t->hosts = U32_MAX;
	for (side = OLD; side < SIDES; side++) {
		take_hosts(&rest[side], 0);
		if (rest[side].count)
			t->hosts = min(t->hosts, rest[side].first->hosts);
	}
	for (side = OLD; side < SIDES; side++)
		t->sides[side] = take_hosts(&rest[side], t->hosts);
	t->stranger = !t->sides[OLD].count;
	return t->hosts != U32_MAX;
}

static size_t count_hosts(struct repeats rest)
{
	size_t count = 0;

	for (take_hosts(&rest, 0); rest.count; take_hosts(&rest, rest.first->hosts))
		count++;
	return count;
}

/* Hosts that have only changed their addresses are not missing, so they are counted. */
static void judge_hosts(const struct judge *judge, const struct pair *pair, bool fewer)
{
	struct repeats rest[SIDES] = { pair->sides[OLD], pair->sides[NEW] };
	bool had_failures = repeats_with(&pair->sides[OLD], KRPING_FAIL);
	enum pace pace = pace_of(&pair->sides[OLD]);
	struct sample crowd[FIGURES];
	struct trial t = { judge, .crowd = crowd };
	enum figure figure;

	for (figure = 0; figure < FIGURES; figure++)
		crowd[figure] = sample_in(&pair->sides[OLD], figure);
	while (next_hosts(&t, rest)) {
		struct row row = { .hosts = t.hosts, .sides = { t.sides[OLD], t.sides[NEW] } };

		judge_verdicts(judge->digest, &row);
		if ((row.finding != MISSING || fewer) && !(t.stranger && had_failures))
			tell(&t, &row);
		judge_figures(&t, pace, false);
	}
}

/* Tells of at least one row. */
void judge_pair(const struct judge *judge, const struct pair *pair)
{
	struct trial all = { judge, .sides = { pair->sides[OLD], pair->sides[NEW] } };
	struct row row = { .sides = { pair->sides[OLD], pair->sides[NEW] } };
	size_t old_hosts = count_hosts(pair->sides[OLD]), new_hosts = count_hosts(pair->sides[NEW]);
	bool several_hosts = old_hosts && new_hosts && max(old_hosts, new_hosts) > 1;

	judge_verdicts(judge->digest, &row);
	tell(&all, &row);
	judge_figures(&all, pace_of(&pair->sides[OLD]), several_hosts);
	if (several_hosts)
		judge_hosts(judge, pair, new_hosts < old_hosts);
}
