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

/* A lateness counts whole, even where the latency is half a round trip. */
static int drive_turns(struct perf_thread *self)
{
	struct krping_meter *meter = self->thread->meter;
	unsigned int halve = self->perf->plan.ping_pong;
	u64 now = krping_meter_start(meter), before, late = 0, rounds = 0;
	u32 size = self->perf->plan.size;
	struct perf_flow *flow;
	int ret = 0;

	do {
		for (flow = self->flows; flow < end_of(self); flow++) {
			if (unlikely(meter->period)) {
				ret = krping_meter_await_due(meter, &now);
				if (ret)
					goto out;
				late = krping_meter_late(meter, meter->over, now);
			}
			before = now;
			flow->turns++;
			ret = take_turn(flow);
			if (!ret)
				ret = await_turn(flow);
			if (unlikely(ret))
				goto out;
			now = ktime_get_ns();
			krping_meter_sample(meter, 0, size, ((now - before) >> halve) + late, now);
			flow->iters++;
			flow->busy_ns += now - before;
		}
	} while (!krping_stop_at(&meter->stop, ++rounds, now));
out:
	krping_meter_stop(meter, now);
	return min(ret, 0);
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

/* End the message that is going out, with a signalled request. Unless paced, there must be one. */
static void call_time(struct perf_thread *thread)
{
	bool paced = thread->thread->meter->period;
	struct perf_flow *flow;

	for (flow = thread->flows; flow < end_of(thread); flow++) {
		u64 end = flow->posted.n;

		if (flow->posted.piece || flow->unsignalled || (end == flow->first && !paced))
			end += thread->perf->plan.pieces - flow->posted.piece;
		flow->goal = min(flow->goal, end);
		flow->horizon = U64_MAX;
		if (paced)
			list_move_tail(&flow->ready, &thread->ready);
	}
}

/*
 * What is in flight at the deadline has to drain, and on a slow or shared link full queues
 * take seconds. So keep no more in flight than the rate so far can finish in the time left,
 * nor than has completed so far. The request that reaches the horizon is signalled.
 */
static void move_horizon(struct perf_flow *flow, u64 now)
{
	const struct krping_meter *meter = flow->thread->thread->meter;
	const struct perf *perf = flow->perf;
	u64 done = flow->completed.n - flow->first;
	u64 ahead = min_t(u64, done, (u64)HORIZON_DEPTHS * perf->txdepth);

	if (done)
		ahead = min(ahead, div64_u64(meter->stop.deadline - now,
					     div64_u64(now - meter->start_ns, done) + 1));
	flow->horizon = max(flow->horizon, flow->completed.n + max(ahead, 1ULL));
}

static int drive_flow(struct perf_flow *flow, u64 now)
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
		flow->busy_ns = now - flow->thread->thread->meter->start_ns;
		flow->thread->driving--;
	}
	return 0;
}

static void start_flows(struct perf_thread *thread)
{
	const struct krping_meter *meter = thread->thread->meter;
	u64 count = meter->stop.count, pieces;
	struct perf_flow *flow;

	if (!count || check_mul_overflow(count, (u64)thread->perf->plan.pieces, &pieces))
		pieces = U64_MAX;
	for (flow = thread->flows; flow < end_of(thread); flow++) {
		flow->first = flow->posted.n;
		flow->goal = flow->first + min(pieces, U64_MAX - flow->first);
		flow->horizon = meter->stop.duration_ns || meter->period ? flow->first : U64_MAX;
		flow->metered = flow->first;
		flow->finished = false;
		list_move_tail(&flow->ready, &thread->ready);
	}
	thread->driving = thread->perf->qps;
	thread->released = 0;
	thread->begun = 0;
}

/* Give the meter what has completed. Paced messages go to a thread's flows in turn. */
static inline void meter_flow(struct perf_flow *flow, u64 now)
{
	struct krping_meter *meter = flow->thread->thread->meter;
	const struct perf_plan *plan = &flow->perf->plan;
	u64 iters = flow->completed.n - flow->first, n;

	if (flow->completed.n == flow->metered)
		return;
	flow->metered = flow->completed.n;
	if (unlikely(plan->pieces > 1))
		iters = div_u64(iters, plan->pieces);
	for (n = flow->iters; unlikely(meter->period) && n < iters; n++)
		krping_hist_add(meter->hists,
				krping_meter_late(meter, n * flow->perf->qps +
						  (flow - flow->thread->flows), now));
	krping_meter_add(meter, 0, iters - flow->iters, (iters - flow->iters) * plan->size, now);
	flow->iters = iters;
}

/* Let each flow post the messages that are due by @now. */
static void release_due(struct perf_thread *self, u64 now)
{
	u64 due = krping_meter_due_by(self->thread->meter, now), n;
	u32 qps = self->perf->qps, index;

	for (n = max(self->released, due - min_t(u64, due, qps)); n < due; n++) {
		u64 messages = div_u64_rem(n, qps, &index) + 1;
		struct perf_flow *flow = &self->flows[index];

		flow->horizon = flow->first + messages * self->perf->plan.pieces;
		if (list_empty(&flow->ready))
			list_add_tail(&flow->ready, &self->ready);
	}
	self->released = due;
}

/* While every flow may be behind, only a completion can change anything. */
static int await_flow(struct perf_thread *self, bool time_left)
{
	static const char what[] = "a transfer to complete, or the peer to have room for more";
	struct krping_meter *meter = self->thread->meter;

	if (likely(!meter->period) || !time_left || self->released >= self->begun + self->perf->qps)
		return krping_wait(meter->w, !list_empty(&self->ready), what);
	meter->begun = self->begun;
	return krping_meter_wait(meter, !list_empty(&self->ready),
				 min(krping_meter_due(meter, self->released), meter->stop.deadline),
				 what);
}

static int drive_flows(struct perf_thread *self)
{
	struct krping_meter *meter = self->thread->meter;
	u64 now = krping_meter_start(meter);
	struct perf_flow *flow;
	bool time_left = true;
	int err = 0;

	start_flows(self);
	while (self->driving && !err) {
		err = await_flow(self, time_left);
		now = ktime_get_ns();
		if (unlikely(err))
			break;
		if (unlikely(time_left && now >= meter->stop.deadline)) {
			time_left = false;
			call_time(self);
		}
		if (unlikely(meter->period) && time_left)
			release_due(self, now);
		flow = list_first_entry_or_null(&self->ready, struct perf_flow, ready);
		if (unlikely(!flow))
			continue;
		meter_flow(flow, now);
		if (!meter->period && flow->horizon < flow->completed.n + self->perf->txdepth)
			move_horizon(flow, now);
		err = drive_flow(flow, now);
	}
	for (flow = self->flows; flow < end_of(self); flow++)
		meter_flow(flow, now);
	meter->begun = self->begun;
	krping_meter_stop(meter, now);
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
	struct perf_flow *flow;
	int err = 0;

	if (self->flows->drives)
		err = plan->latency ? drive_turns(self) : drive_flows(self);
	else if (plan->ping_pong)
		err = answer_turns(self);
	if (!err)
		err = answer_to_the_end(self);
	for (flow = self->flows; flow < end_of(self); flow++) {
		krping_meter_qp(thread->meter, flow->iters, flow->iters * plan->size,
				flow->busy_ns);
		flow->iters = 0;
		flow->busy_ns = 0;
	}
	thread->answered = answered(self) - before;
	thread->answered_bytes = thread->answered * plan->size;
	return err;
}
