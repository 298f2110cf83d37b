// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A case's connections. */
#include "modes/verbs/verbs.h"

static const struct verbs_setup plain;

/*
 * For a case that needs more memory or requests than most. The tracker comes first, since it
 * must outlive the completion queues.
 */
void verbs_equip(struct verbs_trial *t, u32 bytes, u32 requests)
{
	verbs_tracker_alloc(t, requests + 8 * VERBS_DEPTH);
	verbs_arena_alloc(t, bytes);
}

struct krping_shape verbs_shape(const struct verbs_setup *setup)
{
	struct krping_shape shape = setup->shape;

	shape.send = shape.send ?: VERBS_DEPTH;
	shape.send_sge = shape.send_sge ?: 1;
	shape.recv = setup->srq ? 0 : shape.recv ?: VERBS_DEPTH;
	shape.recv_sge = setup->srq ? 0 : shape.recv_sge ?: 1;
	return shape;
}

/* A completion queue for @conns connections of @setup, and @more completions. */
struct krping_cq *verbs_cq(struct verbs_trial *t, const struct verbs_setup *setup, u32 conns,
			   u32 more)
{
	struct krping_shape shape = verbs_shape(setup);
	struct krping_cq *cq;

	if (!t->reqs)
		verbs_equip(t, 0, 0);
	cq = krping_cq_create(t->w, t->s->path.ib, setup->context ?: t->s->opts.cq,
			      conns * krping_shape_entries(&shape) + more, 0);
	if (cq)
		verbs_watch(t, cq);
	return cq;
}

/* Make @conn, which is NULL after a failure, the one that steps use. */
struct verbs_link *verbs_add_link(struct verbs_trial *t, struct krping_conn *conn)
{
	struct verbs_link *link = &t->links[t->nr_links];

	t->link = link;
	if (!conn)
		return link;
	t->nr_links++;
	link->conn = conn;
	link->sq.conn = conn;
	link->rq.conn = conn;
	verbs_queue_init(t, &link->sq, conn->cq, false);
	verbs_queue_init(t, &link->rq, conn->recv_cq ?: conn->cq, true);
	return link;
}

static void adjust(struct krping_link *link, void *arg)
{
	const struct verbs_setup *setup = arg;

	link->reads = setup->reads ?: link->reads;
	link->one_way = setup->one_way;
	link->rnr_retry = setup->no_rnr_retry ? 0 : KRPING_RETRY_MOST;
	link->extra = setup->extra;
	link->extra_len = setup->extra_len;
}

static void register_arena(struct verbs_trial *t)
{
	bool atomics = verbs_is(t->op, VERBS_ATOMIC) || (t->c->needs & VERBS_NEEDS(ATOMICS)) ||
		       (t->c->ib_only && t->s->limits[KRPING_LIMIT_ATOMICS]);
	int access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |
		     (atomics ? IB_ACCESS_REMOTE_ATOMIC : 0);
	struct verbs_arena *arena = &t->arena;
	struct krping_mr *remote = verbs_map_range(t, 0, arena->size, access);
	/* See krping_mr_hide_address() for why one key will not do. */
	struct krping_mr *local = verbs_map_range(t, 0, arena->size, verbs_sink_access(t));

	if (!verbs_ok(t))
		return;
	verbs_register(t, remote);
	verbs_register(t, local);
	arena->addr[t->side] = remote->ib->iova;
	arena->rkey[t->side] = remote->ib->rkey;
	arena->local_addr = local->ib->iova;
	arena->lkey = local->ib->lkey;
}

/* Connect, as @setup says or with NULL by default. The first connection registers the arena. */
struct verbs_link *verbs_open(struct verbs_trial *t, const struct verbs_setup *setup)
{
	struct krping_plan plan = { .adjust = adjust };
	struct verbs_arena *arena = &t->arena;
	struct krping_conn *conn = NULL;
	u64 words[2];

