// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A program's keys: mapping, registering and invalidating them, and naming the peer's. */
#include "modes/common/mapping.h"
#include "modes/explore/explore.h"

#define KEY_BYTE	0xff
#define TOP_BIT		0x80

u32 explore_previous_key(u32 key)
{
	return (key & ~KEY_BYTE) | ((key - 1) & KEY_BYTE);
}

static int access_of(const struct explorer *x, const struct explore_step *step)
{
	static const int denied[] = {
		[EXPLORE_DENY_READ]	= IB_ACCESS_REMOTE_READ,
		[EXPLORE_DENY_WRITE]	= IB_ACCESS_REMOTE_WRITE,
		[EXPLORE_DENY_ATOMIC]	= IB_ACCESS_REMOTE_ATOMIC,
	};

	if (!step->local)
		return x->bases[EXPLORE_BASE_REMOTE]->reg.access & ~denied[step->deny];
	return step->deny ? 0 : x->bases[EXPLORE_BASE_LOCAL]->reg.access;
}

/* The longest entry that a list may have, and that one region covers. */
static u32 block_len(const struct explorer *x)
{
	return min3((u32)EXPLORE_FLAT_BYTES, x->m->terms.pages_bytes,
		    ib_dma_max_seg_size(x->s->path.ib));
}

/* Each further piece takes an entry of the list, as a page does. */
static u32 span_of(const struct explorer *x, const struct explore_request *reg, u32 page)
{
	const struct explore_step *step = explore_step_of(x->m, reg);
	u32 span = explore_first(x->m, &reg->peer)->offset % page + reg->peer.len +
		   (step->pieces - 1) * page;

	if (step->remap == EXPLORE_MAP_BLOCK)
		return max(span, block_len(x));
	/* ib_sg_to_pages() gives back the last page of an entry that is too long. */
	return step->remap ? max(span, 2 * page) : span;
}

/* One region serves every registration of a key, and has no page to spare for the longest. */
static struct krping_mr *region_for(struct explorer *x, const struct explore_request *req)
{
	u32 page = krping_mr_page_size(x->s->path.ib), span = page;
	struct krping_mr **mr = &x->o.mrs[req->lkey];
	const struct explore_request *reg;

	if (req->flaw)
		return krping_mr_alloc(x->w, x->bases[EXPLORE_BASE_FOREIGN_SPARE]->ib->pd,
				       span_of(x, req, page));
	if (*mr)
		return req->replaces && krping_mr_replace(x->w, *mr) ? NULL : *mr;
	for (reg = x->m->requests + 1; reg < x->m->requests + x->m->nr_requests; reg++)
		if (reg->op == EXPLORE_REG_MR && reg->end == req->end && reg->lkey == req->lkey)
			span = max(span, span_of(x, reg, page));
	*mr = krping_mr_alloc(x->w, x->s->pd, span);
	return *mr;
}

/* The list starts offset= bytes early, and its first page comes in pieces= entries. */
static u32 fill_list(struct explorer *x, struct scatterlist *sg, u32 at, u32 len,
		     const struct explore_step *step, u32 early)
{
	u32 end = at + len, n, run;

	for (n = 0; at < end; at += run, n++, early = 0, sg = sg_next(sg)) {
		run = krping_buf_run(x->pages, at, end - at);
		if (n + 1 < step->pieces)
			run = DIV_ROUND_UP(run, 2);
		sg_dma_address(sg) = krping_buf_dma(x->pages, at) - early;
		sg_dma_len(sg) = run + early;
	}
	return n;
}

