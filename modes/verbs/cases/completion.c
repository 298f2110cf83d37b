// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* completion.*: how many there are, what they say, and in what order. See also tracker.c. */
#include "modes/verbs/verbs.h"

#define ROUNDS		8

static void fields(struct verbs_trial *t)
{
	const u32 lens[] = { 1, 64, t->terms.page + 1, SZ_64K + 3 };
	struct verbs_transfer *x;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(lens); i++) {
		x = VERBS_MOVE(t, .len = lens[i], .slack = 100);
		verbs_finish(t);
		/* A send queue's completion has a length only if it has fetched something. */
		if (verbs_at(t, VERBS_CLIENT) && verbs_is(t->op, VERBS_FETCHING) &&
		    x->send->wc.byte_len != x->how.len)
			verbs_blame(t, x->send, "completed with byte_len %u", x->send->wc.byte_len);
	}
}

/* More messages than any queue has slots, so that each slot has held another kind before. */
static void stale_flags(struct verbs_trial *t)
{
	enum ib_wr_opcode op = t->op;
	u32 i;

	verbs_open(t, &(struct verbs_setup){ .shape = { .send = 4, .recv = 4 } });
	for (i = 0; i < 3 * VERBS_BATCH; i++) {
		t->op = i % 5 < 2 ? op : IB_WR_SEND;
		VERBS_MOVE(t, .len = 20 + i);
		if (i % 2)
			verbs_finish(t);
	}
}

static void signalled(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < VERBS_BATCH; i++)
		VERBS_MOVE(t, .len = i % 2 ? 32 : t->terms.page + 32);
	verbs_finish(t);
	verbs_linger(t);
}

static void unsignalled(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < VERBS_BATCH; i++)
		VERBS_MOVE(t, .len = i % 2 ? 32 : t->terms.page + 32, .unsignalled = i % 5 != 2);
	verbs_finish(t);
	verbs_linger(t);
}

static void signal_all(struct verbs_trial *t)
{
	verbs_open(t, &(struct verbs_setup){ .shape.signal_all = true });
	unsignalled(t);
}

static void two_queues(struct verbs_trial *t)
{
	struct verbs_sgl *source, *sink;
	struct verbs_req *recv;

	verbs_open(t, &(struct verbs_setup){ .two_cqs = true });
	verbs_mark(t);
	source = verbs_source(t, VERBS_SERVER, 100, NULL);
	sink = verbs_sink(t, VERBS_CLIENT, 100, NULL, source);
	recv = verbs_recv(t, sink);
	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND, .local = source)));
	verbs_received(t, recv, IB_WR_SEND, 100, 0);
	verbs_holds(t, sink, 100);
}

static void shared_queue(struct verbs_trial *t)
{
	struct verbs_setup setup = {};
	u32 i;

	setup.cq = verbs_cq(t, &setup, 3, 0);
	for (i = 0; i < 3; i++)
		verbs_open(t, &setup);
	for (i = 0; i < ROUNDS; i++) {
		t->link = &t->links[i % 3];
		VERBS_MOVE(t, .len = 50 + i);
		verbs_finish(t);
	}
}

static void order(struct verbs_trial *t)
{
	static const enum ib_wr_opcode ops[] = {
		IB_WR_RDMA_WRITE, IB_WR_SEND, IB_WR_REG_MR, IB_WR_SEND, IB_WR_LOCAL_INV,
	};
	u32 i;

	/* Long requests before short ones, which would overtake them if they could. */
	for (i = 0; i < ROUNDS * VERBS_BATCH; i++) {
		t->op = ops[i % ARRAY_SIZE(ops)];
		/* The other end cannot tell the two apart. */
		if (t->op == IB_WR_LOCAL_INV && !t->s->limits[KRPING_LIMIT_LOCAL_INV])
			t->op = IB_WR_REG_MR;
		VERBS_MOVE(t, .len = i % 3 ? 8 : 3 * t->terms.page);
	}
}

static void behind_read(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < ROUNDS; i++) {
		t->op = IB_WR_RDMA_READ;
		VERBS_MOVE(t, .len = SZ_64K);
		t->op = IB_WR_SEND;
		VERBS_MOVE(t, .len = 8);
		verbs_finish(t);
	}
}

static void poll_count(struct verbs_trial *t)
{
	struct krping_cq *cq = t->link->rq.cq;
	int asked, n, i;

	for (i = 0; i < VERBS_BATCH; i++)
		VERBS_MOVE(t, .len = 8);
	krping_cq_withhold(cq);
	verbs_launch(t);
	verbs_linger(t);
	for (asked = 0; asked < 4 && cq->direct && verbs_ok(t); asked++) {
		n = ib_poll_cq(cq->ib, asked, cq->wc);
		if (n < 0 || n > asked)
			verbs_fail(t, "ib_poll_cq() for %d completions returned %d", asked, n);
		for (i = 0; i < min(n, asked); i++)
			cq->on_wc(cq, &cq->wc[i]);
	}
	krping_cq_lend(cq, t->w);
	verbs_land(t);
}

static void poll_limit(struct verbs_trial *t)
{
	verbs_open(t, &(struct verbs_setup){ .context = KRPING_CQ_DIRECT });
	if (verbs_ok(t))
		poll_count(t);
}

const struct verbs_case verbs_completion[] = {
#include "lib/cases/completion.h"
	{}
};
