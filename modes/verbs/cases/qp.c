// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* qp.*: a queue pair's states, what a query says of it, and using it again. */
#include "core/fabric/qp.h"
#include "modes/verbs/verbs.h"

#define LEN		100
#define TRIES		3
#define MOST_GRANTED	200

static const struct krping_qp_path plain;

static void expect(struct verbs_trial *t, const char *name, u32 value, u32 least, u32 most)
{
	if (verbs_ok(t) && (value < least || value > most))
		verbs_fail(t, "a query says that a queue pair's %s is %u, but it was set to %u",
			   name, value, least);
}

static void query_connected(struct verbs_trial *t)
{
	struct ib_qp_attr attr;

	verbs_open(t, &(struct verbs_setup){ .shape = { .send = 37, .recv = 21 } });
	verbs_mark(t);
	verbs_query(t, &attr, IB_QPS_RTS);
	expect(t, "max_send_wr", attr.cap.max_send_wr, 37, U32_MAX);
	expect(t, "max_recv_wr", attr.cap.max_recv_wr, 21, U32_MAX);
	expect(t, "max_recv_sge", attr.cap.max_recv_sge, 1, U32_MAX);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT)) {
		verbs_break(t);
		verbs_query(t, &attr, IB_QPS_ERR);
	}
}

/* A card may round a depth or a timer up, and some leave a timer out or keep it at its least. */
static void query_path(struct verbs_trial *t)
{
	const struct krping_qp_path path = {
		.psn = 0x123456, .mtu = IB_MTU_512, .timeout = 19, .retry = 5, .rnr_retry = 3,
		.rnr_timer = IB_RNR_TIMER_005_12, .reads = min_t(u32, t->s->opts.reads, 5),
	};
	enum ib_qp_state state;
	struct ib_qp_attr attr;

	verbs_create(t, NULL);
	verbs_query(t, &attr, IB_QPS_RESET);
	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		verbs_enter(t, state, &path);
		verbs_query(t, &attr, state);
	}
	expect(t, "dest_qp_num", attr.dest_qp_num, t->link->peer_qpn, t->link->peer_qpn);
	expect(t, "port_num", attr.port_num, t->s->path.port, t->s->path.port);
	expect(t, "path_mtu", attr.path_mtu, path.mtu, path.mtu);
	expect(t, "sq_psn", attr.sq_psn, path.psn, path.psn);
	expect(t, "rq_psn", attr.rq_psn, path.psn, path.psn);
	expect(t, "retry_cnt", attr.retry_cnt, path.retry, path.retry);
	expect(t, "rnr_retry", attr.rnr_retry, path.rnr_retry, path.rnr_retry);
	expect(t, "max_rd_atomic", attr.max_rd_atomic, path.reads, U8_MAX);
	expect(t, "max_dest_rd_atomic", attr.max_dest_rd_atomic, path.reads, U8_MAX);
	if (attr.timeout)
		expect(t, "timeout", attr.timeout, path.timeout, U8_MAX);
	if (attr.min_rnr_timer > IB_RNR_TIMER_000_01)
		expect(t, "min_rnr_timer", attr.min_rnr_timer, path.rnr_timer, path.rnr_timer);
	VERBS_MOVE(t, .len = SZ_4K);
}

static void refuses(struct verbs_trial *t, enum ib_qp_state from, enum ib_qp_state to, int missing)
{
	struct ib_qp_attr attr = { .qp_state = to };
	int mask;

	if (!verbs_ok(t))
		return;
	mask = krping_path_attr(t->s, t->link->conn, t->link->peer_qpn, &plain, &attr) & ~missing;
	if (verbs_ok(t) && !krping_conn_modify(t->link->conn, &attr, mask))
		verbs_fail(t, "a queue pair went from %s to %s%s", krping_qp_state_name(from),
			   krping_qp_state_name(to),
			   missing ? " without an attribute that it needs" : "");
	verbs_query(t, &attr, from);
}

static void transitions(struct verbs_trial *t)
{
	verbs_create(t, NULL);
	verbs_enter(t, IB_QPS_RESET, &plain);
	refuses(t, IB_QPS_RESET, IB_QPS_RTS, 0);
	refuses(t, IB_QPS_RESET, IB_QPS_INIT, IB_QP_PKEY_INDEX);
	verbs_enter(t, IB_QPS_INIT, &plain);
	refuses(t, IB_QPS_INIT, IB_QPS_RTS, 0);
	refuses(t, IB_QPS_INIT, IB_QPS_RTR, IB_QP_DEST_QPN);
	verbs_enter(t, IB_QPS_RTR, &plain);
	refuses(t, IB_QPS_RTR, IB_QPS_RTS, IB_QP_SQ_PSN);
	verbs_enter(t, IB_QPS_RTS, &plain);
	refuses(t, IB_QPS_RTS, IB_QPS_INIT, 0);
	VERBS_MOVE(t, .len = LEN);
}

