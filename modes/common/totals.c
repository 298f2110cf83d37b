// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Adding up the meters of one end, and then the figures of both. */
#include "core/session/ctl.h"
#include "core/session/limits.h"
#include "core/task/cputime.h"
#include "core/task/resource.h"
#include "modes/common/totals.h"

/* A backlog goes into a histogram in this many steps at most. */
#define BACKLOG_STEPS	256

/* The words of the detail. The parts are those before KRPING_PART_FROM_CLIENT, then its own. */
#define SHARED_PARTS	(KRPING_PART_FROM_CLIENT + 1)
enum {
	WORD_HAS_STALL, WORD_STALL, WORD_JUDGED, WORD_POLLED, WORD_EVENT,
	WORD_THREADS_NS, WORD_HOST_NS, WORD_CPUS, WORD_PERCENTILES,
	WORD_PARTS = WORD_PERCENTILES + KRPING_PERCENTILES,
	WORDS = WORD_PARTS + SHARED_PARTS * KRPING_STATS_WORDS,
};

/*
 * What was due and never started has waited until the end. Leaving it out would hide a stall
 * that lasts to the deadline. Only waits that are longer than some latency say anything.
 */
static void add_backlog(const struct krping_meter *meter, u64 most, struct krping_hist *hist)
{
	u64 n = meter->begun, due = min(krping_meter_due_by(meter, meter->end_ns), most), step;

	if (due <= n)
		return;
	for (step = div_u64(due - n, BACKLOG_STEPS) + 1; n < due; n += step) {
		u64 times = min(step, due - n);
		u64 waited = krping_meter_late(meter, n + times / 2, meter->end_ns);

		if (waited > hist->min)
			krping_hist_add_many(hist, waited, times);
	}
}

static void add_meter(struct krping_measurement *m, const struct krping_meter *meter)
{
	struct krping_stats *stats = &m->s->stats, *parts = m->s->detail.parts;
	struct krping_detail *detail = &m->s->detail;
	u64 end = max3(stats->start_ns + stats->elapsed_ns, meter->end_ns, m->paced_until);
	int kind;

	stats->has_off_cpu = IS_ENABLED(CONFIG_SCHED_INFO);
	stats->off_cpu_ns = max(stats->off_cpu_ns, meter->off_cpu_ns);
	detail->cpu[!m->s->client].threads_ns += meter->cpu_ns + meter->handler_ns;
	if (!meter->start_ns)
		return;
	/* The time runs from the first start to the last end. */
	stats->valid = true;
	stats->start_ns = min_not_zero(stats->start_ns, meter->start_ns);
	stats->elapsed_ns = end - stats->start_ns;
	for (kind = 0; kind < KRPING_KINDS; kind++) {
		stats->iters += meter->done.iters[kind];
		stats->bytes += meter->done.bytes[kind];
		parts[kind].iters += meter->done.iters[kind];
		parts[kind].bytes += meter->done.bytes[kind];
	}
	stats->has_stall |= meter->watches;
	stats->stall_ns = max(stats->stall_ns, meter->stall_ns);
	detail->waits_polled += meter->waits[0];
	detail->waits_event += meter->waits[1];
	if (m->load.several_qps) {
		krping_keep_extremes(&parts[KRPING_PART_SLOWEST_QP], &parts[KRPING_PART_FASTEST_QP],
				     &meter->slowest);
		krping_keep_extremes(&parts[KRPING_PART_SLOWEST_QP], &parts[KRPING_PART_FASTEST_QP],
				     &meter->fastest);
	}
}

/* Put the samples of the kinds from @first up to @end into m->sum, and their figures in @stats. */
static void sum_samples(struct krping_measurement *m, u32 first, u32 end,
			struct krping_stats *stats)
{
	const struct krping_meter *meter;
	u32 kind;

