// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The latency loop and the bandwidth loop. */
#include "modes/perf/perf.h"

/* In a long run the horizon is looked at again after nearly this many queues of requests. */
#define HORIZON_DEPTHS	4

static struct perf_flow *end_of(struct perf_thread *thread)
{
	return thread->flows + thread->perf->qps;
}

static bool all_arrived(struct perf_thread *thread)
{
	struct perf_flow *flow;

	if (!krping_threads_settled(thread->perf->group))
		return false;
	for (flow = thread->flows; thread->perf->plan.receives && flow < end_of(thread); flow++)
		if (flow->arrived.n < flow->expected)
			return false;
	return true;
}

static inline int push_ready(struct perf_thread *thread)
{
	int err = 0;

	while (!list_empty(&thread->ready) && !err)
		err = perf_push(list_first_entry(&thread->ready, struct perf_flow, ready));
	return err;
}

/* Take what the peer still sends, until it has said how much that is. */
static int answer_to_the_end(struct perf_thread *thread)
{
	struct krping_worker *w = &thread->thread->worker;
	bool takes = thread->perf->plan.receives && thread->flows->answers;
	struct perf_flow *flow;
	int err = 0;

	if (!takes)
		krping_set_wait_policy(w, KRPING_SLEEPING);
	krping_thread_driven(thread->thread);
	while (!err && !all_arrived(thread)) {
		err = push_ready(thread);
		if (!err)
			err = krping_wait_as(w, !list_empty(&thread->ready) || all_arrived(thread),
					     .what = "the peer's messages",
					     .flags = takes ? 0 : KRPING_WAIT_FOREVER);
	}
	if (!err)
		err = push_ready(thread);
	for (flow = thread->flows; takes && !err && flow < end_of(thread); flow++)
		if (flow->arrived.n != flow->expected)
			err = krping_fail(w, -EBADMSG,
					  "%llu messages arrived, of %llu that were sent",
					  flow->arrived.n, flow->expected);
	return err;
}

/* A ping-pong of plain WRITEs has no completion to wait for: the last byte counts the turns. */
static bool watches_memory(const struct perf_plan *plan)
{
	return plan->ping_pong && !plan->receives;
}

static void write_turn(struct perf_flow *flow)
{
	const struct perf_plan *plan = &flow->perf->plan;
	const struct krping_slice *slice = &flow->local.slices[plan->pieces - 1];

	krping_buf_set(slice->buf, slice->offset + plan->last_piece - 1, flow->turns, 1);
}

static bool turn_written(struct perf_flow *flow)
{
	const struct perf_plan *plan = &flow->perf->plan;
	const struct krping_slice *slice = &flow->target.slices[plan->pieces - 1];

	return READ_ONCE(*krping_buf_sync_to_read(slice->buf, slice->offset + plan->last_piece - 1,
						  1)) == (u8)flow->turns;
}

/* Whether the peer's part of this turn is here: its message, or the answer to ours. */
static __always_inline bool turn_came(struct perf_flow *flow)
{
	const struct perf_plan *plan = &flow->perf->plan;

	if (watches_memory(plan))
		return turn_written(flow);
	return (plan->ping_pong ? flow->arrived.n : flow->completed.n) >=
	       flow->turns * plan->pieces;
}

static bool peer_finished(struct perf_flow *flow)
{
	return !flow->drives && krping_threads_settled(flow->perf->group) &&
	       flow->goal >= flow->expected;
}

/* Until its send queue is full, which only a completion can change. */
static bool only_memory(struct perf_flow *flow)
{
	return watches_memory(&flow->perf->plan) && flow->posted.n == flow->goal;
}

/* Returns 1 instead of 0 if the peer has no more turns. */
static int await_turn(struct perf_flow *flow)
{
	struct perf_thread *thread = flow->thread;
	bool came;
	int err;

	for (;;) {
		err = push_ready(thread);
		if (!err)
			err = krping_wait_as(perf_worker(flow),
					     (came = turn_came(flow)) ||
						     !list_empty(&thread->ready) ||
						     peer_finished(flow),
					     .what = "the peer's answer",
					     .flags = only_memory(flow) ? KRPING_WAIT_MEMORY : 0);
		if (likely(err || came))
			return err;
		if (peer_finished(flow) && flow->posted.n == flow->goal)
			return 1;
		if (peer_finished(flow) && list_empty(&thread->ready))
			return krping_bad_peer(thread->perf->s, "it to wait for the last answer");
	}
}

static int take_turn(struct perf_flow *flow)
{
	if (watches_memory(&flow->perf->plan))
		write_turn(flow);
	flow->goal += flow->perf->plan.pieces;
	return perf_push(flow);
}

static int answer_turns(struct perf_thread *thread)
{
	struct perf_flow *flow = thread->flows;
	int ret;

	krping_thread_driven(thread->thread);
	for (;;) {
		flow->turns++;
		ret = await_turn(flow);
		if (!ret)
			ret = take_turn(flow);
		if (ret)
			break;
		if (++flow == end_of(thread))
			flow = thread->flows;
	}
	flow->turns--;
	return min(ret, 0);
}

static int drive_turns(struct perf_thread *self)
{
	unsigned int halve = self->perf->plan.ping_pong;
	struct krping_thread *thread = self->thread;
	u64 before, now, rounds = 0;
	struct perf_flow *flow;
	int err = 0;

	krping_thread_start(thread);
	before = thread->stats.start_ns;
	now = before;
	do {
		for (flow = self->flows; flow < end_of(self); flow++) {
			flow->turns++;
			err = take_turn(flow);
			if (!err)
				err = await_turn(flow);
			if (unlikely(err))
				goto out;
			now = ktime_get_ns();
			krping_hist_add(thread->hist, (now - before) >> halve);
			before = now;
			thread->stats.iters++;
		}
	} while (!krping_stop_at(&thread->stop, ++rounds, now));
out:
	krping_stats_until(&thread->stats, now);
	return err;
}

