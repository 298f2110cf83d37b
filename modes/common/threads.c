// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A timed test on several threads: warm-up, a common start, and totals for both ends. */
#include "core/session/barrier.h"
#include "core/task/resource.h"
#include "core/task/wait.h"
#include "modes/common/threads.h"

#define DEFAULT_DURATION_MS	2000

enum { SHARED_ITERS, SHARED_BYTES, SHARED_ELAPSED, SHARED_HAS_LAT, SHARED_LAT };

void krping_timed_defaults(struct krping_opts *opts, u32 warmup)
{
	if (!krping_given(opts->count) && !krping_given(opts->duration))
		opts->duration = DEFAULT_DURATION_MS;
	krping_default(&opts->warmup, warmup);
}

/* The same for a test that takes threads= and qps=. */
void krping_team_defaults(struct krping_opts *opts, u32 warmup)
{
	krping_timed_defaults(opts, warmup);
	krping_default(&opts->threads, 1);
	krping_default(&opts->qps, 1);
}

/* A mode's check, or part of one. */
int krping_team_check(const struct krping_mode *mode, struct krping_opts *opts,
		      struct krping_text *why)
{
	if (!krping_given(opts->threads) || !krping_given(opts->qps) ||
	    opts->threads * opts->qps <= KRPING_MAX_QPS)
		return 0;
	krping_text_add(why, "\"threads=%u,qps=%u\" is past the limit of %u queue pairs in a run",
			opts->threads, opts->qps, KRPING_MAX_QPS);
	return -EINVAL;
}

/* The caller gives each lane a completion queue. */
struct krping_team *krping_team_create(struct krping_session *s, u32 nr_lanes, bool samples)
{
	struct krping_team *team = krping_alloc(&s->worker, struct_size(team, lanes, nr_lanes));
	u32 i;

	for (i = 0; team && i < nr_lanes; i++) {
		struct krping_lane *lane = &team->lanes[i];

		krping_worker_init(&lane->worker, &s->fault, s->opts.timeout);
		lane->worker.pulse = &s->pulse;
		lane->worker.server = !s->client;
		lane->team = team;
		if (samples)
			lane->hist = krping_alloc(&s->worker, sizeof(*lane->hist));
	}
	if (krping_error(&s->worker))
		return NULL;
	team->s = s;
	team->nr_lanes = nr_lanes;
	team->manner = samples ? KRPING_PROMPT : KRPING_STREAMING;
	return team;
}

/* Start @lane's clock. All lanes end together, however long one has waited for a CPU. */
void krping_lane_start(struct krping_lane *lane)
{
	struct krping_team *team = lane->team;
	u64 first;

	lane->start = ktime_get_ns();
	lane->end = lane->start;
	first = atomic64_cmpxchg(&team->first_start, 0, lane->start) ?: lane->start;
	lane->deadline = team->duration_ns ? first + team->duration_ns : U64_MAX;
}

void krping_lane_driven(struct krping_lane *lane)
{
	/* Pairs with all_lanes(). */
	smp_store_release(&lane->driven, true);
	krping_kick(&lane->team->s->worker);
}

static void lane_thread(struct krping_worker *w)
{
	struct krping_lane *lane = container_of(w, struct krping_lane, worker);
	struct krping_team *team = lane->team;
	u64 delay;
	int err;

	WRITE_ONCE(lane->ready, true);
	krping_kick(w->parent);
	w->manner = KRPING_RESTING;
	err = krping_wait_as(w, READ_ONCE(team->go), .what = "the start",
			     .flags = KRPING_WAIT_FOREVER);
	if (err)
		return;
	krping_set_manner(w, team->s->opts.poll ? KRPING_POLLING : team->manner);
	delay = krping_run_delay();
	err = team->fn(lane);
	lane->off_cpu_ns = krping_run_delay() - delay;
	if (err && !krping_error(w))
		krping_fail(w, -EIO, "a thread of the test ended with %pe", ERR_PTR(err));
}

enum progress { READY, DRIVEN, DONE };

static bool all_lanes(struct krping_team *team, enum progress progress)
{
	struct krping_lane *lane;

	for (lane = team->lanes; lane < team->lanes + team->nr_lanes; lane++) {
		if (progress == READY && READ_ONCE(lane->ready))
			continue;
		/* Pairs with krping_lane_driven(). */
		if (progress == DRIVEN && smp_load_acquire(&lane->driven))
			continue;
		if (!krping_worker_done(&lane->worker))
			return false;
	}
	return true;
}

/* The lanes have time-outs of their own. */
static int await_lanes(struct krping_team *team, enum progress progress)
{
	struct krping_worker *w = &team->s->worker;

	return krping_wait_as(w, all_lanes(team, progress), .what = "the test's threads",
			      .flags = KRPING_WAIT_FOREVER) ?: krping_error(w);
}

static int start_lanes(struct krping_team *team)
{
	struct krping_session *s = team->s;
	/* The two ends of a loopback run share one list of CPUs. */
	u32 first = !s->client && s->run->opts.verb == KRPING_LOOPBACK ? team->nr_lanes : 0;
	int err = 0;
	u32 i;

	atomic64_set(&team->first_start, 0);
	team->go = false;
	team->settled = false;
	for (i = 0; i < team->nr_lanes && !err; i++) {
		struct krping_lane *lane = &team->lanes[i];

		lane->ready = false;
		lane->driven = false;
		krping_cq_lend(lane->cq, &lane->worker);
		err = krping_worker_start(&lane->worker, &s->worker, lane_thread,
					  krping_nth_cpu(&s->opts.cpu, first + i), "lane");
	}
	return err;
}

