// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A case's queue pairs that are taken through their states by hand. */
#include "modes/verbs/verbs.h"

static const struct verbs_setup plain;

/* A queue pair in the RESET state at each end. The case's first connection registers its keys. */
void verbs_create(struct verbs_trial *t, const struct verbs_setup *setup)
{
	struct krping_plan plan = { verbs_shape(setup ?: &plain) };
	struct krping_conn *conn;
	u64 qpn;

	plan.cq = verbs_cq(t, setup ?: &plain, 1, 0);
	conn = krping_create_by_hand(t->s, &plan);
	qpn = conn ? conn->qpn : 0;
	verbs_add_link(t, verbs_ok(t) ? conn : NULL);
	verbs_swap(t, &qpn, 1);
	t->link->peer_qpn = qpn;
}

/* Take this end's queue pair one step, to @state. */
void verbs_enter(struct verbs_trial *t, enum ib_qp_state state, const struct krping_qp_path *path)
{
	struct verbs_link *link = t->link;

	if (!verbs_ok(t))
		return;
	krping_path_enter(t->s, link->conn, link->peer_qpn, path, state);
	if (state != IB_QPS_RESET || krping_catch_up(t->w))
		return;
	verbs_discard(&link->sq);
	verbs_discard(&link->rq);
	WRITE_ONCE(link->conn->event, 0);
}

/* From RESET to RTS, at this end. */
void verbs_bring_up(struct verbs_trial *t, const struct krping_qp_path *path)
{
	verbs_enter(t, IB_QPS_INIT, path);
	verbs_enter(t, IB_QPS_RTR, path);
	verbs_enter(t, IB_QPS_RTS, path);
}

void verbs_open_by_hand(struct verbs_trial *t, const struct krping_qp_path *path)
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
