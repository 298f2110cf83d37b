// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A timed test on several threads: warm-up, a common start, and totals for both ends. */
#include "core/session/barrier.h"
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
void krping_threads_defaults(struct krping_opts *opts, u32 warmup)
{
	krping_timed_defaults(opts, warmup);
	krping_default(&opts->threads, 1);
	krping_default(&opts->qps, 1);
}

/* A mode's check, or part of one. */
int krping_threads_check(const struct krping_mode *mode, struct krping_opts *opts,
			 struct seq_buf *why)
{
	if (!krping_given(opts->threads) || !krping_given(opts->qps) ||
	    opts->threads * opts->qps <= KRPING_MAX_QPS)
		return 0;
	return krping_reason(why, -EINVAL,
			     "\"threads=%u,qps=%u\" is past the limit of %u queue pairs in a run",
			     opts->threads, opts->qps, KRPING_MAX_QPS);
}

/* The caller gives each thread a completion queue. */
struct krping_threads *krping_threads_create(struct krping_session *s, u32 nr_threads, bool samples)
{
	struct krping_threads *group = krping_alloc(&s->worker,
						    struct_size(group, threads, nr_threads));
	u32 i;

	for (i = 0; group && i < nr_threads; i++) {
		struct krping_thread *thread = &group->threads[i];

		krping_worker_init(&thread->worker, &s->error, s->opts.timeout);
		thread->worker.progress = &s->progress;
		thread->worker.server = !s->client;
		thread->group = group;
		krping_trace_thread(&s->worker, &thread->worker);
		if (samples)
			thread->hist = krping_alloc(&s->worker, sizeof(*thread->hist));
	}
	if (krping_error(&s->worker))
		return NULL;
	group->s = s;
	group->nr_threads = nr_threads;
	group->policy = samples ? KRPING_PROMPT : KRPING_STREAMING;
	return group;
}

/* Start @thread's clock. All threads end together, however long one has waited for a CPU. */
void krping_thread_start(struct krping_thread *thread)
{
	struct krping_threads *group = thread->group;
	u64 now = ktime_get_ns();

	krping_stats_start(&thread->stats, now);
	thread->stop = group->stop;
	krping_stop_arm(&thread->stop, atomic64_cmpxchg(&group->first_start, 0, now) ?: now);
}

void krping_thread_driven(struct krping_thread *thread)
{
	/* Pairs with all_threads(). */
	smp_store_release(&thread->driven, true);
	krping_kick(&thread->group->s->worker);
}

static void thread_main(struct krping_worker *w)
{
	struct krping_thread *thread = container_of(w, struct krping_thread, worker);
	struct krping_threads *group = thread->group;
	u64 delay;
	int err;

	WRITE_ONCE(thread->ready, true);
	krping_kick(w->parent);
	w->policy = KRPING_SLEEPING;
	err = krping_wait_as(w, READ_ONCE(group->go), .what = "the start",
			     .flags = KRPING_WAIT_FOREVER);
	if (err)
		return;
	krping_set_wait_policy(w, group->s->opts.poll ? KRPING_POLLING : group->policy);
	delay = krping_run_delay();
	err = group->fn(thread);
	thread->stats.off_cpu_ns = krping_run_delay() - delay;
	if (err && !krping_error(w))
		krping_fail(w, -EIO, "a thread of the test ended with %pe", ERR_PTR(err));
}

enum progress { READY, DRIVEN, DONE };

static bool all_threads(struct krping_threads *group, enum progress progress)
{
	struct krping_thread *thread;

	for (thread = group->threads; thread < group->threads + group->nr_threads; thread++) {
		if (progress == READY && READ_ONCE(thread->ready))
			continue;
		/* Pairs with krping_thread_driven(). */
		if (progress == DRIVEN && smp_load_acquire(&thread->driven))
			continue;
		if (!krping_worker_done(&thread->worker))
			return false;
	}
	return true;
}

/* The threads have time-outs of their own. */
static int await_threads(struct krping_threads *group, enum progress progress)
{
	struct krping_worker *w = &group->s->worker;

	krping_wait_as(w, all_threads(group, progress), .what = "the test's threads",
		       .flags = KRPING_WAIT_FOREVER);
	return krping_error(w);
}

static int start_threads(struct krping_threads *group)
{
	struct krping_session *s = group->s;
	/* The two ends of a loopback run share one list of CPUs. */
	u32 first = !s->client && s->run->opts.verb == KRPING_LOOPBACK ? group->nr_threads : 0;
	int err = 0;
	u32 i;

	atomic64_set(&group->first_start, 0);
	group->go = false;
	group->settled = false;
	for (i = 0; i < group->nr_threads && !err; i++) {
		struct krping_thread *thread = &group->threads[i];

		thread->ready = false;
		thread->driven = false;
		krping_cq_lend(thread->cq, &thread->worker);
		err = krping_worker_start(&thread->worker, &s->worker, thread_main,
					  krping_nth_cpu(&s->opts.cpu, first + i), "lane");
	}
	return err;
}

