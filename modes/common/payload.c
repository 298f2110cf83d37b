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

/* Part of the tune of a test that has regions. By default keys last for one transfer. */
int krping_region_tune(struct krping_opts *opts, const u32 *limits, struct krping_text *why)
{
	bool invalidates = limits[KRPING_LIMIT_LOCAL_INV];
	int err = krping_needs_fast_reg(limits, why);

	if (!opts->mem_mode)
		opts->mem_mode = invalidates ? KRPING_MEM_REG : KRPING_MEM_MR;
	if (err || !per_transfer(opts))
		return err;
	return krping_needs(invalidates, "LOCAL_INV; mem_mode=mr needs none", why);
}

/* The longest region. It is the same at both ends, so they cut a message alike. */
u32 krping_region_most(const struct krping_opts *opts, const u32 *limits)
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
u64 krping_region_cost(u32 len)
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

static struct krping_guarded room(const struct krping_region *region)
{
	return (struct krping_guarded){ region->buf, region->offset, region->len, region->guard };
}

/* @uses holds all that it will be opened for. */
int krping_region_init(struct krping_region *region, struct krping_session *s, u32 len,
		       unsigned int uses)
{
	u32 span = len + (s->opts.mem_mode == KRPING_MEM_MW ? WINDOW_SLACK : 0);
	struct krping_worker *w = &s->worker;

	*region = (struct krping_region) {
		.s	= s,
		.uses	= uses,
		.offset	= PAGE_SIZE,
		.len	= len,
		/* Not the peer's value, or an overrun that copies its guard would pass. */
		.guard	= 0xa0 | uses,
	};
	region->buf = krping_buf_alloc(w, s->path.ib, krping_region_cost(len),
				       may_use_dma_keys(&s->opts) ? KRPING_CONTIGUOUS :
								    KRPING_SCATTERED);
	region->mr[0] = krping_mr_alloc(w, s->pd, span);
	if (per_transfer(&s->opts))
		region->mr[1] = krping_mr_alloc(w, s->pd, span);
	if (!krping_error(w))
		krping_set_guards(room(region));
	return krping_error(w);
}

/* With mem_mode=mw, take a fresh sub-range for the next payload. */
void krping_region_move(struct krping_region *region, u64 random)
{
	if (region->s->opts.mem_mode != KRPING_MEM_MW)
		return;
	region->offset = PAGE_SIZE + (random & (WINDOW_SLACK - 1));
	krping_set_guards(room(region));
}

/*
 * Add to @chain what ends the access that was opened, if keys last for one transfer. A WRITE
 * from the region must have completed: until then a card may read it again, to retransmit.
 */
void krping_region_close(struct krping_region *region, struct krping_chain *chain)
{
	if (region->mr[1] && region->mr[0]->bound)
		krping_chain_add(chain, krping_mr_unbind(region->mr[0]));
}

/*
 * Add to @chain what makes @region->sge and @region->rkey good for one @use. The
 * chain of the last open must have run, and the last transfer must be over.
 */
int krping_region_open(struct krping_region *region, unsigned int use, struct krping_chain *chain)
{
	struct krping_session *s = region->s;
	struct ib_send_wr *reg;
	struct ib_mr *mr;

	krping_region_close(region, chain);
	if (by_dma_key(s, use)) {
		region->sge = krping_buf_sge(region->buf, s->pd, region->offset, region->len);
		region->rkey = s->pd->unsafe_global_rkey;
		return 0;
	}
	if (region->mr[1])
		swap(region->mr[0], region->mr[1]);
	if (!region->mr[0]->bound) {
		reg = krping_mr_bind(&s->worker, region->mr[0], region->buf, region->offset,
				     region->len,
				     access_for(s, region->mr[1] ? use : region->uses));
		if (!reg)
			return krping_error(&s->worker);
		krping_chain_add(chain, reg);
	}
	mr = region->mr[0]->ib;
	region->sge = (struct ib_sge){ mr->iova, region->len, mr->lkey };
	region->rkey = mr->rkey;
	return 0;
}

/* A SEND_WITH_INV or a READ_WITH_INV has ended its key. */
void krping_region_invalidated(struct krping_region *region)
{
	region->mr[0]->bound = false;
}

/* Write @pattern from @pos on; or with @spoil, what differs from it in every bit. */
void krping_region_fill(struct krping_region *region, const struct krping_pattern *pattern,
			size_t pos, bool spoil)
{
	struct krping_pattern written = *pattern;

	written.inverted ^= spoil;
	krping_buf_fill(region->buf, region->offset, &written, pos, region->len);
}

int krping_region_check(struct krping_region *region, const struct krping_pattern *pattern,
			size_t pos, const char *name, u64 iteration)
{
	return krping_check_guarded(&region->s->worker, room(region), pattern, pos, region->len,
				    name, iteration);
}
