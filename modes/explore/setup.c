// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What all programs of a session share: the terms, the memory, and the keys that cover it. */
#include "modes/explore/explore.h"

/* Ends that would plan a program differently cannot run it together. */
#define MODEL_VERSION	2
#define WISHED_INLINE	512

enum {
	TERM_VERSION,
	TERM_BIG_ENDIAN,
	TERM_ADDR,
	TERM_RKEY,
	TERM_FOREIGN_RKEY,
	TERM_SPARE_RKEY,
	TERM_RISKY,		/* of the rest, the lesser counts */
	TERM_LOCAL_INV,
	TERM_SEND_SGE,
	TERM_RECV_SGE,
	TERM_SRQ_SGE,
	TERM_INLINE,
	TERMS,
};

static struct krping_buf *buf_at(struct explore_memory *memory, u32 *offset)
{
	struct explorer *x = container_of(memory, struct explorer, memory);

	if (!explore_is_flat(*offset))
		return x->pages;
	*offset -= EXPLORE_PAGES_BYTES;
	return x->flat;
}

static u8 *take(struct explore_memory *memory, u32 offset, u32 len)
{
	struct krping_buf *buf = buf_at(memory, &offset);

	return krping_buf_sync_for_cpu(buf, offset, len);
}

static void give_back(struct explore_memory *memory, u32 offset, u32 len)
{
	struct krping_buf *buf = buf_at(memory, &offset);

	krping_buf_sync_for_device(buf, offset, len);
}

static int access_of(const struct explorer *x, enum explore_base base)
{
	int atomic = x->s->limits[KRPING_LIMIT_ATOMICS] ? IB_ACCESS_REMOTE_ATOMIC : 0;

	if (base == EXPLORE_BASE_READ_ONLY)
		return 0;
	if (base == EXPLORE_BASE_LOCAL || base == EXPLORE_BASE_FOREIGN_LOCAL)
		return krping_read_sink_access(x->s->path.ib, x->s->path.port);
	return IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | atomic;
}

/* Register the keys from @first to before @last, through a connection that is then closed. */
static int register_bases(struct explorer *x, struct ib_pd *pd, u32 first, u32 last, u64 *inlined)
{
	struct krping_plan plan = { { 1, 1, 1, 1, WISHED_INLINE }, .pd = pd };
	u32 bytes = x->m->terms.pages_bytes, i;
	struct krping_scope scope;
	struct krping_conn *conn;

	for (i = first; pd && i < last; i++) {
		x->bases[i] = krping_mr_alloc(x->w, pd, bytes);
		if (x->bases[i])
			krping_mr_bind(x->w, x->bases[i], x->pages, 0, bytes, access_of(x, i));
	}
	scope = krping_scope(x->w);
	conn = krping_connect(x->s, &plan);
	for (i = first; i < last && !krping_error(x->w); i++)
		krping_post_wait(conn, &x->bases[i]->reg.wr, "a key to be registered");
	if (krping_error(x->w))
		return krping_error(x->w);
	*inlined = conn->max_inline;
	krping_conn_expect(conn, KRPING_MAY_CLOSE);
	if (!krping_sync(x->s, "the peer's keys"))
		krping_release(x->w, scope);
	return krping_error(x->w);
}

static u32 ops_of(const u32 *limits, bool local_inv, bool same_order)
{
	u32 ops = BIT(EXPLORE_OPS) - 1;

	if (!limits[KRPING_LIMIT_IMM])
		ops &= ~(EXPLORE_OP(IMM_SEND) | EXPLORE_OP(IMM_WRITE));
	if (!limits[KRPING_LIMIT_ATOMICS] || !same_order)
		ops &= ~EXPLORE_ATOMICS;
	if (!limits[KRPING_LIMIT_READ_INV])
		ops &= ~EXPLORE_OP(INV_READ);
	if (!local_inv)
		ops &= ~EXPLORE_OP(LOCAL_INV);
	return ops;
}

static u32 sges(u64 most)
{
	return clamp_t(u64, most, 1, EXPLORE_SGE);
}

