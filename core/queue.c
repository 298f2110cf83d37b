// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting requests, and checking each completion against what was posted. */
#include <linux/log2.h>

#include "core/conn.h"
#include "core/wait.h"

const char *krping_opcode_name(enum ib_wr_opcode opcode)
{
	static const char * const names[] = {
		[IB_WR_RDMA_WRITE]		= "WRITE",
		[IB_WR_RDMA_WRITE_WITH_IMM]	= "WRITE_WITH_IMM",
		[IB_WR_SEND]			= "SEND",
		[IB_WR_SEND_WITH_IMM]		= "SEND_WITH_IMM",
		[IB_WR_SEND_WITH_INV]		= "SEND_WITH_INV",
		[IB_WR_RDMA_READ]		= "READ",
		[IB_WR_RDMA_READ_WITH_INV]	= "READ_WITH_INV",
		[IB_WR_ATOMIC_CMP_AND_SWP]	= "CMP_AND_SWP",
		[IB_WR_ATOMIC_FETCH_AND_ADD]	= "FETCH_AND_ADD",
		[IB_WR_LOCAL_INV]		= "LOCAL_INV",
		[IB_WR_REG_MR]			= "REG_MR",
	};

	return opcode < ARRAY_SIZE(names) && names[opcode] ? names[opcode] : "request";
}

/* The marker of the drain needs a slot too; the spare ones tell old completions from new. */
u32 krping_send_slots(u32 depth)
{
	return roundup_pow_of_two(2 * depth);
}

/* Take the slots that krping_cq_create() has set aside. */
void krping_queue_init(struct krping_queue *queue, struct krping_cq *cq, bool recv, u32 depth)
{
	u32 i;

	queue->recv = recv;
	queue->depth = depth;
	queue->size = recv ? depth : krping_send_slots(depth);
	queue->slots = cq->slots + cq->used_slots;
	cq->used_slots += queue->size;
	for (i = 0; i < queue->size; i++)
		queue->slots[i].queue = queue;
}

/* A completion that outlives its queue is then a stray one. */
void krping_queue_forget(struct krping_queue *queue)
{
	u32 i;

	for (i = 0; i < queue->size; i++)
		queue->slots[i].queue = NULL;
}

static void stray(struct krping_cq *cq, const struct ib_wc *wc, const char *how)
{
	/* While a queue is flushed, drivers differ in what they report, and in what order. */
	if (wc->status != IB_WC_WR_FLUSH_ERR)
		krping_fail(cq->owner, -EIO, "the driver returned a completion (%s) %s",
			    ib_wc_status_msg(wc->status), how);
}

static void complete_recv(struct krping_cq *cq, struct krping_slot *slot, const struct ib_wc *wc)
{
	struct krping_queue *rq = slot->queue;

	if (unlikely(!slot->pending)) {
		stray(cq, wc, "for a receive that had completed before");
		return;
	}
	slot->pending = false;
	rq->retired++;
	if (unlikely(wc->status)) {
		krping_conn_failed(cq, slot, wc);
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
		krping_conn_failed(cq, slot, wc);
		return;
	}
	if (unlikely(!sound))
		return;
	if (unlikely(!outstanding)) {
		stray(cq, wc, "twice, or for a request that was not signalled");
		return;
	}
	if (unlikely(slot->ordinal != sq->answered)) {
		stray(cq, wc, "while that of an earlier request is missing");
		return;
	}
	sq->answered += slot->pending;
	sq->done += n;
	if (sq->on_done)
		sq->on_done(sq, slot->cookie, wc);
}

void krping_complete(struct krping_cq *cq, const struct ib_wc *wc)
{
	unsigned long offset = (unsigned long)wc->wr_cqe - (unsigned long)cq->slots;
	struct krping_slot *slot = container_of(wc->wr_cqe, struct krping_slot, cqe);

	if (unlikely(offset >= cq->used_slots * sizeof(*slot) || offset % sizeof(*slot) ||
		     !slot->queue))
		stray(cq, wc, "with the wr_id of no request");
	else if (slot->queue->recv)
		complete_recv(cq, slot, wc);
	else
		complete_send(cq, slot, wc);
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

	while (wr && !err)
		err = krping_wait(conn->cq->owner, krping_room(&conn->sq),
				  "room in the send queue") ?:
		      post_some(conn, &wr);
	return err;
}

/* Post a list, and wait until all of it has succeeded. */
int krping_post_wait(struct krping_conn *conn, struct ib_send_wr *wr, const char *what)
{
	struct ib_send_wr *last = wr;

	while (last->next)
		last = last->next;
	last->send_flags |= IB_SEND_SIGNALED;
	return krping_post(conn, wr) ?: krping_wait(conn->cq->owner, krping_idle(&conn->sq), what);
}

/* Post one request, with no check for room, and return the driver's own answer. */
int krping_try_post(struct krping_conn *conn, struct ib_send_wr *wr)
{
	int err;

	account(&conn->sq, wr);
	err = ib_post_send(conn->qp, wr, NULL);
	if (err)
		unaccount(&conn->sq, wr, wr);
	return err;
}

/* @rq is @conn's own receive queue, or the shared one that it uses. */
int krping_post_recv(struct krping_conn *conn, struct krping_queue *rq, u32 buffer,
		     struct ib_sge *sge, int nr_sge)
{
	struct krping_slot *slot = &rq->slots[buffer];
	struct ib_recv_wr wr = { .wr_cqe = &slot->cqe, .sg_list = sge, .num_sge = nr_sge };
	int err = rq->srq ? ib_post_srq_recv(rq->srq, &wr, NULL) :
		  ib_post_recv(conn->qp, &wr, NULL);

	if (unlikely(err))
		return krping_conn_refused(conn, "receive", err);
	slot->pending = true;
	rq->posted++;
	return 0;
}
