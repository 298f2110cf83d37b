// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting requests, and the rules that every completion of every case must keep.
 * core/fabric/tracker.c forgives what a test need not care about; here nothing is forgiven.
 */
#include "modes/verbs/verbs.h"

/* How long to watch for what must not happen. */
#define LINGER_MS	20
#define DID_LEN		192

struct tracker {
	struct verbs_trial *t;
	struct verbs_req reqs[];
};

static void tracker_stop(void *object)
{
	struct verbs_trial *t = ((struct tracker *)object)->t;
	u32 i;

	t->closing = true;
	verbs_stop_handlers(t);
	for (i = 0; i < t->nr_links; i++)
		krping_cq_lend(t->links[i].sq.cq, t->w);
}

static bool tracker_drained(void *object)
{
	struct verbs_trial *t = ((struct tracker *)object)->t;
	struct verbs_link *link;

	for (link = t->links; link < t->links + t->nr_links; link++)
		if (link->conn->qp && !verbs_link_idle(link))
			return false;
	return true;
}

/* A completion that is polled from here on may be of a connection that has been freed. */
static void tracker_detach(void *object)
{
	((struct tracker *)object)->t->nr_reqs = 0;
}

static const struct krping_resource_ops tracker_ops = {
	.stop		= tracker_stop,
	.drained	= tracker_drained,
	.detach		= tracker_detach,
};

void verbs_tracker_alloc(struct verbs_trial *t, u32 requests)
{
	struct tracker *tracker;

	tracker = krping_resource_alloc(t->w, struct_size(tracker, reqs, requests), &tracker_ops);
	if (!tracker)
		return;
	tracker->t = t;
	t->reqs = tracker->reqs;
	t->nr_reqs = requests;
}

static const char *req_name(const struct verbs_req *req)
{
	return req->queue->recv ? "receive" : krping_opcode_name(req->send.opcode);
}

static __printf(4, 0) void vblame(struct verbs_trial *t, const struct verbs_req *req,
				  struct krping_wire_verdict v, const char *fmt, va_list args)
{
	char did[DID_LEN];

	vsnprintf(did, sizeof(did), fmt, args);
	v.wc_status = req->wc.status;
	v.vendor_err = req->wc.status ? req->wc.vendor_err : 0;
	v.event = req->queue->conn ? READ_ONCE(req->queue->conn->event) : 0;
	krping_error_report(t->w->error, &v, "%s %s of %u bytes %s",
			    req->signalled ? "a" : "an unsignalled", req_name(req), req->len,
			    did);
}

/* Fail the case with a sentence that starts by naming @req. */
void verbs_blame(struct verbs_trial *t, const struct verbs_req *req, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vblame(t, req, (struct krping_wire_verdict){ .err = -EIO }, fmt, args);
	va_end(args);
}

/* The same for a request that failed. A flush is secondary, and its cause may be at the peer. */
static __printf(3, 4) void blame_status(struct verbs_trial *t, const struct verbs_req *req,
					const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vblame(t, req, (struct krping_wire_verdict) {
		.err = -EIO, .secondary = req->wc.status == IB_WC_WR_FLUSH_ERR }, fmt, args);
	va_end(args);
}

static void should_succeed(struct verbs_trial *t, const struct verbs_req *req)
{
	if (req->wc.status)
		blame_status(t, req, "should have succeeded, but completed with \"%s\"",
			     ib_wc_status_msg(req->wc.status));
}

static void judge_opcode(struct verbs_trial *t, const struct verbs_req *req)
{
	struct krping_wc wc = krping_wc_of(&req->wc);
	char buf[DID_LEN];
	struct seq_buf did = krping_text(buf, sizeof(buf));

	if (!krping_wc_has_opcode(&wc, krping_completes_as((u32)req->send.opcode), &did))
		verbs_blame(t, req, "%s", buf);
}

/* Of a failure, only the status, the request and the queue pair are defined. */
static void judge(struct verbs_trial *t, struct verbs_req *req, struct krping_cq *cq)
{
	struct verbs_queue *queue = req->queue;
	struct krping_conn *conn = queue->conn;

	if (cq != queue->cq)
		verbs_blame(t, req, "completed on the wrong completion queue");
	if (conn && conn->qp && req->wc.qp != conn->qp)
		verbs_blame(t, req, "completed with the wrong queue pair");
	if (req->wc.status == IB_WC_RETRY_EXC_ERR && queue->may_give_up)
		verbs_skip(t, "the device ran out of retries, as it may with so short a time-out");
	if (req->wc.status) {
		queue->failed = !queue->unordered;
		if (conn && conn->expect == KRPING_STAYS_UP)
			should_succeed(t, req);
	} else if (queue->failed) {
		verbs_blame(t, req, "succeeded after an earlier request had failed");
	} else if (!req->signalled) {
		verbs_blame(t, req, "gave a completion");
	} else if (!queue->recv) {
		judge_opcode(t, req);
	}
}

