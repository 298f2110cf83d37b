// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* error.*: what a bad request does, and what becomes of those behind it. */
#include "modes/verbs/verbs.h"

#define LEN		100
#define BEHIND		6

/* What is wrong, in a case's @arg. */
enum flaw {
	WRONG_KEY,
	STALE_KEY,
	PAST_THE_END,
	BEFORE_THE_START,
	LAST_SEGMENT,
	OTHER_DOMAIN,
	READ_ONLY,
	SHORT_RECV,
	LONG_MESSAGE,		/* the same, found only in a later packet */
	WRONG_RKEY,
	FLAWS = 0xff,
};

#define AT_RECV		BIT(8)	/* the key is the receive's */
#define EXACT		BIT(9)	/* judge the status too */
#define SEGMENTS	BIT(10)	/* the flawed buffer has several */

static const char * const flaws[] = {
	[WRONG_KEY]	= "its key byte is wrong",
	[STALE_KEY]	= "its key was invalidated",
	[PAST_THE_END]	= "it ends a byte past its registration",
	[BEFORE_THE_START] = "it starts a byte before its registration",
	[LAST_SEGMENT]	= "the key byte of its last segment is wrong",
	[OTHER_DOMAIN]	= "its key is of another protection domain",
	[READ_ONLY]	= "its key does not allow local writes",
	[SHORT_RECV]	= "the message is a byte longer than the receive",
	[LONG_MESSAGE]	= "the message is a byte longer than the receive",
	[WRONG_RKEY]	= "its remote key is wrong",
};

/* A request with a flaw, and its receive. */
struct mishap {
	enum flaw flaw;
	bool at_recv;
	struct verbs_wr wr;
	struct verbs_req *send, *recv;
};

static void flaw_key(struct verbs_trial *t, struct verbs_sgl *sgl, enum flaw flaw)
{
	int access = verbs_sink_access(t);
	struct verbs_link *home = t->link;
	struct krping_mr *mr;

	if (flaw == LAST_SEGMENT) {
		sgl->sge[max(sgl->nr, 1U) - 1].lkey ^= 0x10;
		return;
	}
	if (flaw == BEFORE_THE_START) {
		mr = verbs_at(t, sgl->side) ?
		     verbs_map_range(t, sgl->slices[0].offset + 1, sgl->len - 1, access) : NULL;
		verbs_register(t, mr);
		if (mr)
			sgl->sge[0] = (struct ib_sge){ mr->ib->iova - 1, sgl->len,
							 mr->ib->lkey };
		return;
	}
	if (flaw == OTHER_DOMAIN)
		verbs_open(t, &(struct verbs_setup) {
			.pd = krping_pd_alloc(t->w, t->s->path.ib, false) });
	verbs_rekey(t, sgl, sgl->len - (flaw == PAST_THE_END), flaw == READ_ONLY ? 0 : access);
	t->link = home;
	if (flaw == STALE_KEY)
		verbs_invalidate(t, sgl);
	if (flaw == WRONG_KEY)
		sgl->sge[0].lkey ^= 0x10;
}

/* Make the request ready, with its receive posted. */
static void prepare(struct verbs_trial *t, struct mishap *m, unsigned int arg)
{
	bool fetches = verbs_is(t->op, VERBS_FETCHING);
	enum flaw flaw = arg & FLAWS;
	bool too_long = flaw == SHORT_RECV || flaw == LONG_MESSAGE;
	u32 len = verbs_is(t->op, VERBS_ATOMIC) ? sizeof(u64) :
		  flaw == LONG_MESSAGE ? 2 * SZ_64K / 3 : LEN;
	struct verbs_layout layouts[VERBS_SIDES] = {};
	struct verbs_sgl *source, *sink;

	*m = (struct mishap){ flaw, too_long || (arg & AT_RECV), { .opcode = t->op } };
	if (arg & SEGMENTS)
		layouts[m->at_recv].segs = min(3U, m->at_recv ? t->terms.recv_sge :
						   fetches    ? t->terms.read_sge :
								t->terms.send_sge);
	source = verbs_source(t, fetches, len, &layouts[fetches]);
	sink = verbs_sink(t, !fetches, len - too_long, &layouts[!fetches], source);
	m->wr.local = fetches ? sink : source;
	m->wr.remote = fetches ? source : sink;
	if (flaw == WRONG_RKEY)
		m->wr.remote->rkey ^= 0x10;
	else if (!too_long)
		flaw_key(t, m->at_recv ? m->wr.remote : m->wr.local, flaw);
	if (t->op == IB_WR_SEND)
		m->recv = verbs_recv(t, sink);
	verbs_expect_errors(t);
}