/* As when a connect fails, after the consumer has posted its receives. */
static void flush_early(struct verbs_trial *t)
{
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
	struct verbs_req *reqs[4];
	size_t i;

	verbs_create(t, NULL);
	verbs_enter(t, IB_QPS_INIT, &plain);
	if (t->c->arg == IB_QPS_RTR)
		verbs_enter(t, IB_QPS_RTR, &plain);
	for (i = 0; i < ARRAY_SIZE(reqs) - 1; i++)
		reqs[i] = verbs_recv(t, sink);
	verbs_expect_errors(t);
	verbs_enter(t, IB_QPS_ERR, &plain);
	reqs[i] = verbs_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .side = VERBS_SERVER));
	for (i = 0; i < ARRAY_SIZE(reqs); i++)
		verbs_flushed(t, reqs[i]);
}

/* No message will take them. */
static void fill_receives(struct verbs_trial *t, u32 n)
{
	while (n-- && verbs_ok(t))
		verbs_add_recv(t, &t->link->rq, t->side, NULL);
	verbs_post(t, &t->link->rq);
	verbs_linger(t);
}

enum past { IDLE, FAILED, STOCKED, STRANDED };

/*
 * Leave the queue pairs as @past says. A stocked one has receives, and a stranded one also has
 * requests that will never be answered.
 */
static void wear(struct verbs_trial *t, enum past past)
{
	struct verbs_sgl *spare = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
	u32 len = verbs_is(t->op, VERBS_ATOMIC) ? sizeof(u64) : SZ_8K;
	struct verbs_wr wr = { t->op };
	struct verbs_req *req = NULL;
	u32 i;

	verbs_expect_errors(t);
	verbs_meet(t);
	if (past == IDLE)
		return;
	for (i = 0; i < 3; i++)
		verbs_recv(t, spare);
	if (past == STOCKED)
		return;
	if (t->side == VERBS_SERVER) {
		verbs_enter(t, past == FAILED ? IB_QPS_ERR : IB_QPS_RESET, &plain);
		verbs_await_idle(t, &t->link->rq);
	}
	wr.local = verbs_sink(t, VERBS_CLIENT, len, NULL, NULL);
	wr.remote = verbs_sink(t, VERBS_SERVER, len, NULL, NULL);
	verbs_meet(t);
	for (i = 0; i < 3; i++)
		req = verbs_send(t, &wr);
	verbs_linger(t);
	if (past == FAILED && verbs_at(t, VERBS_CLIENT)) {
		verbs_break(t);
		verbs_flushed(t, req);
	}
	verbs_meet(t);
}

/* The peer allows no access, so any request but the one SEND ends the connection. */
static void sends_nothing_old(struct verbs_trial *t)
{
	struct krping_qp_path path = {
		.denied = IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC
	};

	verbs_bring_up(t, &path);
	verbs_mark(t);
	verbs_meet(t);
	verbs_enter(t, IB_QPS_RESET, &path);
}

static void reuse(struct verbs_trial *t)
{
	struct krping_qp_path path = {};
	u32 round, i;

	verbs_create(t, NULL);
	for (round = 0; round < 3 && verbs_ok(t); round++) {
		path.psn = verbs_random(t, BIT(24));
		verbs_bring_up(t, &path);
		krping_conn_expect(t->link->conn, KRPING_STAYS_UP);
		for (i = 0; i < 5; i++)
			VERBS_MOVE(t, .len = 1 + i * 1500, .changes = true);
		verbs_finish(t);
		wear(t, t->c->arg);
		verbs_enter(t, IB_QPS_RESET, &path);
		verbs_meet(t);
		if (t->c->arg == STRANDED)
			sends_nothing_old(t);
		verbs_meet(t);
		verbs_wipe(t);
	}
	verbs_enter(t, IB_QPS_INIT, &path);
	/* All that it was granted, if the completion queue can hold their flush. */
	if (verbs_ok(t))
		fill_receives(t, min_t(u32, t->link->conn->cap.max_recv_wr, 2 * VERBS_DEPTH - 1));
}

