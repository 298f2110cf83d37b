// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One connection on the clock: posting, completions, arrivals and credits. */
#include "modes/perf/perf.h"

#define NOTE_SOURCE	0
#define NOTE_SINK	1

static const u8 counter_of[] = {
	[PERF_SEND]	= KRPING_SENDS,
	[PERF_WRITE]	= KRPING_WRITES,
	[PERF_READ]	= KRPING_READS,
	[PERF_ATOMIC]	= KRPING_READS,
};

/* Cut @len bytes at @addr into at most @most segments, and return how many. */
static int segment(struct ib_sge *sge, u32 most, u64 addr, u32 len, u32 lkey)
{
	u32 n, i;

	if (likely(most == 1)) {
		*sge = (struct ib_sge){ addr, len, lkey };
		return 1;
	}
	n = min(most, len);
	for (i = 0; i < n; i++) {
		sge[i] = (struct ib_sge){ addr, len / (n - i), lkey };
		addr += sge[i].length;
		len -= sge[i].length;
	}
	return n;
}

static void make_ready(struct perf_flow *flow)
{
	if (list_empty(&flow->ready))
		list_add_tail(&flow->ready, &flow->thread->ready);
}

static u32 inbox_slice(const struct perf_inbox *inbox, u32 buffer)
{
	return likely(inbox->pool.nr_slices <= 1) ? 0 : buffer % inbox->pool.nr_slices;
}

int perf_post_recv(struct perf_inbox *inbox, struct krping_conn *conn, u32 buffer)
{
	struct perf *perf = inbox->thread->perf;
	struct ib_sge *sge = inbox->thread->recv_sges;
	const struct krping_slice *slice;
	int n = 1;

	if (inbox->pool.nr_slices) {
		slice = &inbox->pool.slices[inbox_slice(inbox, buffer)];
		n = segment(sge, perf->sge, slice->addr, perf->plan.piece, slice->lkey);
	} else {
		*sge = krping_slice_sge(&perf->note.slices[NOTE_SINK], perf->note.len);
	}
	return krping_post_recv(conn, inbox->rq, buffer, sge, n);
}

/* Compare the pointer rather than follow it: it is the driver's word. */
static struct perf_flow *find_flow(struct perf_inbox *inbox, const struct ib_wc *wc)
{
	struct perf_thread *thread = inbox->thread;
	u32 i;

	if (likely(inbox->flow->conn->qp == wc->qp))
		return inbox->flow;
	for (i = 0; inbox->rq->srq && i < thread->perf->qps; i++) {
		if (++inbox->flow == thread->flows + thread->perf->qps)
			inbox->flow = thread->flows;
		if (inbox->flow->conn->qp == wc->qp)
			return inbox->flow;
	}
	krping_fail(perf_worker(inbox->flow), -EIO,
		    "a receive's completion names a wrong queue pair");
	return NULL;
}

/* What costs nothing to check is checked without validate too. */
static void check_arrival(struct perf_flow *flow, const struct ib_wc *wc, u32 len)
{
	const struct perf_plan *plan = &flow->perf->plan;
	bool imm = wc->wc_flags & IB_WC_WITH_IMM;
	u32 want = plan->marks ? 1 : len;
	u64 n = flow->arrived.n;

	if (unlikely(!perf_is_target(flow) || wc->byte_len != want))
		krping_fail(perf_worker(flow), -EBADMSG,
			    "message %llu arrived with %u bytes, not %u", n,
			    wc->byte_len, perf_is_target(flow) ? want : 0);
	else if (unlikely(imm != flow->perf->s->opts.imm))
		krping_fail(perf_worker(flow), -EBADMSG, "message %llu arrived %s immediate data",
			    n, imm ? "with" : "without its");
	else if (unlikely(imm && be32_to_cpu(wc->ex.imm_data) != (u32)n))
		krping_fail(perf_worker(flow), -EBADMSG,
			    "immediate data mismatch at iteration %llu: expected %#x, found %#x", n,
			    (u32)n, be32_to_cpu(wc->ex.imm_data));
}

void perf_on_recv(struct krping_queue *rq, u64 buffer, const struct ib_wc *wc)
{
	struct perf_inbox *inbox = rq->context;
	struct perf_flow *flow = find_flow(inbox, wc);
	struct perf *perf = inbox->thread->perf;
	const struct perf_plan *plan = &perf->plan;
	u32 len;

	if (unlikely(!flow))
		return;
	if (!wc->byte_len && plan->credits && perf_sends(flow) &&
	    !(wc->wc_flags & IB_WC_WITH_IMM)) {
		flow->credit += plan->quantum;
		make_ready(flow);
	} else {
		len = perf_piece_len(plan, &flow->arrived);
		check_arrival(flow, wc, len);
		if (perf->validate && perf_is_target(flow))
			perf_verify_arrived(flow, inbox, inbox_slice(inbox, buffer));
		perf_advance(plan, &flow->arrived);
		if (perf->group->timed)
			krping_count(perf->s, KRPING_RECVS, len, !flow->arrived.piece);
		if (plan->credits && flow->arrived.n - flow->granted >= plan->quantum)
			make_ready(flow);
	}
	perf_post_recv(inbox, flow->conn, buffer);
}

/* Every request's cookie is the number of pieces that were posted up to it. */
void perf_on_send(struct krping_queue *sq, u64 cookie, const struct ib_wc *wc)
{
	struct perf_flow *flow = sq->context;
	const struct perf *perf = flow->perf;

	if (perf->validate && perf->plan.op >= PERF_READ) {
		while (flow->completed.n < cookie) {
			perf_verify_completed(flow);
			perf_advance(&perf->plan, &flow->completed);
		}
	}
	flow->completed.n = cookie;
	make_ready(flow);
}

