/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The model of the verbs. Both ends turn a program into the same plan: its requests, each with
 * what may become of it; the actions that the ends take in turn; and what each byte may hold.
 * Where a step would race with an earlier one, the plan waits first. Each end then judges what
 * its own device does.
 */
#ifndef KRPING_LIB_EXPLORE_MODEL_H
#define KRPING_LIB_EXPLORE_MODEL_H

#include "lib/completion.h"
#include "lib/explore/finding.h"
#include "lib/explore/program.h"

#define EXPLORE_LINKS		8
#define EXPLORE_CQS		(4 * EXPLORE_LINKS)
#define EXPLORE_REQUESTS	640
#define EXPLORE_SEGMENTS	3072
#define EXPLORE_BUFFERS		(2 * EXPLORE_REQUESTS)
#define EXPLORE_ACTIONS		2048
#define EXPLORE_SRQ_DEPTH	32	/* at least */
/* An end's memory: scattered pages, and after them one block for the DMA key. */
#define EXPLORE_PAGES_BYTES	SZ_512K
#define EXPLORE_FLAT_BYTES	SZ_128K
#define EXPLORE_BYTES		(EXPLORE_PAGES_BYTES + EXPLORE_FLAT_BYTES)

enum explore_end { EXPLORE_CLIENT, EXPLORE_SERVER, EXPLORE_ENDS };

/* What both devices can do. */
struct explore_terms {
	u32 ops;
	u32 depth, reads, mtu, max_inline;
	u32 send_sge, recv_sge, read_sge, srq_sge;	/* the last is 0 without shared queues */
	u32 srq_depth;
	u32 pages_bytes;
	bool iwarp, roce, datagrams;
	bool internal;		/* the port sends to itself, maybe without sequence numbers */
	bool risky;		/* steps that crash known drivers are allowed */
};

/* One of no length, with no place, is a hollow list's first. */
struct explore_segment {
	u32 offset, len;
};

/* Segments that make up @len bytes of a buffer, from its byte @at on. */
struct explore_list {
	u16 first, nr, buffer;
	u32 at, len;
};

struct explore_buffer {
	u16 last;		/* the last request to use it */
	bool keyed;		/* a key of the program's covers it */
};

enum explore_fate {
	EXPLORE_SUCCEEDS,
	EXPLORE_EITHER,		/* its connection ends, before or after */
	EXPLORE_FAILS,		/* with a completion, signalled or not */
	EXPLORE_FLUSHED,
	EXPLORE_REFUSED,	/* at the post */
};

/* Requests are numbered from 1, so that 0 stands for none. */
struct explore_request {
	enum explore_op op;
	enum explore_end end;
	u8 link, step;
	struct explore_list own, peer;
	u8 lkey, rkey;		/* keys of the program's; a REG_MR's or a LOCAL_INV's is @lkey */
	bool signalled, inlined, replaces;
	bool marker;		/* the plan has added it */
	bool discarded;		/* a receive that a reset drops */
	bool shared;		/* a receive of the shared queue */
	enum explore_flaw flaw;
	u16 partner;		/* a message's receive, and that one's message */
	u16 next;		/* in its queue */
	u16 registration;	/* of @rkey */
	u16 original;		/* of which it is a duplicate */
	u16 trigger;		/* the request whose completion handler posts it */
	u32 psn;		/* counted from its connection's first */
	u32 imm;		/* for a REG_MR that has been posted, its key */
	u64 compare_add, swap, found;

	enum explore_fate fate;
	enum explore_cause cause;	/* of the end of its connection, unless it is done before */
	enum krping_wc_status status;	/* the very one that it must fail with, or 0 */
	bool refusable;
	u32 reach;		/* how many bytes it may move, if it does not succeed */
	bool barred;		/* no receive may succeed with it */
	bool firm;		/* all that it moves is known */
	bool retired;		/* its end has waited for it */
	bool done;		/* and both ends know its effects to be over */

	enum krping_request_state state;
	bool received;
	u32 age_us;		/* at its completion, if its retries have run out */
};

struct explore_queue {
	u16 first, last;
	u16 oldest;		/* that is not retired */
	u16 outstanding;
	u16 unmatched;		/* the first message without a receive, or the reverse */
	u16 unsignalled;	/* in a row, at its end */
	bool unplaced;		/* no answer will show that its last WRITE has been placed */
	u32 packets;

