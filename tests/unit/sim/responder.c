// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Serving the peer's requests in order. A READ or an atomic is carried out only when its answer
 * goes, so it may see what later requests have written.
 */
#include "device.h"

static u32 access_for(enum explore_op op)
{
	if (explore_is(op, EXPLORE_ATOMICS))
		return SIM_REMOTE_ATOMIC;
	return explore_is(op, EXPLORE_READS) ? SIM_REMOTE_READ : SIM_REMOTE_WRITE;
}

static bool allows(struct sim_qp *qp, const struct sim_wr *wr, u32 len)
{
	struct sim_sge range = { wr->raddr, len, wr->rkey };

	return sim_allows(qp->dev, range, access_for(wr->op));
}

static bool take_receive(struct sim_qp *qp)
{
	struct sim_device *dev = qp->dev;
	struct sim_queue *rq = qp->rq;

	if (qp->recv || rq->taken == rq->posted)
		return qp->recv;
	qp->recv = rq->wrs[rq->taken++];
	if (rq == &dev->srq && rq->posted - rq->taken < dev->limit) {
		dev->limit = 0;
		dev->limit_events += !sim_strikes(SIM_LOST_LIMIT_EVENT);
	}
	return true;
}

static void report(struct sim_qp *qp, struct krping_wc wc, bool solicited)
{
	u32 link = sim_strikes(SIM_WRONG_QUEUE_PAIR) ? 0 : qp->link;

	sim_push(qp->rcq, (struct sim_cqe){ qp->recv->id, link, wc, qp->rq, 1 }, solicited);
	qp->recv = NULL;
}

static u32 header(const struct sim_qp *qp)
{
	return qp->datagram ? KRPING_GRH_BYTES : 0;
}

static void deliver(struct sim_qp *qp, struct sim_wr *wr)
{
	struct krping_wc wc = {
		.opcode		 = KRPING_WC_RECV,
		.byte_len	 = sim_strikes(SIM_WRONG_LENGTH) ? qp->recv->len :
				   wr->len + header(qp),
		.with_imm	 = wr->op == EXPLORE_IMM_SEND || wr->op == EXPLORE_IMM_WRITE,
		.with_invalidate = wr->op == EXPLORE_INV_SEND,
		.imm		 = wr->imm ^ sim_strikes(SIM_WRONG_IMMEDIATE),
		.invalidated	 = wr->rkey,
		.with_grh	 = qp->datagram,
		.src_qp		 = qp->link + sim_strikes(SIM_WRONG_SENDER),
	};

	if (wr->op == EXPLORE_IMM_WRITE)
		wc.opcode = KRPING_WC_RECV_RDMA_WITH_IMM;
	if (!wc.with_invalidate || sim_invalidate(qp->dev, wr->rkey)) {
		report(qp, wc, wr->solicited);
		return;
	}
	/* The ACK may have gone out before. */
	wr->nak = KRPING_WC_REM_ACCESS_ERR;
	wr->done |= one_in(2);
}

/* A datagram that is not wanted leaves no trace. */
static void serve_datagram(struct sim_qp *qp, struct sim_wr *wr)
{
	u8 grh[KRPING_GRH_BYTES];

	if (wr->unsent || (wr->wrong_qkey && !sim_strikes(SIM_UNCHECKED_QKEY)) || !take_receive(qp))
		return;
	memset(grh, random(), sizeof(grh));
	CHECK(sizeof(grh) + wr->len <= qp->recv->len);
	sim_scatter(qp->dev, qp->recv, 0, grh, sizeof(grh));
	sim_scatter(qp->dev, qp->recv, sizeof(grh), wr->data, wr->len);
	deliver(qp, wr);
}

/* The first of the peer's requests that had this sequence number, if @wr is not that. */
static const struct sim_wr *original_of(const struct sim_qp *qp, const struct sim_wr *wr)
{
	struct sim_wr **first = qp->peer->sq.wrs;

	if (!sim_packets(qp, wr) || sim.bug == SIM_RUNS_DUPLICATES)
		return NULL;
	while ((*first)->psn != wr->psn || !sim_packets(qp, *first))
		first++;
	CHECK(sim.bug || ((*first)->op == wr->op && (*first)->len == wr->len));
	return *first == wr ? NULL : *first;
}

static void place_send(struct sim_qp *qp, struct sim_wr *wr, u32 len)
{
	if (wr->placed + len > qp->recv->len) {
		qp->recv->status = KRPING_WC_LOC_LEN_ERR;
		wr->nak = KRPING_WC_REM_INV_REQ_ERR;
	} else if (!sim_scatter(qp->dev, qp->recv, wr->placed, wr->data + wr->placed, len)) {
		qp->recv->status = KRPING_WC_LOC_PROT_ERR;
		wr->nak = KRPING_WC_REM_OP_ERR;
	}
}

/* An iWARP segment does not say how long its message is. */
static void place_write(struct sim_qp *qp, struct sim_wr *wr, u32 len)
{
	u8 *to = qp->dev->memory + wr->raddr + wr->placed;

	if (!allows(qp, wr, sim.iwarp ? wr->placed + len : wr->len)) {
		wr->nak = KRPING_WC_REM_ACCESS_ERR;
		if (wr->op == EXPLORE_IMM_WRITE && one_in(2) && take_receive(qp))
			qp->recv->status = SIM_WC_LOC_ACCESS_ERR;
		return;
	}
	memcpy(to, wr->data + wr->placed, len);
	if (wr->len % 4 && wr->placed + len == wr->len && sim_strikes(SIM_OVERRUN))
		to[len] ^= 0xff;
}

