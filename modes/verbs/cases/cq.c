// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* cq.*: completion queues that are full, resized, moderated or pooled. */
#include "core/fabric/qp.h"
#include "modes/verbs/verbs.h"

#define SMALL		(VERBS_BATCH + 2)
#define LARGE		(4 * VERBS_DEPTH)

/* The client's completions go to a queue of exactly @entries. */
static struct krping_cq *open_with(struct verbs_trial *t, u32 entries)
{
	struct krping_cq *cq = NULL;

	if (verbs_at(t, VERBS_CLIENT))
		cq = krping_cq_create(t->w, t->s->path.ib, KRPING_CQ_DIRECT, entries, 0);
	verbs_open(t, &(struct verbs_setup){ .cq = cq });
	return cq;
}

/* Leave @n completions in the client's queue. */
static void pile_up(struct verbs_trial *t, u32 n)
{
	struct verbs_link *link = t->link;
	struct verbs_wr wr;

	t->op = IB_WR_RDMA_WRITE;
	verbs_pair(t, 8, &wr);
	verbs_meet(t);
	if (!verbs_at(t, VERBS_CLIENT))
		return;
	krping_cq_withhold(link->sq.cq);
	while (n--)
		verbs_add_send(t, &wr);
	verbs_post(t, &link->sq);
	verbs_linger(t);
}

static void take_all(struct verbs_trial *t)
{
	if (verbs_at(t, VERBS_CLIENT))
		krping_cq_lend(t->link->sq.cq, t->w);
	verbs_await_idle(t, &t->link->sq);
	verbs_mark(t);
	verbs_meet(t);
	verbs_wipe(t);
}

/* Around a power of two, where a ring that needs a spare entry is one short. */
static void full(struct verbs_trial *t)
{
	static const u32 sizes[] = { 1, 15, 16, 17, 32 };
	struct krping_cq *cq = NULL;
	size_t i;

	for (i = 0; i < 2 * ARRAY_SIZE(sizes) && verbs_ok(t); i++) {
		if (i % 2 == 0)
			cq = open_with(t, sizes[i / 2]);
		pile_up(t, cq ? clamp(cq->ib->cqe, 1, VERBS_DEPTH - 1) : 0);
		take_all(t);
	}
}

static void call_resize(struct verbs_trial *t, struct krping_cq *cq, int entries)
{
	int err = verbs_at(t, VERBS_CLIENT) ? ib_resize_cq(cq->ib, entries) : 0;

	if (err == -EOPNOTSUPP)
		verbs_skip(t, "the device, or this kernel, cannot resize a completion queue");
	else if (err)
		krping_fail_call(t->w, err, "resize a completion queue");
}

/* Each round starts elsewhere in the ring, so that some have entries across its end. */
static void resize(struct verbs_trial *t)
{
	struct krping_cq *cq = open_with(t, SMALL);
	u32 round;

	for (round = 0; round < 4 && verbs_ok(t); round++) {
		pile_up(t, 7 + round);
		take_all(t);
		pile_up(t, VERBS_BATCH);
		call_resize(t, cq, LARGE);
		take_all(t);
		pile_up(t, VERBS_DEPTH - 1);
		take_all(t);
		pile_up(t, VERBS_BATCH - round);
		call_resize(t, cq, SMALL);
		take_all(t);
	}
}

/* The RDMA core polls only after an event, so each lone message needs one. */
static void moderated(struct verbs_trial *t)
{
	u32 i;
	int err;

	verbs_open(t, &(struct verbs_setup){ .context = KRPING_CQ_SOFTIRQ });
	err = verbs_ok(t) ? rdma_set_cq_moderation(t->link->sq.cq->ib, 8, 100) : 0;
	if (err == -EOPNOTSUPP)
		verbs_skip(t, "the device, or the peer's, cannot moderate a completion queue");
	else if (err)
		krping_fail_call(t->w, err, "moderate a completion queue");
	for (i = 0; i < 4 * VERBS_BATCH; i++) {
		VERBS_MOVE(t, .len = 8 + i);
		if (i < VERBS_BATCH)
			verbs_finish(t);
	}
}

/* The RDMA core calls through each wr_id, so first see on a direct queue that they are sound. */
static void pooled(struct verbs_trial *t)
{
	struct verbs_setup setup = {};
	u32 i;

	VERBS_MOVE(t, .len = 8);
	verbs_finish(t);
	for (i = 0; i < 3 && verbs_ok(t); i++) {
		setup.cq = krping_cq_from_pool(t->w, t->s->path.ib, t->c->arg, 2 * VERBS_DEPTH + 2);
		verbs_open(t, &setup);
	}
	for (i = 0; i < 8 * VERBS_BATCH && verbs_ok(t); i++) {
		VERBS_MOVE(t, .len = 1 + 64 * i);
		if (i % 11 == 10) {
			verbs_finish(t);
			t->link = &t->links[1 + i % 3];
		}
	}
}

/* Another queue pair comes and goes on @cq, and never has a completion. */
static void visit(struct verbs_trial *t, struct krping_cq *cq)
{
	struct krping_shape shape = { 1, 1, 1, 1, .port = t->s->path.port };
	struct krping_scope scope = krping_scope(t->w);
	struct krping_conn *conn = krping_resource_alloc(t->w, sizeof(*conn), &krping_conn_ops);

	if (conn)
		krping_conn_create_qp(t->w, conn, t->s->pd, cq, &shape, NULL);
	krping_release(t->w, scope);
}

static void neighbours(struct verbs_trial *t)
{
	struct verbs_setup setup = { .context = KRPING_CQ_DIRECT };
	struct verbs_req *recvs[VERBS_BATCH];
	struct verbs_wr wr;
	u32 i;

	setup.cq = verbs_cq(t, &setup, 3, 0);
	verbs_open(t, &setup);
	verbs_open(t, &setup);
	if (verbs_at(t, VERBS_SERVER))
		krping_cq_withhold(setup.cq);
	for (i = 0; i < VERBS_BATCH && verbs_ok(t); i++) {
		t->link = &t->links[i % 3 == 1];
		recvs[i] = verbs_pair(t, 10 + i, &wr);
		verbs_meet(t);
		verbs_succeeds(t, verbs_send(t, &wr));
	}
	verbs_meet(t);
	verbs_linger(t);
	if (!verbs_at(t, VERBS_SERVER))
		return;
	visit(t, setup.cq);
	krping_cq_lend(setup.cq, t->w);
	for (i = 0; i < VERBS_BATCH; i++)
		verbs_received(t, recvs[i], IB_WR_SEND, 10 + i, 0);
}

const struct verbs_case verbs_cq_cases[] = {
#include "lib/cases/cq.h"
	{}
};