/* What has come of the peer's messages. WRITEs and READs may come and leave no trace. */
static u64 answered(struct perf_thread *thread)
{
	const struct perf_plan *plan = &thread->perf->plan;
	struct perf_flow *flow;
	u64 pieces = 0;

	for (flow = thread->flows; flow < end_of(thread) && flow->answers; flow++)
		pieces += watches_memory(plan) ? flow->goal : flow->arrived.n;
	return div_u64(pieces, plan->pieces);
}

/* End the message that is going out. There must be one, and its last request signalled. */
static void call_time(struct perf_thread *thread)
{
	struct perf_flow *flow;

	for (flow = thread->flows; flow < end_of(thread); flow++) {
		u64 end = flow->posted.n;

		if (flow->posted.piece || flow->unsignalled || end == flow->first)
			end += thread->perf->plan.pieces - flow->posted.piece;
		flow->goal = min(flow->goal, end);
		flow->horizon = U64_MAX;
	}
}

/*
 * What is in flight at the deadline has to drain, and on a slow or shared link full queues
 * take seconds. So keep no more in flight than the rate so far can finish in the time left,
 * nor than has completed so far. The request that reaches the horizon is signalled.
 */
static void move_horizon(struct perf_flow *flow, u64 now)
{
	const struct krping_thread *thread = flow->thread->thread;
	const struct perf *perf = flow->perf;
	u64 done = flow->completed.n - flow->first;
	u64 ahead = min_t(u64, done, (u64)HORIZON_DEPTHS * perf->txdepth);

	if (done)
		ahead = min(ahead, div64_u64(thread->stop.deadline - now,
					     div64_u64(now - thread->stats.start_ns, done) + 1));
	flow->horizon = max(flow->horizon, flow->completed.n + max(ahead, 1ULL));
}

static int drive_flow(struct perf_flow *flow)
{
	const struct perf *perf = flow->perf;
	bool needs_fence = perf->iwarp && perf->plan.op <= PERF_WRITE;
	bool arrived = flow->fenced && krping_idle(&flow->conn->sq);
	int err;

	if (arrived)
		flow->fenced = false;
	err = perf_push(flow);
	if (likely(err || flow->posted.n < flow->goal || flow->finished || flow->fenced))
		return err;
	if (needs_fence && !arrived) {
		flow->fenced = true;
		return perf_post_fence(flow);
	}
	if (flow->completed.n == flow->goal) {
		flow->finished = true;
		flow->thread->driving--;
	}
	return 0;
}

static void start_flows(struct perf_thread *thread)
{
	u64 count = thread->thread->group->stop.count, pieces;
	struct perf_flow *flow;

	if (!count || check_mul_overflow(count, (u64)thread->perf->plan.pieces, &pieces))
		pieces = U64_MAX;
	for (flow = thread->flows; flow < end_of(thread); flow++) {
		flow->first = flow->posted.n;
		flow->goal = flow->first + min(pieces, U64_MAX - flow->first);
		flow->horizon = thread->thread->group->stop.duration_ns ? flow->first : U64_MAX;
		flow->finished = false;
		list_move_tail(&flow->ready, &thread->ready);
	}
	thread->driving = thread->perf->qps;
}

/* Returns whether there is time left. */
static bool keep_time(struct perf_flow *flow)
{
	u64 now = ktime_get_ns();

	if (now >= flow->thread->thread->stop.deadline) {
		call_time(flow->thread);
		return false;
	}
	if (flow->horizon < flow->completed.n + flow->perf->txdepth)
		move_horizon(flow, now);
	return true;
}

static int drive_flows(struct perf_thread *self)
{
	struct krping_thread *thread = self->thread;
	bool timing = thread->group->stop.duration_ns;
	struct perf_flow *flow;
	int err = 0;

	start_flows(self);
	krping_thread_start(thread);
	while (self->driving && !err) {
		err = krping_wait(&thread->worker, !list_empty(&self->ready),
				  "a transfer to complete, or the peer to have room for more");
		if (unlikely(err))
			break;
		flow = list_first_entry(&self->ready, struct perf_flow, ready);
		if (timing)
			timing = keep_time(flow);
		err = drive_flow(flow);
	}
	krping_stats_until(&thread->stats, ktime_get_ns());
	for (flow = self->flows; flow < end_of(self); flow++)
		thread->stats.iters += div_u64(flow->completed.n - flow->first,
					       self->perf->plan.pieces);
	return err;
}

/*
 * For latency, one message is in flight in a thread, on each of its connections in turn.
 * For bandwidth, every connection's send queue is kept full.
 */
int perf_loop(struct krping_thread *thread)
{
	struct perf_thread *self = thread->context;
	const struct perf_plan *plan = &self->perf->plan;
	u64 before = answered(self);
	int err = 0;

	if (self->flows->drives)
		err = plan->latency ? drive_turns(self) : drive_flows(self);
	else if (plan->ping_pong)
		err = answer_turns(self);
	if (!err)
		err = answer_to_the_end(self);
	thread->stats.bytes = thread->stats.iters * plan->size;
	thread->answered = answered(self) - before;
	thread->answered_bytes = thread->answered * plan->size;
	return err;
}
