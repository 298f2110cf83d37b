// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Queue pairs that are taken through their states by hand, on the path of the control
 * connection. A case can so choose sequence numbers and timers, and have packets lost or sent
 * twice with no help from the network.
 */
#include "core/fabric/qp.h"
#include "modes/verbs/verbs.h"

#define DEFAULT_TIMEOUT		17	/* 537 ms */
#define PSN_MASK		GENMASK(23, 0)

static const struct verbs_setup plain;

/* A queue pair in the RESET state at each end. The case's first connection registers its keys. */
void verbs_create(struct verbs_trial *t, const struct verbs_setup *setup)
{
	struct krping_shape shape = verbs_shape(setup ?: &plain);
	struct krping_cq *cq = verbs_cq(t, setup ?: &plain, 1, 0);
	struct krping_conn *conn = krping_resource_alloc(t->w, sizeof(*conn), &krping_conn_ops);
	u64 qpn = 0;

	shape.port = t->s->path.port;
	if (conn && !krping_conn_create_qp(t->w, conn, t->s->pd, cq, &shape, NULL)) {
		krping_conn_attach(conn, cq);
		qpn = conn->qpn;
	}
	verbs_add_link(t, verbs_ok(t) ? conn : NULL);
	verbs_swap(t, &qpn, 1);
	t->link->peer_qpn = qpn;
}

/* Fill in what it takes to reach @attr->qp_state from the state before it. Returns the mask. */
int verbs_path_attr(struct verbs_trial *t, const struct verbs_path *path, struct ib_qp_attr *attr)
{
	bool reliable = t->link->conn->qp->qp_type == IB_QPT_RC;
	int mask, err = 0;

	if (attr->qp_state == IB_QPS_INIT || attr->qp_state == IB_QPS_RTR)
		err = rdma_init_qp_attr(t->s->ctl->conn->id, attr, &mask);
	if (err)
		krping_fail_call(t->w, err, "get the path to the peer");

	switch (attr->qp_state) {
	case IB_QPS_INIT:
		attr->qp_access_flags = IB_ACCESS_REMOTE_WRITE;
		if (reliable)
			attr->qp_access_flags |= IB_ACCESS_REMOTE_READ;
		if (reliable && t->s->limits[KRPING_LIMIT_ATOMICS])
			attr->qp_access_flags |= IB_ACCESS_REMOTE_ATOMIC;
		attr->qp_access_flags &= ~path->denied;
		if (t->terms.iwarp)
			return IB_QP_ACCESS_FLAGS;
		return IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS;
	case IB_QPS_RTR:
		attr->path_mtu = path->mtu ?: attr->path_mtu;
		attr->dest_qp_num = t->link->peer_qpn;
		attr->rq_psn = path->psn & PSN_MASK;
		attr->max_dest_rd_atomic = path->reads ?: t->s->opts.reads;
		attr->min_rnr_timer = path->rnr_timer ?: IB_RNR_TIMER_001_28;
		mask = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
		return reliable ? mask | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER : mask;
	case IB_QPS_RTS:
		attr->sq_psn = path->psn & PSN_MASK;
		attr->timeout = path->timeout ?: DEFAULT_TIMEOUT;
		attr->retry_cnt = path->retry ?: KRPING_RETRY_MOST;
		attr->rnr_retry = path->rnr_retry ?: KRPING_RETRY_MOST;
		attr->max_rd_atomic = path->reads ?: t->s->opts.reads;
		mask = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
		return reliable ? mask | IB_QP_SQ_PSN : IB_QP_SQ_PSN;
	default:
		return 0;
	}
}

/* Take this end's queue pair one step, to @state. */
void verbs_enter(struct verbs_trial *t, enum ib_qp_state state, const struct verbs_path *path)
{
	struct ib_qp_attr attr = { .qp_state = state };
	struct verbs_link *link = t->link;
	int mask, err;

	if (!verbs_ok(t))
		return;
	mask = verbs_path_attr(t, path, &attr);
	err = verbs_ok(t) ? krping_conn_modify(link->conn, &attr, mask) : 0;
	if (err)
		verbs_fail(t, "a queue pair could not be moved to %s: %pe",
			   krping_qp_state_name(state), ERR_PTR(err));
	if (state != IB_QPS_RESET || krping_catch_up(t->w))
		return;
	verbs_discard(&link->sq);
	verbs_discard(&link->rq);
	WRITE_ONCE(link->conn->event, 0);
}

/* From RESET to RTS, at this end. */
void verbs_bring_up(struct verbs_trial *t, const struct verbs_path *path)
{
	verbs_enter(t, IB_QPS_INIT, path);
	verbs_enter(t, IB_QPS_RTR, path);
	verbs_enter(t, IB_QPS_RTS, path);
}

void verbs_open_by_hand(struct verbs_trial *t, const struct verbs_path *path)
{
	verbs_create(t, NULL);
	verbs_bring_up(t, path);
	verbs_meet(t);
}

/* Query this end's queue pair, which must be in @state. iWARP goes on from ERR by itself. */
void verbs_query(struct verbs_trial *t, struct ib_qp_attr *attr, enum ib_qp_state state)
{
	int mask = IB_QP_STATE | IB_QP_PORT | IB_QP_CAP | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
		   IB_QP_RQ_PSN | IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		   IB_QP_MIN_RNR_TIMER | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_MAX_DEST_RD_ATOMIC;
	struct ib_qp_init_attr init = {};
	int err;

	memset(attr, 0, sizeof(*attr));
	if (!verbs_ok(t))
		return;
	err = ib_query_qp(t->link->conn->qp, attr, mask, &init);
	if (err == -EOPNOTSUPP)
		verbs_skip(t, "the device cannot query a queue pair");
	else if (err)
		krping_fail_call(t->w, err, "query a queue pair");
	else if (attr->qp_state != state &&
		 !(t->terms.iwarp && state == IB_QPS_ERR && attr->qp_state != IB_QPS_RTS))
		verbs_fail(t, "a query says that a queue pair is in %s, but it should be in %s",
			   krping_qp_state_name(attr->qp_state), krping_qp_state_name(state));
	/* Drivers differ in which of the two they fill in. */
	if (!attr->cap.max_send_wr)
		attr->cap = init.cap;
}
