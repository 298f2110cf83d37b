// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * recovery.*: retransmission, duplicates and RNR. Every byte must arrive, and every message and
 * atomic must take effect once. The network is not asked for help: a queue pair that is not yet
 * in RTR loses packets, and one that is reset to an old sequence number sends duplicates.
 */
#include "modes/verbs/verbs.h"

#define LOSS_TIMEOUT	16	/* 268 ms */
#define TIMEOUT_MS(n)	((4096ULL << (n)) / NSEC_PER_MSEC)
#define LEN		100
#define EPISODES	3

/* In a case's @arg. */
#define MIXED		BIT(0)	/* all operations take turns */
#define GAP		BIT(1)	/* a later request shows the peer that it has missed some */
#define ALONE		BIT(2)	/* no request follows */
#define SINGLE		BIT(3)	/* each request is one packet of 256 bytes at most */

static enum ib_wr_opcode nth_operation(struct verbs_trial *t, u32 n)
{
	static const enum ib_wr_opcode all[] = {
		IB_WR_RDMA_READ, IB_WR_ATOMIC_FETCH_AND_ADD, IB_WR_RDMA_WRITE, IB_WR_SEND_WITH_IMM,
		IB_WR_RDMA_READ, IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_ATOMIC_CMP_AND_SWP,
		IB_WR_SEND_WITH_INV, IB_WR_RDMA_WRITE, IB_WR_SEND,
	};
	enum ib_wr_opcode op = all[n % ARRAY_SIZE(all)];

	if (verbs_is(op, VERBS_ATOMIC) && !t->s->limits[KRPING_LIMIT_ATOMICS])
		op = IB_WR_RDMA_READ;
	return op == IB_WR_RDMA_READ && !t->s->limits[KRPING_LIMIT_READS] ? IB_WR_SEND : op;
}

/* A batch of short messages and long ones, in which a SEND has others on both sides. */
static void stage(struct verbs_trial *t, u32 longest)
{
	enum ib_wr_opcode op = t->op;
	u32 first = verbs_random(t, 64), len, i;

	for (i = 0; i < 12; i++) {
		t->op = i % 6 == 3 ? IB_WR_SEND : op;
		if (t->c->arg & MIXED)
			t->op = nth_operation(t, first + i);
		len = i % 3 == 1 ? 30 + i : longest - 37 * i;
		if ((t->c->arg & SINGLE) && t->op != IB_WR_RDMA_READ)
			len = min(len, 256 - i);
		VERBS_MOVE(t, .len = len, .changes = true, .unsignalled = i % 4 == 2);
	}
	t->op = op;
}

/* A peer that was kept off its CPU may have let the retries run out, and that is nobody's fault. */
static void meet_within(struct verbs_trial *t, unsigned long start, u32 ms)
{
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT) && time_after(jiffies, start + msecs_to_jiffies(ms)))
		verbs_skip(t, "the host was too busy to answer before the retries ran out");
}

static void lost(struct verbs_trial *t)
{
	struct krping_qp_path path = { .psn = 0x5000, .timeout = LOSS_TIMEOUT };
	struct verbs_req *recv = NULL, *send = NULL;
	unsigned long start;

	/* With a gap, only the peer's NAK should be quick enough to matter. */
	path.timeout += t->c->arg & GAP ? 2 : 0;
	verbs_create(t, NULL);
	verbs_enter(t, IB_QPS_INIT, &path);
	if (t->side == VERBS_CLIENT) {
		verbs_enter(t, IB_QPS_RTR, &path);
		verbs_enter(t, IB_QPS_RTS, &path);
	}
	verbs_expect_errors(t);
	stage(t, 5000);
	verbs_launch(t);
	start = jiffies;
	verbs_linger(t);
	verbs_meet(t);
	if (t->c->arg & GAP)
		recv = verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);
	verbs_post(t, &t->link->rq);
	if (t->side == VERBS_SERVER) {
		verbs_enter(t, IB_QPS_RTR, &path);
		verbs_enter(t, IB_QPS_RTS, &path);
	}
	meet_within(t, start, 6 * TIMEOUT_MS(path.timeout));
	if (t->c->arg & GAP)
		send = verbs_send(t, VERBS_WR(IB_WR_SEND));
	verbs_land(t);
	verbs_succeeds(t, send);
	verbs_received(t, recv, IB_WR_SEND, 0, 0);
	verbs_linger(t);
}

