// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* life.*: ending connections. */
#include "core/task/soft.h"
#include "modes/verbs/verbs.h"

#define LOAD		32
#define LOAD_LEN	SZ_64K
#define SPARE_RECVS	4
#define CLOSINGS	4

/*
 * On iWARP, READs are first seen to be on the wire: the SEND behind them has arrived.
 * Catching one on its way there is a race, which the hasty cases run often.
 */
static void load_reads(struct verbs_trial *t, struct verbs_wr *read, struct verbs_wr *lead,
		       struct verbs_req *recv)
{
	u32 i;

	t->link->sq.unordered = true;
	for (i = 0; i < min_t(u32, t->s->opts.reads, LOAD); i++)
		verbs_add_send(t, read);
	verbs_send(t, lead);
	verbs_succeeds(t, recv);
	verbs_meet(t);
}

/* Fill the queues of both ends. Returns at the acting end when the stream has begun. */
static struct verbs_sgl *load(struct verbs_trial *t, enum verbs_side actor)
{
	struct verbs_wr wr, lead = { IB_WR_SEND, .local = verbs_source(t, VERBS_CLIENT, 8, NULL) };
	struct verbs_req *recv = verbs_recv(t, verbs_sink(t, VERBS_SERVER, 8, NULL, NULL)), *send;
	struct verbs_sgl *spare = verbs_sink(t, VERBS_CLIENT, 8, NULL, NULL);
	u32 i;

	verbs_pair(t, LOAD_LEN, &wr);
	for (i = 0; i < LOAD + SPARE_RECVS; i++)
		verbs_recv(t, wr.remote);
	for (i = 0; i < SPARE_RECVS; i++)
		verbs_recv(t, spare);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (t->terms.iwarp && t->op == IB_WR_RDMA_READ && !t->c->hasty) {
		load_reads(t, &wr, &lead, recv);
		return wr.local;
	}
	send = verbs_add_send(t, &lead);
	for (i = 0; i < LOAD; i++)
		verbs_add_send(t, &wr);
	verbs_post(t, &t->link->sq);
	verbs_succeeds(t, actor == VERBS_CLIENT ? send : recv);
	return verbs_sink_of(&wr);
}

static void await_both_queues(struct verbs_trial *t)
{
	struct verbs_link *link = t->link;
	struct verbs_queue *queue;

	if (!verbs_ok(t) || verbs_within(t, verbs_link_idle(link), t->grace) || !verbs_ok(t))
		return;
	queue = list_empty(&link->sq.posted) ? &link->rq : &link->sq;
	verbs_blame(t, list_first_entry(&queue->posted, struct verbs_req, node),
		    "neither completed nor was flushed when its connection ended");
}

static void await_event(struct verbs_trial *t)
{
	if (verbs_ok(t))
		verbs_wait(t, READ_ONCE(t->link->conn->closed), "the CM to tell of the disconnect");
}

/* The other end cleans up too. Then neither device may touch the sink again. */
static void wind_down(struct verbs_trial *t, struct verbs_sgl *sink, bool told)
{
	enum verbs_side actor = t->c->arg;

	if (verbs_at(t, actor))
		verbs_poison(t, sink);
	if (!told)
		verbs_meet(t);
	else if (t->side != actor)
		await_event(t);
	if (verbs_at(t, !actor)) {
		/* The error state first: iWARP's graceful close is for another case to judge. */
		krping_conn_break(t->link->conn);
		krping_conn_flush(t->link->conn);
		await_both_queues(t);
		verbs_poison(t, sink);
	}
	verbs_meet(t);
	verbs_linger(t);
	verbs_holds(t, sink, 0);
}

/* What ib_drain_qp() does, but with a time limit. */
static void drain(struct verbs_trial *t)
{
	enum verbs_side actor = t->c->arg;
	struct verbs_sgl *sink = load(t, actor);

	if (verbs_at(t, actor)) {
		verbs_break(t);
		verbs_fails(t, verbs_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .side = actor,
						      .unsignalled = true)),
			    "the queue pair is in the error state");
		if (verbs_ok(t) && !list_empty(&t->link->sq.posted))
			verbs_fail(t, "the marker completed before an earlier request");
		verbs_add_recv(t, &t->link->rq, actor, NULL);
		verbs_post(t, &t->link->rq);
		await_both_queues(t);
	}
	wind_down(t, sink, false);
}

static int post_and_break(void *trial)
{
	struct verbs_trial *t = trial;

	verbs_post(t, &t->link->sq);
	if (verbs_at(t, VERBS_CLIENT))
		verbs_break(t);
	return 0;
}

/* The post and the break must follow each other at once, so this is a race: run it often. */
static void unsent_read(struct verbs_trial *t)
{
	struct verbs_req *read;
	struct verbs_wr wr;

	verbs_pair(t, 8, &wr);
	while (t->nr_links < VERBS_LINKS && verbs_ok(t)) {
		verbs_open(t, NULL);
		verbs_expect_errors(t);
		verbs_meet(t);
		read = verbs_add_send(t, &wr);
		if (t->w->soft)
			krping_soft_urgently(post_and_break, t);
		else
			post_and_break(t);
		verbs_await(t, read);
	}
	verbs_linger(t);
}