	setup = setup ?: &plain;
	plan.arg = (void *)setup;
	plan.shape = verbs_shape(setup);
	plan.pd = setup->pd;
	plan.srq = setup->srq;
	plan.cq = setup->cq ?: verbs_cq(t, setup, 1, 0);
	plan.recv_cq = setup->two_cqs ? verbs_cq(t, setup, 1, 0) : NULL;
	verbs_meet(t);
	if (t->side == VERBS_SERVER)
		verbs_wait(t, krping_requested(t->s), "the client to connect");
	if (verbs_ok(t)) {
		conn = krping_connect(t->s, &plan);
		t->unanswered = !conn;
	}
	verbs_add_link(t, conn);
	t->link->signal_all = plan.shape.signal_all;
	if (verbs_ok(t) && t->nr_links == 1)
		register_arena(t);
	words[0] = arena->addr[t->side];
	words[1] = arena->rkey[t->side];
	verbs_swap(t, words, ARRAY_SIZE(words));
	arena->addr[!t->side] = words[0];
	arena->rkey[!t->side] = words[1];
	return t->link;
}

/* Connections whose ends at the server share t->shared, which is returned there. */
struct krping_srq *verbs_open_shared(struct verbs_trial *t, const struct verbs_setup *how,
				     u32 conns, u32 depth, u32 segs)
{
	struct verbs_setup setup = *(how ?: &plain);
	struct krping_queue *rq = NULL;

	setup.cq = verbs_cq(t, &setup, conns, depth);
	if (verbs_at(t, VERBS_SERVER))
		rq = krping_srq_create(t->w, t->s->pd, setup.cq, depth, segs);
	if (rq) {
		setup.srq = rq->srq;
		t->shared.srq = rq->srq;
		/* Which receive a message takes is the device's choice. */
		t->shared.unordered = true;
		verbs_queue_init(t, &t->shared, setup.cq, true);
	}
	while (conns--)
		verbs_open(t, &setup);
	return rq ? krping_srq_of(rq) : NULL;
}

/* Connect with the most segments that the client can send, and that the server can receive. */
void verbs_open_wide(struct verbs_trial *t)
{
	verbs_open(t, &(struct verbs_setup) { .shape = {
		.send_sge = t->side == VERBS_CLIENT ? t->terms.send_sge : 1,
		.recv_sge = t->side == VERBS_SERVER ? t->terms.recv_sge : 1,
	} });
}

/* The sizes of this end's queue pair. A query may admit to more than its creation did. */
struct ib_qp_cap verbs_granted(struct verbs_trial *t)
{
	struct ib_qp_cap cap = t->link->conn->cap;
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	if (!ib_query_qp(t->link->conn->qp, &attr, IB_QP_CAP, &init)) {
		cap.max_send_sge = max(cap.max_send_sge, attr.cap.max_send_sge);
		cap.max_recv_sge = max(cap.max_recv_sge, attr.cap.max_recv_sge);
		cap.max_inline_data = max(cap.max_inline_data, attr.cap.max_inline_data);
	}
	return cap;
}

/* From the next meeting on the connection may break, and the case judges each status. */
void verbs_expect_errors(struct verbs_trial *t)
{
	if (verbs_ok(t))
		krping_conn_expect(t->link->conn, KRPING_MAY_FAIL);
}

void verbs_break(struct verbs_trial *t)
{
	int err = krping_conn_break(t->link->conn);

	if (err)
		krping_fail_call(t->w, err, "move a queue pair to the error state");
}

/* A WRITE from @sgl must fail, which ends the connection. */
void verbs_key_is_dead(struct verbs_trial *t, struct verbs_sgl *sgl, const char *after)
{
	struct verbs_sgl *sink = verbs_sink(t, !sgl->side, sgl->len, NULL, sgl);
	struct verbs_req *write;
	char why[96];

	snprintf(why, sizeof(why), "its key should be invalid after %s", after);
	verbs_expect_errors(t);
	verbs_meet(t);
	write = verbs_add_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .local = sgl, .remote = sink));
	if (verbs_post_bad_key(t, write))
		verbs_fails(t, write, why);
}

/* The last steps of every case. */
void verbs_close(struct verbs_trial *t)
{
	u32 i;

	verbs_finish(t);
	if (!verbs_ok(t) || krping_catch_up(t->w))
		return;
	for (i = 0; i < t->nr_links; i++)
		t->links[i].conn->expect = KRPING_MAY_FAIL;
	t->closing = true;
	verbs_meet(t);
	if (verbs_ok(t))
		krping_catch_up(t->w);
	verbs_wipe(t);
}
