// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Transfers by the case's operation, with every byte and every completion checked. They
 * are gathered into batches, each posted as one chain between two meetings.
 */
#include <linux/swab.h>

#include "modes/verbs/verbs.h"

#define MARK_LEN	8

/* A key that is there only to be registered or invalidated. */
static void add_spare_key(struct verbs_trial *t, struct verbs_transfer *x, enum verbs_side side)
{
	if (verbs_at(t, side))
		x->mr = verbs_map_range(t, 0, VERBS_GAP, IB_ACCESS_REMOTE_READ);
	if (x->mr)
		x->word = x->mr->ib->rkey;
	if (x->opcode != IB_WR_REG_MR)
		verbs_register(t, x->mr);
}

/* An atomic that changes its target makes this of its complement; run twice, it does not. */
static u64 new_value(const struct verbs_transfer *x)
{
	struct krping_pattern pattern = verbs_pattern(x->remote);
	u64 value;

	krping_pattern_fill(&pattern, &value, pattern.origin, sizeof(value));
	return value;
}

static void add_sgls(struct verbs_trial *t, struct verbs_transfer *x)
{
	const struct verbs_move *how = &x->how;

	if (how->changes) {
		x->remote = verbs_source(t, VERBS_SERVER, how->len, &how->remote);
		verbs_poison(t, x->remote);
		x->local = verbs_sink(t, VERBS_CLIENT, how->len, &how->local, NULL);
		verbs_poke(t, x->local, 0, new_value(x));
	} else if (verbs_is(x->opcode, VERBS_FETCHING)) {
		x->remote = verbs_source(t, VERBS_SERVER, how->len, &how->remote);
		x->local = verbs_sink(t, VERBS_CLIENT, how->len, &how->local, x->remote);
	} else {
		x->local = verbs_source(t, VERBS_CLIENT, how->len, &how->local);
		x->remote = verbs_sink(t, VERBS_SERVER, how->len + how->slack, &how->remote,
				       x->local);
	}
}

static struct verbs_transfer *stage(struct verbs_trial *t, enum ib_wr_opcode opcode,
				    const struct verbs_move *how)
{
	struct verbs_transfer *x = &t->batch[t->nr_batched++];

	*x = (struct verbs_transfer){ opcode, *how, .word = verbs_random(t, U32_MAX) };
	add_sgls(t, x);
	if (opcode == IB_WR_SEND_WITH_INV) {
		add_spare_key(t, x, VERBS_SERVER);
	} else if (opcode == IB_WR_RDMA_READ_WITH_INV) {
		x->mr = verbs_rekey(t, x->local, how->len, verbs_sink_access(t));
		x->word = x->local->sge[0].lkey;
	} else if (!verbs_is(opcode, VERBS_MOVING)) {
		add_spare_key(t, x, VERBS_CLIENT);
	}
	if (verbs_is(opcode, VERBS_RECEIVED))
		x->recv = verbs_add_recv(t, &t->link->rq, VERBS_SERVER,
					 verbs_is(opcode, VERBS_SENDS) ? x->remote : NULL);
	return x;
}

static bool fits(const struct verbs_trial *t, const struct verbs_move *how)
{
	u32 len = how->len + 4 * VERBS_GAP;	/* with the mark */

	return t->nr_batched < VERBS_BATCH && verbs_fits(t, VERBS_CLIENT, len, &how->local) &&
	       verbs_fits(t, VERBS_SERVER, len + how->slack, &how->remote);
}

/* Add a transfer to the batch, which is run first if it is full. */
struct verbs_transfer *verbs_move(struct verbs_trial *t, const struct verbs_move *wanted)
{
	struct verbs_move how = *wanted;

	if (!verbs_is(t->op, VERBS_MOVING))
		how = (struct verbs_move){ .unsignalled = how.unsignalled };
	if (verbs_is(t->op, VERBS_ATOMIC))
		how.len = sizeof(u64);
	how.changes &= verbs_is(t->op, VERBS_ATOMIC) && !t->terms.swapped;
	how.local.dma = t->dma;
	how.remote.dma = t->dma && verbs_is(t->op, VERBS_SENDS);
	if (!fits(t, &how))
		verbs_finish(t);
	return stage(t, t->op, &how);
}

/* A WRITE is known to be in place, and an unsignalled request to be over, only by a later SEND. */
static void add_mark(struct verbs_trial *t)
{
	const struct verbs_transfer *last = &t->batch[t->nr_batched - 1];

	if (last->how.unsignalled || last->how.changes || last->opcode == IB_WR_RDMA_WRITE)
		stage(t, IB_WR_SEND, &(struct verbs_move) {
			.len	= MARK_LEN,
			.flags	= verbs_is(last->opcode, VERBS_FETCHING) ? IB_SEND_FENCE : 0,
		});
}

