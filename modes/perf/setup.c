// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* All that happens off the clock: connections, buffers, keys, and the last checks. */
#include "core/fabric/probe.h"
#include "core/fabric/srq.h"
#include "core/task/resource.h"
#include "modes/perf/perf.h"

#define NOTE_BYTES	8

static u32 inbox_depth(const struct perf *perf)
{
	return perf->plan.shape.recv * (perf->s->opts.srq ? perf->qps : 1);
}

/* Without validate, receives share the slices of one message. */
static u32 inbox_slices(const struct perf_flow *flow)
{
	const struct perf *perf = flow->perf;

	if (perf->plan.op != PERF_SEND || !perf_is_target(flow))
		return 0;
	return max(perf->plan.pieces, perf->validate ? inbox_depth(perf) : 1);
}

static u32 local_slices(const struct perf_flow *flow)
{
	return perf_sends(flow) ? flow->perf->plan.local_slices : 0;
}

static u32 target_slices(const struct perf_flow *flow)
{
	const struct perf_plan *plan = &flow->perf->plan;

	return plan->op != PERF_SEND && perf_is_target(flow) ? plan->far_slices : 0;
}

static bool has_inbox(const struct perf_flow *flow)
{
	return flow->perf->plan.receives &&
	       (!flow->perf->s->opts.srq || flow == flow->thread->flows);
}

static void assign_flow(struct perf *perf, u32 index)
{
	const struct krping_opts *opts = &perf->s->opts;
	struct perf_flow *flow = &perf->flows[index];
	u32 thread = index / perf->qps;
	bool client = perf->s->client;
	bool both = opts->duplex && !perf->plan.ping_pong;
	bool reversed = opts->duplex ? thread & 1 : opts->reverse;

	flow->perf = perf;
	flow->thread = &perf->threads[thread];
	flow->drives = both || client != reversed;
	flow->answers = both || client == reversed;
	flow->out_key = krping_mix(opts->seed, 2 * index + client);
	flow->in_key = krping_mix(opts->seed, 2 * index + !client);
	flow->credit = perf->plan.credits ? opts->rxdepth : U64_MAX;
	flow->horizon = U64_MAX;
	INIT_LIST_HEAD(&flow->ready);
}

static int check_memory(struct perf *perf)
{
	u32 piece = perf->plan.piece, i;
	u64 total = 0;

	for (i = 0; i < perf->nr_flows; i++) {
		const struct perf_flow *flow = &perf->flows[i];

		total += krping_pool_cost(perf->s, local_slices(flow), piece) +
			 krping_pool_cost(perf->s, target_slices(flow), piece) +
			 krping_pool_cost(perf->s, has_inbox(flow) ? inbox_slices(flow) : 0, piece);
	}
	return krping_check_memory(&perf->s->worker, total);
}

static struct krping_threads *create_threads(const struct perf *perf)
{
	const struct krping_opts *opts = &perf->s->opts;
	const struct perf_plan *plan = &perf->plan;
	bool drives = opts->duplex || perf->s->client != opts->reverse;
	struct krping_load load = {
		.meters		= plan->threads,
		.drivers	= drives ? opts->threads : 0,
		.op_bytes	= plan->size,
		.samples	= drives && (plan->latency || krping_paced(opts)),
		.several_qps	= opts->threads * opts->qps > 1,
		.one_by_one	= plan->latency,
	};
	enum krping_wait_policy policy = plan->latency ? KRPING_PROMPT : KRPING_STREAMING;

	/* A queue of short messages runs dry in the time that a wake-up takes. */
	if (plan->latency ? !plan->ping_pong : plan->piece < SZ_4K)
		policy = KRPING_ALONE;
	return krping_threads_create(perf->s, &load, policy);
}

static struct perf *perf_create(struct krping_session *s)
{
	const struct krping_opts *opts = &s->opts;
	struct krping_worker *w = &s->worker;
	struct perf *perf = krping_alloc(w, sizeof(*perf));
	u32 i;

	if (!perf)
		return NULL;
	perf->s = s;
	perf_make_plan(&perf->plan, s->mode->data, opts, s->limits);
	perf->validate = opts->validate;
	perf->ramp = krping_peer_has(s, KRPING_RAMPS);
	perf->iwarp = rdma_protocol_iwarp(s->path.ib, s->path.port);
	perf->txdepth = opts->txdepth;
	perf->batch = krping_given_or(opts->batch, 1);
	perf->signal = opts->signal;
	perf->sge = perf->plan.shape.send_sge;
	perf->qps = opts->qps;
	perf->nr_flows = perf->plan.threads * perf->qps;

