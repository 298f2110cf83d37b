// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The plan's requests as work requests, after modes/explore/post.c. */
#include "host.h"
#include "lib/explore/judge.h"

#define REMOTE_ACCESS	(SIM_LOCAL_WRITE | SIM_REMOTE_READ | SIM_REMOTE_WRITE | SIM_REMOTE_ATOMIC)

enum base {
	DMA = 1, LOCAL, READ_ONLY, REMOTE, FOREIGN_LOCAL, FOREIGN_REMOTE, FOREIGN_SPARE, BASES
};

static u32 key_of(u32 index)
{
	return index << 8 | 1;
}

static u32 step_key(u32 key, int by)
{
	return (key & ~SIM_KEY_BYTE) | ((key + by) & SIM_KEY_BYTE);
}

void sim_register_bases(struct sim_host *host)
{
	static const u8 access[BASES] = {
		[DMA] = SIM_LOCAL_WRITE, [LOCAL] = SIM_LOCAL_WRITE, [REMOTE] = REMOTE_ACCESS,
		[FOREIGN_LOCAL] = SIM_LOCAL_WRITE, [FOREIGN_REMOTE] = REMOTE_ACCESS,
	};
	struct sim_mr *mrs = host->dev->mrs;
	u32 i;

	for (i = DMA; i < BASES; i++)
		mrs[i] = (struct sim_mr){ key_of(i), 0, host->m->terms.pages_bytes, access[i], true,
					  i >= FOREIGN_LOCAL };
	mrs[DMA].start = EXPLORE_PAGES_BYTES;
	mrs[DMA].len = EXPLORE_FLAT_BYTES;
	host->nr_mrs = BASES;
}

static u32 local_key(struct sim_host *host, const struct explore_request *req, u32 offset)
{
	if (explore_is_flat(offset))
		return key_of(DMA);
	if (req->lkey)
		return host->keys[req->lkey];
	if (req->flaw == EXPLORE_FLAW_DOMAIN)
		return key_of(FOREIGN_LOCAL);
	return key_of(req->flaw == EXPLORE_FLAW_READ_ONLY ? READ_ONLY : LOCAL);
}

static void make_list(struct sim_host *host, const struct explore_request *req, struct sim_wr *wr,
		      u32 granted)
{
	const struct explore_segment *segs = &host->m->segments[req->own.first];
	bool too_many = req->flaw == EXPLORE_FLAW_SEGMENTS;
	struct sim_sge *sge;
	u32 i;

	wr->nr = too_many ? granted + 1 : req->own.nr;
	wr->sges = sim_alloc(wr->nr * sizeof(*wr->sges));
	for (i = 0; i < wr->nr; i++) {
		sge = &wr->sges[i];
		sge->addr = segs[too_many ? 0 : i].offset;
		sge->len = too_many ? 1 : segs[i].len;
		sge->key = local_key(host, req, sge->addr);
		if (req->flaw == EXPLORE_FLAW_LKEY && (i + 1 == wr->nr || req->op == EXPLORE_RECV))
			sge->key = step_key(sge->key, -1);
		wr->len += sge->len;
	}
}

static u32 access_of(const struct explore_step *step)
{
	static const u8 denied[] = { 0, SIM_REMOTE_READ, SIM_REMOTE_WRITE, SIM_REMOTE_ATOMIC };

	if (step->local)
		return step->deny ? 0 : SIM_LOCAL_WRITE;
	return REMOTE_ACCESS & ~denied[step->deny];
}

static void build_key_op(struct sim_host *host, const struct explore_request *req,
			 struct sim_wr *wr)
{
	u32 *key = &host->keys[req->lkey];

	if (req->flaw) {
		wr->rkey = key_of(FOREIGN_SPARE);
		wr->reg.key = wr->rkey;
		return;
	}
	if (*key && req->replaces)
		sim_mr_of(host->dev, *key)->valid = false;
	if (!*key || req->replaces) {
		*key = key_of(host->nr_mrs++);
		sim_mr_of(host->dev, *key)->key = *key;
	}
	if (req->op == EXPLORE_REG_MR) {
		*key = step_key(*key, 1);
		wr->reg = (struct sim_mr){ *key, host->m->segments[req->peer.first].offset,
					   req->peer.len, access_of(explore_step_of(host->m, req)),
					   true };
	}
	wr->rkey = *key;
	host->m->keys[req->end][req->lkey].value = *key;
}

static u32 remote_key(const struct explore_model *m, const struct explore_request *req)
{
	u32 key = req->rkey ? m->keys[!req->end][req->rkey].value : key_of(REMOTE);

	if (req->flaw == EXPLORE_FLAW_PEER_DOMAIN)
		return key_of(req->op == EXPLORE_INV_SEND ? FOREIGN_SPARE : FOREIGN_REMOTE);
	if (req->flaw == EXPLORE_FLAW_RKEY)
		return step_key(key, -1);
	return req->flaw == EXPLORE_FLAW_RKEY_BIT ? key ^ 0x80 : key;
}

static bool post_send(struct sim_host *host, const struct explore_request *req, struct sim_wr *wr)
{
	const struct explore_step *step = explore_step_of(host->m, req);
	struct sim_qp *qp = &host->dev->qps[req->link];

	wr->signalled = req->signalled;
	wr->fence = !req->marker && step->fence;
	wr->solicited = !req->marker && step->solicited;
	wr->inlined = req->inlined;
	if (explore_is(req->op, EXPLORE_KEY_OPS)) {
		build_key_op(host, req, wr);
		return sim_post_send(qp, wr);
	}
	make_list(host, req, wr, qp->sq.sge);
	wr->raddr = req->peer.nr ? host->m->segments[req->peer.first].offset : 0;
	wr->rkey = remote_key(host->m, req);
	wr->wrong_qkey = req->flaw == EXPLORE_FLAW_QKEY;
	wr->imm = req->imm;
	wr->compare_add = req->compare_add;
	wr->swap = req->swap;
	return sim_post_send(qp, wr);
}

void sim_post(struct sim_host *host, struct explore_request *req)
{
	struct sim_qp *qp = &host->dev->qps[req->link];
	struct sim_wr *wr = sim_alloc(sizeof(*wr));

	*wr = (struct sim_wr){ .id = req - host->m->requests, .op = req->op };
	req->age_us = sim.bug == SIM_HASTY_RNR ? 0 : U32_MAX;
	CHECK(req->shared || qp->state != SIM_DESTROYED);
	if (req->op == EXPLORE_RECV)
		make_list(host, req, wr, qp->rq->sge);
	if (req->op == EXPLORE_RECV ? sim_post_recv(qp->rq, wr) : post_send(host, req, wr))
		explore_posted(host->m, req);
	else if (explore_refused(host->m, req, "-EINVAL"))
		qp->state = SIM_ERR;
}
