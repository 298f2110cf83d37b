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

/* In normal noise, a quarter of the changes are below about an eighth of the largest. */
#define QUARTILE_TO_MOST 8

/* For the metrics of one direction. */
static const char * const aspects[METRICS] = {
	[READS_PER_S] = "read", [READ_P50] = "read",
	[WRITES_PER_S] = "write", [WRITE_P50] = "write",
};

static const struct tail {
	enum metric metric, iters;
	const char *name;
	double each, total;	/* the iterations that it takes in a repeat, and in all of them */
} tails[] = {
	{ P99,		ITERS,		"p99",		1000,	1000 },
	{ P999,		ITERS,		"p99.9",	10000,	30000 },
	{ READ_P99,	READ_ITERS,	"read p99",	1000,	1000 },
	{ WRITE_P99,	WRITE_ITERS,	"write p99",	1000,	1000 },
};

struct subset {
	const struct judge *judge;
	u32 hosts;			/* 0 for all together */
	struct repeats sides[SIDES];
	const struct sample *all_hosts;	/* for @hosts: each old metric over all hosts */
	const double *scatter;		/* for a cluster: the noise in each metric */
	bool is_new;			/* @hosts have no old figures to go by */
};

static bool is_rate(enum metric metric)
{
	return metric == BYTES_PER_S || metric == MSGS_PER_S || metric == READS_PER_S ||
	       metric == WRITES_PER_S;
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
		.finding = SAME, .hosts = s->hosts, .metric = which, .aspect = aspects[which],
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
	if (row.aspect)
		row.aspect = row.metric < WRITES_PER_S ? "worst read repeat" : "worst write repeat";
	else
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

	if (s->scatter && !s->is_new && old->count < SOME_REPEATS)
		noise = s->scatter[row->metric];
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
		if (repeats->first[i].metrics[tail->iters] >= tail->each)
			total += repeats->first[i].metrics[tail->iters];
	return total >= tail->total;
}

/* Over the repeats that are long enough to have one. */
static struct sample tail_sample(const struct repeats *repeats, const struct tail *tail)
{
	float *values = must(calloc(repeats->count, sizeof(*values)));
	struct sample sample;
	size_t i, n = 0;

	for (i = 0; i < repeats->count; i++)
		if (repeats->first[i].metrics[tail->iters] >= tail->each)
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
		.sides = { s->sides[OLD], s->sides[NEW] },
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
		if (repeats->first[i].verdict == KRPING_PASS ||
		    repeats->first[i].speed_kind != BY_NOTHING)
			return repeats->first[i].speed_kind;
	return BY_NOTHING;
}

/* Returns whether both files have reads or writes, whose figures then stand for the total's. */
static bool judge_directions(const struct subset *s, bool several_hosts)
{
	static const enum metric metrics[] = { READ_P50, READS_PER_S, WRITE_P50, WRITES_PER_S };
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		found |= judge_median(s, metrics[i], several_hosts);
	return found;
}

static void judge_medians(const struct subset *s, enum speed_kind by, bool several_hosts)
{
	if (judge_directions(s, several_hosts))
		return;
	judge_median(s, P50, several_hosts);
	if (by != BY_LATENCY &&
	    !judge_median(s, by == BY_RATE ? MSGS_PER_S : BYTES_PER_S, several_hosts))
		judge_median(s, by == BY_RATE ? BYTES_PER_S : MSGS_PER_S, several_hosts);
}

