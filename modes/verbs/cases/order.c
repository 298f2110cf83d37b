// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* order.*: what one request may assume of those before it. */
#include "modes/verbs/verbs.h"

/* A race may be lost once by chance. */
#define ROUNDS		8
#define LONG_LEN	(12 * SZ_4K + 77)
#define TAIL_LEN	64

static void write_then_send(struct verbs_trial *t)
{
	enum ib_wr_opcode op = t->op;
	u32 i;

	for (i = 0; i < ROUNDS; i++) {
		t->op = IB_WR_RDMA_WRITE;
		VERBS_MOVE(t, .len = i % 2 ? LONG_LEN : 16, .unsignalled = i % 4 < 2);
		t->op = op;
		VERBS_MOVE(t, .len = 4, .flags = i % 3 ? 0 : IB_SEND_SOLICITED);
		verbs_finish(t);
	}
}

static void end_round(struct verbs_trial *t)
{
	verbs_meet(t);
	verbs_wipe(t);
}

static void write_then_read(struct verbs_trial *t)
{
	struct verbs_sgl *source, *middle, *sink;
	u32 i;

	for (i = 0; i < ROUNDS; i++) {
		source = verbs_source(t, VERBS_CLIENT, LONG_LEN, NULL);
		middle = verbs_sink(t, VERBS_SERVER, LONG_LEN, NULL, source);
		sink = verbs_sink(t, VERBS_CLIENT, LONG_LEN, NULL, source);
		verbs_meet(t);
		verbs_add_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .local = source, .remote = middle,
					   .unsignalled = true));
		verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_RDMA_READ, .local = sink,
							 .remote = middle, .len = TAIL_LEN,
							 .at = LONG_LEN - TAIL_LEN)));
		verbs_check_part(t, sink, LONG_LEN - TAIL_LEN, LONG_LEN, true);
		end_round(t);
	}
}

/* The fenced request sends on the last bytes that @fetch brings; too early, they are wrong. */
static void relay(struct verbs_trial *t, enum ib_wr_opcode fetch, u32 len, u32 tail, u32 fetches)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_SERVER, len, NULL);
	struct verbs_sgl *middle = verbs_sink(t, VERBS_CLIENT, len, NULL, source);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, len, NULL, source);
	u32 part = len / fetches, at;

	if (t->op == IB_WR_SEND)
		verbs_recv(t, sink);
	verbs_meet(t);
	for (at = 0; at < len; at += part)
		verbs_add_send(t, VERBS_WR(fetch, .local = middle, .remote = source, .at = at,
					   .len = part, .unsignalled = fetches > 1));
	/* A receive cannot be aimed, so a SEND takes all. */
	at = t->op == IB_WR_SEND ? 0 : len - tail;
	verbs_send(t, VERBS_WR(t->op, .local = middle, .remote = sink, .at = at, .len = len - at,
			       .flags = IB_SEND_FENCE));
	verbs_mark(t);
	verbs_check_part(t, sink, at, len, true);
	end_round(t);
}

static void fence(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < ROUNDS; i++)
		relay(t, IB_WR_RDMA_READ, 12 * SZ_4K, TAIL_LEN, 1 + i % 4);
}

static void fenced_reads(struct verbs_trial *t)
{
	u32 i;

	for (i = 1; i <= ROUNDS; i++) {
		VERBS_MOVE(t, .len = i * SZ_1K, .flags = IB_SEND_FENCE);
		/* The first has none before it. */
		if (i == 1)
			verbs_finish(t);
	}
}

static void fence_atomic(struct verbs_trial *t)
{
	u32 i;

	if (t->terms.swapped)
		verbs_skip(t, "the two ends differ in byte order");
	for (i = 0; i < ROUNDS; i++)
		relay(t, IB_WR_ATOMIC_FETCH_AND_ADD, sizeof(u64), sizeof(u64), 1);
}

/* As a storage target fetches a command's data: register, READ, invalidate, in one chain. */
static void read_and_invalidate(struct verbs_trial *t)
{
	bool by_hand = t->op == IB_WR_RDMA_READ;
	struct verbs_sgl *source, *sink = NULL;
	struct krping_mr *mr;
	struct verbs_req *last;
	u32 i;

	for (i = 0; i < ROUNDS; i++) {
		if (i)
			end_round(t);
		source = verbs_source(t, VERBS_SERVER, LONG_LEN, NULL);
		sink = verbs_sink(t, VERBS_CLIENT, LONG_LEN, NULL, source);
		mr = verbs_map(t, sink, LONG_LEN, verbs_sink_access(t));
		verbs_meet(t);
		verbs_add_send(t, VERBS_WR(IB_WR_REG_MR, .reg = mr ? &mr->reg : NULL,
					   .unsignalled = true));
		last = verbs_add_send(t, VERBS_WR(t->op, .local = sink, .remote = source,
						  .word = sink->sge[0].lkey,
						  .unsignalled = by_hand && i % 2));
		if (by_hand)
			last = verbs_add_send(t, VERBS_WR(IB_WR_LOCAL_INV, .word = sink->rkey,
							  .flags = IB_SEND_FENCE));
		verbs_post(t, &t->link->sq);
		verbs_succeeds(t, last);
		verbs_holds(t, sink, LONG_LEN);
	}
	verbs_key_is_dead(t, sink, by_hand ? "a LOCAL_INV" : "a READ_WITH_INV");
}

