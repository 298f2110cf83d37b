// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting requests, and checking each completion against what was posted. */
#include <linux/log2.h>

#include "core/fabric/tracker.h"

/* The slots of all the queues that complete on one completion queue. */
struct tracker {
	u32 used;
	struct krping_slot slots[];
};

static struct tracker *tracker_of(struct krping_cq *cq)
{
	return (struct tracker *)cq->extra;
}

/* The marker of the drain needs a slot too; the spare ones tell old completions from new. */
static u32 send_slots(u32 depth)
{
	return roundup_pow_of_two(2 * depth);
}

static void on_wc(struct krping_cq *cq, const struct ib_wc *wc);

/* Take the slots that krping_tracked_cq() has set aside. Another queue has none. */
void krping_queue_init(struct krping_queue *queue, struct krping_cq *cq, bool recv, u32 depth)
{
	struct tracker *tracker = tracker_of(cq);
	u32 i;

	if (cq->on_wc != on_wc)
		return;
	queue->recv = recv;
	queue->depth = depth;
	queue->size = recv ? depth : send_slots(depth);
	queue->slots = tracker->slots + tracker->used;
	tracker->used += queue->size;
	for (i = 0; i < queue->size; i++) {
		queue->slots[i].cqe.done = krping_cqe_done;
		queue->slots[i].queue = queue;
	}
}

static const char *advice(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_RETRY_EXC_ERR:
		return "no ACK came: check the link and the MTU, or raise retry= or ack_timeout=";
	case IB_WC_RNR_RETRY_EXC_ERR:
		return "the peer had no receive posted: raise the client's rnr_retry=";
	case IB_WC_REM_ACCESS_ERR:
	case IB_WC_REM_INV_REQ_ERR:
	case IB_WC_REM_OP_ERR:
		return "the peer's device refused it: see its log, and try another mem_mode=";
	case IB_WC_LOC_LEN_ERR:
		return "the message was longer than its buffer: check what the peer sends";
	default:
		return "see the driver's own log";
	}
}

/* On iWARP a request that meets a closed TCP connection fails, rather than being flushed. */
static bool only_a_break(const struct krping_conn *conn, enum ib_wr_opcode opcode,
			 enum ib_wc_status status)
{
	bool on_wire = opcode != IB_WR_REG_MR && opcode != IB_WR_LOCAL_INV;

	return status == IB_WC_WR_FLUSH_ERR ||
	       (status == IB_WC_LOC_QP_OP_ERR && on_wire && krping_conn_iwarp(conn));
}

/* A request, tracked or not, completed with an error. A shared receive has no connection. */
void krping_request_failed(struct krping_cq *cq, struct krping_conn *conn, bool recv,
			   enum ib_wr_opcode opcode, const struct ib_wc *wc)
{
	const char *request = recv ? "receive" : krping_opcode_name(opcode);
	struct krping_wire_verdict v = {
		/* A card gives up on a silent peer before timeout= does. */
		.err		= wc->status == IB_WC_RETRY_EXC_ERR ? -ETIMEDOUT : -EIO,
		.wc_status	= wc->status,
		.vendor_err	= wc->vendor_err,
	};

	if (conn) {
		if (!conn->wc_status || conn->wc_status == IB_WC_WR_FLUSH_ERR) {
			conn->wc_status = wc->status;
			conn->vendor_err = wc->vendor_err;
		}
		krping_conn_alert(conn);
		if (conn->expect == KRPING_MAY_FAIL || only_a_break(conn, opcode, wc->status))
			return;
		v.event = READ_ONCE(conn->event);
	} else if (wc->status == IB_WC_WR_FLUSH_ERR) {
		return;
	}
	krping_error_report(READ_ONCE(cq->owner)->error, &v, "a %s completed with \"%s\"; %s",
			    request, ib_wc_status_msg(wc->status), advice(wc->status));
}

static void failed(struct krping_cq *cq, const struct krping_slot *slot, const struct ib_wc *wc)
{
	krping_request_failed(cq, slot->queue->conn, slot->queue->recv, slot->opcode, wc);
}