static void call_disconnect(struct verbs_trial *t)
{
	int err = rdma_disconnect(t->link->conn->id);

	if (err)
		krping_fail_call(t->w, err, "disconnect");
}

/* As in a ULP, a drain follows: an iWARP disconnect may wait for the send queue. */
static void disconnect(struct verbs_trial *t)
{
	struct verbs_sgl *sink = load(t, t->c->arg);

	if (verbs_at(t, t->c->arg)) {
		/* Whether READs are still outstanding by now is chance, and a verdict is not. */
		if (t->link->sq.unordered && t->side == VERBS_CLIENT)
			verbs_break(t);
		call_disconnect(t);
		krping_conn_flush(t->link->conn);
		await_both_queues(t);
	}
	wind_down(t, sink, true);
	await_event(t);
}

static void disconnect_idle(struct verbs_trial *t)
{
	struct verbs_sgl *sink;
	u32 i;

	verbs_mark(t);
	sink = verbs_sink(t, t->c->arg, 8, NULL, NULL);
	for (i = 0; i < SPARE_RECVS; i++)
		verbs_recv(t, sink);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (t->side != t->c->arg)
		await_event(t);
	if (verbs_ok(t))
		call_disconnect(t);
	await_both_queues(t);
	await_event(t);
}

/* The flush of so many takes long enough for a post to come in the middle of it. */
static void post_while_closing(struct verbs_trial *t)
{
	u32 depth = min(t->s->limits[KRPING_LIMIT_DEPTH] - 1, (u32)SZ_2K), round, i;
	struct verbs_req *first, *bad;

	verbs_equip(t, 0, depth);
	for (round = 0; round < CLOSINGS && verbs_ok(t); round++) {
		verbs_open(t, &(struct verbs_setup){ .shape.recv = depth + 1 });
		verbs_fence(t);
		first = verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);
		for (i = 1; i < depth; i++)
			verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);
		verbs_post(t, &t->link->rq);
		verbs_expect_errors(t);
		verbs_meet(t);
		if (verbs_at(t, VERBS_CLIENT))
			call_disconnect(t);
		/* Some devices start their flush at the peer's close, and others need telling. */
		if (first && !verbs_within(t, verbs_over(first) || READ_ONCE(t->link->conn->closed),
					   t->timeout))
			verbs_fail(t, "the CM did not tell of the disconnect");
		if (first && verbs_ok(t) && !verbs_over(first))
			krping_conn_flush(t->link->conn);
		verbs_await(t, first);
		verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);
		/* An iWARP queue pair may refuse posts while it closes. */
		verbs_try_post(t, &t->link->rq, &bad);
		await_both_queues(t);
	}
}

/* The RDMA core would go on polling a queue of its own: see krping_cq_close(). */
static void destroy(struct verbs_trial *t)
{
	struct verbs_sgl *sink;

	verbs_open(t, &(struct verbs_setup){ .context = KRPING_CQ_DIRECT });
	if (!verbs_ok(t))
		return;
	sink = load(t, t->c->arg);
	if (verbs_at(t, t->c->arg))
		krping_conn_destroy(t->link->conn);
	wind_down(t, sink, true);
}

/* A race is lost only now and then, so try on as many connections as there may be. */
static void again_and_again(struct verbs_trial *t, void (*steps)(struct verbs_trial *t))
{
	steps(t);
	while (t->nr_links < VERBS_LINKS && verbs_ok(t)) {
		verbs_meet(t);
		verbs_wipe(t);
		verbs_open(t, NULL);
		steps(t);
	}
}

/* To meet a request that is half sent takes several tries, if the verdict is not to vary. */
static void disconnect_sender(struct verbs_trial *t)
{
	if (t->op == IB_WR_RDMA_READ && !t->c->hasty)
		disconnect(t);
	else
		again_and_again(t, disconnect);
}

static void drain_often(struct verbs_trial *t)
{
	again_and_again(t, drain);
}

static void real_drain(struct verbs_trial *t)
{
	struct verbs_sgl *sink;

	verbs_open(t, &(struct verbs_setup){ .context = KRPING_CQ_SOFTIRQ });
	if (!verbs_ok(t))
		return;
	sink = load(t, t->c->arg);
	if (t->side == t->c->arg)
		verbs_drain(t);
	wind_down(t, sink, false);
}

/* A consumer's error path and its teardown may each drain, before or after a disconnect. */
static void drain_idle(struct verbs_trial *t)
{
	verbs_open(t, &(struct verbs_setup){ .context = KRPING_CQ_WORKQUEUE });
	if (!verbs_ok(t))
		return;
	verbs_mark(t);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (t->c->arg && t->side == VERBS_SERVER)
		await_event(t);
	if (t->c->arg && verbs_ok(t))
		call_disconnect(t);
	verbs_drain(t);
	verbs_drain(t);
}

const struct verbs_case verbs_life[] = {
#include "lib/cases/life.h"
	{}
};
