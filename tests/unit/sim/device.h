/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Two simulated RDMA devices, wired to each other. They know nothing of the model's plan: they
 * check keys, rights, bounds and receives as the specifications say, and use the freedom that
 * those leave at random. An address is an offset into a device's memory.
 */
#ifndef KRPING_UNIT_SIM_DEVICE_H
#define KRPING_UNIT_SIM_DEVICE_H

#include "lib/explore/model.h"
#include "tests/unit/unit.h"

#define SIM_MRS		128
#define SIM_KEY_BYTE	0xff
#define SIM_ENGINES	8

/* The statuses that lib/completion.h has no use for. */
#define SIM_WC_BIND_ERR		6
#define SIM_WC_LOC_ACCESS_ERR	8

enum sim_bug {
	SIM_SOUND,
	SIM_WRONG_BYTE,
	SIM_OVERRUN,
	SIM_WRONG_SUM,
	SIM_SWAPS_ALWAYS,
	SIM_LATE_INLINE,
	SIM_IGNORED_FENCE,
	SIM_EARLY_READ_COMPLETION,
	SIM_EARLY_SEND_COMPLETION,
	SIM_LOST_COMPLETION,
	SIM_DOUBLED_COMPLETION,
	SIM_SWAPPED_COMPLETIONS,
	SIM_SIGNALS_ALL,
	SIM_UNCHECKED_KEY_BYTE,
	SIM_UNCHECKED_DOMAIN,
	SIM_UNCHECKED_RIGHT,
	SIM_UNCHECKED_BOUND,
	SIM_UNCHECKED_STATE,
	SIM_UNCHECKED_SEGMENTS,
	SIM_WRONG_LENGTH,
	SIM_WRONG_IMMEDIATE,
	SIM_WRONG_OPCODE,
	SIM_WRONG_QUEUE_PAIR,
	SIM_WRONG_STATUS,
	SIM_REFUSES_EMPTY,
	SIM_NO_SEND_FLUSH,
	SIM_NO_RECV_FLUSH,
	SIM_LOST_CQ_EVENT,
	SIM_STAYS_ARMED,
	SIM_LOST_LIMIT_EVENT,
	SIM_LOST_LAST_WQE_EVENT,
	SIM_LOST_ACCESS_EVENT,
	SIM_INVALIDATES_ANY,
	SIM_RUNS_DUPLICATES,
	SIM_ENDLESS_RNR,
	SIM_HASTY_RNR,
	SIM_UNCHECKED_QKEY,
	SIM_WRONG_SENDER,
};

enum sim_access {
	SIM_LOCAL_WRITE		= 1,
	SIM_REMOTE_READ		= 2,
	SIM_REMOTE_WRITE	= 4,
	SIM_REMOTE_ATOMIC	= 8,
};

/* A key is its region's index, and a byte below that. */
struct sim_mr {
	u32 key, start, len, access;
	bool valid, foreign;
};

struct sim_sge {
	u32 addr, len, key;
};

/* A work request, which also stands for its packets and for those of its answer. */
struct sim_wr {
	u32 id, nr, len;
	enum explore_op op;
	struct sim_sge *sges;
	bool signalled, fence, solicited, inlined;
	u32 raddr, rkey, imm;		/* @rkey is also the key to invalidate */
	u64 compare_add, swap;
	struct sim_mr reg;
	bool wrong_qkey;
	u32 psn;

	u8 *data;			/* on the wire */
	u32 carried, placed;		/* bytes of it */
	bool unsent, stalled, done;
	u32 nak, status, naks;
	u64 found;			/* by an atomic */
};

/* The counts never wrap. A slot is free once a completion for it has been polled. */
struct sim_queue {
	u32 depth, sge, posted, taken, freed;
	struct sim_wr **wrs;
};

struct sim_cqe {
	u32 id, link;
	struct krping_wc wc;
	struct sim_queue *queue;
	u32 slots;
};

struct sim_cq {
	u32 entries, pushed, polled;
	enum explore_arming armed;
	u32 raised, events;		/* the second have reached the consumer */
	struct sim_cqe *cqes;
};

