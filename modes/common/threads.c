// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A timed test on several threads: warm-up, a common start, and totals for both ends. */
#include "core/session/barrier.h"
#include "modes/common/threads.h"

/* krping_timed_defaults() for a test that takes threads= and qps=. */
void krping_threads_defaults(struct krping_opts *opts, u32 warmup)
{
	krping_timed_defaults(opts, warmup);
	krping_default(&opts->threads, 1);
	krping_default(&opts->qps, 1);
}

/* Part of a mode's check. */
int krping_threads_check(const struct krping_opts *opts, struct seq_buf *why)
{
	if (!krping_given(opts->threads) || !krping_given(opts->qps) ||
	    opts->threads * opts->qps <= KRPING_MAX_QPS)
		return 0;
	return krping_reason(why, -EINVAL,
			     "\"threads=%u,qps=%u\" is past the limit of %u queue pairs in a run",
			     opts->threads, opts->qps, KRPING_MAX_QPS);
}

/* The caller gives each thread a completion queue. */
struct krping_threads *krping_threads_create(struct krping_session *s,
					     const struct krping_load *load,
					     enum krping_wait_policy policy)
{
	struct krping_measurement *m = krping_measurement_create(s, load);
	u32 nr_threads = load->meters, i;
	struct krping_threads *group = krping_alloc(&s->worker,
						    struct_size(group, threads, nr_threads));

	for (i = 0; group && i < nr_threads; i++) {
		struct krping_thread *thread = &group->threads[i];

		krping_worker_init(&thread->worker, &s->error, s->opts.timeout);
		thread->worker.progress = &s->progress;
		thread->worker.server = !s->client;
		thread->group = group;
		krping_trace_thread(&s->worker, &thread->worker);
		thread->meter = &m->meters[i];
		thread->meter->w = &thread->worker;
	}
	if (krping_error(&s->worker))
		return NULL;
	group->s = s;
	group->nr_threads = nr_threads;
	group->measurement = m;
	group->policy = policy;
	return group;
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
	int err;

	WRITE_ONCE(thread->ready, true);
	krping_kick(w->parent);
	w->policy = KRPING_SLEEPING;
	err = krping_wait_as(w, READ_ONCE(group->go), .what = "the start",
			     .flags = KRPING_WAIT_FOREVER);
	if (err)
		return;
	krping_set_wait_policy(w, krping_policy_or(&group->s->opts, group->policy));
	krping_meter_enter(thread->meter);
	err = group->ops->thread(thread);
	krping_meter_leave(thread->meter);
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

	group->go = false;
	group->settled = false;
	for (i = 0; i < group->nr_threads && !err; i++) {
		struct krping_thread *thread = &group->threads[i];

		thread->ready = false;
		thread->driven = false;
		thread->answered = 0;
		thread->answered_bytes = 0;
		krping_cq_lend(thread->cq, &thread->worker);
		err = krping_worker_start(&thread->worker, &s->worker, thread_main,
					  krping_nth_cpu(&s->opts.cpu, first + i), "lane");
	}
	return err;
}

static int run_phase(void *context)
{
	struct krping_threads *group = context;
	const struct krping_phase_ops *ops = group->ops;
	struct krping_session *s = group->s;
	int err;
	u32 i;

	err = start_threads(group);
	if (!err)
		err = await_threads(group, READY);
	if (!err)
		err = group->timed ? krping_start_barrier(s) : krping_sync(s, "the warm-up");
	if (!err)
		krping_measurement_start(group->measurement);
	WRITE_ONCE(group->go, !err);
	for (i = 0; i < group->nr_threads; i++)
		krping_kick(&group->threads[i].worker);

	if (!err)
		err = await_threads(group, DRIVEN);
	if (!err)
		err = krping_measurement_linger(group->measurement);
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
		stats->elapsed_ns = ktime_get_ns() - group->measurement->started;
	}
}

/* Make the session's stats those of both ends. @err is what has ended the threads. */
int krping_threads_conclude(struct krping_threads *group, int err)
{
	if (!err)
		return krping_totals_share(group->s);
	add_answered(group, &group->s->stats);
	return err;
}

static int conclude(void *context, int err)
{
	struct krping_threads *group = context;

	if (group->ops->conclude)
		return group->ops->conclude(group->ops->context, err);
	return krping_threads_conclude(group, err);
}

/* Run the warm-up and the test, and set the session's figures however they end. */
int krping_threads_run(struct krping_threads *group, const struct krping_phase_ops *ops)
{
	static const struct krping_timed_ops timed = { run_phase, conclude };
	struct krping_session *s = group->s;

	krping_set_wait_policy(&s->worker, KRPING_SLEEPING);
	group->ops = ops;
	krping_measurement_warm_up(group->measurement);
	if (s->opts.warmup && run_phase(group))
		return krping_error(&s->worker);
	group->timed = true;
	return krping_measure(group->measurement, &timed, group);
}
