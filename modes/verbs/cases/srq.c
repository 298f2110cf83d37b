// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* srq.* and life.srq.*: shared receive queues. */
#include "modes/verbs/verbs.h"

#define SHARERS		3
#define LIMIT		4
#define LEN		100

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
	verbs_open_shared(t, NULL, SHARERS, VERBS_BATCH, segs);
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

	verbs_open_shared(t, NULL, SHARERS, VERBS_BATCH, 1);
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

static void draw_some(struct verbs_trial *t, struct stock *stock, u32 n)
{
	while (n-- && verbs_ok(t))
		draw(t, stock, &t->links[n % t->nr_links], LEN - n);
}

/* With one receive at a time in it, a shared queue can stand for the connection's own. */
static void opcodes(struct verbs_trial *t)
{
	u32 i;

	verbs_open_shared(t, NULL, 1, 4, 1);
	t->link->rq.srq = t->shared.srq;
	for (i = 0; i < 12; i++) {
		VERBS_MOVE(t, .len = i % 3 ? i * 700 : 0, .slack = i % 2);
		verbs_finish(t);
	}
}

static void empty(struct verbs_trial *t)
{
	struct verbs_sgl *source, *sink;
	struct verbs_req *send;

	verbs_open_shared(t, NULL, 1, 4, 1);
	if (!verbs_ok(t))
		return;
	t->link->rq.srq = t->shared.srq;
	source = verbs_source(t, VERBS_CLIENT, SZ_8K, NULL);
	sink = verbs_sink(t, VERBS_SERVER, SZ_8K, NULL, source);
	verbs_meet(t);
	send = verbs_send(t, VERBS_WR(t->op, .local = source, .remote = sink));
	verbs_linger(t);
	verbs_meet(t);
	verbs_received(t, verbs_recv(t, sink), t->op, SZ_8K, 0);
	verbs_succeeds(t, send);
	verbs_holds(t, sink, SZ_8K);
}

static void set_attrs(struct verbs_trial *t, struct ib_srq_attr attr, enum ib_srq_attr_mask mask)
{
	int err = verbs_at(t, VERBS_SERVER) ? ib_modify_srq(t->shared.srq, &attr, mask) : 0;

	if (err == -EOPNOTSUPP)
		verbs_skip(t, "the device cannot change that of a shared receive queue");
	else if (err)
		krping_fail_call(t->w, err, "modify a shared receive queue");
}

/* It must have at least the sizes of @least, and exactly its limit. */
static void check_attrs(struct verbs_trial *t, struct ib_srq_attr least)
{
	struct ib_srq_attr attr = {};
	int err;

	if (!verbs_at(t, VERBS_SERVER))
		return;
	err = ib_query_srq(t->shared.srq, &attr);
	if (err && err != -EOPNOTSUPP)
		krping_fail_call(t->w, err, "query a shared receive queue");
	if (!err && (attr.max_wr < least.max_wr || attr.max_sge < least.max_sge ||
		     attr.srq_limit != least.srq_limit))
		verbs_fail(t,
			   "a shared queue of %u receives with limit %u is said to have %u of %u segments, and limit %u",
			   least.max_wr, least.srq_limit, attr.max_wr, attr.max_sge,
			   attr.srq_limit);
}

static void count_events(struct verbs_trial *t, struct krping_srq *srq, u32 due, u32 left)
{
	if (!verbs_at(t, VERBS_SERVER))
		return;
	verbs_within(t, READ_ONCE(srq->limit_events) >= due, t->grace);
	verbs_linger(t);
	if (verbs_ok(t) && READ_ONCE(srq->limit_events) != due)
		verbs_fail(t,
			   "with %u receives left and a limit of %u, there were %u events, not %u",
			   left, LIMIT, READ_ONCE(srq->limit_events), due);
}

/* A card may fetch receives early, so only the cases far from the limit are judged. */
static void limit(struct verbs_trial *t)
{
	struct krping_srq *srq = verbs_open_shared(t, NULL, 2, 2 * VERBS_BATCH, 1);
	struct ib_srq_attr attr = { .max_wr = 2 * VERBS_BATCH, .max_sge = 1, .srq_limit = LIMIT };
	struct stock stock;
	u32 round;

	if (srq)
		WRITE_ONCE(srq->armed, true);
	for (round = 0; round < 3; round++) {
		restock(t, &stock, LEN, 1);
		set_attrs(t, attr, IB_SRQ_LIMIT);
		check_attrs(t, attr);
		draw_some(t, &stock, LIMIT);
		count_events(t, srq, round, VERBS_BATCH - LIMIT);
		draw_some(t, &stock, VERBS_BATCH - LIMIT - 2);
		count_events(t, srq, round + 1, 2);
		draw_some(t, &stock, 2);
		count_events(t, srq, round + 1, 0);
		verbs_meet(t);
		verbs_wipe(t);
	}
}

/* The watch fails the case for an event, since the queue is not marked as armed. */
static void disarmed(struct verbs_trial *t)
{
	struct stock stock;

	verbs_open_shared(t, NULL, 1, VERBS_BATCH, 1);
	restock(t, &stock, LEN, 1);
	check_attrs(t, (struct ib_srq_attr){ .max_wr = VERBS_BATCH, .max_sge = 1 });
	draw_some(t, &stock, VERBS_BATCH);
	verbs_linger(t);
}

