/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_QUEUE_H
#define KRPING_CORE_FABRIC_QUEUE_H

#include <rdma/ib_verbs.h>

struct krping_conn;
struct krping_queue;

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
