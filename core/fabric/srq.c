// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Shared receive queues. */
#include "core/fabric/qp.h"
#include "core/fabric/srq.h"
#include "core/task/resource.h"

static void srq_stop(void *object)
{
	struct krping_queue *rq = object;

	rq->on_done = NULL;
}

/* Receives that no queue pair has taken never complete, so there is nothing to drain. */
static void srq_free(void *object)
{
	struct krping_queue *rq = object;

	if (rq->srq)
		ib_destroy_srq(rq->srq);
}

static const struct krping_resource_ops srq_ops = { .stop = srq_stop, .free = srq_free };

/* All its connections must complete on @cq, which was made with room for it. */
struct krping_queue *krping_srq_create(struct krping_worker *w, struct ib_pd *pd,
				       struct krping_cq *cq, u32 depth, u32 sge)
{
	struct ib_srq_init_attr attr = {
		.attr		= { .max_wr = depth, .max_sge = sge },
		.srq_type	= IB_SRQT_BASIC,
	};
	struct krping_queue *rq = krping_resource_alloc(w, sizeof(*rq), &srq_ops);
	struct ib_srq *srq;

	if (!rq || krping_charge(w, rq, krping_queue_bytes(depth, sge, 0)))
		return NULL;
	srq = ib_create_srq(pd, &attr);
	if (IS_ERR(srq)) {
		krping_fail_call(w, PTR_ERR(srq), "create a shared receive queue");
		return NULL;
	}
	rq->srq = srq;
	krping_queue_init(rq, cq, true, depth);
	return rq;
}