static void judge_metrics(const struct subset *s, enum speed_kind by, bool several_hosts)
{
	if (by == BY_NOTHING)
		return;
	if (by == BY_LOAD) {
		judge_median(s, MSGS_PER_S, several_hosts);
		return;
	}
	judge_medians(s, by, several_hosts);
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

static int by_size(const void *a, const void *b)
{
	return order_of(*(const double *)a, *(const double *)b);
}

/*
 * The pairs of a cluster do not share a server, and may differ by their make. So their noise
 * is how much each has changed: going by the steadiest, since a bad host is in many pairs.
 */
static double scatter_of(const struct pair *pair, enum metric metric)
{
	struct repeats rest[SIDES] = { pair->sides[OLD], pair->sides[NEW] };
	double *changes = must(calloc(rest[OLD].count + 1, sizeof(*changes))), scatter = 1;
	struct subset s = {};
	size_t count = 0;

	while (next_hosts(&s, rest)) {
		changes[count] = fabs(log(sample_in(&s.sides[NEW], metric).median /
					  sample_in(&s.sides[OLD], metric).median));
		count += !!isfinite(changes[count]);
	}
	qsort(changes, count, sizeof(*changes), by_size);
	if (count >= SOME_REPEATS)
		scatter = exp(QUARTILE_TO_MOST * changes[count / 4]);
	free(changes);
	return scatter;
}

static bool has_left(const struct digest *digest, const struct result *old)
{
	return !strtab_has(&digest->new_hosts, text_at(digest, old->host)) ||
	       !strtab_has(&digest->new_hosts, text_at(digest, old->peer_host));
}

/* Whether the new file has drawn pairs that the old one has not, as another seed does. */
static bool drew_others(const struct pair *pair)
{
	struct repeats rest[SIDES] = { pair->sides[OLD], pair->sides[NEW] };
	struct subset s = {};

	while (next_hosts(&s, rest))
		if (s.is_new && !s.sides[NEW].first->is_retest)
			return true;
	return false;
}

/* Those in the repeats that failed. Hosts that have only addresses are all called "". */
static struct strtab failed_hosts(const struct digest *digest, const struct repeats *repeats)
{
	struct strtab hosts = {};

	for (size_t i = 0; i < repeats->count; i++) {
		const struct result *r = &repeats->first[i];

		if (r->verdict != KRPING_FAIL)
			continue;
		strtab_add(&hosts, text_at(digest, r->host));
		strtab_add(&hosts, text_at(digest, r->peer_host));
	}
	return hosts;
}

/*
 * Hosts that have only changed their addresses are not missing, nor are pairs that were not
 * drawn or retested this time. And a failure in a new place may be an old one: of any address,
 * or of a host with the same name.
 */
static bool is_news(const struct subset *s, const struct row *row, bool fewer,
		    const struct strtab *failed)
{
	const struct result *r = s->sides[s->is_new ? NEW : OLD].first;
	const struct digest *digest = s->judge->digest;

	if (row->finding == MISSING)
		return r->host ? (fewer && !r->is_retest) || has_left(digest, r) : fewer;
	return !s->is_new || !(strtab_has(failed, text_at(digest, r->host)) ||
			       strtab_has(failed, text_at(digest, r->peer_host)));
}

static void judge_hosts(const struct judge *judge, const struct pair *pair, bool fewer)
{
	struct repeats rest[SIDES] = { pair->sides[OLD], pair->sides[NEW] };
	struct strtab failed = failed_hosts(judge->digest, &pair->sides[OLD]);
	enum speed_kind speed_kind = speed_kind_of(&pair->sides[OLD]);
	bool named = pair->sides[NEW].first->host;
	struct sample all_hosts[METRICS];
	double scatter[METRICS];
	struct subset s = { judge, .all_hosts = all_hosts, .scatter = named ? scatter : NULL };

	if (named)
		fewer = !drew_others(pair);
	for (enum metric metric = 0; metric < METRICS; metric++) {
		all_hosts[metric] = sample_in(&pair->sides[OLD], metric);
		scatter[metric] = named && all_hosts[metric].count ? scatter_of(pair, metric) : 1;
	}
	while (next_hosts(&s, rest)) {
		struct row row = { .hosts = s.hosts, .sides = { s.sides[OLD], s.sides[NEW] } };

		judge_verdicts(judge->digest, &row);
		if (is_news(&s, &row, fewer, &failed))
			emit(&s, &row);
		/* A retest had the fabric to itself, which a pair in a round has not. */
		if (!s.is_new && s.sides[NEW].count)
			s.is_new = s.sides[OLD].first->is_retest && !s.sides[NEW].first->is_retest;
		judge_metrics(&s, speed_kind, false);
	}
	strtab_free(&failed);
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
	if (several_hosts || (new_hosts && pair->sides[NEW].first->host))
		judge_hosts(judge, pair, new_hosts < old_hosts);
}