/* Move the ring's position on by @n, so that a stock no longer starts at a round number. */
static void skew(struct verbs_trial *t, u32 n)
{
	struct stock stock = {};

	while (n-- && verbs_ok(t)) {
		stock.sgls[0] = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
		stock.recvs[0] = verbs_add_recv(t, &t->shared, VERBS_SERVER, stock.sgls[0]);
		if (verbs_at(t, VERBS_SERVER))
			verbs_post(t, &t->shared);
		draw_some(t, &stock, 1);
	}
	verbs_meet(t);
	verbs_wipe(t);
}

/* The receives that it holds lie across the end of its ring, be that of 18 slots or of 32. */
static void grow(struct verbs_trial *t)
{
	struct ib_srq_attr attr = { .max_wr = 8 * VERBS_BATCH, .max_sge = 1 };
	struct stock stock;
	u32 round;

	if (t->side == VERBS_SERVER &&
	    !(t->s->path.ib->attrs.device_cap_flags & IB_DEVICE_SRQ_RESIZE))
		verbs_skip(t, "the device cannot resize a shared receive queue");
	verbs_open_shared(t, NULL, 1, VERBS_BATCH + 2, 1);
	skew(t, VERBS_BATCH / 2);
	for (round = 0; round < 4; round++) {
		restock(t, &stock, LEN, 1);
		draw_some(t, &stock, 3);
		if (round == 1) {
			set_attrs(t, attr, IB_SRQ_MAX_WR);
			check_attrs(t, attr);
		}
		draw_some(t, &stock, VERBS_BATCH - 3);
		verbs_meet(t);
		verbs_wipe(t);
	}
}

static void too_many_segments(struct verbs_trial *t)
{
	u32 most = verbs_share(t, VERBS_SERVER, t->s->path.ib->attrs.max_srq_sge);
	struct verbs_req *good, *due, *bad;
	struct verbs_sgl *source, *sink;
	struct ib_srq_attr attr;
	u32 granted = most;

	verbs_open_shared(t, NULL, 1, 4, min_t(u32, most, KRPING_MAX_SGE));
	if (verbs_at(t, VERBS_SERVER) && !ib_query_srq(t->shared.srq, &attr))
		granted = max(most, attr.max_sge);
	granted = verbs_share(t, VERBS_SERVER, granted);
	if (granted >= KRPING_MAX_SGE)
		verbs_skip(t, "the queue takes more segments than the suite can make");
	source = verbs_source(t, VERBS_CLIENT, LEN, NULL);
	sink = verbs_sink(t, VERBS_SERVER, LEN, &(struct verbs_layout){ .segs = most }, source);
	good = verbs_add_recv(t, &t->shared, VERBS_SERVER, sink);
	/* Only one too many: a driver that does not check would overrun its stack with more. */
	due = verbs_add_recv(t, &t->shared, VERBS_SERVER,
			     verbs_sink(t, VERBS_SERVER, LEN,
					&(struct verbs_layout){ .segs = granted + 1 }, NULL));
	if (due) {
		verbs_try_post(t, &t->shared, &bad);
		if (bad != due)
			verbs_blame(t, due, "has too many segments, but was not the one refused");
	}
	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND, .local = source)));
	verbs_received(t, good, IB_WR_SEND, LEN, 0);
	verbs_holds(t, sink, LEN);
}

/* A message that fails ends its own connection, and takes one receive with it. */
static void too_long(struct verbs_trial *t)
{
	struct verbs_sgl *source;
	struct stock stock;
	int i;

	verbs_open_shared(t, NULL, 2, VERBS_BATCH, 1);
	source = verbs_source(t, VERBS_CLIENT, LEN + 1, NULL);
	restock(t, &stock, LEN, 1);
	verbs_expect_errors(t);
	verbs_meet(t);
	verbs_await(t, verbs_send(t, VERBS_WR(IB_WR_SEND, .local = source)));
	if (verbs_at(t, VERBS_SERVER) &&
	    !verbs_wait(t, first_used(&stock) >= 0, "a shared receive that is too small to fail")) {
		i = first_used(&stock);
		verbs_fails(t, stock.recvs[i], "the message is a byte longer than the receive");
		stock.recvs[i] = NULL;
	}
	for (i = 1; i < VERBS_BATCH - 1; i++)
		draw(t, &stock, t->links, LEN - i);
}

/* A device may raise the event at once, or at the next receive that it takes. */
static void armed_early(struct verbs_trial *t)
{
	struct krping_srq *srq = verbs_open_shared(t, NULL, 1, VERBS_BATCH + 2, 1);
	struct stock stock;

	if (srq)
		WRITE_ONCE(srq->armed, true);
	set_attrs(t, (struct ib_srq_attr){ .srq_limit = LIMIT }, IB_SRQ_LIMIT);
	restock(t, &stock, LEN, 1);
	draw_some(t, &stock, VERBS_BATCH);
	count_events(t, srq, 1, 0);
}

static void deep(struct verbs_trial *t)
{
	u32 depth = min(300U, t->s->limits[KRPING_LIMIT_SRQ_DEPTH]), i;
	struct stock stock;

	verbs_open_shared(t, NULL, 1, depth, 1);
	for (i = 0; i < depth + VERBS_BATCH && verbs_ok(t); i += VERBS_BATCH) {
		restock(t, &stock, LEN, 1);
		draw_some(t, &stock, VERBS_BATCH);
		verbs_meet(t);
		verbs_wipe(t);
	}
}

const struct verbs_case verbs_srq[] = {
#include "lib/cases/srq.h"
	{}
};
