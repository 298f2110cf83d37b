// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making a program's connections: through the CM, by hand, or for datagrams. */
#include "modes/common/handshake.h"
#include "modes/explore/explore.h"

static_assert(EXPLORE_DATA_MOST + KRPING_GREETING_LEN == KRPING_IWARP_PRIVATE);
static_assert(EXPLORE_REJECT_MOST + KRPING_GREETING_LEN == KRPING_REJECT_LEN);

/* Long enough for the steps that follow, and short enough to be waited for: 34 ms. */
#define DEAF_TIMEOUT	13
/* A moderated queue holds its event back for so many completions, or so long. */
#define MODERATE_COUNT	8
#define MODERATE_US	100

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
	int err = 0;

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
	if (planned->moderated)
		err = rdma_set_cq_moderation((*cq)->ib, MODERATE_COUNT, MODERATE_US);
	if (err && err != -EOPNOTSUPP)
		krping_fail_call(x->w, err, "moderate a completion queue");
	return *cq;
}

static struct ib_srq *shared_queue(struct explorer *x, struct krping_cq *cq)
{
	const struct explore_srq *planned = &x->m->srqs[x->m->end];
	struct krping_queue *rq;

	if (!x->o.srq && cq) {
		rq = krping_srq_create(x->w, x->s->pd, cq, planned->depth, max(planned->sge, 1U));
		x->o.srq = rq ? krping_srq_of(rq) : NULL;
	}
	return x->o.srq ? x->o.srq->rq.srq : NULL;
}

static struct krping_plan plan_for(struct explorer *x, struct explore_link *link)
{
	const struct explore_side *side = &link->sides[x->m->end];
	const struct explore_step *how = &link->how;
	struct krping_plan plan = {};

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

/* The packets of the two directions are numbered from @sent and @received after psn=. */
static void enter(struct explorer *x, u32 index, enum ib_qp_state state, u32 sent, u32 received)
{
	const struct explore_link *link = &x->m->links[index];
	const struct explore_step *how = &link->how;
	struct krping_qp_path path = {
		.psn		= how->psn + (state == IB_QPS_RTS ? sent : received),
		.mtu		= how->mtu ? ib_mtu_int_to_enum(how->mtu) : 0,
		.timeout	= how->ack_timeout ?: (how->deaf ? DEAF_TIMEOUT : 0),
		.retry		= how->retry,
		.rnr_retry	= how->rnr_retry,
		.reads		= how->reads,
		.rnr_timer	= how->rnr_timer,
	};

	if (!explore_stopped(x))
		krping_path_enter(x->s, x->o.conns[index], link->sides[!x->m->end].qpn, &path,
				  state);
}

void explore_listen_now(struct explorer *x, const struct explore_action *action)
{
	enter(x, action->link, IB_QPS_RTR, 0, 0);
	enter(x, action->link, IB_QPS_RTS, 0, 0);
}

/* A queue pair may be reset in any state, and so also when it just has been. */
void explore_reset(struct explorer *x, const struct explore_action *action)
{
	enum ib_qp_state state;

	explore_doing(x, EXPLORE_OF_QP, EXPLORE_BY_RESET);
	enter(x, action->link, IB_QPS_RESET, 0, 0);
	explore_was_reset(x->m, action);
	for (state = IB_QPS_RESET; state <= IB_QPS_RTS; state++)
		enter(x, action->link, state, action->sq_psn, action->rq_psn);
}

static void swap_numbers(struct explorer *x, const struct explore_action *action,
			 struct krping_conn *conn)
{
	x->o.conns[action->link] = conn;
	x->m->links[action->link].sides[!x->m->end].qpn = meet(x, action, conn ? conn->qpn : 0);
}

static void open_by_hand(struct explorer *x, const struct explore_action *action,
			 const struct krping_plan *plan)
{
	swap_numbers(x, action, krping_create_by_hand(x->s, plan));
	enter(x, action->link, IB_QPS_INIT, 0, 0);
	if (x->s->client || !x->m->links[action->link].how.deaf)
		explore_listen_now(x, action);
}

static void open_for_datagrams(struct explorer *x, const struct explore_action *action,
			       const struct krping_plan *plan)
{
	explore_doing(x, EXPLORE_OF_QP, EXPLORE_BY_DATAGRAM);
	swap_numbers(x, action, krping_ud_create(x->s, plan));
	if (!explore_stopped(x))
		krping_ud_peer(x->s, x->m->links[action->link].sides[!x->m->end].qpn,
			       &x->o.routes[action->link].dest);
}

/* Returns whether the client may connect, or has asked to. */
static bool may_connect(struct explorer *x, const struct explore_action *action)
{
	meet(x, action, 0);
	if (!x->s->client)
		krping_wait(x->w, explore_stopped(x) || krping_requested(x->s),
			    "the client to connect");
	return !explore_stopped(x);
}

static void reject(struct explorer *x, const struct explore_action *action, u32 len)
{
	char *text = (char *)x->private_data;
	u32 i;

	for (i = 0; i < len; i++)
		text[i] = 'a' + (u8)krping_mix(len, i) % 26;
	text[len] = '\0';
	explore_doing(x, EXPLORE_OF_QP, EXPLORE_BY_REJECT);
	if (may_connect(x, action))
		(x->s->client ? krping_be_rejected : krping_reject_next)(x->s, text);
}

/* A step's own time-outs and retries are the only ones that a program may run out of. */
static void adjust(struct krping_link *link, void *arg)
{
	const struct krping_link *wish = arg;

	link->reads = wish->reads ?: link->reads;
	link->rnr_retry = KRPING_RETRY_MOST;
	link->one_way = wish->one_way;
	link->extra = wish->extra;
	link->extra_len = wish->extra_len;
}

static void open_by_cm(struct explorer *x, const struct explore_action *action,
		       struct krping_plan *plan)
{
	const struct explore_step *how = &x->m->links[action->link].how;
	struct krping_pattern mine = krping_noise(x->m->end), theirs = krping_noise(!x->m->end);
	u32 len = KRPING_GREETING_LEN + how->data;
	struct krping_link wish = {
		.reads = how->reads, .one_way = how->one_way, .extra = x->private_data,
		.extra_len = krping_extra_len(x->s, x->s->client, len),
	};
	struct krping_conn *conn;