	memset(m->sum, 0, sizeof(*m->sum));
	for (meter = m->meters; meter < m->meters + m->load.meters; meter++)
		for (kind = first; kind < end; kind++)
			krping_hist_merge(m->sum, &meter->hists[kind]);
	krping_hist_summarise(m->sum, stats);
}

static void add_latencies(struct krping_measurement *m)
{
	u64 each = m->schedule.stop.count * krping_given_or(m->s->opts.qps, 1);
	struct krping_detail *detail = &m->s->detail;
	const struct krping_meter *meter;
	u32 i;

	for (i = 0; m->load.samples > 1 && i < m->load.samples; i++) {
		detail->parts[i].valid = m->s->stats.valid;
		detail->parts[i].elapsed_ns = m->s->stats.elapsed_ns;
		sum_samples(m, i, i + 1, &detail->parts[i]);
	}
	sum_samples(m, 0, m->load.samples, &m->s->stats);
	if (m->schedule.period) {
		for (meter = m->meters; meter < m->meters + m->load.meters; meter++)
			if (meter->period)
				add_backlog(meter, each ?: U64_MAX, m->sum);
		krping_hist_summarise(m->sum, &m->s->stats);
	}
	for (i = 0; i < KRPING_PERCENTILES; i++)
		detail->percentiles_ns[i] = krping_hist_percentile(m->sum, krping_percentiles[i]);
	detail->judged_ns = krping_hist_percentile(m->sum, krping_judged_percentile(&m->s->opts));
}

/* Which of the two directions of a duplex test the meters of one end count. */
static enum krping_part direction(const struct krping_measurement *m, bool client)
{
	return client != m->load.counts_arrivals ? KRPING_PART_FROM_CLIENT :
						   KRPING_PART_FROM_SERVER;
}

/* What an end measures while it only answers includes the peer's pauses, so the peer's counts. */
static void forget_waits(struct krping_session *s)
{
	s->stats.has_stall = false;
	s->stats.stall_ns = 0;
	s->stats.has_lat = false;
	s->detail.judged_ns = 0;
	s->detail.waits_polled = 0;
	s->detail.waits_event = 0;
	memset(s->detail.percentiles_ns, 0, sizeof(s->detail.percentiles_ns));
}

/* Set the session's figures to this end's. */
void krping_totals_add_up(struct krping_measurement *m)
{
	struct krping_session *s = m->s;
	struct krping_cpu_use *cpu = &s->detail.cpu[!s->client];
	u32 i;

	for (i = 0; i < m->load.meters; i++)
		add_meter(m, &m->meters[i]);
	if (m->load.samples)
		add_latencies(m);
	if (!m->load.drivers && krping_peer_has(s, KRPING_DETAIL))
		forget_waits(s);
	if (s->opts.duplex)
		s->detail.parts[direction(m, s->client)] = s->stats;
	/* The host's time is sampled at each tick, so in a short run it may miss ours. */
	cpu->host_ns = max(krping_host_time() - m->host_time, cpu->threads_ns);
	cpu->cpus = num_online_cpus();
}

/* Add the peer's totals. An end that has taken no samples of its own reports its peer's. */
int krping_totals_share(struct krping_session *s)
{
	struct krping_stats *stats = &s->stats, theirs;
	u64 words[KRPING_STATS_WORDS];
	int err;

	krping_stats_encode(stats, words);
	err = krping_exchange(s, words, words, ARRAY_SIZE(words), "the peer's figures");
	if (err)
		return err;
	krping_stats_decode(&theirs, words);
	stats->valid = true;
	stats->iters += theirs.iters;
	stats->bytes += theirs.bytes;
	stats->elapsed_ns = max(stats->elapsed_ns, theirs.elapsed_ns);
	if (!stats->has_lat) {
		stats->has_lat = theirs.has_lat;
		memcpy(stats->lat_ns, theirs.lat_ns, sizeof(stats->lat_ns));
	}
	return 0;
}

static u64 *part_at(u64 *words, int part)
{
	return words + WORD_PARTS + part * KRPING_STATS_WORDS;
}