/* The completion @wc was not due. */
void krping_stray(struct krping_cq *cq, const struct ib_wc *wc, const char *how)
{
	/* While a queue is flushed, drivers differ in what they report, and in what order. */
	if (wc->status != IB_WC_WR_FLUSH_ERR)
		krping_fail(READ_ONCE(cq->owner), -EIO, "the driver returned a completion (%s) %s",
			    ib_wc_status_msg(wc->status), how);
}

static void complete_recv(struct krping_cq *cq, struct krping_slot *slot, const struct ib_wc *wc)
{
	struct krping_queue *rq = slot->queue;

	if (unlikely(!slot->pending)) {
		krping_stray(cq, wc, "for a receive that had completed before");
		return;
	}
	slot->pending = false;
	rq->retired++;
	if (unlikely(wc->status)) {
		failed(cq, slot, wc);
		return;
	}
	rq->done++;
	slot->byte_len = wc->byte_len;
	slot->wc_flags = wc->wc_flags;
	slot->invalidated = wc->ex.invalidate_rkey;
	if (rq->on_done)
		rq->on_done(rq, slot - rq->slots, wc);
}

static void complete_send(struct krping_cq *cq, struct krping_slot *slot, const struct ib_wc *wc)
{
	struct krping_queue *sq = slot->queue;
	u32 n = ((slot - sq->slots - sq->retired) & (sq->size - 1)) + 1;
	bool outstanding = n <= sq->posted - sq->retired;
	bool sound = sq->done == sq->retired;

	if (outstanding)
		sq->retired += n;
	if (unlikely(wc->status)) {
		failed(cq, slot, wc);
		return;
	}
	if (unlikely(!sound))
		return;
	if (unlikely(!outstanding)) {
		krping_stray(cq, wc, "twice, or for a request that was not signalled");
		return;
	}
	if (unlikely(slot->ordinal != sq->answered)) {
		krping_stray(cq, wc, "while that of an earlier request is missing");
		return;
	}
	sq->answered += slot->pending;
	sq->done += n;
	if (sq->on_done)
		sq->on_done(sq, slot->cookie, wc);
}

static void on_wc(struct krping_cq *cq, const struct ib_wc *wc)
{
	struct krping_slot *slot = container_of(wc->wr_cqe, struct krping_slot, cqe);
	const struct tracker *tracker = tracker_of(cq);
	unsigned long offset = (unsigned long)slot - (unsigned long)tracker->slots;

	if (unlikely(offset >= tracker->used * sizeof(*slot) || offset % sizeof(*slot))) {
		krping_stray(cq, wc, "with the wr_id of no request");
		return;
	}
	krping_trace_wc(cq->owner, slot->queue->conn ? slot->queue->conn->qp : NULL, wc,
			slot->queue->recv, slot->opcode);
	if (slot->queue->recv)
		complete_recv(cq, slot, wc);
	else
		complete_send(cq, slot, wc);
}

/* A completion queue for @conns tracked connections of @shape, and a shared receive queue. */
struct krping_cq *krping_tracked_cq(struct krping_worker *w, struct ib_device *ib,
				    enum krping_cq_mode mode, const struct krping_shape *shape,
				    u32 conns, u32 shared_recvs)
{
	u64 slots = (u64)conns * (send_slots(shape->send) + shape->recv) + shared_recvs;
	struct tracker *tracker;
	struct krping_cq *cq;

	cq = krping_cq_create(w, ib, mode, conns * krping_shape_entries(shape) + shared_recvs,
			      struct_size(tracker, slots, slots));
	if (cq)
		cq->on_wc = on_wc;
	return cq;
}

static void account(struct krping_queue *sq, struct ib_send_wr *wr)
{
	struct krping_slot *slot = &sq->slots[sq->posted++ & (sq->size - 1)];

	slot->cookie = wr->wr_id;
	slot->opcode = wr->opcode;
	slot->ordinal = sq->signalled;
	slot->pending = wr->send_flags & IB_SEND_SIGNALED;
	sq->signalled += slot->pending;
	wr->wr_cqe = &slot->cqe;
}

/* Nothing will complete for the requests from @bad on, so nobody may wait for them. */
static void unaccount(struct krping_queue *sq, const struct ib_send_wr *first,
		      const struct ib_send_wr *bad)
{
	const struct ib_send_wr *wr;

	/* Do not trust the driver to name one of ours. */
	for (wr = first; wr && wr != bad; wr = wr->next)
		;
	for (wr = wr ?: first; wr; wr = wr->next) {
		sq->posted--;
		sq->signalled -= !!(wr->send_flags & IB_SEND_SIGNALED);
	}
}