	perf->group = create_threads(perf);
	perf->threads = krping_alloc(w, perf->plan.threads * sizeof(*perf->threads));
	perf->flows = krping_alloc(w, perf->nr_flows * sizeof(*perf->flows));
	perf->counts = krping_alloc(w, perf->nr_flows * sizeof(*perf->counts));
	if (krping_error(w))
		return NULL;
	for (i = 0; i < perf->plan.threads; i++)
		perf->threads[i].flows = &perf->flows[i * perf->qps];
	for (i = 0; i < perf->nr_flows; i++)
		assign_flow(perf, i);
	return check_memory(perf) ? NULL : perf;
}

/* Only the loop's own fields change from one batch to the next. */
static int build_requests(struct perf_thread *thread)
{
	struct perf *perf = thread->perf;
	struct krping_worker *w = &perf->s->worker;
	u32 i;

	thread->wrs = krping_alloc(w, array3_size(perf->batch, 2, sizeof(*thread->wrs)));
	thread->sges = krping_alloc(w,
				    array3_size(perf->batch + 1, perf->sge, sizeof(*thread->sges)));
	if (krping_error(w))
		return krping_error(w);
	thread->recv_sges = &thread->sges[perf->batch * perf->sge];
	for (i = 0; i < perf->batch; i++) {
		thread->wrs[2 * i].wr.opcode = perf->plan.opcode;
		thread->wrs[2 * i].wr.sg_list = &thread->sges[i * perf->sge];
	}
	return 0;
}

static int connect_thread(struct perf *perf, u32 index)
{
	struct perf_thread *thread = &perf->threads[index];
	struct krping_plan plan = { .shape = perf->plan.shape };
	struct krping_session *s = perf->s;
	u32 shared = s->opts.srq ? inbox_depth(perf) : 0, i;

	thread->perf = perf;
	thread->thread = &perf->group->threads[index];
	thread->thread->context = thread;
	INIT_LIST_HEAD(&thread->ready);
	if (shared)
		plan.shape.recv = 0;
	plan.cq = krping_tracked_cq(&s->worker, s->path.ib, s->opts.cq, &plan.shape, perf->qps,
				    shared);
	thread->thread->cq = plan.cq;
	if (plan.cq && shared)
		thread->shared.rq = krping_srq_create(&s->worker, s->pd, plan.cq, shared,
						      plan.shape.recv_sge);
	if (krping_error(&s->worker))
		return krping_error(&s->worker);
	plan.srq = shared ? thread->shared.rq->srq : NULL;
	for (i = 0; i < perf->qps; i++) {
		thread->flows[i].conn = krping_connect(s, &plan);
		if (!thread->flows[i].conn)
			return krping_error(&s->worker);
	}
	return build_requests(thread);
}

/* The default is only a wish; what the user asked for must be possible. */
static int settle_inline(struct perf *perf)
{
	struct krping_session *s = perf->s;
	u32 got = perf->flows[0].conn->max_inline;
	bool asked = s->client && krping_given(s->run->opts.max_inline);

	if (got < perf->plan.shape.max_inline) {
		if (asked && !got)
			return krping_fail(&s->worker, -EOPNOTSUPP,
					   "%s: the device has no inline data", s->path.dev.name);
		if (asked)
			return krping_fail(&s->worker, -EINVAL,
					   "inline=%u is past the limit of %s; %s=%u works",
					   s->opts.max_inline, s->path.dev.name, "inline",
					   krping_probe_inline(&s->worker, s->pd, s->path.port,
							       &perf->plan.shape, got));
		s->opts.max_inline = got;
	}
	perf->use_inline = perf->plan.piece <= got;
	return 0;
}

