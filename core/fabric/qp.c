// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating a connection's queue pair. */
#include "core/fabric/cm.h"
#include "core/fabric/qp.h"
#include "core/task/resource.h"

/* Roughly what a driver keeps for a request, less its segments. */
#define DRIVER_WQE_BYTES	192

/* Returns whether anything has called for the event. */
static bool take_event(struct krping_conn *conn, const struct ib_event *event)
{
	switch (event->event) {
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		if (!READ_ONCE(conn->event))
			WRITE_ONCE(conn->event, event->event + 1);
		return true;
	case IB_EVENT_SQ_DRAINED:
		WRITE_ONCE(conn->sq_drained, conn->sq_drained + 1);
		/* An iWARP queue pair drains its send queue whenever it closes. */
		return READ_ONCE(conn->drains) || rdma_protocol_iwarp(event->device, 1);
	case IB_EVENT_QP_LAST_WQE_REACHED:
		WRITE_ONCE(conn->last_wqe, conn->last_wqe + 1);
		return conn->has_srq;
	default:
		return event->event == IB_EVENT_COMM_EST;
	}
}

static void on_qp_event(struct ib_event *event, void *context)
{
	struct krping_conn *conn = context;

	krping_trace_event(krping_owner(conn), KRPING_TRACE_EVENT, READ_ONCE(conn->qpn),
			   event->event, 0);
	if (!take_event(conn, event))
		krping_notice(krping_owner(conn),
			      "a queue pair raised the event \"%s\", which nothing called for",
			      ib_event_msg(event->event));
	krping_conn_alert(conn);
}

/* Drivers round both a queue's depth and its entries up to a power of two. */
u64 krping_queue_bytes(u32 depth, u32 sge, u32 max_inline)
{
	u32 entry = DRIVER_WQE_BYTES + max_t(u32, sge * sizeof(struct ib_sge), max_inline);

	return (u64)roundup_pow_of_two(depth + 1) * roundup_pow_of_two(entry);
}

static int create(struct krping_conn *conn, struct ib_pd *pd, struct ib_qp_init_attr *attr)
{
	struct ib_qp *qp;
	int err;

	if (conn->id) {
		attr->qp_type = conn->id->qp_type;
		err = rdma_create_qp(conn->id, pd, attr);
		qp = err ? ERR_PTR(err) : conn->id->qp;
	} else {
		qp = ib_create_qp(pd, attr);
	}
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	conn->qp = qp;
	WRITE_ONCE(conn->qpn, qp->qp_num);
	return 0;
}

/* Without a CM id, it is left in the RESET state. */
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
	conn->has_srq = srq;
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
			.qp_type	= shape->unreliable ? IB_QPT_UC : IB_QPT_RC,
			.port_num	= shape->port,
			.cap = {
				/* One more for the marker of the drain. */
				.max_send_wr	 = shape->send + 1,
				.max_recv_wr	 = shape->recv,
				.max_send_sge	 = shape->send_sge,
				.max_recv_sge	 = shape->recv_sge,
				.max_inline_data = max_inline,
				.max_rdma_ctxs	 = shape->rdma_ctxs,
			},
		};

		err = create(conn, pd, &attr);
		conn->cap = attr.cap;
		if ((err != -EINVAL && err != -ENOMEM) || !max_inline)
			break;
	}
	if (shape->unreliable && (err == -EINVAL || err == -EOPNOTSUPP))
		return krping_fail(w, -EOPNOTSUPP, "the device has no unreliable connections");
	if (err)
		return krping_cm_failed(w, conn, err, "create a queue pair");
	conn->max_inline = min(max_inline, conn->cap.max_inline_data);
	return 0;
}
