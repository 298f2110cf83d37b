// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A buffer for one transfer at a time, under every mem_mode=. */
#include "modes/common/payload.h"

/* How far a window moves. Both ends must agree, whatever their page sizes. */
#define WINDOW_SLACK	SZ_4K
/* A DMA key needs contiguous memory, and blocks over 1 MiB are often not to be had. */
#define CONTIGUOUS_MOST	(SZ_1M - SZ_128K)

static bool may_use_dma_keys(const struct krping_opts *opts)
{
	return opts->mem_mode == KRPING_MEM_DMA || opts->local_dma_lkey || opts->ud;
}

static bool per_transfer(const struct krping_opts *opts)
{
	return opts->mem_mode == KRPING_MEM_REG || opts->mem_mode == KRPING_MEM_MW;
}

/* Part of the tune of a test that has payloads. By default keys last for one transfer. */
int krping_payload_tune(struct krping_opts *opts, const u32 *limits, struct seq_buf *why)
{
	bool invalidates = limits[KRPING_LIMIT_LOCAL_INV];
	int err = krping_needs_fast_reg(limits, why);

	if (!opts->mem_mode)
		opts->mem_mode = invalidates ? KRPING_MEM_REG : KRPING_MEM_MR;
	if (err || !per_transfer(opts))
		return err;
	return krping_needs(invalidates, "LOCAL_INV; mem_mode=mr needs none", why);
}

/* The longest payload. It is the same at both ends, so they cut a message alike. */
u32 krping_payload_most(const struct krping_opts *opts, const u32 *limits)
{
	u32 most = limits[KRPING_LIMIT_MR_BYTES];

	if (opts->mem_mode == KRPING_MEM_MW)
		most -= WINDOW_SLACK;
	if (!may_use_dma_keys(opts))
		return most;
	/* The payload shares its one mapping with a page and the guard bytes. */
	if (limits[KRPING_LIMIT_MAP_BYTES] < SZ_1M)
		return min(most, limits[KRPING_LIMIT_MAP_BYTES] / 2);
	return min_t(u32, most, CONTIGUOUS_MOST);
}

/* The payload starts in the second page, so that a full one fits one registration. */
u64 krping_payload_cost(u32 len)
{
	return PAGE_SIZE + WINDOW_SLACK + len + KRPING_GUARD_BYTES;
}

static int access_for(const struct krping_session *s, unsigned int uses)
{
	int access = 0;

	if (uses & KRPING_OUR_SINK)
		access |= krping_read_sink_access(s->path.ib, s->path.port);
	if (uses & KRPING_PEER_READS)
		access |= IB_ACCESS_REMOTE_READ;
	if (uses & KRPING_PEER_WRITES)
		access |= IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
	return access;
}

/* A key that will be invalidated, or that iWARP sends to the peer, must be a registered one. */
static bool by_dma_key(const struct krping_session *s, unsigned int use)
{
	if (use == KRPING_OUR_SOURCE)
		return s->opts.local_dma_lkey;
	if (use == KRPING_OUR_SINK)
		return s->opts.local_dma_lkey && !s->opts.read_inv &&
		       !rdma_protocol_iwarp(s->path.ib, s->path.port);
	return s->opts.mem_mode == KRPING_MEM_DMA && !s->opts.server_inv &&
	       (s->pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY);
}

/* @uses holds all that it will be opened for. */
int krping_payload_init(struct krping_payload *payload, struct krping_session *s, u32 len,
			unsigned int uses)
{
	u32 span = len + (s->opts.mem_mode == KRPING_MEM_MW ? WINDOW_SLACK : 0);
	struct krping_worker *w = &s->worker;

	/* Not the peer's guard, or an overrun that copies that would pass. */
	*payload = (struct krping_payload) {
		.s = s, .uses = uses, .slice = { NULL, PAGE_SIZE, len, 0xa0 | uses }
	};
	payload->slice.buf = krping_buf_alloc(w, s->path.ib, krping_payload_cost(len),
					      may_use_dma_keys(&s->opts) ? KRPING_CONTIGUOUS :
									   KRPING_SCATTERED);
	payload->mr[0] = krping_mr_alloc(w, s->pd, span);
	if (per_transfer(&s->opts))
		payload->mr[1] = krping_mr_alloc(w, s->pd, span);
	if (!krping_error(w))
		krping_slice_set_guards(&payload->slice);
	return krping_error(w);
}

/* Make the next payload no longer than the first, and for other @uses. Its key must have ended. */
void krping_payload_resize(struct krping_payload *payload, u32 len, unsigned int uses)
{
	bool changed = len != payload->slice.len;

	payload->slice.len = len;
	payload->uses = uses;
	if (changed && payload->s->opts.validate)
		krping_slice_set_guards(&payload->slice);
}

/* With mem_mode=mw, take a fresh sub-range for the next payload. */
void krping_payload_move(struct krping_payload *payload, u64 random)
{
	if (payload->s->opts.mem_mode != KRPING_MEM_MW)
		return;
	payload->slice.offset = PAGE_SIZE + (random & (WINDOW_SLACK - 1));
	krping_slice_set_guards(&payload->slice);
}

/*
 * Add to @chain what ends the access that was opened, if keys last for one transfer. A WRITE
 * from the payload must have completed: until then a card may read it again, to retransmit.
 */
void krping_payload_close(struct krping_payload *payload, struct krping_chain *chain)
{
	if (payload->mr[1] && payload->mr[0]->bound)
		krping_chain_add(chain, krping_mr_unbind(payload->mr[0]));
}

/*
 * Add to @chain what makes the keys of @payload good for one @use. The
 * chain of the last open must have run, and the last transfer must be over.
 */
int krping_payload_open(struct krping_payload *payload, unsigned int use,
			struct krping_chain *chain)
{
	struct krping_session *s = payload->s;
	struct krping_slice *slice = &payload->slice;
	struct ib_send_wr *reg;

	krping_payload_close(payload, chain);
	if (by_dma_key(s, use)) {
		krping_slice_use_dma_key(slice, s->pd);
		payload->sge = krping_slice_sge(slice, slice->len);
		return 0;
	}
	if (payload->mr[1])
		swap(payload->mr[0], payload->mr[1]);
	if (!payload->mr[0]->bound) {
		reg = krping_mr_bind(&s->worker, payload->mr[0], slice->buf, slice->offset,
				     slice->len,
				     access_for(s, payload->mr[1] ? use : payload->uses));
		if (!reg)
			return krping_error(&s->worker);
		krping_chain_add(chain, reg);
	}
	krping_slice_use_mr(slice, payload->mr[0]);
	payload->sge = krping_slice_sge(slice, slice->len);
	return 0;
}

/* A SEND_WITH_INV or a READ_WITH_INV has ended its key. */
void krping_payload_invalidated(struct krping_payload *payload)
{
	payload->mr[0]->bound = false;
}
