// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The plan's requests as work requests, and their completions back to the model. */
#include "modes/common/wc.h"
#include "modes/explore/explore.h"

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
			(*list)[i].lkey = explore_previous_key((*list)[i].lkey);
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

static void build_transfer(struct explorer *x, const struct explore_request *req,
			   struct explore_wr *wr)
{
	u64 addr = explore_remote_addr(x, req);

	wr->send.num_sge = make_list(x, req, &wr->send.sg_list);
	/* An iWARP READ names its sink even if that is empty. */
	if (x->m->terms.iwarp && req->op == EXPLORE_READ && !wr->send.num_sge) {
		const struct ib_mr *mr = x->bases[EXPLORE_BASE_LOCAL]->ib;

		x->empty_sink = (struct ib_sge){ mr->iova, 0, mr->lkey };
		wr->send.sg_list = &x->empty_sink;
		wr->send.num_sge = 1;
	}
	if (x->m->links[req->link].how.datagram) {
		explore_address(x, req, &wr->ud);
	} else if (explore_is(req->op, EXPLORE_ATOMICS)) {
		wr->atomic.remote_addr = addr;
		wr->atomic.rkey = explore_remote_key(x, req);
		wr->atomic.compare_add = req->compare_add;
		wr->atomic.swap = req->swap;
	} else if (explore_is(req->op, EXPLORE_ONE_SIDED)) {
		wr->rdma.remote_addr = addr;
		wr->rdma.rkey = explore_remote_key(x, req);
	}
	if (req->op == EXPLORE_INV_SEND)
		wr->send.ex.invalidate_rkey = explore_remote_key(x, req);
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
	wr->cqe.done = explore_done;
	if (x->m->links[req->link].how.rnr_retry)
		wr->posted = ktime_get();
	if (req->op == EXPLORE_RECV) {
		wr->recv.wr_cqe = &wr->cqe;
		wr->recv.num_sge = make_list(x, req, &wr->recv.sg_list);
		return;
	}
	if (explore_is(req->op, EXPLORE_KEY_OPS))
		explore_build_key_op(x, req, wr);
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

/* Give the requests from @first on to the handlers that are to post them. Returns how many. */
static u32 hand_over(struct explorer *x, const struct explore_action *first)
{
	const struct explore_action *action, *end = x->m->actions + x->m->nr_actions;
	struct explore_request *req;
	struct explore_wr *wr;

	for (action = first; action < end && action->verb == EXPLORE_DO_POST; action++) {
		req = &x->m->requests[action->request];
		wr = &x->wrs[action->request];
		if (!req->trigger)
			break;
		build(x, req, wr);
		x->wrs[req->trigger].then = wr;
		explore_posted(x->m, req);
	}
	return action - first;
}

/* Post the chain that starts with @first, and what its handlers add. Returns how many that was. */
u32 explore_post(struct explorer *x, const struct explore_action *first)
{
	u32 nr = 0, handled, done;

	/* After an error, a region that the rest of the chain names may not exist. */
	do
		build(x, &x->m->requests[first[nr].request], &x->wrs[first[nr].request]);
	while (is_chained(x, &first[nr++]) && !krping_error(x->w));
	handled = hand_over(x, first + nr);
	for (done = 0; done < nr && !explore_stopped(x);)
		done += post_some(x, first + done, nr - done);
	if (handled)
		explore_await_handlers(x, first + nr, handled);
	return nr + handled;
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

static u32 age_us(const struct explore_wr *wr)
{
	return min_t(s64, ktime_us_delta(ktime_get(), wr->posted), U32_MAX);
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
	if (wc->status == IB_WC_RNR_RETRY_EXC_ERR)
		req->age_us = age_us(&x->wrs[req - x->m->requests]);
	if (req->op == EXPLORE_RECV && x->m->links[req->link].how.datagram)
		explore_note_sender(x, req, wc);
	explore_completed(x->m, req, &said, link, index);
}