/*
 * Post the chain that the request starts. If that is refused at once for its key, it has
 * failed as it should; but a case that is about its @completion has nothing to judge.
 */
static void post_flawed(struct verbs_trial *t, struct mishap *m, bool completion)
{
	if (m->at_recv || m->flaw == WRONG_RKEY) {
		verbs_post(t, &t->link->sq);
	} else if (!verbs_post_bad_key(t, m->send)) {
		m->send = NULL;
		if (completion)
			verbs_skip(t, "the driver refuses a bad local key at the post");
	}
}

static enum krping_mistake mistake_of(const struct mishap *m)
{
	if (m->at_recv)
		return m->flaw == SHORT_RECV ? KRPING_SHORT_RECV : KRPING_BAD_RECV_KEY;
	return m->flaw == WRONG_RKEY ? KRPING_BAD_RKEY : KRPING_BAD_LKEY;
}

static void judge_status(struct verbs_trial *t, const struct mishap *m)
{
	const struct krping_statuses *due = &krping_statuses[mistake_of(m)];

	if (m->at_recv) {
		verbs_has_status(t, m->recv, (u32)due->recv);
		/* If both ends are wrong, always tell of the same one. */
		verbs_meet(t);
	}
	verbs_has_status(t, m->send, (u32)due->send);
}

static void judge(struct verbs_trial *t, const struct mishap *m)
{
	struct verbs_sgl *sink = verbs_sink_of(&m->wr);

	/* On iWARP a SEND completes before the peer has seen it. */
	if (m->at_recv)
		verbs_fails(t, m->recv, flaws[m->flaw]);
	if (!m->at_recv || !t->terms.iwarp)
		verbs_fails(t, m->send, flaws[m->flaw]);
	verbs_meet(t);
	verbs_linger(t);
	if (m->recv && verbs_succeeded(m->recv))
		verbs_blame(t, m->recv, "succeeded, although the SEND had failed");
	/* What lies before the flaw may have been placed. The rest is for the guard bytes. */
	if (m->flaw == PAST_THE_END || m->flaw == LAST_SEGMENT)
		verbs_check_part(t, sink, sink->len - 1, sink->len, false);
	else if (m->flaw < SHORT_RECV)
		verbs_holds(t, sink, 0);
}

static void bad_request(struct verbs_trial *t)
{
	struct mishap m;

	if (t->c->arg & SEGMENTS)
		verbs_open_wide(t);
	if ((t->c->arg & EXACT) && t->terms.iwarp)
		verbs_skip(t, "iWARP may report an error by a Terminate or an event instead");
	prepare(t, &m, t->c->arg);
	verbs_meet(t);
	m.send = verbs_add_send(t, &m.wr);
	post_flawed(t, &m, t->c->arg & EXACT);
	judge(t, &m);
	if (t->c->arg & EXACT)
		judge_status(t, &m);
}

static void unsignalled(struct verbs_trial *t)
{
	struct mishap m;

	prepare(t, &m, WRONG_KEY);
	m.wr.unsignalled = true;
	verbs_meet(t);
	m.send = verbs_add_send(t, &m.wr);
	post_flawed(t, &m, true);
	judge(t, &m);
}

/* Requests that a case expects to see flushed. */
struct doomed {
	struct verbs_req *reqs[2 * BEHIND];
	u32 n;
};

static void doom_recvs(struct verbs_trial *t, struct doomed *d, enum verbs_side side)
{
	struct verbs_sgl *sink = verbs_sink(t, side, LEN, NULL, NULL);
	u32 i;

	for (i = 0; i < BEHIND; i++)
		d->reqs[d->n++] = verbs_recv(t, sink);
}