static void register_then_use(struct verbs_trial *t)
{
	struct verbs_req *send;
	struct krping_mr *mr;
	struct verbs_wr wr;
	u32 i;

	for (i = 0; i < ROUNDS; i++) {
		verbs_pair(t, i % 2 ? LONG_LEN : 16, &wr);
		mr = verbs_map(t, wr.local, wr.local->len, verbs_sink_access(t));
		verbs_meet(t);
		verbs_add_send(t, VERBS_WR(IB_WR_REG_MR, .reg = mr ? &mr->reg : NULL,
					   .unsignalled = i % 4 < 2));
		send = verbs_send(t, &wr);
		verbs_succeeds(t, send);
		verbs_mark(t);
		verbs_holds(t, verbs_sink_of(&wr), wr.local->len);
		end_round(t);
	}
}

/* As a storage target answers: WRITE the data, then end the key with the reply. */
static void write_then_invalidate(struct verbs_trial *t)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, LONG_LEN, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, LONG_LEN, NULL, source);
	u32 len = t->c->arg;
	struct verbs_req *recv;

	verbs_rekey(t, sink, LONG_LEN, IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE);
	recv = verbs_recv(t, verbs_sink(t, VERBS_SERVER, len, NULL, NULL));
	sink->rkey = verbs_share(t, VERBS_SERVER, sink->rkey);
	verbs_add_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .local = source, .remote = sink));
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND_WITH_INV, .local = source,
						 .len = len, .word = sink->rkey)));
	verbs_received(t, recv, IB_WR_SEND_WITH_INV, len, sink->rkey);
	verbs_holds(t, sink, LONG_LEN);
	verbs_key_is_dead(t, sink, "a SEND_WITH_INV");
}

static void reads_take_turns(struct verbs_trial *t)
{
	u32 i;

	verbs_open(t, &(struct verbs_setup){ .reads = 1 });
	for (i = 0; i < 2 * VERBS_BATCH; i++)
		VERBS_MOVE(t, .len = i % 3 ? 8 : 2 * SZ_4K);
}

/* READs that are answered and requests that are sent share the same path out. */
static void both_ways(struct verbs_trial *t)
{
	struct verbs_sgl *source[VERBS_SIDES], *sink[VERBS_SIDES];
	u32 part = LONG_LEN / VERBS_BATCH, side, i;

	verbs_mark(t);
	for (side = 0; side < VERBS_SIDES; side++) {
		source[side] = verbs_source(t, !side, LONG_LEN, NULL);
		sink[side] = verbs_sink(t, side, LONG_LEN, NULL, source[side]);
	}
	verbs_meet(t);
	for (i = 0; i < VERBS_BATCH; i++)
		verbs_send(t, VERBS_WR(IB_WR_RDMA_READ, .local = sink[t->side],
				       .remote = source[t->side], .at = i * part, .len = part));
	verbs_await_idle(t, &t->link->sq);
	verbs_holds(t, sink[t->side], VERBS_BATCH * part);
}

/* As rdma_rw and iSER do: the memory region has its next key before the last is invalidated. */
static void rebind(struct verbs_trial *t, struct krping_mr *mr, struct verbs_sgl *sgl, bool first)
{
	if (!first || t->c->arg)
		verbs_add_send(t, VERBS_WR(IB_WR_LOCAL_INV, .word = mr->ib->rkey,
					   .unsignalled = true));
	if (!krping_mr_bind(t->w, mr, t->arena.pages, sgl->slices[0].offset, sgl->len,
			    verbs_sink_access(t)))
		return;
	verbs_add_send(t, VERBS_WR(IB_WR_REG_MR, .reg = &mr->reg, .unsignalled = true));
	sgl->sge[0] = (struct ib_sge){ mr->ib->iova, sgl->len, mr->ib->lkey };
}

static void rebind_in_chain(struct verbs_trial *t)
{
	struct krping_mr *mr = krping_mr_alloc(t->w, t->s->pd, 2 * t->terms.page);
	struct verbs_wr wr;
	u32 i;

	for (i = 0; i < ROUNDS; i++) {
		verbs_pair(t, 300 + i, &wr);
		verbs_meet(t);
		if (verbs_at(t, VERBS_CLIENT))
			rebind(t, mr, wr.local, !i);
		verbs_succeeds(t, verbs_send(t, &wr));
		verbs_mark(t);
		verbs_holds(t, verbs_sink_of(&wr), wr.local->len);
		end_round(t);
	}
}

const struct verbs_case verbs_order[] = {
#include "lib/cases/order.h"
	{}
};
