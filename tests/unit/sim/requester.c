// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A send queue: requests go out in order, their answers come back, and they complete in order. */
#include "device.h"

static bool is_fenced(const struct sim_qp *qp, const struct sim_wr *wr)
{
	u32 i;

	for (i = qp->completed; wr->fence && i < qp->sq.taken; i++)
		if (explore_is(qp->sq.wrs[i]->op, EXPLORE_FETCHES) && !qp->sq.wrs[i]->done)
			return sim.bug != SIM_IGNORED_FENCE;
	return false;
}

static void finish(struct sim_qp *qp, struct sim_wr *wr, u32 status)
{
	wr->done = true;
	wr->status = status;
	qp->halted |= !!status;
}

static u32 change_key(struct sim_device *dev, const struct sim_wr *wr)
{
	if (wr->op == EXPLORE_LOCAL_INV)
		return sim_invalidate(dev, wr->rkey) ? 0 : SIM_WC_BIND_ERR;
	if (sim_mr_of(dev, wr->reg.key)->valid || sim_mr_of(dev, wr->reg.key)->foreign)
		return SIM_WC_BIND_ERR;
	*sim_mr_of(dev, wr->reg.key) = wr->reg;
	return 0;
}

/* A bad sink may show now, or only when the answer comes. */
static void ask(struct sim_qp *qp, struct sim_wr *wr)
{
	u32 i, checked = one_in(2) ? wr->nr : 0;

	for (i = 0; i < checked; i++)
		wr->unsent |= !sim_allows(qp->dev, wr->sges[i], SIM_LOCAL_WRITE);
	if (wr->unsent)
		finish(qp, wr, KRPING_WC_LOC_PROT_ERR);
	else if (sim_strikes(SIM_EARLY_READ_COMPLETION))
		finish(qp, wr, 0);
}

/* What precedes a bad segment may have gone out. iWARP is done once TCP has the data. */
static void send(struct sim_qp *qp, struct sim_wr *wr)
{
	bool copied = wr->inlined && !sim_strikes(SIM_LATE_INLINE);

	wr->carried = copied ? wr->len : sim_gather(qp->dev, wr);
	if (wr->carried < wr->len) {
		wr->unsent = !wr->carried || one_in(2);
		finish(qp, wr, KRPING_WC_LOC_PROT_ERR);
	} else if (!wr->len && sim_strikes(SIM_REFUSES_EMPTY)) {
		wr->unsent = true;
		finish(qp, wr, KRPING_WC_LOC_LEN_ERR);
	} else if (sim.iwarp || qp->datagram || sim_strikes(SIM_EARLY_SEND_COMPLETION)) {
		finish(qp, wr, 0);
	}
}

bool sim_transmit(struct sim_qp *qp)
{
	struct sim_wr *wr;

	if (qp->sq.taken == qp->sq.posted || !sim_is_up(qp) || qp->halted)
		return false;
	wr = qp->sq.wrs[qp->sq.taken];
	if (is_fenced(qp, wr) || (qp->mute && explore_is(wr->op, EXPLORE_TRANSFERS)))
		return false;
	qp->sq.taken++;
	if (explore_is(wr->op, EXPLORE_KEY_OPS)) {
		wr->unsent = true;
		finish(qp, wr, change_key(qp->dev, wr));
	} else if (explore_is(wr->op, EXPLORE_FETCHES)) {
		ask(qp, wr);
	} else {
		send(qp, wr);
	}
	return true;
}

/* Returns whether that was the last of the answer. */
static bool place_answer(struct sim_qp *qp, struct sim_wr *wr)
{
	u32 len = sim_piece(wr->len - wr->placed);

	if (!sim_scatter(qp->dev, wr, wr->placed, wr->data + wr->placed, len)) {
		finish(qp, wr, KRPING_WC_LOC_PROT_ERR);
		return true;
	}
	wr->placed += len;
	if (wr->placed < wr->len)
		return false;
	if (wr->op == EXPLORE_INV_READ)
		sim_invalidate(qp->dev, wr->sges->key);
	finish(qp, wr, 0);
	return true;
}

