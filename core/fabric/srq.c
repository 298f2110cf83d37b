// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Shared receive queues. */
#include "core/fabric/qp.h"
#include "core/fabric/srq.h"
#include "core/task/resource.h"

static void on_srq_event(struct ib_event *event, void *context)
{
	struct krping_srq *srq = context;
	struct krping_worker *w = krping_owner(srq);

	krping_trace_event(w, KRPING_TRACE_EVENT, 0, event->event, 0);
	if (event->event != IB_EVENT_SRQ_LIMIT_REACHED || !READ_ONCE(srq->armed))
		krping_notice(w, "a shared queue raised the event \"%s\", which nothing called for",
			      ib_event_msg(event->event));
	else
		WRITE_ONCE(srq->limit_events, srq->limit_events + 1);
	krping_kick(w);
}

static void srq_stop(void *object)
{
	struct krping_srq *srq = object;

	srq->rq.on_done = NULL;
}

/* Receives that no queue pair has taken never complete, so there is nothing to drain. */
static void srq_free(void *object)
{
	struct krping_srq *srq = object;

	if (srq->rq.srq)
		krping_check_destroyed(srq, "a shared receive queue",
				       ib_destroy_srq_user(srq->rq.srq, NULL));
}

static const struct krping_resource_ops srq_ops = { .stop = srq_stop, .free = srq_free };

/* All its connections must complete on @cq, which was made with room for it. */
struct krping_queue *krping_srq_create(struct krping_worker *w, struct ib_pd *pd,
				       struct krping_cq *cq, u32 depth, u32 sge)
{
	struct krping_srq *srq = krping_resource_alloc(w, sizeof(*srq), &srq_ops);
	struct ib_srq_init_attr attr = {
		.event_handler	= on_srq_event,
		.srq_context	= srq,
		.attr		= { .max_wr = depth, .max_sge = sge },
		.srq_type	= IB_SRQT_BASIC,
	};
	struct ib_srq *ib;

	if (!srq || krping_charge(w, srq, krping_queue_bytes(depth, sge, 0)))
		return NULL;
	ib = ib_create_srq(pd, &attr);
	if (IS_ERR(ib)) {
		krping_fail_call(w, PTR_ERR(ib), "create a shared receive queue");
		return NULL;
	}
	srq->rq.srq = ib;
	krping_queue_init(&srq->rq, cq, true, depth);
	return &srq->rq;
}