/* The receives come one at a time, so each message that needs one is refused at first. */
static void not_ready(struct verbs_trial *t)
{
	struct verbs_req *recv, *next;
	LIST_HEAD(recvs);

	verbs_open_by_hand(t, &(struct krping_qp_path){ .psn = 0x6000 });
	stage(t, 5000);
	/* The batch then needs no mark, whose receive would be posted before the others. */
	t->op = IB_WR_SEND;
	VERBS_MOVE(t, .len = LEN);
	if (verbs_at(t, VERBS_SERVER))
		list_splice_init(&t->link->rq.built, &recvs);
	verbs_launch(t);
	list_for_each_entry_safe(recv, next, &recvs, node) {
		verbs_linger(t);
		list_move_tail(&recv->node, &t->link->rq.built);
		verbs_post(t, &t->link->rq);
		verbs_await(t, recv);
	}
	verbs_land(t);
	verbs_linger(t);
}

/*
 * The requester resends before the answers can be there. Where a timer cuts a message of several
 * packets is chance, and so would the verdict be; resumed() and duplicate_long() cut those.
 */
static void impatient(struct verbs_trial *t)
{
	u32 round;

	verbs_open_by_hand(t, &(struct krping_qp_path){ .timeout = 1, .mtu = IB_MTU_256 });
	t->link->sq.may_give_up = true;
	for (round = 0; round < 4; round++) {
		stage(t, 30000);
		verbs_finish(t);
	}
	verbs_linger(t);
}

/* Sequence numbers wrap round within a message, between two, and at the middle of their range. */
static void wrap(struct verbs_trial *t)
{
	static const u32 firsts[] = { 0xfffffe, 0xfffff5, 0xffffe0, 0x7ffffd };
	struct krping_qp_path path = { .mtu = IB_MTU_256 };
	size_t i;

	verbs_create(t, NULL);
	for (i = 0; i < ARRAY_SIZE(firsts); i++) {
		path.psn = firsts[i];
		verbs_bring_up(t, &path);
		stage(t, 1024 + 37 * 12);
		verbs_finish(t);
		verbs_enter(t, IB_QPS_RESET, &path);
	}
}

/* Post @wr, and unless it is to be ALONE an empty SEND behind it. Wait for both. */
static void post_both(struct verbs_trial *t, const struct verbs_wr *wr)
{
	struct verbs_req *req = verbs_add_send(t, wr);

	if (!(t->c->arg & ALONE))
		verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND)));
	verbs_post(t, &t->link->sq);
	verbs_succeeds(t, req);
}

static void needs_packets(struct verbs_trial *t)
{
	if (krping_path_is_internal(t->s))
		verbs_skip(t, "a port need not number what it sends to itself");
}

/* A READ is run again; an atomic only answered again; the rest only acknowledged. */
static void judge_duplicate(struct verbs_trial *t, const struct verbs_wr *wr, u64 before)
{
	if (!verbs_is(t->op, VERBS_ATOMIC)) {
		verbs_holds(t, verbs_sink_of(wr), t->op == IB_WR_RDMA_READ ? wr->local->len : 0);
		return;
	}
	if (verbs_at(t, VERBS_CLIENT) && verbs_peek(t, wr->local, 0) != before)
		krping_fail(t->w, -EBADMSG, "a duplicate atomic returned 0x%016llx, not 0x%016llx",
			    verbs_peek(t, wr->local, 0), before);
	if (verbs_at(t, VERBS_SERVER) && verbs_peek(t, wr->remote, 0) != 2 * before)
		krping_fail(t->w, -EBADMSG, "an atomic was run again for its duplicate");
}

static void duplicate_once(struct verbs_trial *t, const struct krping_qp_path *path, u32 len)
{
	const u64 before = 0x0123456789abcdef;
	struct verbs_req *spare;
	struct verbs_wr wr;

	needs_packets(t);
	verbs_bring_up(t, path);
	verbs_pair(t, len, &wr);
	if (t->op == IB_WR_RDMA_WRITE_WITH_IMM)
		verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);
	if (verbs_is(t->op, VERBS_ATOMIC)) {
		verbs_poison(t, wr.remote);
		verbs_poke(t, wr.remote, 0, before);
		wr.compare_add = before;
		wr.swap = 2 * before;
	}
	if (!(t->c->arg & ALONE))
		verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);
	verbs_post(t, &t->link->rq);
	verbs_meet(t);
	post_both(t, &wr);
	verbs_await_idle(t, &t->link->rq);

	verbs_poison(t, verbs_sink_of(&wr));
	spare = verbs_recv(t, verbs_sink(t, VERBS_SERVER, len, NULL, NULL));
	verbs_meet(t);
	if (t->side == VERBS_CLIENT) {
		verbs_enter(t, IB_QPS_RESET, path);
		verbs_bring_up(t, path);
	}
	post_both(t, &wr);
	verbs_meet(t);
	verbs_linger(t);
	if (spare && verbs_ok(t) && verbs_over(spare))
		verbs_blame(t, spare, "was taken by a duplicate");
	judge_duplicate(t, &wr, before);

	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND)));
	verbs_received(t, spare, IB_WR_SEND, 0, 0);
	verbs_meet(t);
	verbs_enter(t, IB_QPS_RESET, path);
	verbs_wipe(t);
}

