// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The actions that query, change and end a program's queues. */
#include "modes/explore/explore.h"

static void check_attr(struct explorer *x, const char *attr, u32 value, u32 least, u32 most)
{
	if (value < least || value > most)
		explore_find(x->m, (struct explore_name){ EXPLORE_RULE_QUERY },
			     "a query says that %s is %u, but it was set to %u", attr, value,
			     least);
}

/* iWARP goes on from ERR by itself, and a queue pair that may give up may have done so. */
static void check_state(struct explorer *x, const struct explore_action *action,
			enum ib_qp_state state)
{
	const struct explore_link *link = &x->m->links[action->link];
	struct explore_name name = { EXPLORE_RULE_QUERY, EXPLORE_OF_QP, explore_link_cause(link) };
	const struct explore_step *how = &link->how;
	enum ib_qp_state due = action->flag ? IB_QPS_ERR : IB_QPS_RTS;

	if (state == due || (state == IB_QPS_ERR && explore_is_impatient(how)) ||
	    (x->m->terms.iwarp && due == IB_QPS_ERR && state != IB_QPS_RTS))
		return;
	explore_find(x->m, name, "a query says that a queue pair is in %s, not in %s",
		     krping_qp_state_name(state), krping_qp_state_name(due));
}

void explore_query(struct explorer *x, const struct explore_action *action)
{
	int mask = IB_QP_STATE | IB_QP_PORT | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_RNR_RETRY |
		   IB_QP_RETRY_CNT | IB_QP_CAP, err;
	const struct explore_step *how = &x->m->links[action->link].how;
	enum ib_sig_type signalling = how->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
	u32 rnr_retry = how->rnr_retry ?: KRPING_RETRY_MOST;
	u32 retry = how->retry ?: KRPING_RETRY_MOST;
	/* A driver may leave alone what it does not tell. */
	struct ib_qp_init_attr init = { .sq_sig_type = signalling };
	struct ib_qp_attr attr = {};

	err = ib_query_qp(x->o.conns[action->link]->qp, &attr, mask, &init);
	if (err && err != -EOPNOTSUPP)
		krping_fail_call(x->w, err, "query a queue pair");
	if (err)
		return;
	check_state(x, action, attr.qp_state);
	check_attr(x, "sq_sig_type", init.sq_sig_type, signalling, signalling);
	if (!how->by_hand || attr.qp_state != IB_QPS_RTS)
		return;
	check_attr(x, "port_num", attr.port_num, x->s->path.port, x->s->path.port);
	check_attr(x, "max_rd_atomic", attr.max_rd_atomic, how->reads, U8_MAX);
	check_attr(x, "rnr_retry", attr.rnr_retry, rnr_retry, rnr_retry);
	check_attr(x, "retry_cnt", attr.retry_cnt, retry, retry);
}

/* Up to twice the size and back, with whatever the queue holds. */
void explore_resize(struct explorer *x, const struct explore_action *action)
{
	struct krping_cq *cq = x->o.cqs[action->cq];
	int twice = 2 * cq->entries;
	int err = ib_resize_cq(cq->ib, cq->ib->cqe < twice ? twice : cq->entries);

	if (err && err != -EOPNOTSUPP)
		krping_fail_call(x->w, err, "resize a completion queue");
}

/* Returns whether the device can do that. */
static bool modify_srq(struct explorer *x, struct ib_srq_attr attr, enum ib_srq_attr_mask mask)
{
	int err = ib_modify_srq(x->o.srq->rq.srq, &attr, mask);

	explore_doing(x, EXPLORE_OF_SRQ, EXPLORE_PLAIN);
	if (err && err != -EOPNOTSUPP)
		krping_fail_call(x->w, err, "modify a shared receive queue");
	return !err;
}

static void check_srq(struct explorer *x, u32 depth, u32 limit)
{
	struct ib_srq_attr attr = {};
	int err = ib_query_srq(x->o.srq->rq.srq, &attr);

	if (err && err != -EOPNOTSUPP)
		krping_fail_call(x->w, err, "query a shared receive queue");
	if (!err && (attr.max_wr < depth || (limit && attr.srq_limit != limit)))
		explore_find(x->m, (struct explore_name){ EXPLORE_RULE_QUERY, EXPLORE_OF_SRQ },
			     "a shared queue of %u receives with limit %u is said to have %u, and limit %u",
			     depth, limit, attr.max_wr, attr.srq_limit);
}

/* Up to four times the size and back, with whatever the queue holds. */
void explore_resize_srq(struct explorer *x, const struct explore_action *action)
{
	struct ib_srq_attr attr = { .max_wr = x->m->srqs[x->m->end].depth, .max_sge = 1 };

	x->o.srq_grown ^= true;
	if (x->o.srq_grown)
		attr.max_wr = min(4 * attr.max_wr, x->m->terms.srq_depth);
	if ((x->s->path.ib->attrs.device_cap_flags & IB_DEVICE_SRQ_RESIZE) &&
	    modify_srq(x, attr, IB_SRQ_MAX_WR))
		check_srq(x, attr.max_wr, 0);
}

void explore_set_limit(struct explorer *x, const struct explore_action *action)
{
	u32 level = explore_step_at(x, action)->level;

	WRITE_ONCE(x->o.srq->armed, true);
	x->o.no_limit |= !modify_srq(x, (struct ib_srq_attr){ .srq_limit = level }, IB_SRQ_LIMIT);
	if (!x->o.no_limit && action->flag)
		check_srq(x, x->m->srqs[x->m->end].depth, level);
}

void explore_end(struct explorer *x, const struct explore_action *action)
{
	struct krping_conn *conn = x->o.conns[action->link];
	int err;

	x->o.flushed[action->link] |= action->verb != EXPLORE_DO_DISCONNECT;
	switch (action->verb) {
	case EXPLORE_DO_BREAK:
		err = krping_conn_break(conn);
		/* An iWARP queue pair that is closing already may say so. */
		if (err && (!x->m->terms.iwarp || x->m->links[action->link].causes == 1))
			krping_fail_call(x->w, err, "move a queue pair to the error state");
		break;
	case EXPLORE_DO_DISCONNECT:
		err = rdma_disconnect(conn->id);
		if (err)
			krping_fail_call(x->w, err, "disconnect");
		break;
	case EXPLORE_DO_DESTROY:
		krping_conn_destroy(conn);
		break;
	default:
		krping_conn_break(conn);
		krping_conn_flush(conn);
	}
}