static int fill_inbox(struct perf_flow *flow)
{
	struct perf *perf = flow->perf;
	struct perf_inbox *inbox = perf->s->opts.srq ? &flow->thread->shared : &flow->inbox;
	u32 i;
	int err;

	inbox->rq = inbox->rq ?: &flow->conn->rq;
	inbox->rq->on_done = perf_on_recv;
	inbox->rq->context = inbox;
	inbox->thread = flow->thread;
	inbox->flow = flow;
	err = krping_pool_create(&inbox->pool, perf->s, flow->conn, inbox_slices(flow),
				 perf->plan.piece, IB_ACCESS_LOCAL_WRITE, false);
	for (i = 0; i < inbox->rq->depth && !err; i++)
		err = perf_post_recv(inbox, flow->conn, i);
	return err;
}

static int equip_flow(struct perf_flow *flow)
{
	static const int target_access[] = {
		[PERF_WRITE]	= IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
		[PERF_READ]	= IB_ACCESS_REMOTE_READ,
		[PERF_ATOMIC]	= IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_ATOMIC,
	};
	const struct perf_plan *plan = &flow->perf->plan;
	struct krping_session *s = flow->perf->s;
	int access = plan->op >= PERF_READ ? krping_read_sink_access(s->path.ib, s->path.port) : 0;
	int err;

	err = krping_pool_create(&flow->local, s, flow->conn, local_slices(flow), plan->piece,
				 access, false);
	if (!err)
		err = krping_pool_create(&flow->target, s, flow->conn, target_slices(flow),
					 plan->piece, target_access[plan->op], true);
	if (!err && has_inbox(flow))
		err = fill_inbox(flow);
	if (err || plan->op == PERF_SEND)
		return err;
	perf_prepare_target(flow);
	return krping_pool_swap(s, perf_is_target(flow) ? &flow->target : NULL,
				perf_sends(flow) ? &flow->far : NULL, plan->far_slices,
				plan->piece);
}

static int open_flow(struct perf_flow *flow)
{
	struct krping_session *s = flow->perf->s;
	int err = 0;

	/* On iWARP the server may not send until the client has. */
	if (flow->perf->iwarp && s->client) {
		err = perf_post_fence(flow);
		if (!err)
			err = krping_wait(&s->worker, krping_idle(&flow->conn->sq),
					  "the first READ");
	}
	flow->conn->sq.on_done = perf_on_send;
	flow->conn->sq.context = flow;
	return err;
}

static int perf_setup(struct perf *perf)
{
	struct krping_session *s = perf->s;
	int access = IB_ACCESS_LOCAL_WRITE, err = 0;
	u32 i;

	for (i = 0; i < perf->plan.threads && !err; i++)
		err = connect_thread(perf, i);
	if (perf->iwarp)
		access |= IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
	if (!err)
		err = settle_inline(perf);
	/* One slice is only read, and the other only written. */
	if (!err)
		err = krping_pool_create(&perf->note, s, perf->flows[0].conn, 2, NOTE_BYTES, access,
					 false);
	if (!err && perf->iwarp)
		err = krping_pool_swap(s, &perf->note, &perf->far_note, 2, NOTE_BYTES);
	for (i = 0; i < perf->nr_flows && !err; i++)
		err = equip_flow(&perf->flows[i]);
	for (i = 0; i < perf->nr_flows && !err; i++)
		err = open_flow(&perf->flows[i]);
	return err;
}

/* Tell each flow that answers how much the peer has sent. */
static int settle_counts(void *context)
{
	struct perf *perf = context;
	int err;
	u32 i;

	for (i = 0; i < perf->nr_flows; i++)
		perf->counts[i] = perf->flows[i].drives ? perf->flows[i].posted.n : 0;
	err = krping_exchange(perf->s, perf->counts, perf->counts, perf->nr_flows,
			      "the peer's counts");
	for (i = 0; i < perf->nr_flows && !err; i++) {
		if (perf->counts[i] && !perf->flows[i].answers)
			return krping_bad_peer(perf->s, "a count of 0 where it does not send");
		perf->flows[i].expected = perf->counts[i];
	}
	return err;
}

int perf_run_connected(struct krping_session *s)
{
	struct perf *perf = perf_create(s);
	struct krping_phase_ops ops = { .thread = perf_loop, .settle = settle_counts,
					.context = perf };
	int err;
	u32 i;

	if (!perf)
		return krping_error(&s->worker);
	err = perf_setup(perf);
	if (!err)
		err = krping_threads_run(perf->group, &ops);
	for (i = 0; i < perf->nr_flows && !err; i++)
		err = perf_verify_end(&perf->flows[i]);
	return err;
}
