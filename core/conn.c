// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A connection's queue pair: creating it, putting its failures into words, and its end. */
#include "core/conn.h"
#include "core/own.h"

/* Roughly what a driver keeps for a request, less its segments. */
#define DRIVER_WQE_BYTES	192

/* Have the owner look at @conn, whose state the caller has changed. From any context. */
void krping_conn_alert(struct krping_conn *conn)
{
	struct krping_cq *cq;

	/* Pairs with krping_conn_attach(): it sees the break, or we see its queue. */
	smp_mb();
	cq = READ_ONCE(conn->cq);
	if (!cq)
		return;
	WRITE_ONCE(cq->alert, true);
	krping_kick(READ_ONCE(cq->owner));
}

void krping_conn_expect(struct krping_conn *conn, enum krping_expect expect)
{
	conn->expect = expect;
	if (krping_conn_broken(conn))
		krping_conn_alert(conn);
}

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

/* From here on requests may be posted, and a break is noticed. */
void krping_conn_attach(struct krping_conn *conn, struct krping_cq *cq,
			const struct krping_shape *shape)
{
	conn->sq.conn = conn;
	conn->rq.conn = conn;
	krping_queue_init(&conn->sq, cq, false, shape->send);
	krping_queue_init(&conn->rq, cq, true, shape->recv);
	list_add_tail(&conn->cq_node, &cq->conns);
	/* Pairs with krping_conn_alert(). */
	smp_store_mb(conn->cq, cq);
	krping_conn_expect(conn, conn->expect);
}

static const char *advice(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_RETRY_EXC_ERR:
		return "no ACK came: check the link and the MTU, or raise retry= or ack_timeout=";
	case IB_WC_RNR_RETRY_EXC_ERR:
		return "the peer had no receive posted: raise rnr_retry= there";
	case IB_WC_REM_ACCESS_ERR:
	case IB_WC_REM_INV_REQ_ERR:
	case IB_WC_REM_OP_ERR:
		return "the peer's device refused it: see its log, and try another mem_mode=";
	case IB_WC_LOC_LEN_ERR:
		return "the message was longer than its buffer: check what the peer sends";
	default:
		return "see the driver's own log";
	}
}

static struct krping_wire_verdict verdict(const struct krping_conn *conn, int err, bool echo)
{
	return (struct krping_wire_verdict) {
		.err		= err,
		.echo		= echo,
		.wc_status	= conn->wc_status,
		.vendor_err	= conn->vendor_err,
		.event		= READ_ONCE(conn->event),
	};
}

/* On iWARP a request that meets a closed TCP connection fails, rather than being flushed. */
static bool only_a_break(const struct krping_conn *conn, const struct krping_slot *slot,
			 enum ib_wc_status status)
{
	bool on_wire = slot->opcode != IB_WR_REG_MR && slot->opcode != IB_WR_LOCAL_INV;

	return status == IB_WC_WR_FLUSH_ERR ||
	       (status == IB_WC_LOC_QP_OP_ERR && on_wire && krping_conn_iwarp(conn));
}

/* A request completed with an error. A shared receive has no connection. */
void krping_conn_failed(struct krping_cq *cq, const struct krping_slot *slot,
			const struct ib_wc *wc)
{
	const char *request = slot->queue->recv ? "receive" : krping_opcode_name(slot->opcode);
	struct krping_conn *conn = slot->queue->conn;
	struct krping_wire_verdict v = {
		/* A card gives up on a silent peer before timeout= does. */
		.err		= wc->status == IB_WC_RETRY_EXC_ERR ? -ETIMEDOUT : -EIO,
		.wc_status	= wc->status,
		.vendor_err	= wc->vendor_err,
	};

	if (conn) {
		if (!conn->wc_status || conn->wc_status == IB_WC_WR_FLUSH_ERR) {
			conn->wc_status = wc->status;
			conn->vendor_err = wc->vendor_err;
		}
		krping_conn_alert(conn);
		if (conn->expect == KRPING_MAY_FAIL || only_a_break(conn, slot, wc->status))
			return;
		v.event = READ_ONCE(conn->event);
	} else if (wc->status == IB_WC_WR_FLUSH_ERR) {
		return;
	}
	krping_fault_report(cq->owner->fault, &v, "a %s completed with \"%s\"; %s", request,
			    ib_wc_status_msg(wc->status), advice(wc->status));
}

