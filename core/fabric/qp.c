// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating a connection's queue pair. */
#include "core/fabric/cm.h"
#include "core/fabric/qp.h"
#include "core/task/resource.h"

/* Roughly what a driver keeps for a request, less its segments. */
#define DRIVER_WQE_BYTES	192

static void on_qp_event(struct ib_event *event, void *context)
{
	struct krping_conn *conn = context;

	if (event->event != IB_EVENT_QP_FATAL && event->event != IB_EVENT_QP_REQ_ERR &&
	    event->event != IB_EVENT_QP_ACCESS_ERR)
		return;
	if (!READ_ONCE(conn->event))
		WRITE_ONCE(conn->event, event->event + 1);
	krping_conn_alert(conn);
}

/* Drivers round both a queue's depth and its entries up to a power of two. */
u64 krping_queue_bytes(u32 depth, u32 sge, u32 max_inline)
{
	u32 entry = DRIVER_WQE_BYTES + max_t(u32, sge * sizeof(struct ib_sge), max_inline);

	return (u64)roundup_pow_of_two(depth + 1) * roundup_pow_of_two(entry);
}

int krping_conn_create_qp(struct krping_worker *w, struct krping_conn *conn, struct ib_pd *pd,
			  struct krping_cq *cq, const struct krping_shape *shape,
			  struct ib_srq *srq)
{
	u32 max_inline = shape->max_inline;
	int err;

	err = krping_charge(w, conn, krping_queue_bytes(shape->send, shape->send_sge, max_inline) +
			    krping_queue_bytes(shape->recv, shape->recv_sge, 0));
	if (err)
		return err;
	/*
	 * No attribute gives the inline limit. Past it a driver grants less, or says EINVAL; or
	 * ENOMEM, if the queue has no room for so many requests of that size.
	 */
	for (;; max_inline /= 2) {
		struct ib_qp_init_attr attr = {
			.event_handler	= on_qp_event,
			.qp_context	= conn,
			.send_cq	= cq->ib,
			.recv_cq	= (conn->recv_cq ?: cq)->ib,
			.srq		= srq,
			.sq_sig_type	= shape->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
			.qp_type	= conn->id->qp_type,
			.cap = {
				/* One more for the marker of the drain. */
				.max_send_wr	 = shape->send + 1,
				.max_recv_wr	 = shape->recv,
				.max_send_sge	 = shape->send_sge,
				.max_recv_sge	 = shape->recv_sge,
				.max_inline_data = max_inline,
			},
		};

		err = rdma_create_qp(conn->id, pd, &attr);
		conn->cap = attr.cap;
		if ((err != -EINVAL && err != -ENOMEM) || !max_inline)
			break;
	}
	if (err)
		return krping_cm_failed(w, conn, err, "create a queue pair");
	conn->qp = conn->id->qp;
	conn->max_inline = min(max_inline, conn->cap.max_inline_data);
	return 0;
}