static void put_detail(struct krping_measurement *m, u64 *words, u32 percentile)
{
	const struct krping_session *s = m->s;
	const struct krping_cpu_use *cpu = &s->detail.cpu[!s->client];
	int i;

	memset(words, 0, WORDS * sizeof(*words));
	words[WORD_THREADS_NS] = cpu->threads_ns;
	words[WORD_HOST_NS] = cpu->host_ns;
	words[WORD_CPUS] = cpu->cpus;
	if (!m->load.drivers)
		return;
	words[WORD_HAS_STALL] = s->stats.has_stall;
	words[WORD_STALL] = s->stats.stall_ns;
	words[WORD_JUDGED] = m->sum ? krping_hist_percentile(m->sum, percentile) : 0;
	words[WORD_POLLED] = s->detail.waits_polled;
	words[WORD_EVENT] = s->detail.waits_event;
	memcpy(words + WORD_PERCENTILES, s->detail.percentiles_ns,
	       sizeof(s->detail.percentiles_ns));
	for (i = 0; i < KRPING_PART_FROM_CLIENT; i++)
		krping_stats_encode(&s->detail.parts[i], part_at(words, i));
	krping_stats_encode(s->opts.duplex ? &s->detail.parts[direction(m, s->client)] : &s->stats,
			    part_at(words, i));
}

static void take_detail(struct krping_measurement *m, u64 *words)
{
	struct krping_session *s = m->s;
	struct krping_detail *detail = &s->detail;
	struct krping_stats *parts = detail->parts, theirs;
	int i;

	krping_stats_decode(&theirs, part_at(words, KRPING_PART_FROM_CLIENT));
	if (s->opts.duplex)
		parts[direction(m, !s->client)] = theirs;
	if (!m->load.drivers) {
		s->stats.has_lat = theirs.has_lat;
		memcpy(s->stats.lat_ns, theirs.lat_ns, sizeof(theirs.lat_ns));
		memcpy(detail->percentiles_ns, words + WORD_PERCENTILES,
		       sizeof(detail->percentiles_ns));
		for (i = 0; i < KRPING_KINDS; i++)
			krping_stats_decode(&parts[i], part_at(words, i));
	}
	for (i = KRPING_PART_SLOWEST_QP; i <= KRPING_PART_FASTEST_QP; i++) {
		krping_stats_decode(&theirs, part_at(words, i));
		krping_keep_extremes(&parts[KRPING_PART_SLOWEST_QP], &parts[KRPING_PART_FASTEST_QP],
				     &theirs);
	}
	s->stats.has_stall |= !!words[WORD_HAS_STALL];
	s->stats.stall_ns = max(s->stats.stall_ns, words[WORD_STALL]);
	detail->judged_ns = max(detail->judged_ns, words[WORD_JUDGED]);
	detail->waits_polled += words[WORD_POLLED];
	detail->waits_event += words[WORD_EVENT];
	detail->cpu[s->client] = (struct krping_cpu_use) {
		words[WORD_THREADS_NS], words[WORD_HOST_NS], words[WORD_CPUS]
	};
	detail->shared = true;
}

/* Each end first says which percentile it judges. */
int krping_totals_share_detail(struct krping_measurement *m)
{
	struct krping_session *s = m->s;
	u64 percentile = krping_judged_percentile(&s->opts), *words;
	int err;

	if (!krping_peer_has(s, KRPING_DETAIL))
		return 0;
	words = krping_alloc(&s->worker, WORDS * sizeof(*words));
	if (!words || krping_exchange(s, &percentile, &percentile, 1, "the peer's percentile"))
		return krping_error(&s->worker);
	put_detail(m, words, min_t(u64, percentile, 100 * KRPING_ONE_PERCENT));
	err = krping_exchange(s, words, words, WORDS, "the peer's detail");
	if (!err)
		take_detail(m, words);
	return err;
}
