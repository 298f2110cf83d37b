// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* life.*: making connections and ending them, and shared receive queues. */
#include "core/fabric/srq.h"
#include "core/task/soft.h"
#include "lib/pattern.h"
#include "modes/verbs/verbs.h"

#define LOAD		32
#define LOAD_LEN	SZ_64K
#define SPARE_RECVS	4
#define SHARERS		3

/* The most private data: InfiniBand's by its CM's messages, iWARP's with room for MPA's own. */
#define CONNECT_MOST	56
#define ACCEPT_MOST	196
#define IWARP_MOST	248

/*
 * On iWARP, READs are first seen to be on the wire: the SEND behind them has arrived.
 * Catching one on its way there is a race, which life.drain.unsent has to itself.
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
	if (t->terms.iwarp && t->op == IB_WR_RDMA_READ) {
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

/* To meet a request that is half sent takes several tries, if the verdict is not to vary. */
static void disconnect_sender(struct verbs_trial *t)
{
	disconnect(t);
	while (t->op != IB_WR_RDMA_READ && t->nr_links < VERBS_LINKS && verbs_ok(t)) {
		verbs_meet(t);
		verbs_wipe(t);
		verbs_open(t, NULL);
		disconnect(t);
	}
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

static u32 extra_len(struct verbs_trial *t, enum verbs_side side)
{
	u32 most = t->terms.iwarp ? IWARP_MOST : side == VERBS_CLIENT ? CONNECT_MOST : ACCEPT_MOST;

	return (t->c->arg ?: most) - KRPING_GREETING_LEN;
}

static void private_data(struct verbs_trial *t)
{
	u64 key = verbs_random(t, U32_MAX);
	struct krping_pattern mine = krping_noise(key + t->side);
	struct krping_pattern theirs = krping_noise(key + !t->side);
	u32 len = extra_len(t, !t->side);
	const struct krping_cm_state *cm;
	struct krping_mismatch bad;
	u8 extra[IWARP_MOST];

	krping_pattern_fill(&mine, extra, 0, sizeof(extra));
	verbs_open(t, &(struct verbs_setup){ .extra = extra, .extra_len = extra_len(t, t->side) });
	if (!verbs_ok(t))
		return;
	/* It may arrive padded. */
	cm = &t->link->conn->cm;
	if (cm->extra_len < len)
		verbs_fail(t, "only %u of %u bytes of private data arrived",
			   cm->greeted ? cm->extra_len + KRPING_GREETING_LEN : 0,
			   len + KRPING_GREETING_LEN);
	else if (!krping_pattern_check(&theirs, cm->extra, 0, len, &bad))
		krping_fail(t->w, -EBADMSG,
			    "%zu of %u bytes of private data are wrong, first byte %zu",
			    bad.wrong, len + KRPING_GREETING_LEN, bad.offset + KRPING_GREETING_LEN);
	VERBS_MOVE(t, .len = 8);
}

static void be_rejected(struct verbs_trial *t, const char *text)
{
	struct krping_catch *try = krping_alloc(t->w, sizeof(*try));
	struct krping_conn *conn = NULL;

	if (!try)
		return;
	krping_catch_begin(t->w, try);
	krping_connect(t->s, &(struct krping_plan){ .shape = { 1, 1, 1, 1 }, .refused = &conn });
	if (!krping_catch_end(t->w, try))
		verbs_fail(t, "a connect succeeded, although it was rejected");
	else if (!conn || conn->cm.event != RDMA_CM_EVENT_REJECTED)
		krping_error_forward(&try->error, t->w->error);
	else if (*text && strcmp(conn->cm.refusal, text))
		verbs_fail(t, "a reject should have carried \"%s\", but had \"%s\"", text,
			   conn->cm.refusal);
	else if (!*text && !conn->cm.by_consumer)
		verbs_fail(t, "a reject came with status %d (%s), which is not a consumer's",
			   conn->cm.status, rdma_reject_msg(conn->id, conn->cm.status));
}

static void call_reject(struct verbs_trial *t, const char *text)
{
	int err;

	if (verbs_wait(t, krping_requested(t->s), "the client to connect"))
		return;
	err = krping_refuse_requests(t->s, t->w, text);
	if (err)
		krping_fail_call(t->w, err, "reject a connection");
	t->s->path.next_index++;
}

static void reject(struct verbs_trial *t)
{
	char text[KRPING_REJECT_LEN - KRPING_GREETING_LEN + 1] = {};
	u32 i;

	for (i = 0; i < t->c->arg - KRPING_GREETING_LEN; i++)
		text[i] = 'a' + verbs_random(t, 26);
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT))
		be_rejected(t, text);
	if (verbs_at(t, VERBS_SERVER))
		call_reject(t, text);
	/* Nothing of it may stand in the way of the next connection. */
	verbs_open(t, NULL);
	VERBS_MOVE(t, .len = 8);
}