static void duplicate(struct verbs_trial *t)
{
	struct krping_qp_path path = { .psn = 0x7000, .mtu = IB_MTU_512 };
	bool atomic = verbs_is(t->op, VERBS_ATOMIC);

	verbs_create(t, NULL);
	duplicate_once(t, &path, sizeof(u64));
	duplicate_once(t, &path, atomic ? sizeof(u64) : 3 * 512 + 5);
	path.psn = 0xffffff;
	duplicate_once(t, &path, atomic ? sizeof(u64) : 2 * 512);
}

/* The ACK of its last packet comes while the requester is still sending it again. */
static void duplicate_long(struct verbs_trial *t)
{
	verbs_create(t, NULL);
	duplicate_once(t, &(struct krping_qp_path){ .mtu = IB_MTU_256, .timeout = LOSS_TIMEOUT },
		       220 * 256);
}

static struct verbs_req *post_again(struct verbs_trial *t, const struct krping_qp_path *path,
				    const struct verbs_wr *before, const struct verbs_wr *wr)
{
	struct verbs_req *req = NULL;
	u32 pass;

	needs_packets(t);
	verbs_meet(t);
	for (pass = 0; pass < 2 && verbs_at(t, VERBS_CLIENT); pass++) {
		if (pass) {
			verbs_succeeds(t, req);
			verbs_poison(t, wr->local);
			verbs_enter(t, IB_QPS_RESET, path);
			verbs_bring_up(t, path);
		}
		if (before)
			verbs_add_send(t, before);
		req = verbs_send(t, wr);
	}
	return req;
}

/* The ACK of the duplicate WRITE may have the atomic's sequence number, but not its answer. */
static void duplicate_behind(struct verbs_trial *t)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, LEN, NULL);
	struct verbs_wr wr, write = { IB_WR_RDMA_WRITE, .local = source,
				      .remote = verbs_sink(t, VERBS_SERVER, LEN, NULL, source) };
	static const struct krping_qp_path path;

	verbs_open_by_hand(t, &path);
	verbs_pair(t, sizeof(u64), &wr);
	verbs_succeeds(t, post_again(t, &path, &write, &wr));
	if (t->terms.swapped)
		verbs_poke(t, wr.local, 0, swab64(verbs_peek(t, wr.local, 0)));
	verbs_holds(t, wr.local, sizeof(u64));
}

static void duplicate_empty(struct verbs_trial *t)
{
	static const struct krping_qp_path path;
	struct verbs_req *read;
	struct verbs_wr wr;

	verbs_open_by_hand(t, &path);
	t->op = IB_WR_RDMA_READ;
	verbs_pair(t, 0, &wr);
	read = post_again(t, &path, NULL, &wr);
	if (read && !verbs_within(t, verbs_over(read), t->grace))
		verbs_blame(t, read, "was a duplicate, and got no answer");
	verbs_succeeds(t, read);
}

/* The first of three requests must fail with @status, but not within @ms; the rest are flushed. */
static void gives_up(struct verbs_trial *t, enum ib_wc_status status, u32 ms)
{
	u32 len = verbs_is(t->op, VERBS_ATOMIC) ? sizeof(u64) : 2000;
	struct verbs_sgl *local = verbs_sink(t, VERBS_CLIENT, len, NULL, NULL);
	struct verbs_sgl *remote = verbs_sink(t, VERBS_SERVER, len, NULL, NULL);
	struct verbs_req *reqs[3];
	u64 start, took;
	size_t i;

	verbs_expect_errors(t);
	verbs_meet(t);
	start = ktime_get_ns();
	for (i = 0; i < ARRAY_SIZE(reqs); i++)
		reqs[i] = verbs_send(t, VERBS_WR(t->op, .local = local, .remote = remote));
	verbs_await(t, reqs[0]);
	took = div_u64(ktime_get_ns() - start, NSEC_PER_MSEC);
	verbs_has_status(t, reqs[0], status);
	if (reqs[0] && verbs_ok(t) && took < ms)
		verbs_blame(t, reqs[0], "gave up after %llu ms, but its retries take %u", took, ms);
	verbs_flushed(t, reqs[1]);
	verbs_flushed(t, reqs[2]);
	verbs_meet(t);
}

