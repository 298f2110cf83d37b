// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The course of every timed test: its load, its clock, and the search of latency_target=. */
#include "core/session/ctl.h"
#include "core/session/verdict.h"
#include "core/task/cputime.h"
#include "core/task/resource.h"
#include "lib/rate.h"
#include "modes/common/intervals.h"
#include "modes/common/measure.h"

#define DEFAULT_DURATION_MS	2000
#define SCALED_SECOND		((u64)NSEC_PER_SEC * KRPING_PERIOD_SCALE)
#define LONGEST_PERIOD_S	60
/* They bring the search to within 1 % of the highest load. */
#define BISECTIONS		7

/* A mode's check, or part of one. @has_latency: it takes samples even without rate=. */
int krping_timed_check(struct krping_opts *opts, bool has_latency, struct seq_buf *why)
{
	bool searches = krping_given(opts->latency_target_ns);

	if (opts->poll && opts->events)
		return krping_invalid(why, "\"poll\" and \"events\" exclude each other; give one");
	if (searches && (opts->rate.n || krping_given(opts->interval)))
		return krping_reason(why, -EINVAL, "\"latency_target\" %s, so it takes no %s=",
				     "tries one rate after another",
				     opts->rate.n ? "rate" : "interval");
	if (searches && !krping_given(opts->duration) && !opts->count)
		return krping_invalid(why, "\"latency_target\" needs an end to each of its tries");
	if (krping_given(opts->max_latency_ns) && !has_latency && !krping_paced(opts) &&
	    opts->verb != KRPING_SERVER)
		return krping_invalid(why,
				      "\"max_latency\": this test has latencies only with rate=");
	if (krping_given(opts->latency_percentile) && !searches &&
	    !krping_given(opts->max_latency_ns) && opts->verb != KRPING_SERVER)
		return krping_invalid(why,
				      "\"latency_percentile\" is for max_latency= or latency_target=");
	return 0;
}

void krping_timed_duration(struct krping_opts *opts)
{
	if (!krping_given(opts->count) && !krping_given(opts->duration))
		opts->duration = DEFAULT_DURATION_MS;
}

void krping_timed_defaults(struct krping_opts *opts, u32 warmup)
{
	krping_timed_duration(opts);
	krping_default(&opts->warmup, warmup);
}

/* The caller gives each meter its worker. */
struct krping_measurement *krping_measurement_create(struct krping_session *s,
						     const struct krping_load *load)
{
	struct krping_worker *w = &s->worker;
	struct krping_measurement *m = krping_alloc(w, struct_size(m, meters, load->meters));
	u32 i;

	if (!m)
		return NULL;
	m->s = s;
	m->load = *load;
	m->schedule.s = s;
	m->schedule.drivers = load->drivers;
	/* An idle CPU is slow to wake, but with too few for both ends none goes idle. */
	m->schedule.yields = load->one_by_one && 2 * load->meters <= num_online_cpus();
	for (i = 0; i < load->meters; i++) {
		m->meters[i].schedule = &m->schedule;
		if (load->samples)
			m->meters[i].hists = krping_alloc(w, load->samples *
							     sizeof(struct krping_hist));
	}
	if (load->samples)
		m->sum = krping_alloc(w, sizeof(*m->sum));
	return krping_error(w) ? NULL : m;
}

static void reset(struct krping_measurement *m, struct krping_stop stop, u64 period)
{
	u32 i;

	m->schedule.stop = stop;
	m->schedule.period = period;
	atomic_set(&m->schedule.tickets, 0);
	atomic64_set(&m->schedule.first_start, 0);
	m->started = 0;
	for (i = 0; i < m->load.meters; i++) {
		/* Histograms are large, and those that are still empty are not in the cache. */
		if (m->meters[i].start_ns && m->load.samples)
			memset(m->meters[i].hists, 0, m->load.samples * sizeof(struct krping_hist));
		krping_meter_reset(&m->meters[i]);
	}
}

/* Set the meters for a phase of warmup= iterations, which the caller runs. */
void krping_measurement_warm_up(struct krping_measurement *m)
{
	reset(m, (struct krping_stop){ .count = m->s->opts.warmup }, 0);
}

void krping_measurement_start(struct krping_measurement *m)
{
	if (!m->timed)
		return;
	m->s->detail.measured = true;
	m->host_time = krping_host_time();
	m->started = ktime_get_ns();
	krping_intervals_start(m->intervals, m->started);
}

/*
 * Call it when this end's meters have stopped. A paced test ends only when another operation
 * would be due, or its rate would seem higher than was offered.
 */
int krping_measurement_linger(struct krping_measurement *m)
{
	struct krping_worker *w = &m->s->worker;
	struct krping_meter *meter, *last = NULL;
	u64 end = U64_MAX;

	for (meter = m->meters; meter < m->meters + m->load.meters; meter++) {
		if (!meter->period || !meter->begun)
			continue;
		end = min3(end, krping_meter_next(meter), meter->stop.deadline);
		last = meter;
	}
	while (last && !krping_error(w) && ktime_get_ns() < end) {
		krping_wait_as(w, false, .what = "the end of the last period",
			       .flags = KRPING_WAIT_IDLE, .alarm_ns = krping_alarm_for(m->s, end));
		krping_moved(w);
	}
	if (last && !krping_error(w))
		m->paced_until = end;
	return krping_error(w);
}

