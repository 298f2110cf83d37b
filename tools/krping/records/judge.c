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
	enum metric metric;
	const char *name;
	double each, total;	/* the iterations that it takes in a repeat, and in all of them */
} tails[] = {
	{ P99,	"p99",		1000,	1000 },
	{ P999,	"p99.9",	10000,	30000 },
};

struct subset {
	const struct judge *judge;
	u32 hosts;			/* 0 for all together */
	struct repeats sides[SIDES];
	const struct sample *all_hosts;	/* for @hosts: each old metric over all hosts */
	bool is_new;			/* @hosts are only in the new file */
};

static bool is_rate(enum metric metric)
{
	return metric == BYTES_PER_S || metric == MSGS_PER_S;
}

static struct sample sample_in(const struct repeats *repeats, enum metric metric)
{
	if (!repeats->count)
		return (struct sample){ .median = NAN };
	return sample_of(&repeats->first->metrics[metric], repeats->count, sizeof(struct result));
}

static double worst_of(const struct sample *sample, enum metric metric)
{
	return is_rate(metric) ? sample->least : sample->most;
}

static double spread_of(const struct sample *sample)
{
	return sample->least ? sample->most / sample->least : INFINITY;
}

/* Whether @new is worse than @old by more than @factor, and by more than the threshold. */
static bool is_worse(const struct subset *s, enum metric which, double old, double new,
		     double factor)
{
	double threshold = s->judge->threshold;

	if (is_rate(which))
		return new * factor < old && 100 * (old - new) > threshold * old;
	return new > old * factor && 100 * (new - old) > threshold * old;
}

static struct row row_of(const struct subset *s, enum metric which)
{
	return (struct row){
		.finding = SAME, .hosts = s->hosts, .metric = which,
		.sides = { s->sides[OLD], s->sides[NEW] },
		.samples[OLD] = s->is_new ? s->all_hosts[which] : sample_in(&s->sides[OLD], which),
		.samples[NEW] = sample_in(&s->sides[NEW], which),
	};
}

/* Of a single host, only what is worse is news. */
static void emit(const struct subset *s, const struct row *row)
{
	if (!s->hosts || row->finding <= NOT_RUN)
		s->judge->emit(s->judge->context, row);
}

/* The median hides one slow client of a host's many, and a stall that comes now and then. */
static void judge_worst(const struct subset *s, struct row row)
{
	struct sample *old = &row.samples[OLD], *new = &row.samples[NEW];

	if (old->count < SOME_REPEATS ||
	    !is_worse(s, row.metric, worst_of(old, row.metric), worst_of(new, row.metric),
		      LONE_LEAP * spread_of(old)))
		return;
	*old = (struct sample){ 1, worst_of(old, row.metric) };
	*new = (struct sample){ 1, worst_of(new, row.metric) };
	row.aspect = "worst repeat";
	row.finding = SLOWER;
	emit(s, &row);
}

/* Clients share a server unevenly, so one of them must fall by more than they differed. */
static bool host_is_slower(const struct subset *s, const struct row *row)
{
	const struct sample *old = &row->samples[OLD];
	double noise = spread_of(old->count >= SOME_REPEATS ? old : &s->all_hosts[row->metric]);
	double from = s->is_new ? worst_of(old, row->metric) : old->median;

	noise = fmin(noise, HOSTS_NOISE);
	return is_worse(s, row->metric, is_rate(row->metric) ? from / noise : from * noise,
			row->samples[NEW].median, 1);
}

static enum finding median_finding(const struct subset *s, const struct row *row)
{
	double old = row->samples[OLD].median, new = row->samples[NEW].median;

	if (s->hosts)
		return host_is_slower(s, row) ? SLOWER : SAME;
	if (is_worse(s, row->metric, old, new, 1))
		return SLOWER;
	return 100 * fabs(new - old) > s->judge->threshold * old ? FASTER : SAME;
}

/* Returns whether both files have that metric. */
static bool judge_median(const struct subset *s, enum metric which, bool several_hosts)
{
	struct row row = row_of(s, which);

	if (!row.samples[OLD].count || !row.samples[NEW].count)
		return false;
	row.finding = median_finding(s, &row);
	emit(s, &row);
	if (row.finding != SLOWER && !several_hosts)
		judge_worst(s, row);
	return true;
}

static bool shows_tail(const struct repeats *repeats, const struct tail *tail)
{
	double total = 0;

	for (size_t i = 0; i < repeats->count; i++)
		if (repeats->first[i].metrics[ITERS] >= tail->each)
			total += repeats->first[i].metrics[ITERS];
	return total >= tail->total;
}

/* Over the repeats that are long enough to have one. */
static struct sample tail_sample(const struct repeats *repeats, const struct tail *tail)
{
	float *values = must(calloc(repeats->count, sizeof(*values)));
	struct sample sample;
	size_t i, n = 0;

