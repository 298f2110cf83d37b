// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Queue pairs that are taken through their states by hand, on the path of the control
 * connection. A test can so choose sequence numbers and timers, and have packets lost or sent
 * twice with no help from the network.
 */
#include "core/fabric/qp.h"
#include "core/task/resource.h"
#include "modes/common/path.h"

#define DEFAULT_TIMEOUT		17	/* 537 ms */
#define PSN_MASK		GENMASK(23, 0)

/* A queue pair in the RESET state, with the queues of @plan, which must bring its own. */
struct krping_conn *krping_create_by_hand(struct krping_session *s, const struct krping_plan *plan)
{
	struct krping_worker *w = &s->worker;
	struct krping_conn *conn = krping_resource_alloc(w, sizeof(*conn), &krping_conn_ops);
	struct krping_shape shape = plan->shape;

	if (!conn)
		return NULL;
	shape.port = s->path.port;
	conn->recv_cq = plan->recv_cq;
	if (krping_conn_create_qp(w, conn, s->pd, plan->cq, &shape, plan->srq))
		return NULL;
	krping_conn_attach(conn, plan->cq);
	return conn;
}

/* InfiniBand lets a port deliver its own traffic without packets, and so without their numbers. */
bool krping_path_is_internal(const struct krping_session *s)
{
	struct sa_path_rec *rec = s->ctl->conn->id->route.path_rec;

	return rdma_protocol_ib(s->path.ib, s->path.port) &&
	       sa_path_get_slid(rec) == sa_path_get_dlid(rec);
}

/* Fill in what it takes to reach @attr->qp_state from the state before it. Returns the mask. */
int krping_path_attr(struct krping_session *s, const struct krping_conn *conn, u32 peer_qpn,
		     const struct krping_qp_path *path, struct ib_qp_attr *attr)
{
	bool reliable = conn->qp->qp_type == IB_QPT_RC;
	int mask, err = 0;

	if (attr->qp_state == IB_QPS_INIT || attr->qp_state == IB_QPS_RTR)
		err = rdma_init_qp_attr(s->ctl->conn->id, attr, &mask);
	if (err)
		krping_fail_call(&s->worker, err, "get the path to the peer");

	switch (attr->qp_state) {
	case IB_QPS_INIT:
		attr->qp_access_flags = IB_ACCESS_REMOTE_WRITE;
		if (reliable)
			attr->qp_access_flags |= IB_ACCESS_REMOTE_READ;
		if (reliable && s->limits[KRPING_LIMIT_ATOMICS])
			attr->qp_access_flags |= IB_ACCESS_REMOTE_ATOMIC;
		attr->qp_access_flags &= ~path->denied;
		if (rdma_protocol_iwarp(s->path.ib, s->path.port))
			return IB_QP_ACCESS_FLAGS;
		return IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS;
	case IB_QPS_RTR:
		attr->path_mtu = path->mtu ?: attr->path_mtu;
		attr->dest_qp_num = peer_qpn;
		attr->rq_psn = path->psn & PSN_MASK;
		attr->max_dest_rd_atomic = path->reads ?: s->opts.reads;
		attr->min_rnr_timer = path->rnr_timer ?: IB_RNR_TIMER_001_28;
		mask = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
		return reliable ? mask | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER : mask;
	case IB_QPS_RTS:
		attr->sq_psn = path->psn & PSN_MASK;
		attr->timeout = path->timeout ?: DEFAULT_TIMEOUT;
		attr->retry_cnt = path->retry ?: KRPING_RETRY_MOST;
		attr->rnr_retry = path->rnr_retry ?: KRPING_RETRY_MOST;
		attr->max_rd_atomic = path->reads ?: s->opts.reads;
		mask = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
		return reliable ? mask | IB_QP_SQ_PSN : IB_QP_SQ_PSN;
	default:
		return 0;
	}
}

/* Take the queue pair one step, to @state. */
int krping_path_enter(struct krping_session *s, struct krping_conn *conn, u32 peer_qpn,
		      const struct krping_qp_path *path, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask = krping_path_attr(s, conn, peer_qpn, path, &attr);
	int err = krping_error(&s->worker);

	if (err)
		return err;
	err = krping_conn_modify(conn, &attr, mask);
	if (!err)
		return 0;
	return krping_fail(&s->worker, -EIO, "a queue pair could not be moved to %s: %pe",
			   krping_qp_state_name(state), ERR_PTR(err));
}