static void denied(struct verbs_trial *t)
{
	struct krping_qp_path path = { .denied = IB_ACCESS_REMOTE_ATOMIC };
	struct verbs_wr wr;

	if (t->op != IB_WR_ATOMIC_FETCH_AND_ADD)
		path.denied |= t->op == IB_WR_RDMA_READ ? IB_ACCESS_REMOTE_READ :
							  IB_ACCESS_REMOTE_WRITE;
	verbs_open_by_hand(t, &path);
	verbs_pair(t, sizeof(u64), &wr);
	wr.compare_add = 1;
	verbs_expect_errors(t);
	verbs_meet(t);
	verbs_fails(t, verbs_send(t, &wr), "the peer's queue pair does not allow it");
	verbs_meet(t);
	verbs_holds(t, verbs_sink_of(&wr), 0);
}

static void enter_sqd(struct verbs_trial *t)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD, .en_sqd_async_notify = true };
	struct krping_conn *conn = t->link->conn;

	if (!verbs_at(t, VERBS_CLIENT))
		return;
	WRITE_ONCE(conn->drains, true);
	if (krping_conn_modify(conn, &attr, IB_QP_EN_SQD_ASYNC_NOTIFY))
		verbs_skip(t, "the device has no SQD state");
	if (!verbs_within(t, READ_ONCE(conn->sq_drained), t->grace))
		verbs_fail(t, "a send queue was drained, but raised no event");
}

static void leave_sqd(struct verbs_trial *t)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS };
	struct krping_conn *conn = t->link->conn;
	int err;

	if (!verbs_at(t, VERBS_CLIENT))
		return;
	if (READ_ONCE(conn->sq_drained) != 1)
		verbs_fail(t, "one drain of a send queue raised %u events", conn->sq_drained);
	err = krping_conn_modify(conn, &attr, 0);
	if (err)
		krping_fail_call(t->w, err, "move a queue pair from SQD to RTS");
}

/* No earlier request has left a timer running that could push this one along. */
static void sqd_idle(struct verbs_trial *t)
{
	struct verbs_transfer *x;

	verbs_open_by_hand(t, &plain);
	enter_sqd(t);
	x = VERBS_MOVE(t, .len = LEN);
	verbs_launch(t);
	verbs_linger(t);
	if (x->send && verbs_over(x->send))
		verbs_blame(t, x->send, "ran while its queue pair was in SQD");
	leave_sqd(t);
	if (x->send && !verbs_within(t, verbs_over(x->send), t->grace))
		verbs_blame(t, x->send, "was posted in SQD, and did not run back in RTS");
	verbs_land(t);
}

/* What had not begun is held back, and that is for the other case. A last post pushes it along. */
static void sqd_busy(struct verbs_trial *t)
{
	struct verbs_transfer *first;
	struct verbs_req *last;

	verbs_open_by_hand(t, &plain);
	first = VERBS_MOVE(t, .len = LEN);
	VERBS_MOVE(t, .len = SZ_64K);
	VERBS_MOVE(t, .len = SZ_32K);
	verbs_launch(t);
	verbs_succeeds(t, first->send);
	enter_sqd(t);
	leave_sqd(t);
	last = verbs_send(t, VERBS_WR(IB_WR_RDMA_WRITE));
	verbs_succeeds(t, last);
	verbs_land(t);
}

/* Nothing is acknowledged, so a message that is lost on the wire is sent again by hand. */
static void move_unreliably(struct verbs_trial *t, u32 len)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, len, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, len, NULL, source);
	struct verbs_wr wr = { t->op, .local = source, .remote = sink, .word = len };
	struct verbs_req *recv;
	bool came = false;
	u32 try;

	recv = verbs_recv(t, sink);
	for (try = 0; try < TRIES && !came && verbs_ok(t); try++) {
		verbs_meet(t);
		verbs_succeeds(t, verbs_send(t, &wr));
		came = verbs_share(t, VERBS_SERVER,
				   recv && verbs_within(t, verbs_over(recv), t->grace));
	}
	if (recv && !came)
		verbs_fail(t, "none of %u messages of %u bytes arrived", TRIES, len);
	verbs_received(t, recv, t->op, len, len);
	verbs_holds(t, sink, len);
	verbs_wipe(t);
}