static void judge_handler(struct verbs_trial *t, const struct verbs_req *req)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(req->then) && req->then[i]; i++)
		if (req->then[i]->refused)
			verbs_blame(t, req->then[i], "was refused in a completion handler: %pe",
				    ERR_PTR(req->then[i]->refused));
}

/* A completion also stands for the unsignalled requests before it, and for no others. */
static void retire_earlier(struct verbs_trial *t, struct verbs_req *req, bool judged)
{
	struct verbs_req *earlier, *next;

	list_for_each_entry_safe(earlier, next, &req->queue->posted, node) {
		if (earlier == req)
			break;
		if (earlier->signalled && judged)
			verbs_blame(t, req, "completed while an earlier %s had not",
				    req_name(earlier));
		earlier->state = KRPING_IMPLIED;
		list_del(&earlier->node);
	}
}

static struct verbs_req *request_of(struct verbs_trial *t, const struct ib_cqe *cqe)
{
	unsigned long offset = (unsigned long)cqe - (unsigned long)&t->reqs->cqe;
	unsigned long i = offset / sizeof(*t->reqs);

	if (i >= t->nr_reqs || offset % sizeof(*t->reqs) || !t->reqs[i].queue)
		return NULL;
	return &t->reqs[i];
}

static struct ib_qp *qp_of(const struct verbs_queue *queue)
{
	return queue->conn ? queue->conn->qp : NULL;
}

static void on_wc(struct krping_cq *cq, const struct ib_wc *wc)
{
	struct verbs_trial *t = cq->context;
	struct verbs_req *req = request_of(t, wc->wr_cqe);
	/*
	 * Whether the peer's disconnect arrives before the verdict must make no difference,
	 * unless its flush has no end.
	 */
	bool judged = !t->closing || !wc->status || ++t->flushes > t->nr_reqs;

	if (req)
		krping_trace_wc(t->w, qp_of(req->queue), wc, req->queue->recv, req->send.opcode);
	if (req && req->state == KRPING_POSTED) {
		req->wc = *wc;
		if (!req->queue->unordered)
			retire_earlier(t, req, judged);
		req->state = KRPING_COMPLETED;
		list_del(&req->node);
		if (judged)
			judge(t, req, cq);
		judge_handler(t, req);
	} else if (judged && req) {
		verbs_blame(t, req, "%s (\"%s\")", krping_out_of_turn(req->state),
			    ib_wc_status_msg(wc->status));
	} else if (judged) {
		verbs_fail(t, "a completion (\"%s\") has the wr_id of no request",
			   ib_wc_status_msg(wc->status));
	}
}

/* Take the completions of @cq. */
void verbs_watch(struct verbs_trial *t, struct krping_cq *cq)
{
	cq->on_wc = on_wc;
	cq->context = t;
}

void verbs_queue_init(struct verbs_trial *t, struct verbs_queue *queue, struct krping_cq *cq,
		      bool recv)
{
	queue->cq = cq;
	queue->recv = recv;
	INIT_LIST_HEAD(&queue->built);
	INIT_LIST_HEAD(&queue->posted);
	verbs_watch(t, cq);
}

/* The ring is much longer than the queues, so that a late completion is known as one. */
static struct verbs_req *new_req(struct verbs_trial *t, struct verbs_queue *queue)
{
	struct verbs_req *req = &t->reqs[t->next_req++ % t->nr_reqs];

	if (req->state == KRPING_POSTED) {
		verbs_blame(t, req, "never completed");
		return NULL;
	}
	*req = (struct verbs_req){ .cqe.done = verbs_done, .queue = queue, .signalled = true };
	list_add_tail(&req->node, &queue->built);
	return req;
}

static void set_payload(struct verbs_req *req, const struct verbs_wr *wr)
{
	struct verbs_sgl *sgl = wr->local;
	u32 i;

	req->len = wr->len ?: sgl->len;
	req->send.sg_list = sgl->sge;
	req->send.num_sge = sgl->nr;
	if (wr->len) {
		req->part = sgl->sge[0];
		req->part.addr += wr->at;
		req->part.length = wr->len;
		req->send.sg_list = &req->part;
	}
	/* Inline data is named by the CPU's address, and its key is not looked at. */
	for (i = 0; (wr->flags & IB_SEND_INLINE) && i < sgl->nr; i++)
		sgl->sge[i] = (struct ib_sge){ (uintptr_t)(sgl->slices[i].buf->cpu +
							   sgl->slices[i].offset),
					       sgl->sge[i].length };
}