	u16 next_completion, next_message;
	bool failed;
};

/* One end of a connection. */
struct explore_side {
	struct explore_queue sq, rq;
	u8 scq, rcq;
	u32 send_sge, recv_sge;
	bool inlines;
	bool broken;		/* it has been moved to the error state */
	bool destroyed;
	bool miscounted;	/* its peer was reset, and grants credits from another count */

	/* The ends fill these in as they run. */
	u32 qpn;
	bool keeps_rnr_timer;	/* some cards have one of their own instead */
};

struct explore_link {
	struct explore_step how;
	struct explore_side sides[EXPLORE_ENDS];
	bool deaf, spoken;
	bool resends, fences, reads_nothing;
	u16 reset_at;		/* the first request after the last reset, or 0 */
	u32 ops;		/* that the program posts on it */
	bool busy;		/* a request of it is not done */
	enum explore_cause cause;
	u32 causes;
	u16 culprit;		/* the illegal request that has ended it */
	bool exact;		/* nothing else was going on then */
	bool wound_down;
};

/* How many events there must and may have been. */
struct explore_count {
	u16 least, most;
};

enum explore_arming { EXPLORE_UNARMED, EXPLORE_FOR_SOLICITED, EXPLORE_FOR_ANY };

struct explore_cq {
	enum explore_end end;
	enum explore_context context;
	u32 entries, batch;
	bool moderated;
	bool lazy;		/* it is polled only where the plan waits for it */
	enum explore_arming armed;
	enum explore_cause armed_as;	/* what is special about its last arming */
	u16 armings;
	struct explore_count events;
	u16 seen;		/* events that the plan has waited for */
	bool unpolled;		/* a completion is sure to come that no wait can have taken */
	bool uncertain;		/* an error may have used up an arming */
};

struct explore_srq {
	struct explore_queue rq;
	bool uncertain;
	int spare;		/* receives less messages */
	u32 depth, room, sge;
	u32 level;		/* of its limit while that is armed, or 0 */
	struct explore_count events;
	u16 armings;
};

enum explore_key_state { EXPLORE_UNUSED, EXPLORE_VALID, EXPLORE_FREE, EXPLORE_UNKNOWN };

struct explore_key {
	enum explore_key_state state;
	struct explore_list zone;
	bool local;
	enum explore_right denied;
	u16 registration;
	u32 value;		/* the ends keep it up to date as they run */
};

enum explore_verb {
	EXPLORE_DO_OPEN,	/* both ends take this one together */
	EXPLORE_DO_LISTEN,	/* the deaf end goes on to RTS */
	EXPLORE_DO_POST,
	EXPLORE_DO_AWAIT,	/* a request of this end's, or a message of the other's */
	EXPLORE_DO_PAUSE,
	EXPLORE_DO_ARM,
	EXPLORE_DO_COUNT_EVENTS,
	EXPLORE_DO_QUERY,
	EXPLORE_DO_RESIZE,
	EXPLORE_DO_LIMIT,
	EXPLORE_DO_COUNT_LIMITS,
	EXPLORE_DO_RESIZE_SRQ,
	EXPLORE_DO_RESET,
	EXPLORE_DO_CREATE,
	EXPLORE_DO_BREAK,
	EXPLORE_DO_DISCONNECT,
	EXPLORE_DO_DESTROY,
	EXPLORE_DO_FLUSH,
	EXPLORE_DO_AWAIT_ACCESS_EVENT,
	EXPLORE_DO_AWAIT_LAST_WQE,
	EXPLORE_VERBS,
};

struct explore_action {
	enum explore_verb verb;
	enum explore_end end;
	u8 step, link, cq;
	u16 request;
	/* A post is chained; an arming reports; a query sees ERR; a limit stays armed for now. */
	bool flag;
	struct explore_count events;
	enum explore_cause armed_as;
	u32 sq_psn, rq_psn;	/* where a reset goes on, counted like a request's */
};

/* What an end's memory holds after the program. A byte that is loose may hold anything. */
struct explore_shadow {
	u8 value[EXPLORE_BYTES], loose[EXPLORE_BYTES];
};

/* The end's real memory. No range crosses from the pages to the block. */
struct explore_memory {
	u8 *(*take)(struct explore_memory *memory, u32 offset, u32 len);
	void (*give_back)(struct explore_memory *memory, u32 offset, u32 len);
};