static int run_phase(struct krping_team *team, const struct krping_phase_ops *ops)
{
	struct krping_session *s = team->s;
	int err;
	u32 i;

	team->fn = ops->lane;
	err = start_lanes(team) ?: await_lanes(team, READY) ?:
	      (team->timed ? krping_start_line(s) : krping_sync(s, "the warm-up"));
	team->started = err ? 0 : ktime_get_ns();
	WRITE_ONCE(team->go, !err);
	for (i = 0; i < team->nr_lanes; i++)
		krping_kick(&team->lanes[i].worker);

	err = err ?: await_lanes(team, DRIVEN) ?: krping_await_peer(s, "the peer to finish");
	if (!err && ops->settle)
		err = ops->settle(ops->context);
	/* Pairs with krping_team_settled(). */
	smp_store_release(&team->settled, !err);
	for (i = 0; i < team->nr_lanes; i++)
		krping_kick(&team->lanes[i].worker);
	err = err ?: await_lanes(team, DONE);

	for (i = 0; i < team->nr_lanes; i++) {
		krping_worker_join(&team->lanes[i].worker);
		krping_cq_lend(team->lanes[i].cq, &s->worker);
	}
	return err;
}

static void add_up(struct krping_team *team, struct krping_figures *figures)
{
	u64 start = U64_MAX, end = 0;
	u32 i;

	for (i = 0; i < team->nr_lanes; i++) {
		struct krping_lane *lane = &team->lanes[i];

		if (i && lane->hist)
			krping_hist_merge(team->lanes[0].hist, lane->hist);
		krping_note_off_cpu(figures, lane->off_cpu_ns);
		if (!lane->start)
			continue;
		figures->iters += lane->iters;
		figures->bytes += lane->bytes;
		start = min(start, lane->start);
		end = max(end, lane->end);
	}
	figures->valid = end;
	figures->elapsed_ns = end ? end - start : 0;
	if (team->lanes[0].hist)
		krping_hist_summarise(team->lanes[0].hist, figures);
}

/* A test that was cut short has no totals, so count what this end has seen of the peer's. */
static void add_answered(struct krping_team *team, struct krping_figures *figures)
{
	u32 i;

	for (i = 0; i < team->nr_lanes; i++) {
		if (!team->lanes[i].answered)
			continue;
		figures->valid = true;
		figures->iters += team->lanes[i].answered;
		figures->bytes += team->lanes[i].answered_bytes;
		figures->elapsed_ns = ktime_get_ns() - team->started;
	}
}

/* An end that has taken no samples of its own reports its peer's. */
static int share(struct krping_session *s, struct krping_figures *figures)
{
	u64 words[SHARED_LAT + KRPING_LATS] = {
		[SHARED_ITERS]		= figures->iters,
		[SHARED_BYTES]		= figures->bytes,
		[SHARED_ELAPSED]	= figures->elapsed_ns,
		[SHARED_HAS_LAT]	= figures->has_lat,
	};
	int err;

	memcpy(words + SHARED_LAT, figures->lat_ns, sizeof(figures->lat_ns));
	err = krping_exchange(s, words, words, ARRAY_SIZE(words), "the peer's figures");
	if (err)
		return err;
	figures->valid = true;
	figures->iters += words[SHARED_ITERS];
	figures->bytes += words[SHARED_BYTES];
	figures->elapsed_ns = max(figures->elapsed_ns, words[SHARED_ELAPSED]);
	if (!figures->has_lat) {
		figures->has_lat = words[SHARED_HAS_LAT];
		memcpy(figures->lat_ns, words + SHARED_LAT, sizeof(figures->lat_ns));
	}
	return 0;
}

static int warm_up(struct krping_team *team, const struct krping_phase_ops *ops)
{
	int err;
	u32 i;

	team->count = team->s->opts.warmup;
	err = team->count ? run_phase(team, ops) : 0;
	for (i = 0; i < team->nr_lanes; i++) {
		struct krping_lane *lane = &team->lanes[i];

		lane->start = 0;
		lane->off_cpu_ns = 0;
		lane->iters = 0;
		lane->bytes = 0;
		lane->answered = 0;
		lane->answered_bytes = 0;
		if (lane->hist)
			memset(lane->hist, 0, sizeof(*lane->hist));
	}
	return err;
}

/* Run the warm-up and the test, and set the session's figures however they end. */
int krping_team_run(struct krping_team *team, const struct krping_phase_ops *ops)
{
	struct krping_session *s = team->s;
	const struct krping_opts *opts = &s->opts;
	int err;

	krping_set_manner(&s->worker, KRPING_RESTING);
	err = warm_up(team, ops);
	if (err)
		return err;

	team->timed = true;
	team->count = krping_given(opts->count) ? opts->count : 0;
	team->duration_ns = krping_given(opts->duration) ? opts->duration * NSEC_PER_MSEC : 0;
	err = run_phase(team, ops);
	add_up(team, &s->figures);
	if (err)
		add_answered(team, &s->figures);
	return err ?: share(s, &s->figures);
}