/* The time between two operations of the whole run at @rate; 0 after a failure. */
static u64 period_of(struct krping_measurement *m, u64 rate)
{
	u64 each = rate & KRPING_RATE_IN_BITS ? 8 * max(m->load.op_bytes, 1ULL) : 1;
	u64 amount = krping_rate_amount(rate);

	if (div_u64(each, LONGEST_PERIOD_S) < amount)
		return max_t(u64, mul_u64_u64_div_u64(each, SCALED_SECOND, amount),
			     KRPING_PERIOD_SCALE);
	krping_fail(&m->s->worker, -EINVAL,
		    "\"rate\" is less than one operation of %llu bytes in %u s; raise it",
		    m->load.op_bytes, LONGEST_PERIOD_S);
	return 0;
}

/* Run the test at @rate, or if that is 0 as fast as it goes, and set the session's figures. */
static int run_once(struct krping_measurement *m, const struct krping_timed_ops *ops,
		    void *context, u64 rate)
{
	struct krping_session *s = m->s;
	u64 period = rate ? period_of(m, rate) : 0;
	int err;

	if (rate && !period)
		return krping_error(&s->worker);
	/* Each end of a duplex test offers half of the load. */
	reset(m, krping_stop_for(&s->opts), period << s->opts.duplex);
	m->paced_until = 0;
	memset(&s->stats, 0, sizeof(s->stats));
	memset(&s->detail, 0, sizeof(s->detail));
	if (period)
		s->detail.offered_per_s = div64_u64(SCALED_SECOND + period / 2, period);

	err = ops->run(context);
	krping_intervals_stop(m->intervals);
	if (!m->started)
		return err;
	krping_totals_add_up(m);
	err = ops->conclude(context, err);
	if (!err)
		err = krping_totals_share_detail(m);
	krping_intervals_finish(m->intervals);
	return err;
}

struct search {
	u64 meets, misses;	/* the rates known to do so, in operations a second */
	u64 next;
	struct krping_stats stats;	/* of the best */
	struct krping_detail detail;
};

/* The client judges probe number @n, from 1. Returns whether it is the best so far. */
static bool judge_probe(struct krping_session *s, struct search *search, u64 n)
{
	struct krping_record record = { .probe = n, .stats = s->stats, .detail = &s->detail };
	bool meets = s->stats.has_lat && s->detail.judged_ns <= s->opts.latency_target_ns;
	u64 rate = search->next ?: krping_per_second(s->stats.iters, s->stats.elapsed_ns);

	krping_session_note(s, &record);
	s->detail.offered_per_s = rate;
	if (meets)
		search->meets = rate;
	else
		search->misses = rate;
	search->next = (search->meets + search->misses) / 2;
	if (n > BISECTIONS || search->next <= search->meets)
		search->next = 0;
	return meets;
}

/* First try without a limit, then bisect. If no rate meets the target, the last one stands. */
static int search(struct krping_measurement *m, const struct krping_timed_ops *ops, void *context)
{
	struct krping_session *s = m->s;
	struct search *search = krping_alloc(&s->worker, sizeof(*search));
	u64 n = 0, mine[2] = {}, theirs[2];
	const u64 *said = s->client ? mine : theirs;
	int err = krping_error(&s->worker);

	while (!err) {
		err = run_once(m, ops, context, search->next);
		if (err)
			break;
		if (s->client) {
			mine[0] = judge_probe(s, search, ++n);
			mine[1] = search->next;
		}
		if (!s->old_peer && krping_exchange(s, mine, theirs, 2, "the next rate to try"))
			return krping_error(&s->worker);
		if (said[0]) {
			search->stats = s->stats;
			search->detail = s->detail;
		}
		search->next = min(said[1], KRPING_RATE_MOST_OPS);
		if (!search->next)
			break;
	}
	if (!err && search->stats.valid) {
		s->stats = search->stats;
		s->detail = search->detail;
	}
	return err;
}

/* Run the timed part, and set the session's figures however it ends. */
int krping_measure(struct krping_measurement *m, const struct krping_timed_ops *ops,
		   void *context)
{
	struct krping_session *s = m->s;
	const struct krping_opts *opts = &s->opts;
	/* An old client sets its own pace. */
	bool paces = s->client || !s->old_peer;

	m->timed = true;
	if (krping_given(opts->interval))
		m->intervals = krping_intervals_create(s, m->meters, m->load.meters,
						       m->load.samples);
	if (krping_error(&s->worker))
		return krping_error(&s->worker);
	krping_hw_stats_mark(s->hw_stats);
	if (paces && krping_given(opts->latency_target_ns))
		return search(m, ops, context);
	return run_once(m, ops, context, paces ? opts->rate.v[0] : 0);
}
