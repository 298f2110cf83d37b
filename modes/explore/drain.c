// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Emptying the queues of a program that has ended early. The RDMA core would otherwise poll for a
 * queue pair that is gone: see krping_cq_close().
 */
#include "modes/explore/explore.h"

struct marker {
	struct ib_cqe cqe;
	bool posted, done;
};

struct drain {
	struct explorer *x;
	struct marker markers[EXPLORE_LINKS];
};

static void marker_done(struct ib_cq *ib, struct ib_wc *wc)
{
	struct krping_cq *cq = ib->cq_context;

	WRITE_ONCE(container_of(wc->wr_cqe, struct marker, cqe)->done, true);
	krping_kick(READ_ONCE(cq->owner));
}

/* A full queue refuses the marker, until some of its requests have been flushed. */
static bool marker_is_through(struct marker *marker, struct ib_qp *qp)
{
	struct ib_rdma_wr wr = { .wr = {
		.wr_cqe = &marker->cqe, .opcode = IB_WR_RDMA_WRITE, .send_flags = IB_SEND_SIGNALED
	} };

	if (!marker->posted) {
		marker->cqe.done = marker_done;
		marker->posted = !ib_post_send(qp, &wr.wr, NULL);
	}
	return READ_ONCE(marker->done);
}

/* Nobody can tell whether an unsignalled request or a shared receive is still to be flushed. */
static bool is_gone(struct drain *drain, const struct explore_request *req)
{
	const struct explorer *x = drain->x;
	const struct krping_conn *conn = x->o.conns[req->link];

	if (req->state != KRPING_POSTED || !conn || !conn->qp ||
	    !x->m->cqs[explore_side_of(x->m, req)->scq].context)
		return true;
	return (!req->signalled || req->shared) &&
	       marker_is_through(&drain->markers[req->link], conn->qp);
}

static void drain_stop(void *object)
{
	struct explorer *x = ((struct drain *)object)->x;
	u32 i;

	for (i = 0; i < EXPLORE_CQS; i++)
		if (x->o.cqs[i])
			krping_cq_lend(x->o.cqs[i], x->w);
}

static bool drain_is_over(void *object)
{
	struct drain *drain = object;
	const struct explore_model *m = drain->x->m;
	u32 i;

	for (i = 1; i < m->nr_requests; i++)
		if (!is_gone(drain, &m->requests[i]))
			return false;
	for (i = 0; i < EXPLORE_LINKS; i++)
		if (drain->markers[i].posted && !READ_ONCE(drain->markers[i].done))
			return false;
	return true;
}

static const struct krping_resource_ops drain_ops = {
	.stop		= drain_stop,
	.drained	= drain_is_over,
};

/* Call it before the program makes anything, so that the markers outlive its queues. */
bool explore_drain_at_release(struct explorer *x)
{
	struct drain *drain = krping_resource_alloc(x->w, sizeof(*drain), &drain_ops);

	if (drain)
		drain->x = x;
	return drain;
}