/* The driver refused a request. It may, when the connection is just breaking. */
int krping_conn_refused(struct krping_conn *conn, const char *request, int err)
{
	bool broken = krping_conn_broken(conn) || err == -ENOTCONN;
	struct krping_wire_verdict v = verdict(conn, broken ? -ECONNRESET : -EIO, broken);

	if (broken && conn->expect != KRPING_STAYS_UP) {
		WRITE_ONCE(conn->closed, true);
		return 0;
	}
	return krping_fault_report(conn->cq->owner->fault, &v, "cannot post a %s%s: %pe", request,
				   broken ? " on a broken connection" : "", ERR_PTR(err));
}

/* Whether the device has refused a request of the peer's. The rest may be a closed socket. */
bool krping_conn_violated(const struct krping_conn *conn)
{
	u8 event = READ_ONCE(conn->event);

	return event == IB_EVENT_QP_ACCESS_ERR + 1 ||
	       (event == IB_EVENT_QP_REQ_ERR + 1 && !krping_conn_iwarp(conn));
}

/* Say how @conn broke. What broke it is often known only to the peer. */
int krping_conn_blame(struct krping_conn *conn, const char *waiting_for)
{
	struct krping_wire_verdict v = verdict(conn, -ECONNRESET, true);
	const char *how = rdma_event_msg(conn->cm.event);

	if (v.event)
		how = ib_event_msg(v.event - 1);
	else if (v.wc_status)
		how = ib_wc_status_msg(v.wc_status);
	if (krping_conn_violated(conn))
		v = verdict(conn, -EIO, false);
	return krping_fault_report(conn->cq->owner->fault, &v,
				   "the connection broke (%s) while waiting for %s; see the peer's log",
				   how, waiting_for);
}

/* Move the queue pair to the error state, without a word to the CM. Returns the driver's answer. */
int krping_conn_break(struct krping_conn *conn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	return ib_modify_qp(conn->qp, &attr, IB_QP_STATE);
}

/* A connection that has ended may keep its requests until its queue pair is told so. */
void krping_conn_flush(struct krping_conn *conn)
{
	if (READ_ONCE(conn->cm.established))
		rdma_disconnect(conn->id);
	krping_conn_break(conn);
}

static void conn_stop(void *object)
{
	struct ib_send_wr marker = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	struct krping_conn *conn = object;

	if (!conn->cq)
		return;
	/* What completes from now on is of no interest, and its users may be gone. */
	conn->expect = KRPING_MAY_FAIL;
	conn->sq.on_done = NULL;
	conn->rq.on_done = NULL;
	krping_conn_flush(conn);
	/*
	 * Unsignalled requests that succeeded never complete. To see the end of the queue,
	 * put one more into the slot that is kept for it. Datagrams end signalled.
	 */
	if (!krping_retired(&conn->sq) && conn->qp->qp_type == IB_QPT_RC)
		krping_try_post(conn, &marker);
}

static bool conn_drained(void *object)
{
	struct krping_conn *conn = object;

	return krping_retired(&conn->sq) && krping_retired(&conn->rq);
}

/*
 * Safe to repeat. The id goes first: until then the CM may use the queue pair, and iWARP
 * holds it.
 */
void krping_conn_destroy(struct krping_conn *conn)
{
	if (conn->id)
		rdma_destroy_id(conn->id);
	if (conn->qp)
		ib_destroy_qp(conn->qp);
	if (conn->cq) {
		krping_cq_close(conn->cq);
		if (conn->recv_cq)
			krping_cq_close(conn->recv_cq);
		list_del(&conn->cq_node);
		krping_queue_forget(&conn->sq);
		krping_queue_forget(&conn->rq);
	}
	conn->id = NULL;
	conn->qp = NULL;
	conn->cq = NULL;
}

static void conn_detach(void *object)
{
	krping_conn_destroy(object);
}

const struct krping_owned_ops krping_conn_ops = {
	.stop		= conn_stop,
	.drained	= conn_drained,
	.detach		= conn_detach,
};
