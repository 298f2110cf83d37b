// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* More of error.*: a message with no receive, and a request that a queue has no room for. */
#include "modes/verbs/verbs.h"

#define LEN		100
#define SMALL_DEPTH	8

static void no_receive(struct verbs_trial *t)
{
	struct verbs_sgl *source, *sink;
	struct verbs_req *send;
	bool ended;

	verbs_open(t, &(struct verbs_setup){ .no_rnr_retry = true });
	source = verbs_source(t, VERBS_CLIENT, LEN, NULL);
	sink = verbs_sink(t, VERBS_SERVER, LEN, NULL, source);
	verbs_expect_errors(t);
	verbs_meet(t);
	send = verbs_send(t, VERBS_WR(t->op, .local = source, .remote = sink));
	verbs_await(t, send);
	if (!t->terms.iwarp) {
		verbs_has_status(t, send, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	/* iWARP has no retry. A device ends the connection, or leaves the message with TCP. */
	ended = verbs_at(t, VERBS_SERVER) &&
		verbs_within(t, krping_conn_broken(t->link->conn), t->grace);
	if (verbs_share(t, VERBS_SERVER, ended))
		return;
	verbs_received(t, verbs_recv(t, sink), t->op, LEN, 0);
	verbs_holds(t, sink, LEN);
}

static void late_receive(struct verbs_trial *t)
{
	u32 len = 2 * t->terms.page + 5, word = verbs_random(t, U32_MAX);
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, len, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, len, NULL, source);
	struct verbs_req *send;

	if (t->terms.iwarp)
		verbs_skip(t, "iWARP does not retry a message that finds no receive");
	verbs_meet(t);
	send = verbs_send(t, VERBS_WR(t->op, .local = source, .remote = sink, .word = word));
	verbs_linger(t);
	if (send && verbs_over(send))
		verbs_blame(t, send, "completed before a receive was posted");
	verbs_meet(t);
	verbs_received(t, verbs_recv(t, sink), t->op, len, word);
	verbs_succeeds(t, send);
	verbs_holds(t, sink, len);
}

/* All that is behind the message is sent again with it. */
static void late_chain(struct verbs_trial *t)
{
	enum ib_wr_opcode op = t->op;
	LIST_HEAD(recvs);
	u32 i;

	if (t->terms.iwarp)
		verbs_skip(t, "iWARP does not retry a message that finds no receive");
	for (i = 0; i < 7; i++) {
		t->op = i % 3 ? op : IB_WR_SEND;
		VERBS_MOVE(t, .len = i % 2 ? 30 : t->terms.page + 30 * i);
	}
	if (verbs_at(t, VERBS_SERVER))
		list_splice_init(&t->link->rq.built, &recvs);
	verbs_launch(t);
	verbs_linger(t);
	if (t->side == VERBS_SERVER)
		list_splice(&recvs, &t->link->rq.built);
	verbs_post(t, &t->link->rq);
	verbs_land(t);
}

/*
 * Connect, and return a layout with one segment more than the queue pair at @side takes.
 * It has the device's most, since some take more than was asked for without saying so.
 */
static struct verbs_layout one_too_many(struct verbs_trial *t, enum verbs_side side)
{
	u64 most = 0;

	verbs_open_wide(t);
	if (verbs_at(t, side))
		most = side == VERBS_CLIENT ? verbs_granted(t).max_send_sge :
					      verbs_granted(t).max_recv_sge;
	most = verbs_share(t, side, most);
	if (most >= KRPING_MAX_SGE)
		verbs_skip(t, "the queue pair takes more segments than the suite can make");
	return (struct verbs_layout){ .segs = most + 1 };
}

/* Post the chain. @due must be refused, and named. */
static void refuses(struct verbs_trial *t, struct verbs_queue *queue, struct verbs_req *due)
{
	struct verbs_req *bad;

	if (!due)
		return;
	verbs_try_post(t, queue, &bad);
	if (!bad)
		verbs_blame(t, due, "was accepted, with more segments than the queue pair takes");
	else if (bad != due)
		verbs_fail(t, "a post was refused, but its bad_wr names the wrong request");
}

static void too_many_to_send(struct verbs_trial *t)
{
	struct verbs_layout layout = one_too_many(t, VERBS_CLIENT);
	struct verbs_sgl *many = verbs_source(t, VERBS_CLIENT, LEN, &layout);
	struct verbs_sgl *spare = verbs_sink(t, VERBS_SERVER, LEN, NULL, many);
	struct verbs_req *before = NULL, *bad;
	bool chain = t->c->arg;
	struct verbs_wr wr = {};

	if (chain)
		verbs_pair(t, LEN, &wr);
	verbs_meet(t);
	if (chain)
		before = verbs_add_send(t, &wr);
	bad = verbs_add_send(t, VERBS_WR(t->op, .local = many, .remote = spare));
	if (chain)
		verbs_add_send(t, VERBS_WR(t->op, .local = wr.local, .remote = spare));
	refuses(t, &t->link->sq, bad);
	/* With no further post to push it along. */
	verbs_succeeds(t, before);
	verbs_mark(t);
	verbs_holds(t, spare, 0);
	if (chain)
		verbs_holds(t, wr.remote, LEN);
}

static void too_many_to_receive(struct verbs_trial *t)
{
	struct verbs_layout layout = one_too_many(t, VERBS_SERVER);
	struct verbs_sgl *many = verbs_sink(t, VERBS_SERVER, LEN, &layout, NULL);
	struct verbs_sgl *spare = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
	struct verbs_queue *rq = &t->link->rq;
	struct verbs_req *bad;

	if (t->c->arg)
		VERBS_MOVE(t, .len = LEN);
	bad = verbs_add_recv(t, rq, VERBS_SERVER, many);
	if (t->c->arg)
		verbs_add_recv(t, rq, VERBS_SERVER, spare);
	refuses(t, rq, bad);
	/* This message must find the receive that is posted for it now. */
	VERBS_MOVE(t, .len = LEN);
}

/* A queue may be deeper than was asked for, but it must keep all that it accepts. */
static void full_queue(struct verbs_trial *t)
{
	struct verbs_setup setup = { .shape = { .send = SMALL_DEPTH, .recv = SMALL_DEPTH } };
	enum verbs_side side = t->c->arg;
	struct verbs_queue *queue;
	struct verbs_req *bad, *last = NULL, *req;
	struct verbs_wr wr;
	u32 i;

	setup.cq = verbs_cq(t, &setup, 1, 4 * VERBS_DEPTH);
	verbs_open(t, &setup);
	queue = side == VERBS_CLIENT ? &t->link->sq : &t->link->rq;
	t->op = IB_WR_RDMA_WRITE;
	verbs_pair(t, LEN, &wr);
	if (side == VERBS_SERVER)
		verbs_expect_errors(t);
	verbs_meet(t);
	for (i = 0; i < 4 * VERBS_DEPTH; i++) {
		req = side == VERBS_CLIENT ? verbs_add_send(t, &wr) :
					     verbs_add_recv(t, queue, side, wr.remote);
		last = i < SMALL_DEPTH ? req : last;
	}
	verbs_try_post(t, queue, &bad);
	if (last && last->state == KRPING_UNPOSTED)
		verbs_fail(t, "a queue of depth %u took fewer requests", SMALL_DEPTH);
	if (side == VERBS_SERVER && verbs_at(t, side))
		krping_conn_flush(t->link->conn);
	verbs_await_idle(t, queue);
	if (side == VERBS_SERVER)
		return;
	verbs_mark(t);
	verbs_holds(t, wr.remote, LEN);
}

/* No device takes this much inline. */
static void too_long_inline(struct verbs_trial *t)
{
	struct verbs_req *due, *bad;
	struct verbs_wr wr;
	bool any;

	verbs_open(t,
		   &(struct verbs_setup){ .shape.max_inline = t->side == VERBS_CLIENT ? 32 : 0 });
	any = verbs_ok(t) && t->link->conn->max_inline;
	if (!verbs_share(t, VERBS_CLIENT, any))
		verbs_skip(t, "the device takes no inline data");
	verbs_pair(t, SZ_16K, &wr);
	wr.flags = IB_SEND_INLINE;
	verbs_meet(t);
	due = verbs_add_send(t, &wr);
	verbs_try_post(t, &t->link->sq, &bad);
	if (due && !bad)
		verbs_blame(t, due,
			    "was accepted, with more inline data than the queue pair takes");
	verbs_mark(t);
	verbs_holds(t, wr.remote, 0);
}

const struct verbs_case verbs_room[] = {
#include "lib/cases/room.h"
	{}
};
