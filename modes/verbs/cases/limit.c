// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* limit.*: what a device advertises can be used, as far as max_memory_mb allows. */
#include "modes/common/object.h"
#include "modes/verbs/verbs.h"

/* Generous guesses at what a request costs: in a driver's queue alone, and with our accounts. */
#define DRIVER_BYTES	256
#define CQE_BYTES	128
#define REQUEST_BYTES	SZ_1K
#define READ_LEN	200
#define SLOW_LEN	SZ_128K
#define HALVINGS	3

static void segments(struct verbs_trial *t)
{
	u32 local = verbs_local_sge(t), i;

	verbs_open_wide(t);
	/* Round the queue twice, so that the largest request meets its end too. */
	for (i = 0; i < 2 * VERBS_DEPTH + 5; i++)
		VERBS_MOVE(t, .len = 8 * KRPING_MAX_SGE + i, .local.segs = local,
			   .remote.segs = t->op == IB_WR_SEND ? t->terms.recv_sge : 1);
}

/* A card's queue may need contiguous memory, more than the kernel has in one piece. */
static void not_made(struct verbs_trial *t, const char *what, u32 size, int err)
{
	if (err == -ENOMEM)
		krping_fail(t->w, -ENOMEM, "the driver has no memory for %s of %u", what, size);
	else
		krping_not_made(t->s, what, size, err);
}

static void pages(struct verbs_trial *t)
{
	u32 bytes = min3(t->s->limits[KRPING_LIMIT_MR_BYTES], t->terms.budget,
			 t->s->limits[KRPING_LIMIT_MSG_BYTES]);
	u32 n = max(bytes / krping_mr_page_size(t->s->path.ib), 1U);

	/* Later, an ENOMEM would pass for a machine that is short of memory. */
	krping_not_made(t->s, "a page list", n, krping_try_mr(t->s, n));
	verbs_equip(t, bytes, 0);
	verbs_open(t, NULL);
	VERBS_MOVE(t, .len = t->arena.size - 8 * VERBS_GAP);
}

static void reads(struct verbs_trial *t)
{
	u32 most = t->s->limits[KRPING_LIMIT_READS], n = 2 * most, i;
	struct verbs_wr wr, slow;

	verbs_equip(t, SLOW_LEN + SZ_128K, 2 * n);
	verbs_open(t, &(struct verbs_setup){ .shape.send = 2 * n, .reads = most });
	verbs_pair(t, SLOW_LEN, &slow);
	verbs_pair(t, n * READ_LEN, &wr);
	verbs_meet(t);
	wr.len = READ_LEN;
	for (i = 0; i < n; i++) {
		/* Or the answers would keep up, and few READs would ever be outstanding. */
		if (i < most)
			verbs_add_send(t, &slow);
		wr.at = i * READ_LEN;
		verbs_add_send(t, &wr);
	}
	verbs_post(t, &t->link->sq);
	verbs_await_idle(t, &t->link->sq);
	verbs_holds(t, wr.local, n * READ_LEN);
	verbs_holds(t, slow.local, SLOW_LEN);
}

static int try_depth(struct verbs_trial *t, struct krping_cq *cq, u32 depth)
{
	return krping_try_qp(t->s, cq->ib, (struct ib_qp_cap) {
		t->side == VERBS_CLIENT ? depth : 1, t->side == VERBS_SERVER ? depth : 1, 1, 1 });
}

/*
 * How deep a queue @side can make and fill. A card counts its depth in the smallest
 * requests that it has, so it may run out of room for ours; but not by much.
 */
