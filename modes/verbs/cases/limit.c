// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* limit.*: what a device advertises can be used, as far as max_memory_mb allows. */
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

static void refused(struct verbs_trial *t, const char *what, u32 size, const void *err)
{
	verbs_fail(t, "%s of %u is advertised, but making it returned %pe", what, size, err);
}

/* A card's queue may need contiguous memory, more than the kernel has in one piece. */
static void not_made(struct verbs_trial *t, const char *what, u32 size, const void *err)
{
	if (PTR_ERR(err) == -ENOMEM)
		krping_fail(t->w, -ENOMEM, "the driver has no memory for %s of %u", what, size);
	else
		refused(t, what, size, err);
}

/* Later, an ENOMEM would pass for a machine that is short of memory. */
static void try_pages(struct verbs_trial *t, u32 n)
{
	struct ib_mr *mr = ib_alloc_mr(t->s->pd, IB_MR_TYPE_MEM_REG, n);

	if (IS_ERR(mr))
		refused(t, "a page list", n, mr);
	else
		ib_dereg_mr(mr);
}

static void pages(struct verbs_trial *t)
{
	u32 bytes = min3(t->s->limits[KRPING_LIMIT_MR_BYTES], t->terms.budget,
			 t->s->limits[KRPING_LIMIT_MSG_BYTES]);

	try_pages(t, max(bytes / krping_mr_page_size(t->s->path.ib), 1U));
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
	struct ib_qp_init_attr attr = {
		.send_cq	= cq->ib,
		.recv_cq	= cq->ib,
		.qp_type	= IB_QPT_RC,
		.sq_sig_type	= IB_SIGNAL_REQ_WR,
		.port_num	= t->s->path.port,
		.cap = {
			.max_send_wr	= t->side == VERBS_CLIENT ? depth : 1,
			.max_recv_wr	= t->side == VERBS_SERVER ? depth : 1,
			.max_send_sge	= 1,
			.max_recv_sge	= 1,
		},
	};
	struct ib_qp *qp = ib_create_qp(t->s->pd, &attr);

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	ib_destroy_qp(qp);
	return 0;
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
	if (err)
		refused(t, "a queue", depth, ERR_PTR(err));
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
	struct ib_device *ib = t->s->path.ib;
	struct ib_cq_init_attr attr = {
		.cqe = clamp_t(u32, t->terms.budget / CQE_BYTES, 1, ib->attrs.max_cqe),
	};
	struct ib_cq *cq = ib_create_cq(ib, NULL, NULL, NULL, &attr);

	if (IS_ERR(cq)) {
		not_made(t, "a completion queue", attr.cqe, cq);
		return;
	}
	/* A ring of 2^n entries may report one fewer. */
	if (cq->cqe < attr.cqe - is_power_of_2(attr.cqe))
		verbs_fail(t, "a completion queue of %u was asked for, and has %d", attr.cqe,
			   cq->cqe);
	ib_destroy_cq(cq);
}

/* No message takes these receives, so they need no memory. */
static void fill_srq(struct verbs_trial *t, struct ib_srq *srq, u32 depth)
{
	struct ib_recv_wr wr = {};
	int err = 0;
	u32 n;

	for (n = 0; n < depth && !err; n += !err) {
		err = ib_post_srq_recv(srq, &wr, NULL);
		krping_progress(t->w);
	}
	if (err)
		verbs_fail(t, "a shared queue of %u took only %u receives: %pe", depth, n,
			   ERR_PTR(err));
}

static void srq_depth(struct verbs_trial *t)
{
	const struct ib_device_attr *dev = &t->s->path.ib->attrs;
	u32 bytes = DRIVER_BYTES + 2 * dev->max_srq_sge * sizeof(struct ib_sge);
	struct ib_srq_init_attr init = {
		.attr.max_wr	= clamp_t(u32, t->terms.budget / bytes, 1, dev->max_srq_wr),
		.attr.max_sge	= dev->max_srq_sge,
		.srq_type	= IB_SRQT_BASIC,
	};
	u32 depth = init.attr.max_wr;
	struct ib_srq *srq;

	if (t->side != VERBS_SERVER)
		return;
	srq = ib_create_srq(t->s->pd, &init);
	if (IS_ERR(srq)) {
		not_made(t, "a shared queue", depth, srq);
		return;
	}
	fill_srq(t, srq, depth);
	ib_destroy_srq(srq);
}

const struct verbs_case verbs_limit[] = {
#include "lib/cases/limit.h"
	{}
};