static void unreliable(struct verbs_trial *t)
{
	struct verbs_sgl *unwanted;
	u32 len;

	verbs_create(t, &(struct verbs_setup){ .shape.unreliable = true });
	verbs_bring_up(t, &plain);
	/* This one finds no receive, and must do no harm. */
	unwanted = verbs_source(t, VERBS_CLIENT, SZ_4K + 1, NULL);
	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND, .local = unwanted)));
	verbs_meet(t);
	verbs_within(t, false, t->grace / 8);
	for (len = 1; len < SZ_16K; len = 3 * len + 1)
		move_unreliably(t, len);
}

/* A driver may refuse the post, or leave the request waiting. */
static void unready(struct verbs_trial *t)
{
	struct verbs_req *req, *bad;
	struct verbs_wr wr;

	verbs_create(t, NULL);
	if (t->side == VERBS_SERVER)
		verbs_bring_up(t, &plain);
	verbs_pair(t, LEN, &wr);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (t->side == VERBS_CLIENT) {
		verbs_enter(t, IB_QPS_INIT, &plain);
		if (t->c->arg == IB_QPS_RTR)
			verbs_enter(t, IB_QPS_RTR, &plain);
	}
	req = verbs_add_send(t, &wr);
	verbs_try_post(t, &t->link->sq, &bad);
	verbs_linger(t);
	if (req && verbs_succeeded(req))
		verbs_blame(t, req, "succeeded before its queue pair was in RTS");
	verbs_meet(t);
	verbs_holds(t, wr.remote, 0);
}

/* The requester may have as many READs outstanding as it likes; the responder takes none. */
static void no_resources(struct verbs_trial *t)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR };
	struct verbs_wr wr;
	int mask;

	verbs_create(t, NULL);
	verbs_enter(t, IB_QPS_INIT, &plain);
	if (!verbs_ok(t))
		return;
	mask = krping_path_attr(t->s, t->link->conn, t->link->peer_qpn, &plain, &attr);
	attr.max_dest_rd_atomic = 0;
	if (verbs_ok(t) && krping_conn_modify(t->link->conn, &attr, mask))
		verbs_skip(t, "the device wants room for at least one READ");
	verbs_enter(t, IB_QPS_RTS, &plain);
	verbs_mark(t);
	verbs_pair(t, sizeof(u64), &wr);
	verbs_expect_errors(t);
	verbs_meet(t);
	/* A card may round the number up, so either status will do; but there must be one. */
	verbs_await(t, verbs_send(t, &wr));
}

/* A driver may leave alone what it does not tell. */
static void query_created(struct verbs_trial *t)
{
	enum ib_sig_type signalling = t->side == VERBS_CLIENT ? IB_SIGNAL_REQ_WR : IB_SIGNAL_ALL_WR;
	struct ib_qp_init_attr init = { .sq_sig_type = signalling };
	struct ib_qp_attr attr = {};

	verbs_open(t, &(struct verbs_setup){ .shape.signal_all = t->side == VERBS_SERVER });
	if (verbs_ok(t) && !ib_query_qp(t->link->conn->qp, &attr, IB_QP_CAP, &init))
		expect(t, "sq_sig_type", init.sq_sig_type, signalling, signalling);
}

/* A query may admit to a receive queue that is deeper than its creation did. */
static void granted(struct verbs_trial *t)
{
	struct verbs_setup setup = { .shape = { .send = 10, .recv = 11 } };
	struct ib_qp_attr attr;
	struct verbs_wr wr;
	u32 n;

	setup.cq = verbs_cq(t, &setup, 1, 2 * MOST_GRANTED);
	verbs_open(t, &setup);
	verbs_query(t, &attr, IB_QPS_RTS);
	verbs_pair(t, LEN, &wr);
	verbs_meet(t);
	if (!verbs_ok(t))
		return;
	for (n = min_t(u32, t->link->conn->cap.max_send_wr, MOST_GRANTED); n; n--)
		verbs_add_send(t, &wr);
	verbs_post(t, &t->link->sq);
	verbs_await_idle(t, &t->link->sq);
	n = max(t->link->conn->cap.max_recv_wr, attr.cap.max_recv_wr);
	fill_receives(t, min_t(u32, n, MOST_GRANTED));
}

static void send_only(struct verbs_trial *t)
{
	struct krping_shape shape = { .send = 4, .send_sge = 1, .port = t->s->path.port };
	struct krping_conn *conn = krping_resource_alloc(t->w, sizeof(*conn), &krping_conn_ops);

	if (conn)
		krping_conn_create_qp(t->w, conn, t->s->pd, t->link->sq.cq, &shape, NULL);
}

const struct verbs_case verbs_qp[] = {
#include "lib/cases/qp.h"
	{}
};