static void unanswered(struct verbs_trial *t)
{
	struct krping_qp_path path = { .timeout = LOSS_TIMEOUT, .retry = 1 };
	struct ib_qp_attr attr = {};

	verbs_create(t, NULL);
	if (t->side == VERBS_CLIENT) {
		verbs_bring_up(t, &path);
		verbs_query(t, &attr, IB_QPS_RTS);
	}
	/* A card that reports no time-out keeps one of its own. */
	gives_up(t, IB_WC_RETRY_EXC_ERR, attr.timeout ? path.retry * TIMEOUT_MS(path.timeout) : 0);
}

static struct verbs_req *post_in_vain(struct verbs_trial *t, u8 retry)
{
	verbs_create(t, NULL);
	if (t->side == VERBS_CLIENT)
		verbs_bring_up(t, &(struct krping_qp_path){ .timeout = 12, .retry = retry });
	verbs_expect_errors(t);
	return verbs_send(t, VERBS_WR(IB_WR_RDMA_WRITE));
}

/* A card may have a longer time-out than it was given, so two tries show how long eight take. */
static void unanswered_seven(struct verbs_trial *t)
{
	unsigned long start = jiffies, two_tries;
	struct verbs_req *req = post_in_vain(t, 1);

	verbs_await(t, req);
	two_tries = jiffies - start;
	req = post_in_vain(t, KRPING_RETRY_MOST);
	if (req && !verbs_within(t, verbs_over(req), 8 * two_tries + t->grace))
		verbs_blame(t, req, "was still being sent again long after its seventh retry");
	verbs_has_status(t, req, IB_WC_RETRY_EXC_ERR);
}

/* Some cards keep an RNR timer of their own, and say so when they are queried. */
static bool has_rnr_timer(struct verbs_trial *t, const struct krping_qp_path *path)
{
	struct ib_qp_attr attr;

	verbs_query(t, &attr, IB_QPS_RTS);
	return verbs_share(t, VERBS_SERVER, attr.min_rnr_timer == path->rnr_timer);
}

static void never_ready(struct verbs_trial *t)
{
	struct krping_qp_path path = { .rnr_retry = 4, .rnr_timer = IB_RNR_TIMER_040_96 };

	verbs_open_by_hand(t, &path);
	gives_up(t, IB_WC_RNR_RETRY_EXC_ERR, has_rnr_timer(t, &path) ? 3 * 40 : 0);
}

/* Each message needs one retry of its two, so the third fails if they are not given back. */
static void renewed(struct verbs_trial *t)
{
	struct krping_qp_path path = {
		.timeout = LOSS_TIMEOUT + 1, .retry = 2, .rnr_retry = 2,
		.rnr_timer = IB_RNR_TIMER_491_52,
	};
	struct verbs_req *send, *recv;
	bool losing = t->c->arg;
	unsigned long start;

	verbs_open_by_hand(t, &path);
	if (!losing && !has_rnr_timer(t, &path))
		verbs_skip(t, "the device does not take the RNR timer that it is given");
	verbs_expect_errors(t);
	for (; path.psn < EPISODES; path.psn++) {
		if (losing && t->side == VERBS_SERVER) {
			verbs_enter(t, IB_QPS_RESET, &path);
			verbs_enter(t, IB_QPS_INIT, &path);
		}
		verbs_meet(t);
		start = jiffies;
		send = verbs_send(t, VERBS_WR(IB_WR_SEND));
		verbs_linger(t);
		verbs_meet(t);
		recv = verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);
		verbs_post(t, &t->link->rq);
		if (losing && t->side == VERBS_SERVER) {
			verbs_enter(t, IB_QPS_RTR, &path);
			verbs_enter(t, IB_QPS_RTS, &path);
		}
		meet_within(t, start, 900);
		verbs_succeeds(t, send);
		verbs_received(t, recv, IB_WR_SEND, 0, 0);
		verbs_meet(t);
	}
}