	if (how->rejected)
		reject(x, action, how->rejected);
	if (!may_connect(x, action))
		return;
	krping_pattern_fill(&mine, x->private_data, 0, wish.extra_len);
	plan->adjust = adjust;
	plan->arg = &wish;
	conn = krping_connect(x->s, plan);
	x->o.conns[action->link] = conn;
	if (!conn)
		return;
	explore_doing(x, EXPLORE_OF_QP, how->data ? EXPLORE_BY_PRIVATE_DATA : EXPLORE_PLAIN);
	krping_extra_check(x->s, conn, &theirs, krping_extra_len(x->s, !x->s->client, len));
}

/* Some cards keep an RNR timer of their own, and say so when they are queried. */
static bool keeps_rnr_timer(struct krping_conn *conn, const struct explore_step *how)
{
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	return how->rnr_timer && !ib_query_qp(conn->qp, &attr, IB_QP_MIN_RNR_TIMER, &init) &&
	       attr.min_rnr_timer == how->rnr_timer;
}

void explore_open(struct explorer *x, const struct explore_action *action)
{
	struct explore_link *link = &x->m->links[action->link];
	struct krping_plan plan = plan_for(x, link);
	struct krping_conn *conn;

	if (link->how.by_hand)
		open_by_hand(x, action, &plan);
	else if (link->how.datagram)
		open_for_datagrams(x, action, &plan);
	else
		open_by_cm(x, action, &plan);
	conn = x->o.conns[action->link];
	if (!conn)
		return;
	krping_conn_expect(conn, KRPING_MAY_FAIL);
	/* How much inline data a device grants may depend on the other sizes. */
	x->m->abandoned |= conn->max_inline < plan.shape.max_inline;
	link->sides[!x->m->end].keeps_rnr_timer =
		meet(x, action, keeps_rnr_timer(conn, &link->how));
}
