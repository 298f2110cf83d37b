// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* error.*: what a bad request does, and what becomes of those behind it. */
#include "modes/verbs/verbs.h"

#define LEN		100
#define BEHIND		6
#define SMALL_DEPTH	8

/* What is wrong, in a case's @arg. */
enum flaw {
	WRONG_KEY,
	STALE_KEY,
	PAST_THE_END,
	OTHER_DOMAIN,
	READ_ONLY,
	SHORT_RECV,
	LONG_MESSAGE,		/* the same, found only in a later packet */
	WRONG_RKEY,
	FLAWS = 0xff,
};

#define AT_RECV		BIT(8)	/* the key is the receive's */
#define EXACT		BIT(9)	/* judge the status too */

static const char * const flaws[] = {
	[WRONG_KEY]	= "its key byte is wrong",
	[STALE_KEY]	= "its key was invalidated",
	[PAST_THE_END]	= "it ends a byte past its registration",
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

static void spoil_key(struct verbs_trial *t, struct verbs_cell *cell, enum flaw flaw)
{
	int access = krping_read_sink_access(t->s->path.ib, t->s->path.port);
	struct verbs_link *home = t->link;

	if (flaw == OTHER_DOMAIN)
		verbs_open(t, &(struct verbs_setup) {
			.pd = krping_pd_alloc(t->w, t->s->path.ib, false) });
	verbs_rekey(t, cell, cell->len - (flaw == PAST_THE_END),
		    flaw == READ_ONLY ? IB_ACCESS_REMOTE_READ : access);
	t->link = home;
	if (flaw == STALE_KEY)
		verbs_invalidate(t, cell);
	if (flaw == WRONG_KEY)
		cell->sge[0].lkey ^= 0x10;
}

/* Make the request ready, with its receive posted. */
static void prepare(struct verbs_trial *t, struct mishap *m, unsigned int arg)
{
	bool fetches = verbs_is(t->op, VERBS_FETCHING);
	enum flaw flaw = arg & FLAWS;
	bool too_long = flaw == SHORT_RECV || flaw == LONG_MESSAGE;
	u32 len = verbs_is(t->op, VERBS_ATOMIC) ? sizeof(u64) :
		  flaw == LONG_MESSAGE ? 2 * SZ_64K / 3 : LEN;
	struct verbs_cell *source = verbs_source(t, fetches, len, NULL);
	struct verbs_cell *sink = verbs_sink(t, !fetches, len - too_long, NULL, source);

	*m = (struct mishap){ flaw, too_long || (arg & AT_RECV), { .opcode = t->op } };
	m->wr.local = fetches ? sink : source;
	m->wr.remote = fetches ? source : sink;
	if (flaw == WRONG_RKEY)
		m->wr.remote->rkey ^= 0x10;
	else if (!too_long)
		spoil_key(t, m->at_recv ? m->wr.remote : m->wr.local, flaw);
	if (t->op == IB_WR_SEND)
		m->recv = verbs_recv(t, sink);
	verbs_expect_errors(t);
}

static void has_status(struct verbs_trial *t, struct verbs_req *req, enum ib_wc_status status)
{
	if (req && verbs_ok(t) && req->wc.status != status)
		verbs_blame(t, req, "should have completed with \"%s\", not \"%s\"",
			    ib_wc_status_msg(status), ib_wc_status_msg(req->wc.status));
}

static void judge_status(struct verbs_trial *t, const struct mishap *m)
{
	bool too_long = m->flaw == SHORT_RECV;

	if (m->at_recv) {
		has_status(t, m->recv, too_long ? IB_WC_LOC_LEN_ERR : IB_WC_LOC_PROT_ERR);
		/* If both ends are wrong, always tell of the same one. */
		verbs_meet(t);
		has_status(t, m->send, too_long ? IB_WC_REM_INV_REQ_ERR : IB_WC_REM_OP_ERR);
	} else {
		has_status(t, m->send, m->flaw == WRONG_RKEY ? IB_WC_REM_ACCESS_ERR :
				       IB_WC_LOC_PROT_ERR);
	}
}

static void judge(struct verbs_trial *t, const struct mishap *m)
{
	struct verbs_cell *sink = verbs_sink_of(&m->wr);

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
	if (m->flaw < SHORT_RECV)
		verbs_check_part(t, sink, m->flaw == PAST_THE_END ? sink->len - 1 : 0, sink->len,
				 false);
}

static void bad_request(struct verbs_trial *t)
{
	struct mishap m;

	if ((t->c->arg & EXACT) && t->terms.iwarp)
		verbs_skip(t, "iWARP may report an error by a Terminate or an event instead");
	prepare(t, &m, t->c->arg);
	verbs_meet(t);
	m.send = verbs_send(t, &m.wr);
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
	m.send = verbs_send(t, &m.wr);
	judge(t, &m);
}

/* Requests that a case expects to see flushed. */
struct doomed {
	struct verbs_req *reqs[2 * BEHIND];
	u32 n;
};

static void doom_recvs(struct verbs_trial *t, struct doomed *d, enum verbs_side side)
{
	struct verbs_cell *sink = verbs_sink(t, side, LEN, NULL, NULL);
	u32 i;

	for (i = 0; i < BEHIND; i++)
		d->reqs[d->n++] = verbs_recv(t, sink);
}

/* They are fenced, since on iWARP they would otherwise succeed before a READ has failed. */
static void doom_sends(struct verbs_trial *t, struct doomed *d, struct verbs_cell *sink)
{
	struct verbs_cell *source = verbs_source(t, VERBS_CLIENT, sink->len, NULL);
	u32 i;

	for (i = 0; i < BEHIND; i++)
		d->reqs[d->n++] = verbs_add_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .local = source,
							     .remote = sink, .unsignalled = i % 3,
							     .flags = IB_SEND_FENCE));
}