/* Several connections whose ends at the server share a receive queue, and a completion queue. */
static void open_sharers(struct verbs_trial *t, u32 depth, u32 segs)
{
	struct verbs_setup setup = {};
	struct krping_queue *rq;
	u32 i;

	setup.cq = verbs_cq(t, &setup, SHARERS, depth);
	if (verbs_at(t, VERBS_SERVER)) {
		rq = krping_srq_create(t->w, t->s->pd, setup.cq, depth, segs);
		setup.srq = rq ? rq->srq : NULL;
		t->shared.srq = setup.srq;
		/* Which receive a message takes is the device's choice. */
		t->shared.unordered = true;
		verbs_queue_init(t, &t->shared, setup.cq, true);
	}
	for (i = 0; i < SHARERS; i++)
		verbs_open(t, &setup);
}

/* Receives in a shared queue, each with an SGL of its own. */
struct stock {
	struct verbs_req *recvs[VERBS_BATCH];
	struct verbs_sgl *sgls[VERBS_BATCH];
};

static void restock(struct verbs_trial *t, struct stock *stock, u32 len, u32 segs)
{
	u32 i;

	for (i = 0; i < VERBS_BATCH; i++) {
		stock->sgls[i] = verbs_sink(t, VERBS_SERVER, len,
					    &(struct verbs_layout){ .segs = 1 + i % segs }, NULL);
		stock->recvs[i] = verbs_add_recv(t, &t->shared, VERBS_SERVER, stock->sgls[i]);
	}
	if (verbs_at(t, VERBS_SERVER))
		verbs_post(t, &t->shared);
}

static int first_used(const struct stock *stock)
{
	int i;

	for (i = 0; i < VERBS_BATCH; i++)
		if (stock->recvs[i] && verbs_over(stock->recvs[i]))
			return i;
	return -1;
}

/* One message on @link must take exactly one receive of the stock. */
static void draw(struct verbs_trial *t, struct stock *stock, struct verbs_link *link, u32 len)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, len, NULL);
	int i;

	t->link = link;
	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND, .local = source)));
	if (!verbs_at(t, VERBS_SERVER) ||
	    verbs_wait(t, first_used(stock) >= 0, "a message to take a shared receive"))
		return;
	i = first_used(stock);
	if (i < 0)
		return;
	verbs_received(t, stock->recvs[i], IB_WR_SEND, len, 0);
	if (verbs_ok(t) && stock->recvs[i]->wc.qp != link->conn->qp)
		verbs_blame(t, stock->recvs[i], "completed with the wrong queue pair");
	verbs_check_part(t, stock->sgls[i], len, stock->sgls[i]->len, false);
	stock->sgls[i]->pattern = source->pattern;
	verbs_check_part(t, stock->sgls[i], 0, len, true);
	stock->recvs[i] = NULL;
}

static void shared_receives(struct verbs_trial *t)
{
	u64 most = verbs_share(t, VERBS_SERVER, t->s->path.ib->attrs.max_srq_sge);
	u32 segs = clamp_t(u64, most, 1, 3), round, i;
	struct stock stock;

	/* Only as deep as one stock, so that its slots are used again. */
	open_sharers(t, VERBS_BATCH, segs);
	for (round = 0; round < 3; round++) {
		restock(t, &stock, SZ_4K + 500, segs);
		for (i = 0; i < VERBS_BATCH; i++)
			draw(t, &stock, &t->links[verbs_random(t, SHARERS)], 1 + i * 300);
		verbs_meet(t);
		verbs_wipe(t);
	}
}

static void shared_survives(struct verbs_trial *t)
{
	struct stock stock;
	u32 i;

	open_sharers(t, VERBS_BATCH, 1);
	restock(t, &stock, 100, 1);
	draw(t, &stock, &t->links[0], 100);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (verbs_at(t, VERBS_SERVER))
		krping_conn_flush(t->link->conn);
	verbs_linger(t);
	for (i = 1; i < VERBS_BATCH; i++)
		draw(t, &stock, &t->links[1 + i % (SHARERS - 1)], 100 - i);
}

const struct verbs_case verbs_life[] = {
#include "lib/cases/life.h"
	{}
};