static int agree(struct explorer *x, u64 inlined)
{
	struct krping_session *s = x->s;
	const struct ib_device_attr *attr = &s->path.ib->attrs;
	struct explore_terms *terms = &x->m->terms;
	u64 theirs[TERMS], mine[TERMS] = {
		[TERM_VERSION]		= MODEL_VERSION,
		[TERM_BIG_ENDIAN]	= IS_ENABLED(CONFIG_CPU_BIG_ENDIAN),
		[TERM_ADDR]		= x->bases[EXPLORE_BASE_REMOTE]->ib->iova,
		[TERM_RKEY]		= x->bases[EXPLORE_BASE_REMOTE]->ib->rkey,
		[TERM_FOREIGN_RKEY]	= x->bases[EXPLORE_BASE_FOREIGN_REMOTE]->ib->rkey,
		[TERM_SPARE_RKEY]	= x->bases[EXPLORE_BASE_FOREIGN_SPARE]->ib->rkey,
		[TERM_RISKY]		= s->run->opts.risky,
		[TERM_LOCAL_INV]	= s->limits[KRPING_LIMIT_LOCAL_INV],
		[TERM_SEND_SGE]		= attr->max_send_sge,
		[TERM_RECV_SGE]		= attr->max_recv_sge,
		[TERM_SRQ_SGE]		= s->limits[KRPING_LIMIT_SRQ_SGE],
		[TERM_INLINE]		= inlined,
	};
	int err = krping_exchange(s, mine, theirs, TERMS, "the terms of the programs"), i;

	if (err)
		return err;
	if (theirs[TERM_VERSION] != MODEL_VERSION)
		return krping_fail(x->w, -EOPNOTSUPP, "the peer's release has another model");
	for (i = TERM_RISKY; i < TERMS; i++)
		mine[i] = min(mine[i], theirs[i]);
	x->peer_addr = theirs[TERM_ADDR];
	x->peer_rkey = theirs[TERM_RKEY];
	x->peer_foreign_rkey = theirs[TERM_FOREIGN_RKEY];
	x->peer_spare_rkey = theirs[TERM_SPARE_RKEY];
	terms->ops = ops_of(s->limits, mine[TERM_LOCAL_INV],
			    mine[TERM_BIG_ENDIAN] == theirs[TERM_BIG_ENDIAN]);
	terms->risky = mine[TERM_RISKY];
	terms->send_sge = sges(mine[TERM_SEND_SGE]);
	terms->recv_sge = sges(mine[TERM_RECV_SGE]);
	terms->read_sge = min(sges(s->limits[KRPING_LIMIT_READ_SGE]), terms->send_sge);
	if (s->limits[KRPING_LIMIT_SRQ_DEPTH] >= EXPLORE_SRQ_DEPTH)
		terms->srq_sge = sges(mine[TERM_SRQ_SGE]);
	terms->max_inline = mine[TERM_INLINE];
	return 0;
}

/* Returns NULL if the session has failed. */
struct explorer *explore_setup(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	struct explorer *x = krping_alloc(w, sizeof(*x));
	struct explore_model *m = krping_alloc(w, sizeof(*m));
	u64 inlined = 0;

	if (!m)
		return NULL;
	x->s = s;
	x->w = w;
	x->m = m;
	spin_lock_init(&x->posting);
	x->memory = (struct explore_memory){ take, give_back };
	m->memory = &x->memory;
	m->end = s->client ? EXPLORE_CLIENT : EXPLORE_SERVER;
	m->terms = (struct explore_terms) {
		.depth		= s->limits[KRPING_LIMIT_DEPTH],
		.reads		= s->limits[KRPING_LIMIT_READS],
		.mtu		= s->limits[KRPING_LIMIT_MTU],
		.pages_bytes	= min_t(u32, s->limits[KRPING_LIMIT_MR_BYTES], EXPLORE_PAGES_BYTES),
		.srq_depth	= s->limits[KRPING_LIMIT_SRQ_DEPTH],
		.iwarp		= rdma_protocol_iwarp(s->path.ib, s->path.port),
		.roce		= rdma_protocol_roce(s->path.ib, s->path.port),
		.internal	= krping_path_is_internal(s),
		.datagrams	= s->limits[KRPING_LIMIT_UD] && s->limits[KRPING_LIMIT_MTU],
	};
	/* Spinning would find the completions whose events a driver loses. */
	if (!s->opts.poll)
		krping_set_wait_policy(w, KRPING_SLEEPING);
	x->watch = krping_watch_create(s);
	x->pages = krping_buf_alloc(w, s->path.ib, m->terms.pages_bytes, KRPING_SCATTERED);
	x->flat = krping_buf_alloc(w, s->path.ib, EXPLORE_FLAT_BYTES, KRPING_CONTIGUOUS);
	if (krping_error(w) ||
	    register_bases(x, s->pd, 0, EXPLORE_BASE_FOREIGN_LOCAL, &inlined) ||
	    register_bases(x, krping_pd_alloc(w, s->path.ib, false), EXPLORE_BASE_FOREIGN_LOCAL,
			   EXPLORE_BASES, &inlined) ||
	    agree(x, inlined))
		return NULL;
	return x;
}