static void set_target(struct verbs_req *req, const struct verbs_wr *wr)
{
	if (wr->reg) {
		req->reg.mr = wr->reg->mr;
		req->reg.key = wr->reg->key;
		req->reg.access = wr->reg->access;
	} else if (wr->dest) {
		req->ud.ah = wr->dest->ah;
		req->ud.remote_qpn = wr->dest->qpn;
		req->ud.remote_qkey = wr->dest->qkey;
	} else if (verbs_is(wr->opcode, VERBS_ATOMIC)) {
		req->atomic.remote_addr = wr->remote->addr;
		req->atomic.rkey = wr->remote->rkey;
		req->atomic.compare_add = wr->compare_add;
		req->atomic.swap = wr->swap;
	} else if (wr->remote) {
		req->rdma.remote_addr = wr->remote->addr + wr->at;
		req->rdma.rkey = wr->remote->rkey;
	}
}

/* Add a request to the chain that verbs_post() will post. */
struct verbs_req *verbs_add_send(struct verbs_trial *t, const struct verbs_wr *wr)
{
	struct verbs_req *req = NULL;

	if (verbs_at(t, wr->local ? wr->local->side : wr->side))
		req = new_req(t, &t->link->sq);
	if (!req)
		return NULL;
	req->signalled = !wr->unsignalled || t->link->signal_all;
	req->send.wr_cqe = &req->cqe;
	req->send.opcode = wr->opcode;
	req->send.send_flags = wr->flags | (wr->unsignalled ? 0 : IB_SEND_SIGNALED);
	if (verbs_is(wr->opcode, VERBS_IMM))
		req->send.ex.imm_data = cpu_to_be32(wr->word);
	else
		req->send.ex.invalidate_rkey = wr->word;
	if (wr->local && verbs_is(wr->opcode, VERBS_MOVING))
		set_payload(req, wr);
	set_target(req, wr);
	/* An iWARP READ names its sink even if that is empty; elsewhere length 0 means 2 GiB. */
	if (t->terms.iwarp && wr->opcode == IB_WR_RDMA_READ && wr->local && !req->send.num_sge)
		req->send.num_sge = 1;
	return req;
}

/* The same for a receive into @sgl, or with NULL one with no segments. */
struct verbs_req *verbs_add_recv(struct verbs_trial *t, struct verbs_queue *rq,
				 enum verbs_side side, struct verbs_sgl *sgl)
{
	struct verbs_req *req = verbs_at(t, side) ? new_req(t, rq) : NULL;

	if (!req)
		return NULL;
	req->recv.wr_cqe = &req->cqe;
	if (sgl) {
		req->len = sgl->len;
		req->recv.sg_list = sgl->sge;
		req->recv.num_sge = sgl->nr;
	}
	return req;
}

static void trace_post(struct verbs_trial *t, struct verbs_req *req)
{
	krping_trace_tick(t->w);
	if (req->queue->recv)
		krping_trace_recv(t->w, qp_of(req->queue), &req->recv);
	else
		krping_trace_send(t->w, qp_of(req->queue), &req->send);
}

static int post_chain(struct verbs_trial *t, struct verbs_queue *queue, const void **bad)
{
	struct verbs_req *first = list_first_entry(&queue->built, struct verbs_req, node), *req;
	const struct ib_send_wr *bad_send = NULL;
	const struct ib_recv_wr *bad_recv = NULL;
	int err;

	list_for_each_entry(req, &queue->built, node) {
		trace_post(t, req);
		if (list_is_last(&req->node, &queue->built))
			break;
		if (queue->recv)
			req->recv.next = &list_next_entry(req, node)->recv;
		else
			req->send.next = &list_next_entry(req, node)->send;
	}
	if (queue->srq)
		err = ib_post_srq_recv(queue->srq, &first->recv, &bad_recv);
	else if (queue->recv)
		err = ib_post_recv(queue->conn->qp, &first->recv, &bad_recv);
	else
		err = ib_post_send(queue->conn->qp, &first->send, &bad_send);
	*bad = queue->recv ? (const void *)bad_recv : bad_send;
	return err;
}

/* Post the chain, and return the driver's answer. If that is an error, *@bad was refused. */
int verbs_try_post(struct verbs_trial *t, struct verbs_queue *queue, struct verbs_req **bad)
{
	struct verbs_req *req, *next;
	const void *named;
	int err;

	*bad = NULL;
	if (!verbs_ok(t) || list_empty(&queue->built))
		return 0;
	err = post_chain(t, queue, &named);
	list_for_each_entry_safe(req, next, &queue->built, node) {
		if (err && named == &req->send) {
			*bad = req;
			break;
		}
		req->state = KRPING_POSTED;
		list_move_tail(&req->node, &queue->posted);
	}
	INIT_LIST_HEAD(&queue->built);
	if (err && !*bad)
		verbs_fail(t, "a post returned %pe, but its bad_wr names no request of the chain",
			   ERR_PTR(err));
	return err;
}

