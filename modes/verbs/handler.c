// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The done() of a case's requests, which the RDMA core calls from a softirq or a workqueue. */
#include "modes/verbs/verbs.h"

/* Held while a handler posts, so that its queue pair is not destroyed under it. */
static DEFINE_SPINLOCK(posting);

static void post(struct verbs_req *req)
{
	struct ib_qp *qp = req->queue->conn->qp;

	if (req->queue->srq)
		req->refused = ib_post_srq_recv(req->queue->srq, &req->recv, NULL);
	else if (req->queue->recv)
		req->refused = ib_post_recv(qp, &req->recv, NULL);
	else
		req->refused = ib_post_send(qp, &req->send, NULL);
}

/* Call the done() that waits for @req, unless that has been done. From any context. */
void verbs_relay(struct verbs_req *req, const struct ib_wc *wc)
{
	struct ib_wc copy = *wc;

	copy.wr_cqe = xchg(&req->relay, NULL);
	if (copy.wr_cqe)
		copy.wr_cqe->done(req->queue->cq->ib, &copy);
}

void verbs_done(struct ib_cq *ib, struct ib_wc *wc)
{
	struct verbs_req *req = container_of(wc->wr_cqe, struct verbs_req, cqe);
	struct krping_cq *cq = ib->shared ? req->queue->cq : ib->cq_context;
	const struct verbs_trial *t = cq->context;
	size_t i;

	if (req->then[0] && !wc->status) {
		spin_lock_bh(&posting);
		for (i = 0; i < ARRAY_SIZE(req->then) && req->then[i] && !t->handlers_off; i++)
			post(req->then[i]);
		spin_unlock_bh(&posting);
	}
	krping_cq_deliver(cq, wc);
	verbs_relay(req, wc);
}

void verbs_stop_handlers(struct verbs_trial *t)
{
	spin_lock_bh(&posting);
	t->handlers_off = true;
	spin_unlock_bh(&posting);
}