/* The region first maps another list, and must keep nothing of it. That one is never registered. */
static void map_another(struct explorer *x, const struct explore_step *step, struct krping_mr *mr)
{
	u32 page = krping_mr_page_size(x->s->path.ib), skew = step->own.skew & ~127;
	unsigned long larger = x->s->path.ib->attrs.page_size_cap & (SZ_4M - 2 * page);
	struct scatterlist sg[2];
	struct krping_sg_list list = { sg, 1, 0, page, step->remap != EXPLORE_MAP_BLOCK };

	sg_init_table(sg, ARRAY_SIZE(sg));
	sg_dma_address(sg) = krping_buf_dma(x->flat, skew);
	sg_dma_len(sg) = block_len(x) - skew;
	if (step->remap == EXPLORE_MAP_GAP) {
		sg_dma_len(sg) = min(step->len, page - skew - 1);
		sg_dma_address(sg + 1) = krping_buf_dma(x->flat, page);
		sg_dma_len(sg + 1) = sg_dma_len(sg);
		list.n = 2;
	}
	if (step->remap == EXPLORE_MAP_LARGE && larger)
		list.page_size = BIT(__ffs(larger));
	explore_doing(x, EXPLORE_OF_KEY, EXPLORE_BY_REMAP);
	krping_map_list(x->w, mr, &list);
}

static void map_key(struct explorer *x, const struct explore_request *req, struct krping_mr *mr)
{
	const struct explore_step *step = explore_step_of(x->m, req);
	u32 at = explore_first(x->m, &req->peer)->offset, page = krping_mr_page_size(x->s->path.ib);
	unsigned int offset = min(step->offset, at % page);
	int n = fill_list(x, mr->sgt.sgl, at, req->peer.len, step, offset);
	int mapped = ib_map_mr_sg(mr->ib, mr->sgt.sgl, n, step->offset ? &offset : NULL, page);

	/* Some cards start a region only at a multiple of 128 bytes, and map nothing otherwise. */
	if (!mapped && step->offset && at % 128)
		x->m->abandoned = true;
	else if (mapped != n || mr->ib->length != req->peer.len)
		explore_blame(x->m, EXPLORE_RULE_VERB, req,
			      "had ib_map_mr_sg() return %d for %d segments, and map %llu of %u bytes",
			      mapped, n, mr->ib->length, req->peer.len);
	krping_mr_register(mr, at, access_of(x, step));
	if (!step->zero_based)
		return;
	mr->ib->iova = 0;
	/* The host's pages may be larger than the plan's. */
	x->m->abandoned |= at % page;
}

void explore_build_key_op(struct explorer *x, const struct explore_request *req,
			  struct explore_wr *wr)
{
	const struct explore_step *step = explore_step_of(x->m, req);
	struct krping_mr *mr = x->bases[EXPLORE_BASE_FOREIGN_SPARE];

	if (req->op == EXPLORE_REG_MR || !req->flaw)
		mr = region_for(x, req);
	if (!mr)
		return;
	if (req->op == EXPLORE_REG_MR) {
		if (step->remap)
			map_another(x, step, mr);
		if (krping_error(x->w))
			return;
		map_key(x, req, mr);
		wr->reg = mr->reg;
	} else {
		wr->send.ex.invalidate_rkey = mr->ib->rkey;
	}
	x->m->keys[req->end][req->lkey].value = mr->ib->rkey;
}

u32 explore_remote_key(const struct explorer *x, const struct explore_request *req)
{
	u32 key = req->rkey ? x->m->keys[!req->end][req->rkey].value : x->peer_rkey;

	if (req->flaw == EXPLORE_FLAW_PEER_DOMAIN)
		return req->op == EXPLORE_INV_SEND ? x->peer_spare_rkey : x->peer_foreign_rkey;
	if (req->flaw == EXPLORE_FLAW_RKEY)
		return explore_previous_key(key);
	return req->flaw == EXPLORE_FLAW_RKEY_BIT ? key ^ TOP_BIT : key;
}

u64 explore_remote_addr(const struct explorer *x, const struct explore_request *req)
{
	const struct explore_request *reg = &x->m->requests[req->registration];
	u64 offset = req->peer.nr ? explore_first(x->m, &req->peer)->offset : 0;

	if (req->rkey && explore_step_of(x->m, reg)->zero_based)
		return offset - explore_first(x->m, &reg->peer)->offset;
	return x->peer_addr + offset;
}