/* Why a program cannot run. */
struct explore_refusal {
	int err;		/* -EOPNOTSUPP if other devices could run it, or else -EINVAL */
	u32 step;
	const struct explore_attr *attr;	/* that is to blame, or NULL for the whole step */
	const char *reason;
};

struct explore_model {
	/* The caller sets these. */
	struct explore_terms terms;
	enum explore_end end;
	struct explore_memory *memory;
	const struct explore_program *program;

	/* From here to @requests, all starts as zeroes for each program. */
	u32 step;
	struct explore_refusal refusal;
	struct explore_finding finding;
	bool abandoned;		/* the device has given up as it may, so there is no verdict */
	u32 nr_links, nr_cqs, nr_requests, nr_segments, nr_buffers, nr_actions;
	u32 used[EXPLORE_ENDS][2];	/* of the pages and of the block */
	u8 link_of[EXPLORE_QPS];	/* plus one */
	struct explore_link links[EXPLORE_LINKS];
	struct explore_cq cqs[EXPLORE_CQS];
	struct explore_srq srqs[EXPLORE_ENDS];
	struct explore_key keys[EXPLORE_ENDS][EXPLORE_KEYS + 1];
	bool maps_offset;
	u16 undone;		/* no request before this one is outstanding */

	struct explore_request requests[EXPLORE_REQUESTS];
	struct explore_segment segments[EXPLORE_SEGMENTS];
	struct explore_buffer buffers[EXPLORE_BUFFERS];
	struct explore_action actions[EXPLORE_ACTIONS];
	struct explore_shadow shadows[EXPLORE_ENDS];
};

static inline bool explore_is_flat(u32 offset)
{
	return offset >= EXPLORE_PAGES_BYTES;
}

static inline const struct explore_step *explore_step_of(const struct explore_model *m,
							 const struct explore_request *req)
{
	return &m->program->steps[req->step];
}

/* Whether it takes a receive. */
static inline bool explore_is_message(const struct explore_request *req)
{
	return explore_is(req->op, EXPLORE_MESSAGES) && !req->original &&
	       req->flaw != EXPLORE_FLAW_QKEY;
}

/* What a receive of @link has in front of its data. */
static inline u32 explore_header(const struct explore_link *link)
{
	return link->how.datagram ? KRPING_GRH_BYTES : 0;
}

static inline struct explore_side *explore_side_of(struct explore_model *m,
						   const struct explore_request *req)
{
	return &m->links[req->link].sides[req->end];
}

static inline struct explore_queue *explore_queue_of(struct explore_model *m,
						     const struct explore_request *req)
{
	if (req->shared)
		return &m->srqs[req->end].rq;
	if (req->op == EXPLORE_RECV)
		return &explore_side_of(m, req)->rq;
	return &explore_side_of(m, req)->sq;
}

static inline enum krping_opcode explore_opcode(enum explore_op op)
{
	static const u8 opcodes[EXPLORE_OPS] = {
		[EXPLORE_SEND]		= KRPING_WR_SEND,
		[EXPLORE_IMM_SEND]	= KRPING_WR_SEND_WITH_IMM,
		[EXPLORE_INV_SEND]	= KRPING_WR_SEND_WITH_INV,
		[EXPLORE_WRITE]		= KRPING_WR_RDMA_WRITE,
		[EXPLORE_IMM_WRITE]	= KRPING_WR_RDMA_WRITE_WITH_IMM,
		[EXPLORE_READ]		= KRPING_WR_RDMA_READ,
		[EXPLORE_INV_READ]	= KRPING_WR_RDMA_READ_WITH_INV,
		[EXPLORE_ADD]		= KRPING_WR_ATOMIC_FETCH_AND_ADD,
		[EXPLORE_SWAP]		= KRPING_WR_ATOMIC_CMP_AND_SWP,
		[EXPLORE_REG_MR]	= KRPING_WR_REG_MR,
		[EXPLORE_LOCAL_INV]	= KRPING_WR_LOCAL_INV,
	};

	return opcodes[op];
}

static inline const struct explore_segment *explore_first(const struct explore_model *m,
							  const struct explore_list *list)
{
	return &m->segments[list->first];
}

static inline const struct explore_segment *explore_past(const struct explore_model *m,
							 const struct explore_list *list)
{
	return &m->segments[list->first + list->nr];
}

#endif