static void expect_flush(struct verbs_trial *t, const struct doomed *d)
{
	struct verbs_req * const *req;

	for (req = d->reqs; req < d->reqs + d->n; req++) {
		if (!*req)
			continue;
		if (!verbs_within(t, verbs_over(*req), t->grace) || (*req)->state == VERBS_IMPLIED)
			verbs_blame(t, *req, "was not flushed after the error");
		has_status(t, *req, IB_WC_WR_FLUSH_ERR);
	}
	/* The ledger would see a second flush. */
	verbs_linger(t);
}

static void flush_requester(struct verbs_trial *t)
{
	struct verbs_cell *sink = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
	struct doomed d = {};
	struct mishap m;

	prepare(t, &m, t->c->arg);
	doom_recvs(t, &d, VERBS_CLIENT);
	verbs_meet(t);
	m.send = verbs_add_send(t, &m.wr);
	doom_sends(t, &d, sink);
	verbs_post(t, &t->link->sq);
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
	struct verbs_cell *sink = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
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

static void no_receive(struct verbs_trial *t)
{
	struct verbs_cell *source, *sink;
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
		has_status(t, send, IB_WC_RNR_RETRY_EXC_ERR);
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
	struct verbs_cell *source = verbs_source(t, VERBS_CLIENT, len, NULL);
	struct verbs_cell *sink = verbs_sink(t, VERBS_SERVER, len, NULL, source);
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

/* All that is behind the message is sent again with it, and must still run only once. */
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

/* A cell at @side with one segment more than the queue pair there says that it takes. */
static struct verbs_layout one_too_many(struct verbs_trial *t, enum verbs_side side)
{
	u64 most = 0;

	if (verbs_at(t, side))
		most = side == VERBS_CLIENT ? t->link->conn->cap.max_send_sge :
					      t->link->conn->cap.max_recv_sge;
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
	struct verbs_cell *many = verbs_source(t, VERBS_CLIENT, LEN, &layout);
	struct verbs_cell *spare = verbs_sink(t, VERBS_SERVER, LEN, NULL, many);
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
	struct verbs_cell *many = verbs_sink(t, VERBS_SERVER, LEN, &layout, NULL);
	struct verbs_cell *spare = verbs_sink(t, VERBS_SERVER, LEN, NULL, NULL);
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
	verbs_expect_errors(t);
	verbs_meet(t);
	for (i = 0; i < 4 * VERBS_DEPTH; i++) {
		req = side == VERBS_CLIENT ? verbs_add_send(t, &wr) :
					     verbs_add_recv(t, queue, side, wr.remote);
		last = i < SMALL_DEPTH ? req : last;
	}
	verbs_try_post(t, queue, &bad);
	if (last && last->state == VERBS_UNPOSTED)
		verbs_fail(t, "a queue of depth %u took fewer requests", SMALL_DEPTH);
	if (side == VERBS_SERVER && verbs_at(t, side))
		krping_conn_flush(t->link->conn);
	verbs_await_idle(t, queue);
}

#define SOURCES		(VERBS_SEND | VERBS_WRITE)
#define ADD		VERBS_OP(ATOMIC_FETCH_AND_ADD)

const struct verbs_case verbs_error[] = {
	{ "error.short_recv.small", "A receive that is too small fails, and is not overrun.",
	  bad_request, .arg = SHORT_RECV },
	{ "error.short_recv.large", "A receive that is too small fails, also late in a message.",
	  bad_request, .arg = LONG_MESSAGE },
	{ "error.lkey.wrong", "A request with a wrong local key fails, and moves nothing.",
	  bad_request, VERBS_BASIC | ADD, .arg = WRONG_KEY },
	{ "error.lkey.stale", "A request with an invalidated local key fails, and moves nothing.",
	  bad_request, VERBS_BASIC, .arg = STALE_KEY },
	{ "error.lkey.bounds", "A request fails if its segment leaves its registration.",
	  bad_request, VERBS_BASIC, .arg = PAST_THE_END },
	{ "error.lkey.domain", "A request fails if its local key is of another protection domain.",
	  bad_request, VERBS_BASIC, .arg = OTHER_DOMAIN },
	{ "error.lkey.read_only", "Nothing is fetched into memory that is registered read-only.",
	  bad_request, VERBS_READ | ADD, .arg = READ_ONLY },
	{ "error.recv_key.wrong", "A receive with a wrong key fails, and takes no data.",
	  bad_request, .arg = AT_RECV | WRONG_KEY },
	{ "error.recv_key.stale", "A receive with an invalidated key fails, and takes no data.",
	  bad_request, .arg = AT_RECV | STALE_KEY },
	{ "error.recv_key.bounds", "A receive fails if a message would leave its registration.",
	  bad_request, .arg = AT_RECV | PAST_THE_END },
	{ "error.recv_key.domain", "A receive fails if its key is of another protection domain.",
	  bad_request, .arg = AT_RECV | OTHER_DOMAIN },
	{ "error.recv_key.read_only",
	  "Nothing is received into memory that is registered read-only.",
	  bad_request, .arg = AT_RECV | READ_ONLY },
	{ "error.status.short_recv",
	  "A receive that is too small is a local length error, and an invalid request to its sender.",
	  bad_request, .arg = EXACT | SHORT_RECV },
	{ "error.status.lkey", "A wrong local key is a local protection error.", bad_request,
	  VERBS_BASIC, .arg = EXACT | WRONG_KEY },
	{ "error.status.recv_key",
	  "A receive's wrong key is a local protection error, and an operation error to its sender.",
	  bad_request, .arg = EXACT | AT_RECV | WRONG_KEY },
	{ "error.status.rkey", "A wrong remote key is a remote access error.", bad_request,
	  VERBS_WRITE | VERBS_READ | ADD, .arg = EXACT | WRONG_RKEY },
	{ "error.unsignalled", "A request that fails gives a completion, signalled or not.",
	  unsignalled, VERBS_BASIC },
	{ "error.no_recv",
	  "A message that finds no receive and may not be retried is never just lost.",
	  no_receive, VERBS_SEND | VERBS_OP(RDMA_WRITE_WITH_IMM), .bare = true },
	{ "error.late_recv", "A message is retried until a receive is posted, and arrives once.",
	  late_receive, VERBS_SEND | VERBS_IMM },
	{ "error.late_chain", "The requests behind a message that is retried are not harmed.",
	  late_chain, VERBS_BASIC },
	{ "error.segments.sq", "A request with too many segments is refused, and harms nothing.",
	  too_many_to_send, SOURCES },
	{ "error.segments.rq", "A receive with too many segments is refused, and harms nothing.",
	  too_many_to_receive },
	{ "error.chain.sq",
	  "Of a chain, what is before a refused request runs, and the rest does not.",
	  too_many_to_send, SOURCES, .arg = true },
	{ "error.chain.rq", "Of a chain, only the receives before a refused one are posted.",
	  too_many_to_receive, .arg = true },
	{ "error.full.sq", "A full send queue refuses a request, and loses none.", full_queue,
	  .bare = true, .arg = VERBS_CLIENT },
	{ "error.full.rq", "A full receive queue refuses a receive, and loses none.", full_queue,
	  .bare = true, .arg = VERBS_SERVER },
	{ "error.flush.lkey", "After a local error, every outstanding request is flushed once.",
	  flush_requester, VERBS_SEND | VERBS_READ, .arg = WRONG_KEY },
	{ "error.flush.rkey", "After a remote error, every outstanding request is flushed once.",
	  flush_requester, VERBS_READ, .arg = WRONG_RKEY },
	{ "error.flush.short_recv", "After a receive has failed, every other one is flushed once.",
	  flush_responder, .arg = SHORT_RECV },
	{ "error.flush.target",
	  "When a queue pair refuses an access, its receives are flushed once.",
	  flush_responder, VERBS_WRITE | VERBS_READ, .arg = WRONG_RKEY },
	{ "error.flush.late", "What is posted to a queue pair in the error state is flushed once.",
	  flush_late },
	{}
};
