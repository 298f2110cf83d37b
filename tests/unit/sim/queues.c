// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting, polling and arming. A plan that overflows a queue of a sound device fails the case. */
#include "device.h"

void sim_queue_init(struct sim_queue *queue, u32 depth, u32 sge)
{
	*queue = (struct sim_queue){ depth, sge };
	queue->wrs = sim_alloc(EXPLORE_REQUESTS * sizeof(*queue->wrs));
}

static bool append(struct sim_queue *queue, struct sim_wr *wr)
{
	if (wr->nr > queue->sge && !sim_strikes(SIM_UNCHECKED_SEGMENTS))
		return false;
	CHECK(sim.bug || queue->posted - queue->freed < queue->depth);
	queue->wrs[queue->posted++] = wr;
	return true;
}

/* The plan has let the send queue run empty. */
void sim_qp_reset(struct sim_qp *qp, u32 sq_psn, u32 rq_psn)
{
	CHECK(sim.bug || (qp->completed == qp->sq.posted && !qp->recv));
	CHECK(sim.bug || rq_psn == qp->rq_psn);
	qp->rq->freed += qp->rq->posted - qp->rq->taken;
	qp->rq->taken = qp->rq->posted;
	qp->sq_psn = sq_psn;
}

/* A driver that checks in software may refuse a key of another domain at once. */
static bool is_refused(struct sim_qp *qp, const struct sim_wr *wr)
{
	if (qp->state == SIM_CLOSING)
		return one_in(2);
	return qp->state == SIM_RTS && wr->nr && !wr->inlined && !sim.bug &&
	       sim_mr_of(qp->dev, wr->sges->key)->foreign && one_in(4);
}

/* Both return whether the request was accepted. */
bool sim_post_send(struct sim_qp *qp, struct sim_wr *wr)
{
	CHECK(qp->state != SIM_INIT && qp->state != SIM_DESTROYED);
	if (is_refused(qp, wr) || !append(&qp->sq, wr))
		return false;
	wr->signalled |= qp->signal_all;
	wr->psn = qp->sq_psn;
	qp->sq_psn += sim_packets(qp, wr);
	wr->data = sim_alloc(wr->len);
	if (wr->inlined)
		sim_gather(qp->dev, wr);
	return true;
}

bool sim_post_recv(struct sim_queue *rq, struct sim_wr *wr)
{
	return append(rq, wr);
}

static void raise_event(struct sim_cq *cq)
{
	cq->raised += !sim_strikes(SIM_LOST_CQ_EVENT);
	if (!sim_strikes(SIM_STAYS_ARMED))
		cq->armed = EXPLORE_UNARMED;
}

void sim_push(struct sim_cq *cq, struct sim_cqe cqe, bool solicited)
{
	struct sim_cqe *last = cq->cqes + cq->pushed;

	if (!cqe.wc.status && sim_strikes(SIM_LOST_COMPLETION))
		return;
	CHECK(sim.bug || cq->pushed - cq->polled < cq->entries);
	cqe.wc.status_text = cqe.wc.status ? "an error" : "success";
	cq->cqes[cq->pushed++] = cqe;
	if (sim_strikes(SIM_DOUBLED_COMPLETION))
		cq->cqes[cq->pushed++] = cqe;
	if (cq->pushed - cq->polled > 1 && sim_strikes(SIM_SWAPPED_COMPLETIONS)) {
		last[0] = last[-1];
		last[-1] = cqe;
	}
	if (cq->armed == EXPLORE_FOR_ANY || (cq->armed && (solicited || cqe.wc.status)))
		raise_event(cq);
}

struct sim_cqe *sim_poll(struct sim_cq *cq)
{
	struct sim_cqe *cqe;

	if (cq->polled == cq->pushed)
		return NULL;
	cqe = &cq->cqes[cq->polled++];
	cqe->queue->freed += cqe->slots;
	return cqe;
}

/* For a completion that is there already, a device either raises the event or reports it. */
bool sim_arm(struct sim_cq *cq, enum explore_arming arming, bool report)
{
	if (cq->armed != EXPLORE_FOR_ANY)
		cq->armed = arming;
	if (cq->polled == cq->pushed || arming != EXPLORE_FOR_ANY)
		return false;
	if (one_in(2))
		return report;
	raise_event(cq);
	return false;
}

/* An event takes its time to reach the consumer. */
bool sim_interrupt(struct sim_qp *qp)
{
	struct sim_cq *cq = qp->scq->events < qp->scq->raised ? qp->scq : qp->rcq;

	if (cq->events == cq->raised)
		return false;
	cq->events++;
	return true;
}
