// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Holding a round's figures against min_rate=, max_latency=, max_stall= and latency_target=. */
#include "core/session/ctl.h"
#include "core/session/limits.h"
#include "lib/rate.h"

static void add_time(struct seq_buf *why, u64 ns)
{
	u32 unit = ns < 10 * NSEC_PER_MSEC ? NSEC_PER_USEC : NSEC_PER_MSEC, rest;
	u64 whole = div_u64_rem(ns, unit, &rest);

	seq_buf_printf(why, "%llu.%03u %s", whole, rest / (unit / 1000),
		       unit == NSEC_PER_USEC ? "us" : "ms");
}

static void next_miss(struct seq_buf *why)
{
	if (why->len)
		seq_buf_printf(why, "; ");
}

static void judge_rate(const struct krping_stats *stats, u64 limit, struct seq_buf *why)
{
	u64 bytes = krping_per_second(stats->bytes, stats->elapsed_ns);
	u64 ops = krping_per_second(stats->iters, stats->elapsed_ns);
	u64 least = krping_rate_amount(limit);

	if (limit & KRPING_RATE_IN_BITS ? bytes >= DIV_ROUND_UP_ULL(least, 8) : ops >= least)
		return;
	next_miss(why);
	seq_buf_printf(why, "the rate was %llu operations a second (%llu KiB/s, %llu Mbit/s)", ops,
		       bytes / SZ_1K, div_u64(bytes, 125000));
	seq_buf_printf(why, ", which is below min_rate=");
	krping_rate_format(why, limit);
}

static void judge_latency(const struct krping_session *s, const char *option, u64 limit,
			  struct seq_buf *why)
{
	/* A server has its limit for every client, though some tests take no samples. */
	if (!krping_given(limit) ||
	    (s->stats.has_lat ? s->detail.judged_ns <= limit : s->stats.iters && !s->client))
		return;
	next_miss(why);
	if (s->stats.has_lat) {
		seq_buf_printf(why, "the p");
		krping_number_format(why, KRPING_PERCENT, krping_judged_percentile(&s->opts));
		seq_buf_printf(why, " latency was ");
		add_time(why, s->detail.judged_ns);
	} else {
		seq_buf_printf(why, "no operation finished");
	}
	if (s->detail.offered_per_s)
		seq_buf_printf(why, " at %llu operations a second", s->detail.offered_per_s);
	seq_buf_printf(why, ", which misses %s=", option);
	krping_number_format(why, KRPING_NSECS, limit);
}

static void judge_stall(const struct krping_stats *stats, u64 limit, struct seq_buf *why)
{
	if (!krping_given(limit) || stats->stall_ns <= limit)
		return;
	next_miss(why);
	seq_buf_printf(why, "progress stopped for ");
	add_time(why, stats->stall_ns);
	seq_buf_printf(why, ", which is past max_stall=");
	krping_number_format(why, KRPING_NSECS, limit);
}

/* Whether a limit needs a figure that only the peer has, and that it is too old to share. */
static bool lacks_figures(const struct krping_session *s)
{
	const struct krping_opts *opts = &s->opts;

	if (s->detail.shared)
		return false;
	if (krping_given(opts->max_stall_ns) && (!s->stats.has_stall || opts->duplex))
		return true;
	return krping_given(opts->max_latency_ns) && (!s->detail.judged_ns || opts->duplex);
}

/* Call it when the test has returned. Stopping a run does not hide what it has measured. */
void krping_limits_judge(struct krping_session *s)
{
	const struct krping_opts *opts = &s->opts;
	struct krping_worker *w = &s->worker;
	char buf[KRPING_LINE_LEN];
	struct seq_buf why = krping_text(buf, sizeof(buf));
	bool cut_short, probing;

	if (!s->detail.measured)
		return;
	/* Wrong data that the peer finds in its last checks is the graver cause. */
	if (s->detail.shared && !krping_error(w))
		krping_sync(s, "the peer's last checks");
	cut_short = krping_error(w);
	/* A limit must not take the place of a failure, even one whose cause is still to come. */
	if (cut_short && (krping_verdict(krping_error(w)) != KRPING_STOPPED || !s->stats.has_stall))
		return;

	/* A round that is stopped has only this end's figures, and a search only a probe's. */
	probing = cut_short && krping_given(opts->latency_target_ns);
	if (opts->min_rate && !probing && !(cut_short && opts->duplex))
		judge_rate(&s->stats, opts->min_rate, &why);
	if (cut_short ? s->detail.judged_ns && !probing : s->detail.judged_ns || s->detail.shared)
		judge_latency(s, "max_latency", opts->max_latency_ns, &why);
	if (s->client && !cut_short)
		judge_latency(s, "latency_target", opts->latency_target_ns, &why);
	judge_stall(&s->stats, opts->max_stall_ns, &why);
	if (why.len)
		krping_fail(w, -ERANGE, "%s", buf);
	else if (lacks_figures(s))
		krping_fail(w, -EOPNOTSUPP, "the %s is too old to give the figures for the limits",
			    krping_peer_role(s));
}