/* Post as much of the list at *@list as there is room for, and leave it the rest. */
static int post_some(struct krping_conn *conn, struct ib_send_wr **list)
{
	struct ib_send_wr *first = *list, *wr = first;
	struct krping_queue *sq = &conn->sq;
	const struct ib_send_wr *bad = NULL;
	u32 room = krping_room(sq);
	int err;

	for (; --room && wr->next; wr = wr->next)
		account(sq, wr);
	/* Only a completion frees slots, so a full queue must end in one. */
	if (!room)
		wr->send_flags |= IB_SEND_SIGNALED;
	account(sq, wr);
	*list = wr->next;
	wr->next = NULL;
	krping_trace_send(conn->cq->owner, conn->qp, first);
	err = ib_post_send(conn->qp, first, &bad);
	if (unlikely(err)) {
		unaccount(sq, first, bad);
		err = krping_conn_refused(conn, krping_opcode_name(wr->opcode), err);
	}
	wr->next = *list;
	return err;
}

/*
 * Post a list of requests, waiting for room if need be. Each wr_id is a cookie for
 * the queue's on_done. It is overwritten, and IB_SEND_SIGNALED may be added.
 */
int krping_post(struct krping_conn *conn, struct ib_send_wr *wr)
{
	int err = 0;

	while (wr && !err) {
		err = krping_wait(conn->cq->owner, krping_room(&conn->sq),
				  "room in the send queue");
		if (!err)
			err = post_some(conn, &wr);
	}
	return err;
}

/* Post a list, and wait until all of it has succeeded. */
int krping_post_wait(struct krping_conn *conn, struct ib_send_wr *wr, const char *what)
{
	struct ib_send_wr *last = wr;
	int err;

	while (last->next)
		last = last->next;
	last->send_flags |= IB_SEND_SIGNALED;
	err = krping_post(conn, wr);
	if (err)
		return err;
	return krping_wait(conn->cq->owner, krping_idle(&conn->sq), what);
}

/* Post one request, with no check for room, and return the driver's own answer. */
int krping_try_post(struct krping_conn *conn, struct ib_send_wr *wr)
{
	int err;

	account(&conn->sq, wr);
	krping_trace_send(conn->cq->owner, conn->qp, wr);
	err = ib_post_send(conn->qp, wr, NULL);
	if (err)
		unaccount(&conn->sq, wr, wr);
	return err;
}

/*
 * Unsignalled requests that succeeded never complete. To see the end of the queue, put one
 * more into the slot that is kept for it. Datagrams end signalled.
 */
static void mark_the_end(struct krping_conn *conn)
{
	struct ib_send_wr marker = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };

	if (!krping_retired(&conn->sq) && conn->qp->qp_type == IB_QPT_RC)
		krping_try_post(conn, &marker);
}

/* Account for the requests of @conn, if its completion queue is from krping_tracked_cq(). */
void krping_track(struct krping_conn *conn, const struct krping_shape *shape)
{
	if (conn->cq->on_wc != on_wc)
		return;
	conn->sq.conn = conn;
	conn->rq.conn = conn;
	conn->on_flush = mark_the_end;
	krping_queue_init(&conn->sq, conn->cq, false, shape->send);
	krping_queue_init(&conn->rq, conn->cq, true, shape->recv);
}

/* @rq is @conn's own receive queue, or the shared one that it uses. */
int krping_post_recv(struct krping_conn *conn, struct krping_queue *rq, u32 buffer,
		     struct ib_sge *sge, int nr_sge)
{
	struct krping_slot *slot = &rq->slots[buffer];
	struct ib_recv_wr wr = { .wr_cqe = &slot->cqe, .sg_list = sge, .num_sge = nr_sge };
	int err;

	krping_trace_recv(conn->cq->owner, rq->srq ? NULL : conn->qp, &wr);
	if (rq->srq)
		err = ib_post_srq_recv(rq->srq, &wr, NULL);
	else
		err = ib_post_recv(conn->qp, &wr, NULL);
	if (unlikely(err))
		return krping_conn_refused(conn, "receive", err);
	slot->pending = true;
	rq->posted++;
	return 0;
}