	for (i = 0; i < repeats->count; i++)
		if (repeats->first[i].metrics[ITERS] >= tail->each)
			values[n++] = repeats->first[i].metrics[tail->metric];
	sample = sample_of(values, n, sizeof(*values));
	free(values);
	return sample;
}

/* The worst that is usual: one repeat that was disturbed must not excuse all that follow. */
static double usual_most(const struct sample *old)
{
	return old->count >= SOME_REPEATS ? old->most_but_one : old->most;
}

static void judge_tail(const struct subset *s, const struct tail *tail)
{
	struct row row = {
		.finding = SLOWER, .hosts = s->hosts, .metric = tail->metric, .aspect = tail->name,
	};
	const struct sample *old = &row.samples[OLD], *new = &row.samples[NEW];
	bool leapt, shifted;

	if (!shows_tail(&s->sides[OLD], tail) || !shows_tail(&s->sides[NEW], tail))
		return;
	row.samples[OLD] = tail_sample(&s->sides[OLD], tail);
	row.samples[NEW] = tail_sample(&s->sides[NEW], tail);
	if (!old->count || !new->count)
		return;
	/* Of two new repeats, the median is half of one that was disturbed. */
	if (new->count < SOME_REPEATS)
		leapt = is_worse(s, tail->metric, old->most, new->least, TAIL_LEAP);
	else
		leapt = is_worse(s, tail->metric, old->most, new->median, TAIL_LEAP) ||
			is_worse(s, tail->metric, usual_most(old), new->least, TAIL_LEAP);
	shifted = min(old->count, new->count) >= MANY_REPEATS &&
		  is_worse(s, tail->metric, old->most, new->least, TAIL_SHIFT);
	if (leapt || shifted)
		emit(s, &row);
}

static void judge_loss(const struct subset *s)
{
	struct row row = row_of(s, LOSS);

	row.finding = LOSES_MORE;
	row.aspect = "lost";
	if (row.samples[OLD].count &&
	    row.samples[NEW].median > 2 * usual_most(&row.samples[OLD]) + LOSS_RISE)
		emit(s, &row);
}

static enum speed_kind speed_kind_of(const struct repeats *repeats)
{
	for (size_t i = 0; i < repeats->count; i++)
		if (repeats->first[i].verdict == KRPING_PASS)
			return repeats->first[i].speed_kind;
	return BY_NOTHING;
}

static void judge_metrics(const struct subset *s, enum speed_kind by, bool several_hosts)
{
	if (by == BY_NOTHING)
		return;
	judge_median(s, P50, several_hosts);
	if (by != BY_LATENCY &&
	    !judge_median(s, by == BY_RATE ? MSGS_PER_S : BYTES_PER_S, several_hosts))
		judge_median(s, by == BY_RATE ? BYTES_PER_S : MSGS_PER_S, several_hosts);
	for (size_t i = 0; i < ARRAY_SIZE(tails); i++)
		judge_tail(s, &tails[i]);
	judge_loss(s);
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

/* Moves @s on to the next hosts of either side; false after the last. */
static bool next_hosts(struct subset *s, struct repeats rest[SIDES])
{
	s->hosts = U32_MAX;
	for (enum side side = OLD; side < SIDES; side++) {
		take_hosts(&rest[side], 0);
		if (rest[side].count)
			s->hosts = min(s->hosts, rest[side].first->hosts);
	}
	for (enum side side = OLD; side < SIDES; side++)
		s->sides[side] = take_hosts(&rest[side], s->hosts);
	s->is_new = !s->sides[OLD].count;
	return s->hosts != U32_MAX;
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
	enum speed_kind speed_kind = speed_kind_of(&pair->sides[OLD]);
	struct sample all_hosts[METRICS];
	struct subset s = { judge, .all_hosts = all_hosts };

	for (enum metric metric = 0; metric < METRICS; metric++)
		all_hosts[metric] = sample_in(&pair->sides[OLD], metric);
	while (next_hosts(&s, rest)) {
		struct row row = { .hosts = s.hosts, .sides = { s.sides[OLD], s.sides[NEW] } };

		judge_verdicts(judge->digest, &row);
		if ((row.finding != MISSING || fewer) && !(s.is_new && had_failures))
			emit(&s, &row);
		judge_metrics(&s, speed_kind, false);
	}
}

/* Emits at least one row. */
void judge_pair(const struct judge *judge, const struct pair *pair)
{
	struct subset all = { judge, .sides = { pair->sides[OLD], pair->sides[NEW] } };
	struct row row = { .sides = { pair->sides[OLD], pair->sides[NEW] } };
	size_t old_hosts = count_hosts(pair->sides[OLD]), new_hosts = count_hosts(pair->sides[NEW]);
	bool several_hosts = old_hosts && new_hosts && max(old_hosts, new_hosts) > 1;

	judge_verdicts(judge->digest, &row);
	emit(&all, &row);
	judge_metrics(&all, speed_kind_of(&pair->sides[OLD]), several_hosts);
	if (several_hosts)
		judge_hosts(judge, pair, new_hosts < old_hosts);
}