bool sim_hear(struct sim_qp *qp)
{
	struct sim_wr *wr;

	if (qp->heard == qp->answered || !sim_is_up(qp))
		return false;
	if (qp->heard && qp->sq.wrs[qp->heard - 1]->status)
		return false;
	wr = qp->sq.wrs[qp->heard];
	if (wr->nak && !wr->done)
		finish(qp, wr, sim_strikes(SIM_WRONG_STATUS) ? KRPING_WC_RETRY_EXC_ERR : wr->nak);
	else if (wr->nak || wr->unsent)
		wr->done = true;
	else if (!explore_is(wr->op, EXPLORE_FETCHES))
		wr->done = true;
	else if (!place_answer(qp, wr))
		return true;
	qp->heard++;
	return true;
}

static enum krping_wc_opcode opcode_of(enum explore_op op)
{
	if (explore_is(op, EXPLORE_SENDS))
		return KRPING_WC_SEND;
	if (explore_is(op, EXPLORE_WRITES))
		return sim_strikes(SIM_WRONG_OPCODE) ? KRPING_WC_SEND : KRPING_WC_RDMA_WRITE;
	if (explore_is(op, EXPLORE_READS))
		return KRPING_WC_RDMA_READ;
	if (explore_is(op, EXPLORE_ATOMICS))
		return op == EXPLORE_ADD ? KRPING_WC_FETCH_ADD : KRPING_WC_COMP_SWAP;
	return op == EXPLORE_REG_MR ? KRPING_WC_REG_MR : KRPING_WC_LOCAL_INV;
}

/* Most fields of a failed completion are undefined, and so is the length of a SEND or a WRITE. */
static void report(struct sim_qp *qp, const struct sim_wr *wr, u32 status)
{
	struct sim_cqe cqe = { wr->id, qp->link, { status }, &qp->sq, qp->unreported };

	cqe.wc.opcode = status ? KRPING_WC_OTHER : opcode_of(wr->op);
	cqe.wc.byte_len = !status && explore_is(wr->op, EXPLORE_FETCHES) ? wr->len : random();
	qp->unreported = 0;
	sim_push(qp->scq, cqe, false);
}

/* In the error state, iWARP may still report what it had finished. */
bool sim_complete(struct sim_qp *qp)
{
	struct sim_wr *wr;
	u32 status;

	if (qp->completed == qp->sq.posted || qp->state == SIM_DESTROYED)
		return false;
	wr = qp->sq.wrs[qp->completed];
	status = wr->status;
	if (qp->state == SIM_ERR && !(sim.iwarp && wr->done && one_in(2)))
		status = KRPING_WC_WR_FLUSH_ERR;
	else if (!wr->done)
		return false;
	qp->completed++;
	qp->unreported++;
	if (status == KRPING_WC_WR_FLUSH_ERR && sim_strikes(SIM_NO_SEND_FLUSH))
		return true;
	if (status)
		qp->state = SIM_ERR;
	if (status || wr->signalled || sim_strikes(SIM_SIGNALS_ALL))
		report(qp, wr, status);
	return true;
}

/* TCP tells an iWARP end that its peer has gone. InfiniBand runs out of retries. */
bool sim_miss_peer(struct sim_qp *qp)
{
	if (qp->peer->state <= SIM_RTS || !sim_is_up(qp))
		return false;
	if (sim.iwarp) {
		qp->closed = true;
		qp->state = SIM_ERR;
		return true;
	}
	if (qp->heard < qp->answered || qp->completed == qp->sq.taken ||
	    qp->sq.wrs[qp->completed]->done)
		return false;
	finish(qp, qp->sq.wrs[qp->completed], KRPING_WC_RETRY_EXC_ERR);
	return true;
}