void verbs_post(struct verbs_trial *t, struct verbs_queue *queue)
{
	struct verbs_req *bad;
	int err = verbs_try_post(t, queue, &bad);

	if (bad)
		verbs_blame(t, bad, "was refused at the post: %pe", ERR_PTR(err));
}

/* For a request that has been added, and that a completion handler or rdma_rw will post. */
void verbs_as_posted(struct verbs_req *req)
{
	if (!req)
		return;
	req->state = KRPING_POSTED;
	list_move_tail(&req->node, &req->queue->posted);
}

/* Nothing that is outstanding is to complete. */
void verbs_discard(struct verbs_queue *queue)
{
	struct verbs_req *req;

	list_for_each_entry(req, &queue->posted, node)
		req->state = KRPING_DISCARDED;
	INIT_LIST_HEAD(&queue->posted);
	queue->failed = false;
}

/*
 * As verbs_post(), for a chain that starts with @req, whose local key is bad. A driver that
 * checks keys in software may refuse it at once; then nothing is posted,
 * and this returns false.
 */
bool verbs_post_bad_key(struct verbs_trial *t, struct verbs_req *req)
{
	struct verbs_req *bad;
	int err = verbs_try_post(t, &t->link->sq, &bad);

	if (bad && (bad != req || err != -EINVAL))
		verbs_blame(t, bad, "was refused at the post: %pe", ERR_PTR(err));
	return !bad;
}

struct verbs_req *verbs_send(struct verbs_trial *t, const struct verbs_wr *wr)
{
	struct verbs_req *req = verbs_add_send(t, wr);

	verbs_post(t, &t->link->sq);
	return req;
}

struct verbs_req *verbs_recv(struct verbs_trial *t, struct verbs_sgl *sgl)
{
	struct verbs_req *req = verbs_add_recv(t, &t->link->rq, sgl->side, sgl);

	verbs_post(t, &t->link->rq);
	return req;
}

/* Until it has completed, whatever its status. */
void verbs_await(struct verbs_trial *t, struct verbs_req *req)
{
	char what[64];

	if (!req || verbs_over(req))
		return;
	snprintf(what, sizeof(what), "a %s of %u bytes to complete", req_name(req), req->len);
	verbs_wait(t, verbs_over(req), what);
}

void verbs_succeeds(struct verbs_trial *t, struct verbs_req *req)
{
	verbs_await(t, req);
	if (req && verbs_ok(t))
		should_succeed(t, req);
}

void verbs_fails(struct verbs_trial *t, struct verbs_req *req, const char *why)
{
	verbs_await(t, req);
	if (req && verbs_ok(t) && !req->wc.status)
		verbs_blame(t, req, "succeeded, although %s", why);
}

void verbs_has_status(struct verbs_trial *t, struct verbs_req *req, enum ib_wc_status status)
{
	if (req && verbs_ok(t) && req->wc.status != status)
		verbs_blame(t, req, "should have completed with \"%s\", not \"%s\"",
			    ib_wc_status_msg(status), ib_wc_status_msg(req->wc.status));
}

/* @recv must succeed, and tell of a message of @len bytes that was @sent with @word. */
void verbs_received(struct verbs_trial *t, struct verbs_req *recv, enum ib_wr_opcode sent, u32 len,
		    u32 word)
{
	char buf[DID_LEN];
	struct seq_buf did = krping_text(buf, sizeof(buf));
	struct krping_wc wc;

	verbs_succeeds(t, recv);
	if (!recv || !verbs_ok(t))
		return;
	wc = krping_wc_of(&recv->wc);
	if (!krping_wc_tells_of(&wc, (u32)sent, len, word, &did))
		verbs_blame(t, recv, "%s", buf);
}

/* Its queue pair is in the error state. */
void verbs_flushed(struct verbs_trial *t, struct verbs_req *req)
{
	if (req && (!verbs_within(t, verbs_over(req), t->grace) || req->state == KRPING_IMPLIED))
		verbs_blame(t, req, "was not flushed after the error");
	verbs_has_status(t, req, IB_WC_WR_FLUSH_ERR);
}

/* Until all that was posted is over. The last request must be one that completes. */
void verbs_await_idle(struct verbs_trial *t, struct verbs_queue *queue)
{
	while (verbs_ok(t) && !list_empty(&queue->posted))
		verbs_await(t, list_first_entry(&queue->posted, struct verbs_req, node));
}

/* Give what must not happen the time to. */
void verbs_linger(struct verbs_trial *t)
{
	verbs_within(t, false, msecs_to_jiffies(LINGER_MS));
}