/* They are fenced, since on iWARP they would otherwise succeed before a READ has failed. */
static void doom_sends(struct verbs_trial *t, struct doomed *d, struct verbs_sgl *sink)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, sink->len, NULL);
	u32 i;

	for (i = 0; i < BEHIND; i++)
		d->reqs[d->n++] = verbs_add_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .local = source,
							     .remote = sink, .unsignalled = i % 3,
							     .flags = IB_SEND_FENCE));
}

static void expect_flush(struct verbs_trial *t, const struct doomed *d)
{
	struct verbs_req * const *req;

	for (req = d->reqs; req < d->reqs + d->n; req++)
		verbs_flushed(t, *req);
	/* The tracker would see a second flush. */
	verbs_linger(t);
}

static void flush_requester(struct verbs_trial *t)
{
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
	struct doomed d = {};
	struct mishap m;

	prepare(t, &m, t->c->arg);
	doom_recvs(t, &d, VERBS_CLIENT);
	verbs_meet(t);
	m.send = verbs_add_send(t, &m.wr);
	doom_sends(t, &d, sink);
	post_flawed(t, &m, true);
	verbs_fails(t, m.send, flaws[m.flaw]);
	expect_flush(t, &d);
	verbs_meet(t);
	verbs_holds(t, sink, 0);
}

static void flush_responder(struct verbs_trial *t)
{
	struct doomed d = {};
	struct mishap m;

	prepare(t, &m, t->c->arg);
	doom_recvs(t, &d, VERBS_SERVER);
	verbs_meet(t);
	verbs_await(t, verbs_send(t, &m.wr));
	verbs_meet(t);
	expect_flush(t, &d);
}

static void flush_late(struct verbs_trial *t)
{
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
	struct doomed d = {};

	verbs_expect_errors(t);
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT))
		verbs_break(t);
	doom_recvs(t, &d, VERBS_CLIENT);
	doom_sends(t, &d, sink);
	verbs_post(t, &t->link->sq);
	expect_flush(t, &d);
	verbs_meet(t);
	verbs_holds(t, sink, 0);
}

/* A consumer goes on posting until it has noticed the error. */
static void flush_any(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < 3; i++)
		VERBS_MOVE(t, .len = LEN);
	verbs_expect_errors(t);
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT))
		verbs_break(t);
	/* On iWARP the server's own queue pair is closing by now, and may refuse its receives. */
	if (verbs_at(t, VERBS_SERVER))
		INIT_LIST_HEAD(&t->link->rq.built);
	verbs_launch(t);
	for (i = 0; i < t->nr_batched; i++)
		verbs_flushed(t, t->batch[i].send);
	t->nr_batched = 0;
}

static void invalidate_wrongly(struct verbs_trial *t)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, LEN, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, LEN, NULL, source);
	u32 key = verbs_share(t, VERBS_SERVER, t->arena.rkey[VERBS_SERVER] ^ 0x40000000);
	struct verbs_req *recv = verbs_recv(t, sink);

	verbs_expect_errors(t);
	verbs_meet(t);
	verbs_await(t, verbs_send(t, VERBS_WR(IB_WR_SEND_WITH_INV, .local = source, .word = key)));
	if (recv)
		verbs_within(t, verbs_over(recv) || krping_conn_broken(t->link->conn), t->grace);
	if (recv && verbs_succeeded(recv))
		verbs_blame(t, recv, "succeeded, although there is no such key to invalidate");
	verbs_meet(t);
}

/* The tracker fails the case if the second receive succeeds after the first has failed. */
static void after_wrong_invalidation(struct verbs_trial *t)
{
	u32 key = verbs_share(t, VERBS_SERVER, t->arena.rkey[VERBS_SERVER] ^ 0x40000000);
	struct verbs_req *second, *bad;
	struct verbs_wr wr;

	t->op = IB_WR_SEND;
	verbs_pair(t, LEN, &wr);
	second = verbs_recv(t, wr.remote);
	verbs_expect_errors(t);
	verbs_meet(t);
	verbs_add_send(t, VERBS_WR(IB_WR_SEND_WITH_INV, .local = wr.local, .word = key));
	verbs_add_send(t, &wr);
	verbs_try_post(t, &t->link->sq, &bad);
	verbs_await(t, second);
	verbs_meet(t);
}

const struct verbs_case verbs_error[] = {
#include "lib/cases/error.h"
	{}
};
