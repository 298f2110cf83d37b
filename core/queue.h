/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_QUEUE_H
#define KRPING_CORE_QUEUE_H

#include <linux/kfifo.h>
#include <rdma/ib_verbs.h>

#include "core/worker.h"

#define KRPING_POLL_BATCH	16

struct krping_conn;
struct krping_queue;

/* The sizes of a connection's queues. */
struct krping_shape {
	u32 send, recv;
	u32 send_sge, recv_sge;
	u32 max_inline;		/* a wish: see krping_conn's */
	bool signal_all;
};

/*
 * One request. Its completion must point here, and that is checked before anything
 * is believed: a faulty driver returns completions that are wrong, or twice.
 */
struct krping_slot {
	struct ib_cqe cqe;
	struct krping_queue *queue;
	u64 cookie;		/* a send's wr_id, as its caller gave it */
	u32 ordinal;		/* of a send: how many signalled ones went before */
	u8 opcode;		/* of a send, enum ib_wr_opcode */
	bool pending;		/* a completion is due */
	u8 wc_flags;		/* the rest is from a receive's completion */
	u32 byte_len;
	u32 invalidated;
};

/**
 * struct krping_queue - a send or receive queue, with every request accounted for
 * @conn: its connection; NULL for a shared receive queue
 * @slots: for a send queue, a ring; for a receive queue, one for each buffer
 * @size: the number of slots
 * @depth: how many requests may be outstanding
 * @posted: requests so far
 * @retired: those of them that are over, whatever their status
 * @done: those that succeeded; a send queue stops counting at its first failure
 * @signalled: sends that asked for a completion
 * @answered: those of them that got it
 * @recv: it is a receive queue
 * @srq: the shared receive queue that it stands for, or NULL
 * @on_done: optional; called from the wait for each success, with a send's cookie or
 *	a receive's buffer. It may post receives, but no sends: those may wait.
 * @context: for @on_done
 */
struct krping_queue {
	struct krping_conn *conn;
	struct krping_slot *slots;
	u32 size, depth;
	u32 posted, retired, done;
	u32 signalled, answered;
	bool recv;
	struct ib_srq *srq;
	void (*on_done)(struct krping_queue *queue, u64 cookie, const struct ib_wc *wc);
	void *context;
};

/* A completion queue. Whatever its context, only its owner handles completions. */
struct krping_cq {
	struct ib_cq *ib;
	struct krping_worker *owner;
	struct list_head node;	/* in the owner's cqs */
	struct list_head conns;
	bool direct;
	bool armed;
	bool polled;		/* a completion has come since it was armed */
	bool deferred;		/* its events come from a softirq */
	bool alert;		/* one of the connections may have broken */
	bool overrun;
	bool on_the_clock;	/* its release must not wait, and the test calls krping_reap() */
	bool closed;		/* it must not be polled again */
	u32 alert_polls;
	u32 events;		/* that the driver has raised */
	/* For a test that posts and accounts for itself, in place of the slots. */
	void (*on_wc)(struct krping_cq *cq, const struct ib_wc *wc);
	void *context;
	DECLARE_KFIFO_PTR(fifo, struct ib_wc);	/* from the softirq or the workqueue */
	struct ib_wc wc[KRPING_POLL_BATCH];
	u32 nr_slots, used_slots;
	struct krping_slot slots[];
};

/* cq.c */
struct krping_cq *krping_cq_create(struct krping_worker *w, struct ib_device *ib,
				   enum krping_cq_mode mode, const struct krping_shape *shape,
				   u32 conns, u32 shared_recvs);
u64 krping_queue_bytes(u32 depth, u32 sge, u32 max_inline);
void krping_cq_lend(struct krping_cq *cq, struct krping_worker *to);
void krping_cq_withhold(struct krping_cq *cq);
void krping_cq_close(struct krping_cq *cq);
void krping_cqe_done(struct ib_cq *ib, struct ib_wc *wc);
int krping_cq_poll(struct krping_cq *cq);
int krping_cq_notify(struct krping_cq *cq, enum ib_cq_notify_flags flags);
bool krping_cq_arm(struct krping_cq *cq);
int krping_cq_blame(struct krping_cq *cq, const char *waiting_for);

/* srq.c */
struct krping_queue *krping_srq_create(struct krping_worker *w, struct ib_pd *pd,
				       struct krping_cq *cq, u32 depth, u32 sge);

/* queue.c */
u32 krping_send_slots(u32 depth);
void krping_queue_init(struct krping_queue *queue, struct krping_cq *cq, bool recv, u32 depth);
void krping_queue_forget(struct krping_queue *queue);
void krping_complete(struct krping_cq *cq, const struct ib_wc *wc);
int krping_post(struct krping_conn *conn, struct ib_send_wr *wr);
int krping_post_wait(struct krping_conn *conn, struct ib_send_wr *wr, const char *what);
int krping_try_post(struct krping_conn *conn, struct ib_send_wr *wr);
int krping_post_recv(struct krping_conn *conn, struct krping_queue *rq, u32 buffer,
		     struct ib_sge *sge, int nr_sge);
const char *krping_opcode_name(enum ib_wr_opcode opcode);

static inline u32 krping_room(const struct krping_queue *queue)
{
	return queue->depth - (queue->posted - queue->retired);
}

/* Everything posted has succeeded. The last send must have been signalled. */
static inline bool krping_idle(const struct krping_queue *queue)
{
	return queue->done == queue->posted;
}

/* Everything posted is over, whatever its status. */
static inline bool krping_retired(const struct krping_queue *queue)
{
	return queue->retired == queue->posted;
}

/* Every signalled send has succeeded. */
static inline bool krping_answered(const struct krping_queue *sq)
{
	return sq->answered == sq->signalled;
}

/* Requests to post in one call. */
struct krping_chain {
	struct ib_send_wr *first, *last;
};

static inline void krping_chain_add(struct krping_chain *chain, struct ib_send_wr *wr)
{
	wr->next = NULL;
	if (chain->first)
		chain->last->next = wr;
	else
		chain->first = wr;
	chain->last = wr;
}

#endif