enum sim_state { SIM_INIT, SIM_RTS, SIM_CLOSING, SIM_ERR, SIM_DESTROYED };

struct sim_qp {
	struct sim_device *dev;
	struct sim_qp *peer;
	u32 link;
	enum sim_state state;
	struct sim_cq *scq, *rcq;
	struct sim_queue sq, own_rq, *rq;
	bool signal_all, datagram;
	u32 mtu, rnr_retry;		/* or 0, if packets or NAKs need no counting */
	u32 sq_psn, rq_psn;
	bool mute;			/* it has accepted on iWARP, and heard nothing yet */

	/* How far along the send queue each stage has come; the peer moves the first two. */
	u32 served, answered, heard, completed;
	u32 unreported;			/* slots that the next completion frees */
	bool halted;			/* by a request that has failed here */

	struct sim_wr *recv;		/* that a message is filling */
	bool refusing, cut_off;

	bool access_event, last_wqe, closed;
};

struct sim_device {
	u8 *memory;
	struct sim_mr mrs[SIM_MRS];
	struct sim_qp qps[EXPLORE_LINKS];
	struct sim_cq cqs[EXPLORE_CQS];
	struct sim_queue srq;
	u32 limit, limit_events;
	u8 sloth[SIM_ENGINES];		/* each engine lets all but one in so many turns go by */
};

struct sim {
	bool iwarp;
	enum sim_bug bug;
	u32 rarity;			/* it strikes once in so many chances */
	u32 nr_links;
	struct sim_device devs[EXPLORE_ENDS];
};

extern struct sim sim;

static inline bool sim_strikes(enum sim_bug bug)
{
	return sim.bug == bug && one_in(sim.rarity);
}

static inline bool sim_is_up(const struct sim_qp *qp)
{
	return qp->state == SIM_RTS || qp->state == SIM_CLOSING;
}

static inline u32 sim_packets(const struct sim_qp *qp, const struct sim_wr *wr)
{
	if (!qp->mtu || explore_is(wr->op, EXPLORE_KEY_OPS))
		return 0;
	return wr->len ? (wr->len - 1) / qp->mtu + 1 : 1;
}

/* How much of @left the next packets hold. */
static inline u32 sim_piece(u32 left)
{
	return left && one_in(2) ? random_in(1, left) : left;
}

/* device.c */
void sim_reset(bool iwarp, enum sim_bug bug, u32 rarity);
void *sim_alloc(size_t len);
bool sim_step(void);

/* keys.c */
struct sim_mr *sim_mr_of(struct sim_device *dev, u32 key);
bool sim_allows(struct sim_device *dev, struct sim_sge range, u32 access);
bool sim_invalidate(struct sim_device *dev, u32 key);
u32 sim_gather(struct sim_device *dev, struct sim_wr *wr);
bool sim_scatter(struct sim_device *dev, const struct sim_wr *wr, u32 at, const u8 *data, u32 len);

/* queues.c */
void sim_queue_init(struct sim_queue *queue, u32 depth, u32 sge);
void sim_qp_reset(struct sim_qp *qp, u32 sq_psn, u32 rq_psn);
bool sim_post_send(struct sim_qp *qp, struct sim_wr *wr);
bool sim_post_recv(struct sim_queue *rq, struct sim_wr *wr);
void sim_push(struct sim_cq *cq, struct sim_cqe cqe, bool solicited);
struct sim_cqe *sim_poll(struct sim_cq *cq);
bool sim_arm(struct sim_cq *cq, enum explore_arming arming, bool report);
bool sim_interrupt(struct sim_qp *qp);

/* The engines of requester.c and responder.c. Each returns whether it had something to do. */
bool sim_transmit(struct sim_qp *qp);
bool sim_hear(struct sim_qp *qp);
bool sim_complete(struct sim_qp *qp);
bool sim_miss_peer(struct sim_qp *qp);
bool sim_serve(struct sim_qp *qp);
bool sim_answer(struct sim_qp *qp);
bool sim_flush_receives(struct sim_qp *qp);

#endif