static struct verbs_req *add_request(struct verbs_trial *t, const struct verbs_transfer *x)
{
	/* With operands of 0, an atomic only fetches. */
	struct verbs_wr wr = {
		x->opcode, .flags = x->how.flags, .unsignalled = x->how.unsignalled,
		.local = x->local, .remote = x->remote, .word = x->word,
	};

	if (x->mr && x->opcode == IB_WR_REG_MR)
		wr.reg = &x->mr->reg;
	if (x->how.changes) {
		wr.swap = new_value(x);
		wr.compare_add = x->opcode == IB_WR_ATOMIC_CMP_AND_SWP ? ~wr.swap :
									 wr.swap - ~wr.swap;
	}
	return verbs_add_send(t, &wr);
}

/* Make ready at both ends, and post the batch. */
void verbs_launch(struct verbs_trial *t)
{
	u64 words[VERBS_BATCH] = {};
	struct verbs_transfer *x;
	u32 i;

	for (i = 0; i < t->nr_batched; i++)
		words[i] = t->batch[i].word;
	add_mark(t);
	verbs_post(t, &t->link->rq);
	verbs_swap(t, words, ARRAY_SIZE(words));
	for (i = 0, x = t->batch; i < t->nr_batched; i++, x++) {
		if (x->opcode == IB_WR_SEND_WITH_INV && t->side == VERBS_CLIENT)
			x->word = words[i];
		x->send = add_request(t, x);
	}
	verbs_post(t, &t->link->sq);
	/* Inline data has been copied by now, so its buffer is free. */
	for (x = t->batch; x < t->batch + t->nr_batched; x++)
		if (x->how.flags & IB_SEND_INLINE)
			verbs_poison(t, x->local);
}

static void check_data(struct verbs_trial *t, struct verbs_transfer *x)
{
	if (x->how.changes) {
		if (verbs_at(t, VERBS_CLIENT) && verbs_peek(t, x->local, 0) != ~new_value(x))
			krping_fail(t->w, -EBADMSG, "an atomic returned 0x%016llx, not 0x%016llx",
				    verbs_peek(t, x->local, 0), ~new_value(x));
		verbs_holds(t, x->remote, x->how.len);
		return;
	}
	/* An atomic returns a number, not bytes. */
	if (verbs_is(x->opcode, VERBS_ATOMIC) && t->terms.swapped)
		verbs_poke(t, x->local, 0, swab64(verbs_peek(t, x->local, 0)));
	verbs_holds(t, verbs_is(x->opcode, VERBS_FETCHING) ? x->local : x->remote, x->how.len);
}

/* Wait for the batch and check it. Data is looked at as soon as a completion vouches for it. */
void verbs_land(struct verbs_trial *t)
{
	struct verbs_transfer *x, *unchecked = t->batch;

	for (x = t->batch; x < t->batch + t->nr_batched; x++) {
		if (x->recv)
			verbs_received(t, x->recv, x->opcode, x->how.len, x->word);
		else if (x->send && x->send->signalled)
			verbs_succeeds(t, x->send);
		else
			continue;
		while (unchecked <= x)
			check_data(t, unchecked++);
	}
	verbs_meet(t);
	verbs_wipe(t);
	t->nr_batched = 0;
}

/* Run what is in the batch. This is the end of all SGLs, a case's own too. */
void verbs_finish(struct verbs_trial *t)
{
	if (!t->nr_batched)
		return;
	verbs_launch(t);
	verbs_land(t);
}

/*
 * For a case that posts for itself: fill in @wr with the case's operation and two new
 * SGLs of @len bytes. Returns the receive that it needs, which has been posted.
 */
struct verbs_req *verbs_pair(struct verbs_trial *t, u32 len, struct verbs_wr *wr)
{
	struct verbs_transfer x = { t->op, { .len = len } };

	add_sgls(t, &x);
	*wr = (struct verbs_wr){ .opcode = t->op, .local = x.local, .remote = x.remote };
	return verbs_is(t->op, VERBS_SENDS) ? verbs_recv(t, x.remote) : NULL;
}

/* Returns at the server when all that the client has posted has taken effect there. */
void verbs_mark(struct verbs_trial *t)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, MARK_LEN, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, MARK_LEN, NULL, source);
	struct verbs_req *recv = verbs_recv(t, sink);

	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND, .local = source,
						 .flags = IB_SEND_FENCE)));
	verbs_received(t, recv, IB_WR_SEND, MARK_LEN, 0);
	verbs_holds(t, sink, MARK_LEN);
}

/* The same with an empty message, for a case that would run out of SGLs. */
void verbs_fence(struct verbs_trial *t)
{
	struct verbs_req *recv = verbs_add_recv(t, &t->link->rq, VERBS_SERVER, NULL);

	verbs_post(t, &t->link->rq);
	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_SEND, .flags = IB_SEND_FENCE)));
	verbs_received(t, recv, IB_WR_SEND, 0, 0);
}