/* Returns the length. */
static u32 build_piece(struct perf_flow *flow, union perf_wr *wr)
{
	const struct perf *perf = flow->perf;
	const struct perf_plan *plan = &perf->plan;
	struct perf_cursor *at = &flow->posted;
	const struct krping_slice *slice = &flow->local.slices[at->slice];
	u32 len = perf_piece_len(plan, at);
	u64 addr = slice->addr;

	wr->wr.send_flags = 0;
	/* Inline data is copied by the CPU, so it goes by a pointer. */
	if (perf->use_inline) {
		addr = (uintptr_t)slice->buf->cpu + slice->offset;
		wr->wr.send_flags = IB_SEND_INLINE;
	}
	wr->wr.num_sge = segment(wr->wr.sg_list, perf->sge, addr, len, slice->lkey);
	wr->wr.ex.imm_data = cpu_to_be32(at->n);
	if (plan->op == PERF_ATOMIC) {
		wr->atomic.remote_addr = flow->far.slices[0].addr;
		wr->atomic.rkey = flow->far.slices[0].rkey;
	} else if (plan->op != PERF_SEND) {
		wr->rdma.remote_addr = flow->far.slices[at->far_slice].addr;
		wr->rdma.rkey = flow->far.slices[at->far_slice].rkey;
	}
	if (perf->validate || plan->op == PERF_ATOMIC)
		perf_prepare_piece(flow, wr, len);
	perf_advance(plan, at);
	wr->wr.wr_id = at->n;
	return len;
}

static int post_batch(struct perf_flow *flow, u32 n)
{
	const struct perf *perf = flow->perf;
	union perf_wr *wr = flow->thread->wrs;
	struct ib_sge mark = krping_slice_sge(&perf->note.slices[NOTE_SOURCE], 1);
	/* A ping-pong hears of its message's arrival from the answer. */
	u64 last = perf->plan.ping_pong ? 0 : min(flow->goal, flow->horizon), bytes = 0;
	struct krping_chain chain = {};
	u32 msgs = 0;

	for (; n; n--, wr += 2) {
		bytes += build_piece(flow, wr);
		msgs += !flow->posted.piece;
		krping_chain_add(&chain, &wr->wr);
		if (perf->plan.marks) {
			wr[1].wr = (struct ib_send_wr) {
				.wr_id		= flow->posted.n,
				.opcode		= IB_WR_SEND,
				.sg_list	= &mark,
				.num_sge	= 1,
			};
			krping_chain_add(&chain, &wr[1].wr);
		}
		if (++flow->unsignalled == perf->signal || flow->posted.n == last) {
			chain.last->send_flags |= IB_SEND_SIGNALED;
			flow->unsignalled = 0;
		}
	}
	flow->thread->begun += msgs;
	if (perf->group->timed)
		krping_count(perf->s, counter_of[perf->plan.op], bytes, msgs);
	return krping_post(flow->conn, chain.first);
}

static int post_credit(struct perf_flow *flow)
{
	struct ib_send_wr wr = {
		.wr_id		= flow->posted.n,
		.opcode		= IB_WR_SEND,
		.send_flags	= IB_SEND_SIGNALED,
	};

	flow->granted += flow->perf->plan.quantum;
	return krping_post(flow->conn, &wr);
}

/* Post all that the goal, the send queue and the peer's credit allow. Never waits for them. */
int perf_push(struct perf_flow *flow)
{
	const struct perf *perf = flow->perf;
	int err = 0;

	list_del_init(&flow->ready);
	/* Nothing may follow the closing READ: see perf_post_fence(). */
	if (unlikely(flow->fenced))
		return 0;
	while (perf->plan.credits && flow->arrived.n - flow->granted >= perf->plan.quantum && !err)
		err = post_credit(flow);
	while (!err) {
		u64 posted = flow->posted.n;
		u64 limit = min3(flow->goal, flow->horizon, flow->credit);
		u32 n = min_t(u64, limit - posted, perf->batch);
		u32 room = perf->txdepth - (posted - flow->completed.n);

		if (n > room) {
			/* With no completion coming to make room, a shorter batch asks for one. */
			if (likely(posted - flow->completed.n > flow->unsignalled))
				break;
			n = room;
		}
		if (!n)
			break;
		err = post_batch(flow, n);
	}
	return err;
}

/*
 * On iWARP a WRITE or a SEND completes when the local end has taken it. A READ is
 * answered only after all before it has been placed. It must stay the last request
 * until it completes, since a device may complete a later SEND ahead of it.
 */
int perf_post_fence(struct perf_flow *flow)
{
	const struct perf *perf = flow->perf;
	struct ib_sge sge = krping_slice_sge(&perf->note.slices[NOTE_SINK], 1);
	struct ib_rdma_wr read = {
		.wr = {
			.wr_id		= flow->posted.n,
			.opcode		= IB_WR_RDMA_READ,
			.send_flags	= IB_SEND_SIGNALED,
			.sg_list	= &sge,
			.num_sge	= 1,
		},
		.remote_addr	= perf->far_note.slices[NOTE_SOURCE].addr,
		.rkey		= perf->far_note.slices[NOTE_SOURCE].rkey,
	};

	return krping_post(flow->conn, &read.wr);
}