static u32 deepest(struct verbs_trial *t, enum verbs_side side)
{
	const u32 *limits = t->s->limits;
	u32 depth = min(limits[KRPING_LIMIT_DEPTH], t->terms.budget / DRIVER_BYTES);
	struct krping_scope scope = krping_scope(t->w);
	struct krping_cq *cq = NULL;
	int err = 0, i;

	if (verbs_at(t, side))
		cq = krping_cq_create(t->w, t->s->path.ib, KRPING_CQ_DIRECT, 1, 0);
	/* Nothing is posted to it. */
	if (cq)
		krping_cq_close(cq);
	for (i = 0; cq; i++) {
		err = try_depth(t, cq, depth);
		if (err != -ENOMEM || i == HALVINGS)
			break;
		depth /= 2;
	}
	krping_release(t->w, scope);
	krping_not_made(t->s, "a queue", depth, err);
	depth = min_t(u64, verbs_share(t, side, depth), limits[KRPING_LIMIT_DEPTH]);
	depth = min3(depth, limits[KRPING_LIMIT_CQ_DEPTH], t->terms.budget / REQUEST_BYTES);
	if (depth < 2 * VERBS_DEPTH)
		verbs_skip(t, "max_memory_mb, or the device, leaves no room for a deep queue");
	/* The other queue and the drain's marker need completions too. */
	return verbs_ok(t) ? min(depth - 1, limits[KRPING_LIMIT_CQ_DEPTH] - 1 - VERBS_BATCH) : 0;
}

/* One chain, so that all are outstanding at once. Each WRITEs a byte of its own. */
static void send_depth(struct verbs_trial *t)
{
	u32 depth = deepest(t, VERBS_CLIENT), len, i;
	struct verbs_wr wr;

	verbs_equip(t, 0, depth);
	verbs_open(t, &(struct verbs_setup) {
		.shape = { .send = t->side == VERBS_CLIENT ? depth : 0, .recv = VERBS_BATCH } });
	len = min_t(u32, depth, SZ_64K);
	t->op = IB_WR_RDMA_WRITE;
	verbs_pair(t, len, &wr);
	verbs_meet(t);
	wr.len = 1;
	for (i = 0; i < depth; i++) {
		wr.at = i % len;
		wr.unsignalled = (depth - 1 - i) % VERBS_DEPTH;
		verbs_add_send(t, &wr);
	}
	verbs_post(t, &t->link->sq);
	if (verbs_at(t, VERBS_CLIENT))
		verbs_await(t, list_last_entry(&t->link->sq.posted, struct verbs_req, node));
	verbs_mark(t);
	verbs_holds(t, wr.remote, len);
}

/* The flush is not polled as it comes, so it fills the completion queue too. */
static void recv_depth(struct verbs_trial *t)
{
	u32 depth = deepest(t, VERBS_SERVER), i;
	struct verbs_req *first;
	struct verbs_wr wr;

	verbs_equip(t, 0, depth);
	verbs_open(t, &(struct verbs_setup) {
		.shape = { .send = VERBS_BATCH, .recv = t->side == VERBS_SERVER ? depth : 0 } });
	first = verbs_pair(t, 8, &wr);
	for (i = 1; i < depth; i++)
		verbs_add_recv(t, &t->link->rq, VERBS_SERVER, wr.remote);
	verbs_post(t, &t->link->rq);
	verbs_expect_errors(t);
	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, &wr));
	verbs_received(t, first, IB_WR_SEND, 8, 0);
	verbs_meet(t);
	if (!verbs_at(t, VERBS_SERVER))
		return;
	krping_cq_withhold(t->link->rq.cq);
	krping_conn_flush(t->link->conn);
	verbs_linger(t);
	krping_cq_lend(t->link->rq.cq, t->w);
	verbs_await_idle(t, &t->link->rq);
}

static void cq_depth(struct verbs_trial *t)
{
	u32 entries = clamp_t(u32, t->terms.budget / CQE_BYTES, 1, t->s->path.ib->attrs.max_cqe);

	not_made(t, "a completion queue", entries, krping_try_cq(t->s, entries));
}

static void srq_depth(struct verbs_trial *t)
{
	const struct ib_device_attr *dev = &t->s->path.ib->attrs;
	u32 bytes = DRIVER_BYTES + 2 * dev->max_srq_sge * sizeof(struct ib_sge);
	u32 depth = clamp_t(u32, t->terms.budget / bytes, 1, dev->max_srq_wr);

	if (t->side == VERBS_SERVER)
		not_made(t, "a shared queue", depth,
			 krping_try_srq(t->s, depth, dev->max_srq_sge, true));
}

const struct verbs_case verbs_limit[] = {
#include "lib/cases/limit.h"
	{}
};
