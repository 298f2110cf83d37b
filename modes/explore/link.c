// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The actions that make, change and end a program's queues. */
#include "modes/explore/explore.h"

/* Long enough for the steps that follow, and short enough to be waited for: 34 ms. */
#define DEAF_TIMEOUT	13

static u32 index_of(const struct explorer *x, const struct explore_action *action)
{
	return action - x->m->actions;
}

/* Returns the other end's @word once that has come this far too. */
static u32 meet(struct explorer *x, const struct explore_action *action, u32 word)
{
	explore_pass_turn(x, index_of(x, action), word);
	return explore_await_turn(x, index_of(x, action));
}

static struct krping_cq *cq_for(struct explorer *x, u32 index)
{
	const struct explore_cq *planned = &x->m->cqs[index];
	struct krping_cq **cq = &x->o.cqs[index];

	if (*cq)
		return *cq;
	*cq = krping_cq_create(x->w, x->s->path.ib, KRPING_CQ_DIRECT + planned->context,
			       planned->entries, 0);
	if (!*cq)
		return NULL;
	(*cq)->on_wc = explore_on_wc;
	(*cq)->context = x;
	if (planned->lazy)
		krping_cq_withhold(*cq);
	return *cq;
}

static struct ib_srq *shared_queue(struct explorer *x, struct krping_cq *cq)
{
	struct krping_queue *rq;

	if (!x->o.srq && cq) {
		rq = krping_srq_create(x->w, x->s->pd, cq, EXPLORE_SRQ_DEPTH,
				       max(x->m->srqs[x->m->end].sge, 1U));
		x->o.srq = rq ? krping_srq_of(rq) : NULL;
	}
	return x->o.srq ? x->o.srq->rq.srq : NULL;
}

/* A step's own time-outs and retries are the only ones that a program may run out of. */
static void adjust(struct krping_link *link, void *arg)
{
	const struct explore_step *how = arg;

	link->reads = how->reads ?: link->reads;
	link->rnr_retry = KRPING_RETRY_MOST;
}

static struct krping_plan plan_for(struct explorer *x, struct explore_link *link)
{
	const struct explore_side *side = &link->sides[x->m->end];
	struct explore_step *how = &link->how;
	struct krping_plan plan = { .adjust = adjust, .arg = how };

	/* The core adds one to the send queue. */
	plan.shape = (struct krping_shape) {
		.send		= how->depth - 1,
		.recv		= how->shared ? 0 : how->depth,
		.send_sge	= max(side->send_sge, 1U),
		.recv_sge	= how->shared ? 0 : max(side->recv_sge, 1U),
		.max_inline	= side->inlines ? x->m->terms.max_inline : 0,
		.signal_all	= how->signal_all,
	};
	plan.cq = cq_for(x, side->scq);
	plan.recv_cq = side->rcq == side->scq ? NULL : cq_for(x, side->rcq);
	plan.srq = how->shared ? shared_queue(x, plan.cq) : NULL;
	return plan;
}

static void enter(struct explorer *x, u32 index, enum ib_qp_state state)
{
	const struct explore_step *how = &x->m->links[index].how;
	struct krping_qp_path path = {
		.psn		= how->psn,
		.mtu		= how->mtu ? ib_mtu_int_to_enum(how->mtu) : 0,
		.timeout	= how->ack_timeout ?: (how->deaf ? DEAF_TIMEOUT : 0),
		.reads		= how->reads,
	};

	if (!explore_stopped(x))
		krping_path_enter(x->s, x->o.conns[index], x->o.peer_qpns[index], &path, state);
}

void explore_bring_up(struct explorer *x, const struct explore_action *action)
{
	enter(x, action->link, IB_QPS_RTR);
	enter(x, action->link, IB_QPS_RTS);
}

static void open_by_hand(struct explorer *x, const struct explore_action *action,
			 const struct krping_plan *plan)
{
	struct krping_conn *conn = krping_create_by_hand(x->s, plan);

	x->o.conns[action->link] = conn;
	x->o.peer_qpns[action->link] = meet(x, action, conn ? conn->qpn : 0);
	enter(x, action->link, IB_QPS_INIT);
	if (x->s->client || !x->m->links[action->link].how.deaf)
		explore_bring_up(x, action);
}

static void open_by_cm(struct explorer *x, const struct explore_action *action,
		       const struct krping_plan *plan)
{
	meet(x, action, 0);
	if (!x->s->client)
		krping_wait(x->w, explore_stopped(x) || krping_requested(x->s),
			    "the client to connect");
	if (!explore_stopped(x))
		x->o.conns[action->link] = krping_connect(x->s, plan);
}

void explore_open(struct explorer *x, const struct explore_action *action)
{
	struct explore_link *link = &x->m->links[action->link];
	struct krping_plan plan = plan_for(x, link);
	struct krping_conn *conn;

	if (link->how.by_hand)
		open_by_hand(x, action, &plan);
	else
		open_by_cm(x, action, &plan);
	conn = x->o.conns[action->link];
	if (!conn)
		return;
	krping_conn_expect(conn, KRPING_MAY_FAIL);
	/* How much inline data a device grants may depend on the other sizes. */
	x->m->abandoned |= conn->max_inline < plan.shape.max_inline;
	meet(x, action, 0);
}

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

	if (state == due || (state == IB_QPS_ERR && (how->deaf || how->ack_timeout)) ||
	    (x->m->terms.iwarp && due == IB_QPS_ERR && state != IB_QPS_RTS))
		return;
	explore_find(x->m, name, "a query says that a queue pair is in %s, not in %s",
		     krping_qp_state_name(state), krping_qp_state_name(due));
}

void explore_query(struct explorer *x, const struct explore_action *action)
{
	int mask = IB_QP_STATE | IB_QP_PORT | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_RNR_RETRY, err;
	const struct explore_step *how = &x->m->links[action->link].how;
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	err = ib_query_qp(x->o.conns[action->link]->qp, &attr, mask, &init);
	if (err && err != -EOPNOTSUPP)
		krping_fail_call(x->w, err, "query a queue pair");
	if (err)
		return;
	check_state(x, action, attr.qp_state);
	if (!how->by_hand || attr.qp_state != IB_QPS_RTS)
		return;
	check_attr(x, "port_num", attr.port_num, x->s->path.port, x->s->path.port);
	check_attr(x, "max_rd_atomic", attr.max_rd_atomic, how->reads, U8_MAX);
	check_attr(x, "rnr_retry", attr.rnr_retry, KRPING_RETRY_MOST, KRPING_RETRY_MOST);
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

void explore_set_limit(struct explorer *x, const struct explore_action *action)
{
	struct ib_srq_attr attr = { .srq_limit = x->m->program->steps[action->step].level };
	int err;

	WRITE_ONCE(x->o.srq->armed, true);
	err = ib_modify_srq(x->o.srq->rq.srq, &attr, IB_SRQ_LIMIT);
	x->o.no_limit |= err == -EOPNOTSUPP;
	if (err && err != -EOPNOTSUPP)
		krping_fail_call(x->w, err, "set the limit of a shared receive queue");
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
