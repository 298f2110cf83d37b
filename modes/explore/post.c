// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The plan's requests as work requests, and their completions back to the model. */
#include "modes/common/wc.h"
#include "modes/explore/explore.h"

#define KEY_BYTE	0xff
#define TOP_BIT		0x80

static u32 previous_key(u32 key)
{
	return (key & ~KEY_BYTE) | ((key - 1) & KEY_BYTE);
}

static enum explore_base base_for(enum explore_flaw flaw)
{
	if (flaw == EXPLORE_FLAW_DOMAIN)
		return EXPLORE_BASE_FOREIGN_LOCAL;
	return flaw == EXPLORE_FLAW_READ_ONLY ? EXPLORE_BASE_READ_ONLY : EXPLORE_BASE_LOCAL;
}

/* Where the key that the program has last registered under that number starts. */
static u32 zone_of(const struct explorer *x, const struct explore_request *req)
{
	const struct explore_request *reg = req;

	while (reg->op != EXPLORE_REG_MR || reg->end != req->end || reg->lkey != req->lkey)
		reg--;
	return explore_first(x->m, &reg->peer)->offset;
}

/* An earlier request may have fetched it. */
static const u8 *inline_data(struct krping_buf *buf, u32 offset, u32 len)
{
	return krping_buf_sync_to_read(buf, offset, len);
}

static struct ib_sge make_sge(struct explorer *x, const struct explore_request *req,
			      struct explore_segment seg)
{
	struct krping_buf *buf = explore_is_flat(seg.offset) ? x->flat : x->pages;
	u32 offset = seg.offset % EXPLORE_PAGES_BYTES;
	const struct ib_mr *mr = x->bases[base_for(req->flaw)]->ib;

	/* Inline data is named by the CPU's address, and its key is not looked at. */
	if (req->inlined)
		return (struct ib_sge){ (uintptr_t)inline_data(buf, offset, seg.len), seg.len };
	if (buf == x->flat)
		return krping_buf_sge(buf, x->s->pd, offset, seg.len);
	if (!req->lkey)
		return (struct ib_sge){ mr->iova + offset, seg.len, mr->lkey };
	mr = x->o.mrs[req->lkey]->ib;
	return (struct ib_sge){ mr->iova + offset - zone_of(x, req), seg.len, mr->lkey };
}

/* A query may admit to more than the creation did. */
static u32 granted_sge(struct krping_conn *conn, bool recv)
{
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	ib_query_qp(conn->qp, &attr, IB_QP_CAP, &init);
	if (recv)
		return max(conn->cap.max_recv_sge, attr.cap.max_recv_sge);
	return max(conn->cap.max_send_sge, attr.cap.max_send_sge);
}