/* iWARP has no RNR NAK. After one on InfiniBand, the requester reads its buffer anew. */
static bool is_ready(struct sim_qp *qp, struct sim_wr *wr, u32 len)
{
	bool needs = explore_is(wr->op, EXPLORE_SENDS) ||
		     (wr->op == EXPLORE_IMM_WRITE && wr->placed + len == wr->len);

	if (needs && !take_receive(qp)) {
		wr->stalled = true;
		wr->nak = sim.iwarp ? KRPING_WC_REM_OP_ERR : 0;
		return false;
	}
	if (wr->stalled && !wr->inlined && !wr->status)
		wr->carried = max(sim_gather(qp->peer->dev, wr), wr->placed + len);
	wr->stalled = false;
	return true;
}

/* Time has no meaning here, so each look at the request stands for a retry. */
static bool retries_end(struct sim_qp *qp, struct sim_wr *wr)
{
	if (!qp->rnr_retry || sim.bug == SIM_ENDLESS_RNR)
		return false;
	if (one_in(8) && wr->naks++ == qp->rnr_retry) {
		wr->done = true;
		wr->status = KRPING_WC_RNR_RETRY_EXC_ERR;
		qp->peer->halted = true;
		qp->cut_off = true;
	}
	return true;
}

/* Returns whether anything has happened. */
static bool serve_data(struct sim_qp *qp, struct sim_wr *wr)
{
	u32 len = sim_piece(wr->carried - wr->placed);

	if (wr->carried < wr->len && !len)
		return false;
	if (!is_ready(qp, wr, len))
		return wr->nak || retries_end(qp, wr);
	if (explore_is(wr->op, EXPLORE_SENDS))
		place_send(qp, wr, len);
	else
		place_write(qp, wr, len);
	wr->placed += len;
	if (!wr->nak && wr->placed == wr->len && explore_is(wr->op, EXPLORE_MESSAGES))
		deliver(qp, wr);
	return true;
}

static void check_fetch(struct sim_qp *qp, struct sim_wr *wr)
{
	if (explore_is(wr->op, EXPLORE_ATOMICS) && wr->raddr % sizeof(u64))
		wr->nak = KRPING_WC_REM_INV_REQ_ERR;
	else if (!allows(qp, wr, wr->len))
		wr->nak = KRPING_WC_REM_ACCESS_ERR;
}

/* The packets of a peer that has gone may still arrive, but it sends none of them again. */
bool sim_serve(struct sim_qp *qp)
{
	struct sim_qp *from = qp->peer;
	struct sim_wr *wr;

	if (from->served == from->sq.taken || !sim_is_up(qp) || qp->refusing || qp->cut_off)
		return false;
	wr = from->sq.wrs[from->served];
	qp->cut_off = !sim_is_up(from) && (wr->stalled || one_in(4));
	if (qp->cut_off)
		return true;
	qp->mute &= wr->unsent;
	if (qp->datagram) {
		serve_datagram(qp, wr);
	} else if (!wr->unsent && explore_is(wr->op, EXPLORE_FETCHES)) {
		check_fetch(qp, wr);
	} else if (!wr->unsent && !original_of(qp, wr)) {
		if (!serve_data(qp, wr))
			return false;
		if (!wr->nak && (wr->stalled || wr->placed < wr->len))
			return true;
	}
	qp->refusing = wr->nak;
	qp->rq_psn = max(qp->rq_psn, wr->psn + sim_packets(qp, wr));
	from->served++;
	return true;
}

static void fetch(struct sim_qp *qp, struct sim_wr *wr)
{
	u8 *place = qp->dev->memory + wr->raddr;
	u64 word;

	memcpy(wr->data, place, wr->len);
	if (!explore_is(wr->op, EXPLORE_ATOMICS))
		return;
	if (original_of(qp, wr)) {
		memcpy(wr->data, &original_of(qp, wr)->found, sizeof(word));
		return;
	}
	memcpy(&word, place, sizeof(word));
	wr->found = word;
	if (wr->op == EXPLORE_ADD)
		word += sim_strikes(SIM_WRONG_SUM) ? (u32)wr->compare_add : wr->compare_add;
	else if (word == wr->compare_add || sim_strikes(SIM_SWAPS_ALWAYS))
		word = wr->swap;
	memcpy(place, &word, sizeof(word));
}

/* An error that no receive can report is an event. */
bool sim_answer(struct sim_qp *qp)
{
	struct sim_qp *from = qp->peer;
	struct sim_wr *wr;

	if (from->answered == from->served || !sim_is_up(qp))
		return false;
	wr = from->sq.wrs[from->answered++];
	if (!wr->unsent && !wr->nak && explore_is(wr->op, EXPLORE_FETCHES)) {
		check_fetch(qp, wr);
		if (!wr->nak)
			fetch(qp, wr);
	}
	if (!wr->nak)
		return true;
	qp->state = SIM_ERR;
	if (qp->recv && qp->recv->status)
		report(qp, (struct krping_wc){ qp->recv->status }, false);
	else
		qp->access_event = !sim_strikes(SIM_LOST_ACCESS_EVENT);
	return true;
}

/* Of a shared queue, only the receive that this queue pair has taken is flushed. */
bool sim_flush_receives(struct sim_qp *qp)
{
	bool shared = qp->rq == &qp->dev->srq;

	if (qp->state != SIM_ERR)
		return false;
	if (qp->recv || (!shared && take_receive(qp))) {
		if (sim_strikes(SIM_NO_RECV_FLUSH))
			qp->recv = NULL;
		else
			report(qp, (struct krping_wc){ KRPING_WC_WR_FLUSH_ERR }, false);
		return true;
	}
	if (!shared || qp->last_wqe || sim.bug == SIM_LOST_LAST_WQE_EVENT)
		return false;
	qp->last_wqe = true;
	return true;
}
