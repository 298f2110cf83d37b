// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The kernel's own ib_drain_qp(). It posts markers that point at its stack and waits for them
 * without limit, so a driver that loses one would keep the thread for ever. It is therefore
 * given a stand-in for the queue pair, which posts requests of ours in the markers' place and
 * passes their completions on. If one does not come, a timer can then safely end the wait.
 */
#include "modes/verbs/verbs.h"

#define LOOK_MS		50

struct drain {
	struct verbs_trial *t;
	struct ib_qp qp;
	struct ib_device device;
	struct verbs_req *marker;
	struct delayed_work rescue;
	unsigned long deadline;
	struct verbs_req *lost;
};

static void rescue(struct work_struct *work)
{
	struct drain *drain = container_of(work, struct drain, rescue.work);

	if (verbs_ok(drain->t) && time_before(jiffies, drain->deadline)) {
		schedule_delayed_work(&drain->rescue, msecs_to_jiffies(LOOK_MS));
	} else if (READ_ONCE(drain->marker->relay)) {
		drain->lost = drain->lost ?: drain->marker;
		verbs_relay(drain->marker, &(struct ib_wc){ .status = IB_WC_WR_FLUSH_ERR });
	}
}

/* The core would only warn of a marker that is refused, and so the case says it. */
static int post_marker(struct drain *drain, struct verbs_req *req, struct ib_cqe *cqe)
{
	struct verbs_trial *t = drain->t;

	cancel_delayed_work_sync(&drain->rescue);
	if (!req) {
		cqe->done(drain->qp.send_cq, &(struct ib_wc){ .wr_cqe = cqe });
		return 0;
	}
	req->relay = cqe;
	verbs_post(t, req->queue);
	drain->marker = req;
	drain->deadline = jiffies + t->grace;
	schedule_delayed_work(&drain->rescue, 0);
	return 0;
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct drain *drain = container_of(qp, struct drain, qp);
	struct verbs_wr marker = {
		wr->opcode, drain->t->side, .unsignalled = !(wr->send_flags & IB_SEND_SIGNALED)
	};

	return post_marker(drain, verbs_add_send(drain->t, &marker), wr->wr_cqe);
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct drain *drain = container_of(qp, struct drain, qp);
	struct verbs_trial *t = drain->t;

	return post_marker(drain, verbs_add_recv(t, &t->link->rq, t->side, NULL), wr->wr_cqe);
}

static void drain_through_stand_in(struct verbs_trial *t, struct ib_qp *qp)
{
	struct drain *drain = krping_alloc(t->w, sizeof(*drain));

	if (!drain)
		return;
	drain->t = t;
	drain->device.ops.post_send = post_send;
	drain->device.ops.post_recv = post_recv;
	drain->qp.device = &drain->device;
	drain->qp.real_qp = qp;
	drain->qp.qp_type = qp->qp_type;
	drain->qp.send_cq = qp->send_cq;
	drain->qp.recv_cq = qp->recv_cq;
	INIT_DELAYED_WORK(&drain->rescue, rescue);

	ib_drain_qp(&drain->qp);
	cancel_delayed_work_sync(&drain->rescue);
	if (drain->lost)
		verbs_fail(t, "ib_drain_qp() would never have returned: its %s was not flushed",
			   drain->lost->queue->recv ? "receive" : "send");
}

/*
 * Drain this end's queue pair, whose completions the RDMA core must be handling. When that
 * returns, no request may be outstanding. A driver's own drain is left to the watchdog.
 */
void verbs_drain(struct verbs_trial *t)
{
	struct verbs_link *link = t->link;
	struct verbs_queue *queue;
	struct ib_qp *qp;

	if (!verbs_ok(t))
		return;
	qp = link->conn->qp;
	if (qp->device->ops.drain_sq || qp->device->ops.drain_rq)
		ib_drain_qp(qp);
	else
		drain_through_stand_in(t, qp);
	krping_progress(t->w);

	while (verbs_ok(t) && krping_cq_poll(link->sq.cq))
		cond_resched();
	queue = list_empty(&link->sq.posted) ? &link->rq : &link->sq;
	if (!list_empty(&queue->posted))
		verbs_blame(t, list_first_entry(&queue->posted, struct verbs_req, node),
			    "had not completed when ib_drain_qp() returned");
}