/* Returns how many segments *@list has. A receive's wrong key is that of all of them. */
static int make_list(struct explorer *x, const struct explore_request *req, struct ib_sge **list)
{
	const struct explore_segment *segs = explore_first(x->m, &req->own);
	u32 nr = req->own.nr, i;

	*list = &x->sges[req->own.first];
	for (i = 0; i < nr; i++) {
		(*list)[i] = make_sge(x, req, segs[i]);
		if (req->flaw == EXPLORE_FLAW_LKEY && (i + 1 == nr || req->op == EXPLORE_RECV))
			(*list)[i].lkey = previous_key((*list)[i].lkey);
	}
	if (req->flaw == EXPLORE_FLAW_SEGMENTS) {
		nr = granted_sge(x->o.conns[req->link], req->op == EXPLORE_RECV) + 1;
		x->m->abandoned |= nr > EXPLORE_TOO_MANY_SGE;
		for (i = 0; i < EXPLORE_TOO_MANY_SGE; i++)
			x->spare_sges[i] = (struct ib_sge){ (*list)->addr, 1, (*list)->lkey };
		*list = x->spare_sges;
	}
	return nr;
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

/* Each further piece takes an entry of the list, as a page does. */
static u32 span_of(const struct explorer *x, const struct explore_request *reg, u32 page)
{
	return explore_first(x->m, &reg->peer)->offset % page + reg->peer.len +
	       (explore_step_of(x->m, reg)->pieces - 1) * page;
}

/* One region serves every registration of a key, and has no page to spare for the longest. */
static struct krping_mr *region_for(struct explorer *x, const struct explore_request *req)
{
	u32 page = krping_mr_page_size(x->s->path.ib), span = page;
	struct krping_mr **mr = &x->o.mrs[req->lkey];
	const struct explore_request *reg;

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
}

static void build_key_op(struct explorer *x, const struct explore_request *req,
			 struct explore_wr *wr)
{
	struct krping_mr *mr = region_for(x, req);

	if (!mr)
		return;
	if (req->op == EXPLORE_REG_MR) {
		map_key(x, req, mr);
		wr->reg = mr->reg;
	} else {
		wr->send.ex.invalidate_rkey = mr->ib->rkey;
	}
	x->m->keys[req->end][req->lkey].value = mr->ib->rkey;
}

static u32 remote_key(const struct explorer *x, const struct explore_request *req)
{
	u32 key = req->rkey ? x->m->keys[!req->end][req->rkey].value : x->peer_rkey;

	if (req->flaw == EXPLORE_FLAW_PEER_DOMAIN)
		return x->peer_foreign_rkey;
	if (req->flaw == EXPLORE_FLAW_RKEY)
		return previous_key(key);
	return req->flaw == EXPLORE_FLAW_RKEY_BIT ? key ^ TOP_BIT : key;
}

static void build_transfer(struct explorer *x, const struct explore_request *req,
			   struct explore_wr *wr)
{
	u64 addr = x->peer_addr + (req->peer.nr ? explore_first(x->m, &req->peer)->offset : 0);

	wr->send.num_sge = make_list(x, req, &wr->send.sg_list);
	/* An iWARP READ names its sink even if that is empty. */
	if (x->m->terms.iwarp && req->op == EXPLORE_READ && !wr->send.num_sge) {
		const struct ib_mr *mr = x->bases[EXPLORE_BASE_LOCAL]->ib;

		x->empty_sink = (struct ib_sge){ mr->iova, 0, mr->lkey };
		wr->send.sg_list = &x->empty_sink;
		wr->send.num_sge = 1;
	}
	if (explore_is(req->op, EXPLORE_ATOMICS)) {
		wr->atomic.remote_addr = addr;
		wr->atomic.rkey = remote_key(x, req);
		wr->atomic.compare_add = req->compare_add;
		wr->atomic.swap = req->swap;
	} else if (explore_is(req->op, EXPLORE_ONE_SIDED)) {
		wr->rdma.remote_addr = addr;
		wr->rdma.rkey = remote_key(x, req);
	}
	if (req->op == EXPLORE_INV_SEND)
		wr->send.ex.invalidate_rkey = remote_key(x, req);
	else if (req->op == EXPLORE_INV_READ)
		wr->send.ex.invalidate_rkey = wr->send.sg_list->lkey;
	else if (req->op == EXPLORE_IMM_SEND || req->op == EXPLORE_IMM_WRITE)
		wr->send.ex.imm_data = cpu_to_be32(req->imm);
}

static unsigned int flags_of(struct explorer *x, const struct explore_request *req)
{
	const struct explore_step *step = explore_step_of(x->m, req);
	bool by_itself = x->m->links[req->link].how.signal_all && step->unsignalled;

	if (req->marker)
		return IB_SEND_SIGNALED;
	return (req->signalled && !by_itself ? IB_SEND_SIGNALED : 0) |
	       (step->fence ? IB_SEND_FENCE : 0) | (step->solicited ? IB_SEND_SOLICITED : 0) |
	       (req->inlined ? IB_SEND_INLINE : 0);
}

static void build(struct explorer *x, const struct explore_request *req, struct explore_wr *wr)
{
	memset(wr, 0, sizeof(*wr));
	wr->cqe.done = krping_cqe_done;
	if (req->op == EXPLORE_RECV) {
		wr->recv.wr_cqe = &wr->cqe;
		wr->recv.num_sge = make_list(x, req, &wr->recv.sg_list);
		return;
	}
	if (explore_is(req->op, EXPLORE_KEY_OPS))
		build_key_op(x, req, wr);
	else
		build_transfer(x, req, wr);
	wr->send.wr_cqe = &wr->cqe;
	wr->send.opcode = (u32)explore_opcode(req->op);
	wr->send.send_flags = flags_of(x, req);
}

/* Post the @nr requests from @first on in one call. Sets *@bad to the one that is refused. */
static int post_chain(struct explorer *x, const struct explore_action *first, u32 nr,
		      const void **bad)
{
	const struct explore_request *req = &x->m->requests[first->request];
	struct ib_qp *qp = x->o.conns[req->link]->qp;
	struct explore_wr *head = &x->wrs[first->request], *wr;
	const struct ib_send_wr *bad_send = NULL;
	const struct ib_recv_wr *bad_recv = NULL;
	int err;
	u32 i;

	krping_trace_tick(x->w);
	for (i = 0; i < nr; i++) {
		wr = &x->wrs[first[i].request];
		if (req->op == EXPLORE_RECV) {
			krping_trace_recv(x->w, qp, &wr->recv);
			wr->recv.next = i + 1 < nr ? &x->wrs[first[i + 1].request].recv : NULL;
		} else {
			wr->send.next = NULL;
			krping_trace_send(x->w, qp, &wr->send);
			wr->send.next = i + 1 < nr ? &x->wrs[first[i + 1].request].send : NULL;
		}
	}
	if (req->shared)
		err = ib_post_srq_recv(x->o.srq->rq.srq, &head->recv, &bad_recv);
	else if (req->op == EXPLORE_RECV)
		err = ib_post_recv(qp, &head->recv, &bad_recv);
	else
		err = ib_post_send(qp, &head->send, &bad_send);
	*bad = req->op == EXPLORE_RECV ? (const void *)bad_recv : bad_send;
	return err;
}

/* Returns how many requests it has dealt with: those that were posted, and one that was refused. */
static u32 post_some(struct explorer *x, const struct explore_action *first, u32 nr)
{
	struct explore_request *req = NULL;
	const void *bad;
	char error[24];
	int err = post_chain(x, first, nr, &bad);
	u32 i;

	for (i = 0; i < nr && !(err && bad == &x->wrs[first[i].request].send); i++)
		explore_posted(x->m, &x->m->requests[first[i].request]);
	if (!err)
		return nr;
	snprintf(error, sizeof(error), "%pe", ERR_PTR(err));
	req = &x->m->requests[first[i % nr].request];
	if (i == nr)
		explore_blame(x->m, EXPLORE_RULE_POST, req,
			      "was in a post that returned %s, with no request of it as bad_wr",
			      error);
	else if (explore_refused(x->m, req, error))
		krping_conn_break(x->o.conns[req->link]);
	return min(i + 1, nr);
}

static bool is_chained(struct explorer *x, const struct explore_action *action)
{
	struct explore_model *m = x->m;
	const struct explore_action *next = action + 1;

	return action->flag && next < m->actions + m->nr_actions && next->verb == EXPLORE_DO_POST &&
	       explore_queue_of(m, &m->requests[action->request]) ==
	       explore_queue_of(m, &m->requests[next->request]);
}

/* Post the chain that starts with @first. Returns how many actions that was. */
u32 explore_post(struct explorer *x, const struct explore_action *first)
{
	u32 nr = 0, done;

	do
		build(x, &x->m->requests[first[nr].request], &x->wrs[first[nr].request]);
	while (is_chained(x, &first[nr++]));
	for (done = 0; done < nr && !explore_stopped(x);)
		done += post_some(x, first + done, nr - done);
	return nr;
}

static struct explore_request *request_of(struct explorer *x, const struct ib_cqe *cqe)
{
	unsigned long offset = (unsigned long)cqe - (unsigned long)&x->wrs->cqe;
	unsigned long i = offset / sizeof(*x->wrs);

	if (!i || i >= x->m->nr_requests || offset % sizeof(*x->wrs) ||
	    x->m->requests[i].end != x->m->end)
		return NULL;
	return &x->m->requests[i];
}

void explore_on_wc(struct krping_cq *cq, const struct ib_wc *wc)
{
	struct explorer *x = cq->context;
	struct explore_request *req = request_of(x, wc->wr_cqe);
	struct krping_wc said = krping_wc_of(wc);
	u32 link, index;

	if (x->o.closing) {
		if (req)
			req->state = KRPING_COMPLETED;
		return;
	}
	if (!req) {
		explore_find(x->m, (struct explore_name){ EXPLORE_RULE_STRAY, EXPLORE_OF_CQ },
			     "a completion (\"%s\") has the wr_id of no request", said.status_text);
		return;
	}
	for (link = 0; link < EXPLORE_NO_LINK; link++)
		if (x->o.conns[link] && wc->qp && x->o.conns[link]->qp == wc->qp)
			break;
	for (index = 0; x->o.cqs[index] != cq;)
		index++;
	krping_trace_wc(x->w, link < EXPLORE_NO_LINK ? wc->qp : NULL, wc, req->op == EXPLORE_RECV,
			(u32)explore_opcode(req->op));
	explore_completed(x->m, req, &said, link, index);
}
