// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A connection: putting its failures into words, and its end. */
#include "core/fabric/conn.h"
#include "core/task/resource.h"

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

static struct krping_wire_verdict verdict(const struct krping_conn *conn, int err, bool secondary)
{
	return (struct krping_wire_verdict) {
		.err		= err,
		.secondary	= secondary,
		.wc_status	= conn->wc_status,
		.vendor_err	= conn->vendor_err,
		.event		= READ_ONCE(conn->event),
	};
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
	return krping_error_report(conn->cq->owner->error, &v, "cannot post a %s%s: %pe", request,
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
	return krping_error_report(conn->cq->owner->error, &v,
				   "the connection broke (%s) while waiting for %s; see the peer's log",
				   how, waiting_for);
}

/* Fail the owner if a connection has broken that must not. */
static int on_alert(struct krping_cq *cq, const char *waiting_for)
{
	struct krping_conn *conn;

	list_for_each_entry(conn, &cq->conns, cq_node)
		if ((conn->expect == KRPING_STAYS_UP && krping_conn_broken(conn)) ||
		    (conn->expect == KRPING_MAY_CLOSE && krping_conn_violated(conn)))
			return krping_conn_blame(conn, waiting_for);
	return 0;
}

/* From here on a break is noticed. */
void krping_conn_attach(struct krping_conn *conn, struct krping_cq *cq)
{
	cq->on_alert = on_alert;
	list_add_tail(&conn->cq_node, &cq->conns);
	/* Pairs with krping_conn_alert(). */
	smp_store_mb(conn->cq, cq);
	krping_conn_expect(conn, conn->expect);
}

/* Let the peer close any of the connections that @w waits on. */
void krping_conns_may_close(struct krping_worker *w)
{
	struct krping_source *source;
	struct krping_conn *conn;

	list_for_each_entry(source, &w->sources, node)
		list_for_each_entry(conn, &krping_cq_of(source)->conns, cq_node)
			conn->expect = max_t(int, conn->expect, KRPING_MAY_CLOSE);
}

/* ib_modify_qp() to a new state, with its answer. */
int krping_conn_modify(struct krping_conn *conn, struct ib_qp_attr *attr, int mask)
{
	int err = ib_modify_qp(conn->qp, attr, IB_QP_STATE | mask);

	krping_trace_event(krping_owner(conn), KRPING_TRACE_MODIFY, conn->qpn, attr->qp_state, err);
	return err;
}

/* Move the queue pair to the error state, without a word to the CM. Returns the driver's answer. */
int krping_conn_break(struct krping_conn *conn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	return krping_conn_modify(conn, &attr, 0);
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
	struct krping_conn *conn = object;

	if (!conn->cq)
		return;
	/* What completes from now on is of no interest, and its users may be gone. */
	conn->expect = KRPING_MAY_FAIL;
	conn->sq.on_done = NULL;
	conn->rq.on_done = NULL;
	krping_conn_flush(conn);
	if (conn->on_flush)
		conn->on_flush(conn);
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
		krping_check_destroyed(conn, "a queue pair", ib_destroy_qp(conn->qp));
	if (conn->cq) {
		krping_cq_close(conn->cq);
		if (conn->recv_cq)
			krping_cq_close(conn->recv_cq);
		list_del(&conn->cq_node);
	}
	conn->id = NULL;
	conn->qp = NULL;
	conn->cq = NULL;
}

static void conn_detach(void *object)
{
	krping_conn_destroy(object);
}

const struct krping_resource_ops krping_conn_ops = {
	.stop		= conn_stop,
	.drained	= conn_drained,
	.detach		= conn_detach,
};