static int run_phase(struct krping_threads *group, const struct krping_phase_ops *ops)
{
	struct krping_session *s = group->s;
	int err;
	u32 i;

	group->fn = ops->thread;
	err = start_threads(group);
	if (!err)
		err = await_threads(group, READY);
	if (!err)
		err = group->timed ? krping_start_barrier(s) : krping_sync(s, "the warm-up");
	group->started = err ? 0 : ktime_get_ns();
	WRITE_ONCE(group->go, !err);
	for (i = 0; i < group->nr_threads; i++)
		krping_kick(&group->threads[i].worker);

	if (!err)
		err = await_threads(group, DRIVEN);
	if (!err)
		err = krping_await_peer(s, "the peer to finish");
	if (!err && ops->settle)
		err = ops->settle(ops->context);
	/* Pairs with krping_threads_settled(). */
	smp_store_release(&group->settled, !err);
	for (i = 0; i < group->nr_threads; i++)
		krping_kick(&group->threads[i].worker);
	if (!err)
		err = await_threads(group, DONE);

	for (i = 0; i < group->nr_threads; i++) {
		krping_worker_join(&group->threads[i].worker);
		krping_cq_lend(group->threads[i].cq, &s->worker);
	}
	return err;
}

static void add_up(struct krping_threads *group, struct krping_stats *stats)
{
	u32 i;

	for (i = 0; i < group->nr_threads; i++) {
		if (i && group->threads[i].hist)
			krping_hist_merge(group->threads[0].hist, group->threads[i].hist);
		krping_stats_merge(stats, &group->threads[i].stats);
	}
	if (group->threads[0].hist)
		krping_hist_summarise(group->threads[0].hist, stats);
}

/* A test that was cut short has no totals, so count what this end has seen of the peer's. */
static void add_answered(struct krping_threads *group, struct krping_stats *stats)
{
	u32 i;

	for (i = 0; i < group->nr_threads; i++) {
		if (!group->threads[i].answered)
			continue;
		stats->valid = true;
		stats->iters += group->threads[i].answered;
		stats->bytes += group->threads[i].answered_bytes;
		stats->elapsed_ns = ktime_get_ns() - group->started;
	}
}

/* An end that has taken no samples of its own reports its peer's. */
static int share(struct krping_session *s, struct krping_stats *stats)
{
	u64 words[SHARED_LAT + KRPING_LATS] = {
		[SHARED_ITERS]		= stats->iters,
		[SHARED_BYTES]		= stats->bytes,
		[SHARED_ELAPSED]	= stats->elapsed_ns,
		[SHARED_HAS_LAT]	= stats->has_lat,
	};
	int err;

	memcpy(words + SHARED_LAT, stats->lat_ns, sizeof(stats->lat_ns));
	err = krping_exchange(s, words, words, ARRAY_SIZE(words), "the peer's figures");
	if (err)
		return err;
	stats->valid = true;
	stats->iters += words[SHARED_ITERS];
	stats->bytes += words[SHARED_BYTES];
	stats->elapsed_ns = max(stats->elapsed_ns, words[SHARED_ELAPSED]);
	if (!stats->has_lat) {
		stats->has_lat = words[SHARED_HAS_LAT];
		memcpy(stats->lat_ns, words + SHARED_LAT, sizeof(stats->lat_ns));
	}
	return 0;
}

static int warm_up(struct krping_threads *group, const struct krping_phase_ops *ops)
{
	int err;
	u32 i;

	group->stop.count = group->s->opts.warmup;
	if (!group->stop.count)
		return 0;
	err = run_phase(group, ops);
	for (i = 0; i < group->nr_threads; i++) {
		struct krping_thread *thread = &group->threads[i];

		memset(&thread->stats, 0, sizeof(thread->stats));
		thread->answered = 0;
		thread->answered_bytes = 0;
		if (thread->hist)
			memset(thread->hist, 0, sizeof(*thread->hist));
	}
	return err;
}

/* Run the warm-up and the test, and set the session's stats however they end. */
int krping_threads_run(struct krping_threads *group, const struct krping_phase_ops *ops)
{
	struct krping_session *s = group->s;
	int err;

	krping_set_wait_policy(&s->worker, KRPING_SLEEPING);
	err = warm_up(group, ops);
	if (err)
		return err;

	group->timed = true;
	group->stop = krping_stop_for(&s->opts);
	err = run_phase(group, ops);
	add_up(group, &s->stats);
	if (!err)
		return share(s, &s->stats);
	add_answered(group, &s->stats);
	return err;
}