/* A long WRITE from uneven segments, which only its last packet can be refused for. */
static struct verbs_wr long_write(struct verbs_trial *t)
{
	struct verbs_layout layout = { .segs = min(t->terms.send_sge, 3U) };
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, 150 * 256 + 9, &layout);

	return (struct verbs_wr){ t->op, .local = source,
				  .remote = verbs_sink(t, VERBS_SERVER, source->len, NULL,
						       source) };
}

static void open_long(struct verbs_trial *t, const struct krping_qp_path *path)
{
	verbs_create(t, &(struct verbs_setup){ .shape.send_sge = min(t->terms.send_sge, 3U) });
	verbs_bring_up(t, path);
}

static void receive_at_last(struct verbs_trial *t, const struct verbs_wr *wr,
			    struct verbs_req *send)
{
	/* Long enough for more refusals than a count of three bits allows. */
	verbs_within(t, false, msecs_to_jiffies(150));
	verbs_meet(t);
	verbs_received(t, verbs_recv(t, wr->remote), t->op, wr->local->len, 0);
	verbs_succeeds(t, send);
	verbs_holds(t, wr->remote, wr->local->len);
}

/* Its start has been acknowledged by then, so it is sent again from the middle. */
static void resumed(struct verbs_trial *t)
{
	struct verbs_wr wr = long_write(t);

	open_long(t, &(struct krping_qp_path){ .mtu = IB_MTU_256 });
	verbs_meet(t);
	receive_at_last(t, &wr, verbs_send(t, &wr));
}

/* The responder answers a READ again while it is in the middle of the message behind it. */
static void duplicate_midway(struct verbs_trial *t)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_SERVER, 700, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_CLIENT, source->len, NULL, source);
	struct krping_qp_path path = { .mtu = IB_MTU_256 };
	struct verbs_req *read, *send = NULL;
	struct verbs_wr wr = long_write(t);
	u32 pass;

	needs_packets(t);
	open_long(t, &path);
	verbs_meet(t);
	for (pass = 0; pass < 2 && t->side == VERBS_CLIENT; pass++) {
		if (pass) {
			verbs_linger(t);
			verbs_expect_errors(t);
			verbs_break(t);
			verbs_flushed(t, send);
			verbs_enter(t, IB_QPS_RESET, &path);
			/* What is still on its way must not answer the duplicates. */
			verbs_linger(t);
			verbs_poison(t, sink);
			verbs_bring_up(t, &path);
		}
		read = verbs_add_send(t,
				      VERBS_WR(IB_WR_RDMA_READ, .local = sink, .remote = source));
		send = verbs_send(t, &wr);
		verbs_succeeds(t, read);
		verbs_holds(t, sink, sink->len);
	}
	receive_at_last(t, &wr, send);
}

/* Its timer is running when the queue pair fails, and when it is destroyed. */
static void abandoned(struct verbs_trial *t)
{
	struct verbs_wr wr = long_write(t);
	struct verbs_req *send;

	open_long(t, &(struct krping_qp_path){ .rnr_timer = IB_RNR_TIMER_491_52 });
	verbs_expect_errors(t);
	verbs_meet(t);
	send = verbs_send(t, &wr);
	verbs_linger(t);
	verbs_linger(t);
	if (verbs_at(t, VERBS_CLIENT))
		verbs_break(t);
	verbs_flushed(t, send);
}

/* The READ has been sent once by the time that the SEND before it is sent again. */
static void resend_behind_fence(struct verbs_trial *t)
{
	struct verbs_sgl *message = verbs_source(t, VERBS_CLIENT, LEN, NULL);
	struct verbs_sgl *inbox = verbs_sink(t, VERBS_SERVER, LEN, NULL, message);
	struct verbs_sgl *source = verbs_source(t, VERBS_SERVER, LEN, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_CLIENT, LEN, NULL, source);
	struct verbs_req *send, *read;

	verbs_meet(t);
	send = verbs_add_send(t, VERBS_WR(IB_WR_SEND, .local = message));
	read = verbs_send(t, VERBS_WR(IB_WR_RDMA_READ, .local = sink, .remote = source,
				      .flags = IB_SEND_FENCE));
	verbs_linger(t);
	verbs_meet(t);
	verbs_succeeds(t, verbs_recv(t, inbox));
	verbs_succeeds(t, send);
	if (read && !verbs_within(t, verbs_over(read), t->grace))
		verbs_blame(t, read, "was fenced, and never completed after a resend");
	verbs_succeeds(t, read);
	verbs_holds(t, sink, LEN);
}

const struct verbs_case verbs_recovery[] = {
#include "lib/cases/recovery.h"
	{}
};
