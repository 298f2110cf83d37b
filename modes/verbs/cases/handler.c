// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* handler.*: posting from a completion handler, as storage targets do. */
#include "modes/verbs/verbs.h"

#define ROUNDS		8
/* With the slot that is kept for a drain. A ring of 16 has none to spare. */
#define DEPTH		15
#define REFILLS		6
#define STREAM		(4 * VERBS_DEPTH)
#define PART		64

/* The RDMA core calls through each wr_id, so first see on a direct queue that they are sound. */
static void open_handled(struct verbs_trial *t, u32 sends, u32 recvs)
{
	struct verbs_setup setup = { .context = t->c->arg, .shape = { sends, recvs } };

	VERBS_MOVE(t, .len = 8);
	verbs_finish(t);
	/* The handlers may get through all their requests before this thread takes a completion. */
	setup.cq = verbs_cq(t, &setup, 1, STREAM);
	verbs_open(t, &setup);
}

static void then(struct verbs_req *req, struct verbs_req *next)
{
	if (req && next)
		req->then[!!req->then[0]] = next;
}

/* Post the first @n that have been added. The handlers will post the rest. */
static void post_first(struct verbs_trial *t, struct verbs_queue *queue, u32 n)
{
	struct verbs_req *req, *next;
	LIST_HEAD(rest);

	if (!verbs_ok(t))
		return;
	list_for_each_entry_safe(req, next, &queue->built, node) {
		if (n)
			n--;
		else
			list_move_tail(&req->node, &rest);
	}
	/* Only this thread looks at the lists, so the handlers cannot get ahead of it. */
	verbs_post(t, queue);
	list_for_each_entry_safe(req, next, &rest, node)
		verbs_as_posted(req);
}

/* Each end's handler answers a message by posting its next receive and a message of its own. */
static void echo_once(struct verbs_trial *t)
{
	struct verbs_req *recvs[2 * ROUNDS + 1] = {}, *sends[2 * ROUNDS];
	struct verbs_sgl *sinks[2 * ROUNDS];
	u32 i;

	for (i = 0; i < 2 * ROUNDS; i++) {
		struct verbs_sgl *source = verbs_source(t, i % 2, 1 + i * 300, NULL);

		sinks[i] = verbs_sink(t, !(i % 2), source->len, NULL, source);
		recvs[i] = verbs_add_recv(t, &t->link->rq, !(i % 2), sinks[i]);
		sends[i] = verbs_add_send(t, VERBS_WR(IB_WR_SEND, .local = source));
	}
	for (i = 0; i + 1 < 2 * ROUNDS; i++) {
		then(recvs[i], recvs[i + 2]);
		then(recvs[i], sends[i + 1]);
	}
	post_first(t, &t->link->rq, 1);
	if (t->side == VERBS_SERVER)
		post_first(t, &t->link->sq, 0);
	verbs_meet(t);
	if (t->side == VERBS_CLIENT)
		post_first(t, &t->link->sq, 1);
	for (i = 0; i < 2 * ROUNDS; i++) {
		verbs_received(t, recvs[i], IB_WR_SEND, sinks[i]->len, 0);
		verbs_holds(t, sinks[i], sinks[i]->len);
	}
	verbs_await_idle(t, &t->link->sq);
	verbs_meet(t);
	verbs_wipe(t);
}

static void echo(struct verbs_trial *t)
{
	u32 i;

	open_handled(t, 0, 0);
	for (i = 0; i < ROUNDS && verbs_ok(t); i++)
		echo_once(t);
}

/* The queue is always full, so each post needs the slot of the request that has just completed. */
static void refill(struct verbs_trial *t)
{
	u32 n = STREAM, i;
	struct verbs_req **reqs = krping_alloc(t->w, n * sizeof(*reqs));
	struct verbs_wr wr;

	open_handled(t, DEPTH - 1, 0);
	verbs_pair(t, n * PART, &wr);
	verbs_meet(t);
	wr.len = PART;
	for (i = 0; i < n && verbs_at(t, VERBS_CLIENT); i++) {
		wr.at = i * PART;
		reqs[i] = verbs_add_send(t, &wr);
		if (i >= DEPTH)
			then(reqs[i - DEPTH], reqs[i]);
	}
	post_first(t, &t->link->sq, DEPTH);
	verbs_await_idle(t, &t->link->sq);
	verbs_mark(t);
	verbs_holds(t, verbs_sink_of(&wr), n * PART);
}

static void echo_shared(struct verbs_trial *t)
{
	VERBS_MOVE(t, .len = 8);
	verbs_finish(t);
	verbs_open_shared(t, &(struct verbs_setup){ .context = t->c->arg }, 1, 4, 1);
	t->link->rq.srq = t->shared.srq;
	echo_once(t);
}

/* The same for receives. The client waits, since on iWARP a message must find its receive. */
static void refill_receives(struct verbs_trial *t)
{
	struct verbs_req *recvs[REFILLS * DEPTH];
	struct verbs_sgl *source, *sink;
	u32 round, i;

	open_handled(t, 0, DEPTH);
	source = verbs_source(t, VERBS_CLIENT, SZ_2K, NULL);
	sink = verbs_sink(t, VERBS_SERVER, SZ_2K, NULL, source);
	for (i = 0; i < ARRAY_SIZE(recvs); i++) {
		recvs[i] = verbs_add_recv(t, &t->link->rq, VERBS_SERVER, sink);
		if (i >= DEPTH)
			then(recvs[i - DEPTH], recvs[i]);
	}
	post_first(t, &t->link->rq, DEPTH);
	for (round = 0; round < REFILLS; round++) {
		verbs_meet(t);
		for (i = 0; i < DEPTH; i++)
			verbs_send(t, VERBS_WR(IB_WR_SEND, .local = source));
		for (i = 0; i < DEPTH; i++)
			verbs_received(t, recvs[round * DEPTH + i], IB_WR_SEND, SZ_2K, 0);
		verbs_await_idle(t, &t->link->sq);
	}
	verbs_holds(t, sink, SZ_2K);
}

/* As NVMe-oF's host does when a reply comes: each is posted to a send queue that is idle. */
static void keys(struct verbs_trial *t)
{
	struct verbs_req *last = NULL, *next;
	struct krping_mr *mr = NULL;
	u32 i;

	open_handled(t, 0, 0);
	for (i = 0; i < 2 * ROUNDS && verbs_at(t, VERBS_CLIENT); i++) {
		if (i % 2 == 0)
			mr = verbs_map_range(t, 0, VERBS_GAP, IB_ACCESS_REMOTE_READ);
		if (!mr)
			return;
		next = verbs_add_send(t, i % 2 ? VERBS_WR(IB_WR_LOCAL_INV, .word = mr->ib->rkey) :
						 VERBS_WR(IB_WR_REG_MR, .reg = &mr->reg));
		then(last, next);
		last = next;
	}
	post_first(t, &t->link->sq, 1);
	verbs_await_idle(t, &t->link->sq);
}

const struct verbs_case verbs_handler[] = {
#include "lib/cases/handler.h"
	{}
};
