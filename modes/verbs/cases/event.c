// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* event.*: asynchronous events that are due. Every case fails for one that is not. */
#include "modes/verbs/verbs.h"

#define LEN		100
#define TINY_CQ		4

static void refusal(struct verbs_trial *t)
{
	struct krping_conn *conn = t->link->conn;
	struct verbs_wr wr;

	verbs_pair(t, sizeof(u64), &wr);
	wr.remote->addr += SZ_256M;
	verbs_expect_errors(t);
	verbs_meet(t);
	verbs_await(t, verbs_send(t, &wr));
	verbs_meet(t);
	/* iWARP may tell of it by closing the connection. */
	if (verbs_at(t, VERBS_SERVER) &&
	    !verbs_within(t, READ_ONCE(conn->event) || (t->terms.iwarp && READ_ONCE(conn->closed)),
			  t->grace))
		verbs_fail(t, "a queue pair refused an access, but raised no event");
	if (verbs_at(t, VERBS_SERVER) && READ_ONCE(conn->event) == IB_EVENT_QP_FATAL + 1)
		verbs_fail(t,
			   "a queue pair refused an access, but told of a fatal error of its own");
}

/* ib_drain_qp(), and the targets that share receives, wait for this event. */
static void last_wqe(struct verbs_trial *t)
{
	struct krping_conn *conn;

	verbs_open_shared(t, NULL, 2, 4, 1);
	if (!verbs_ok(t))
		return;
	conn = t->link->conn;
	t->link->rq.srq = t->shared.srq;
	verbs_mark(t);
	if (READ_ONCE(conn->last_wqe))
		verbs_fail(t, "a queue pair said that it had taken its last receive while in use");
	verbs_expect_errors(t);
	verbs_meet(t);
	if (!verbs_at(t, VERBS_SERVER))
		return;
	verbs_break(t);
	if (!verbs_within(t, READ_ONCE(conn->last_wqe), t->grace))
		verbs_fail(t, "a queue pair on a shared queue entered ERR, but raised no event");
	if (READ_ONCE(t->links[0].conn->last_wqe))
		verbs_fail(t, "the event came for another queue pair of the shared queue");
}

/* Returns how many it holds, or an errno. They are not judged. */
static int count_completions(struct krping_cq *cq, u32 most)
{
	int total = 0, n;

	do {
		n = ib_poll_cq(cq->ib, KRPING_POLL_BATCH, cq->wc);
		total += n;
	} while (n > 0 && total <= most);
	return n < 0 ? n : total;
}

static void overflow(struct verbs_trial *t)
{
	struct krping_cq *cq = NULL;
	struct verbs_wr wr;
	u32 n, i;
	int kept;

	if (verbs_at(t, VERBS_CLIENT))
		cq = krping_cq_create(t->w, t->s->path.ib, KRPING_CQ_DIRECT, TINY_CQ, 0);
	n = cq ? 2 * max(cq->ib->cqe, TINY_CQ) + 8 : 0;
	if (n >= min_t(u32, t->s->limits[KRPING_LIMIT_DEPTH], 6 * VERBS_DEPTH))
		verbs_skip(t, "the device's smallest completion queue is too deep to overrun");
	verbs_open(t, &(struct verbs_setup){ .cq = cq, .shape.send = n });
	t->op = IB_WR_RDMA_WRITE;
	verbs_pair(t, LEN, &wr);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (!verbs_at(t, VERBS_CLIENT))
		return;

	krping_cq_close(cq);
	for (i = 0; i < n; i++)
		verbs_add_send(t, &wr);
	verbs_post(t, &t->link->sq);
	verbs_discard(&t->link->sq);
	if (verbs_within(t, READ_ONCE(cq->overrun) || READ_ONCE(t->link->conn->event), t->grace))
		return;
	kept = verbs_ok(t) ? count_completions(cq, n) : n;
	if (kept >= 0 && kept != n)
		verbs_fail(t, "a queue of %d kept %d of %u completions, and raised no event",
			   cq->ib->cqe, kept, n);
}

const struct verbs_case verbs_event[] = {
#include "lib/cases/event.h"
	{}
};
