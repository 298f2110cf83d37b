/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * test=verbs. A case is one function that both ends run, step for step. A step that
 * belongs to the other end does nothing here and returns NULL, and every step does
 * nothing once the case has failed. So a case reads as one script, with no error paths.
 *
 * Two releases run each other's cases by name: new steps need a new name.
 */
#ifndef KRPING_MODES_VERBS_H
#define KRPING_MODES_VERBS_H

#include "core/fabric/slice.h"
#include "core/fabric/srq.h"
#include "core/task/wait.h"
#include "modes/common/path.h"
#include "modes/common/suite.h"
#include "modes/common/ud.h"
#include "modes/common/wc.h"

#define VERBS_BATCH	16	/* transfers in flight together; words in a meeting */
#define VERBS_SGLS	(2 * VERBS_BATCH + 2)
#define VERBS_LINKS	12
#define VERBS_DEPTH	64	/* of a queue, unless its case asks for another */
/* The least guard on each side of a segment; and no two share a cache line. */
#define VERBS_GAP	128

enum verbs_side { VERBS_CLIENT, VERBS_SERVER, VERBS_SIDES };

/* How an SGL lies in its arena. All zeroes is one aligned segment, by the registered key. */
struct verbs_layout {
	u32 segs;	/* of uneven lengths */
	u32 skew;	/* start this far from an aligned address */
	u32 edge;	/* or this far before a page edge */
	bool dma;	/* by local_dma_lkey */
	bool mixed;	/* only every other segment is */
	bool own_keys;	/* each segment has a registration to itself */
};

/* A scatter/gather list: a payload's place at one end. Both ends know its shape. */
struct verbs_sgl {
	enum verbs_side side;
	bool source;		/* it holds its pattern; a sink starts as the complement */
	bool dma;
	u64 pattern;
	u32 len, nr;
	u32 lead;		/* bytes of header before the pattern starts */
	u64 addr;		/* for the other end */
	u32 rkey;
	struct krping_slice slices[KRPING_MAX_SGE];
	struct ib_sge sge[KRPING_MAX_SGE];	/* for those; a case may falsify them */
};

/* An end's memory. Every byte of it that is in no SGL is a guard byte. */
struct verbs_arena {
	struct krping_buf *pages;	/* scattered, and registered as a whole */
	struct krping_buf *flat;	/* for segments by the DMA key that cross a page edge */
	u32 size, used[VERBS_SIDES];
	u64 addr[VERBS_SIDES];		/* for the other end, under a key of its own */
	u32 rkey[VERBS_SIDES];
	u64 local_addr;
	u32 lkey;
	u32 nr_sgls;
	struct verbs_sgl sgls[VERBS_SGLS];
};

struct verbs_req {
	struct ib_cqe cqe;
	struct list_head node;
	struct verbs_queue *queue;
	enum krping_request_state state;
	bool signalled;
	u32 len;
	struct ib_sge part;
	struct ib_wc wc;
	struct verbs_req *then[2];	/* its completion handler posts these */
	int refused;			/* the driver's answer to such a post */
	struct ib_cqe *relay;		/* and passes the completion on to this */
	union {
		struct ib_send_wr send;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
		struct ib_reg_wr reg;
		struct ib_recv_wr recv;
	};
};

struct verbs_queue {
	struct krping_conn *conn;	/* NULL for a shared receive queue */
	struct ib_srq *srq;
	struct krping_cq *cq;
	bool recv;
	bool unordered;			/* the order of its completions is not judged */
	bool failed;
	bool may_give_up;		/* running out of retries is a skip */
	struct list_head built, posted;
};

struct verbs_link {
	struct krping_conn *conn;
	struct verbs_queue sq, rq;
	bool signal_all;
	u32 peer_qpn;		/* of one from verbs_create() */
};

/* A connection. What is left out is the default. */
struct verbs_setup {
	struct krping_shape shape;
	enum krping_cq_mode context;
	struct krping_cq *cq;		/* from verbs_cq() */
	bool two_cqs;
	struct ib_pd *pd;
	struct ib_srq *srq;
	u32 reads;
	bool one_way;			/* only the client may READ */
	bool no_rnr_retry;
	const u8 *extra;		/* private data */
	u8 extra_len;
};

/* A request for a send queue: that of @local's end, or with none that of @side. */
struct verbs_wr {
	enum ib_wr_opcode opcode;
	enum verbs_side side;
	unsigned int flags;		/* other than IB_SEND_SIGNALED */
	bool unsignalled;
	struct verbs_sgl *local, *remote;
	u32 at, len;			/* with a length, only that part of both */
	u32 word;			/* immediate data, or the key to invalidate */
	u64 compare_add, swap;
	const struct ib_reg_wr *reg;
	const struct krping_dest *dest;
};

/* A transfer for verbs_move(), by the case's operation. */
struct verbs_move {
	u32 len;
	u32 slack;			/* how much longer the receive is */
	unsigned int flags;
	bool unsignalled;
	bool changes;			/* an atomic does not only fetch */
	struct verbs_layout local, remote;
};

struct verbs_transfer {
	enum ib_wr_opcode opcode;
	struct verbs_move how;
	struct verbs_sgl *local, *remote;
	struct krping_mr *mr;
	struct verbs_req *send, *recv;
	u32 word;
};

/* What the two ends agree on before the first case. */
struct verbs_terms {
	u32 page;			/* a multiple of both ends' page sizes */
	u32 send_sge, recv_sge, read_sge;
	u32 budget;			/* bytes that one case may take */
	bool swapped;			/* their byte orders differ */
	bool iwarp;
};

/* What the other end has said in this case. */
struct verbs_hearing {
	bool waiting, ended;
	u64 words[VERBS_BATCH];
};

/**
 * struct verbs_trial - the case that is running
 * @s: the session
 * @w: its worker
 * @side: this end
 * @terms: for all cases
 * @grace: how long to wait for what must follow at once, in jiffies
 * @timeout: the session's own, which the suite shortens
 * @c: the case; from here on, all starts as zeroes in each
 * @op: its operation, if it has several
 * @dma: its local buffers go by the DMA key
 * @random: the same at both ends, as long as both draw the same number of times
 * @announced: the server has been told of it
 * @unanswered: a connection could not be made; the client may wait for it until it is released
 * @closing: the steps are over, and the other end may disconnect
 * @handlers_off: completion handlers must post no more
 * @flushes: failed completions since then
 * @peer: see struct verbs_hearing
 * @link: the connection that steps use: the newest, unless the case picks another
 * @links: all of them
 * @nr_links: how many
 * @shared: the shared receive queue
 * @reqs: a ring of all requests
 * @nr_reqs: its size
 * @next_req: its next place
 * @batch: the transfers that verbs_move() has yet to run
 * @nr_batched: how many
 * @arena: the memory
 */
struct verbs_trial {
	struct krping_session *s;
	struct krping_worker *w;
	enum verbs_side side;
	struct verbs_terms terms;
	unsigned long grace, timeout;

	const struct verbs_case *c;
	enum ib_wr_opcode op;
	bool dma;
	u64 random;
	bool announced, unanswered;
	bool closing, handlers_off;
	u32 flushes;
	struct verbs_hearing peer;
	struct verbs_link *link, links[VERBS_LINKS];
	u32 nr_links;
	struct verbs_queue shared;
	struct verbs_req *reqs;
	u32 nr_reqs, next_req;
	struct verbs_transfer batch[VERBS_BATCH + 1];
	u32 nr_batched;
	struct verbs_arena arena;
};

#define VERBS_NEEDS(limit)	BIT(KRPING_LIMIT_##limit)

/**
 * struct verbs_case - what a line of a table in lib/cases/ does
 * @name: of its rule
 * @run: the steps
 * @needs: what it is skipped without, besides what its operation needs
 * @bare: @run calls verbs_open() for itself
 * @ib_only: it needs the transport of InfiniBand or RoCE
 * @hasty: it ends a connection while its READs may not have been sent yet
 * @large: it takes all the memory that it may, so a lack of that is a skip
 * @arg: for a function that serves several rules
 */
struct verbs_case {
	const char *name;
	void (*run)(struct verbs_trial *t);
	u32 needs;
	bool bare, ib_only, hasty, large;
	unsigned int arg;
};

#define CASE(name, rule, variants, ...)	{ name, __VA_ARGS__ }

/* cases/; each ends with an empty entry */
extern const struct verbs_case verbs_data[], verbs_completion[], verbs_notify[], verbs_order[];
extern const struct verbs_case verbs_error[], verbs_life[], verbs_limit[], verbs_atomic[];
extern const struct verbs_case verbs_room[], verbs_datagram[], verbs_qp[], verbs_srq[];
extern const struct verbs_case verbs_cq_cases[], verbs_event[], verbs_handler[], verbs_recovery[];
extern const struct verbs_case verbs_map_cases[], verbs_rw[], verbs_object[], verbs_cm[];

#define verbs_fail(t, ...)	krping_fail((t)->w, -EIO, __VA_ARGS__)
#define verbs_skip(t, ...)	krping_fail((t)->w, -EOPNOTSUPP, __VA_ARGS__)

static inline bool verbs_ok(const struct verbs_trial *t)
{
	return !krping_error(t->w);
}

/* Whether this end has steps of @side's to take. */
static inline bool verbs_at(const struct verbs_trial *t, enum verbs_side side)
{
	return t->side == side && verbs_ok(t);
}

static inline bool verbs_is(enum ib_wr_opcode opcode, u64 ops)
{
	return BIT_ULL(opcode) & ops;
}

static inline int verbs_sink_access(const struct verbs_trial *t)
{
	return krping_read_sink_access(t->s->path.ib, t->s->path.port);
}

/* The most segments that the client's request may have, by the case's operation. */
static inline u32 verbs_local_sge(const struct verbs_trial *t)
{
	return t->op == IB_WR_RDMA_READ ? t->terms.read_sge : t->terms.send_sge;
}

/* Where @wr's data goes. */
static inline struct verbs_sgl *verbs_sink_of(const struct verbs_wr *wr)
{
	return verbs_is(wr->opcode, VERBS_FETCHING) ? wr->local : wr->remote;
}

/* talk.c: keeping the two ends in step */
int verbs_agree(struct verbs_trial *t);
int verbs_announce(struct verbs_trial *t, u64 id);
int verbs_await_case(struct verbs_trial *t, u64 *id);
int verbs_listen(struct verbs_trial *t);
void verbs_meet(struct verbs_trial *t);
void verbs_swap(struct verbs_trial *t, u64 *words, size_t n);
u64 verbs_share(struct verbs_trial *t, enum verbs_side from, u64 word);
int verbs_tell_verdict(struct verbs_trial *t);
int verbs_hear_verdict(struct verbs_trial *t, struct krping_error *verdict);

/* As krping_wait(), but the other end's failure ends it too. */
#define verbs_wait(t, cond, text)						\
({										\
	struct verbs_trial *__trial = (t);					\
										\
	krping_wait(__trial->w, verbs_listen(__trial) || (cond), text);		\
	krping_error(__trial->w);						\
})

/* Returns whether @cond came to hold within @time jiffies. */
#define verbs_within(t, cond, time)						\
({										\
	struct verbs_trial *__trial = (t);					\
										\
	!krping_wait_until(__trial->w, verbs_listen(__trial) || (cond), 0,	\
			   jiffies + (time)) && verbs_ok(__trial);		\
})

/* states.c: queue pairs that are taken through their states by hand */
void verbs_create(struct verbs_trial *t, const struct verbs_setup *setup);
void verbs_enter(struct verbs_trial *t, enum ib_qp_state state, const struct krping_qp_path *path);
void verbs_bring_up(struct verbs_trial *t, const struct krping_qp_path *path);
void verbs_open_by_hand(struct verbs_trial *t, const struct krping_qp_path *path);
void verbs_query(struct verbs_trial *t, struct ib_qp_attr *attr, enum ib_qp_state state);

/* drain.c */
void verbs_drain(struct verbs_trial *t);

/* keys.c */
struct krping_mr *verbs_map_range(struct verbs_trial *t, u32 offset, u32 len, int access);
void verbs_register(struct verbs_trial *t, struct krping_mr *mr);
struct krping_mr *verbs_map(struct verbs_trial *t, struct verbs_sgl *sgl, u32 len, int access);
struct krping_mr *verbs_rekey(struct verbs_trial *t, struct verbs_sgl *sgl, u32 len,
			      int access);
void verbs_invalidate(struct verbs_trial *t, struct verbs_sgl *sgl);

/* link.c: connections */
struct krping_shape verbs_shape(const struct verbs_setup *setup);
void verbs_equip(struct verbs_trial *t, u32 bytes, u32 requests);
struct krping_cq *verbs_cq(struct verbs_trial *t, const struct verbs_setup *setup, u32 conns,
			   u32 more);
struct verbs_link *verbs_add_link(struct verbs_trial *t, struct krping_conn *conn);
struct verbs_link *verbs_open(struct verbs_trial *t, const struct verbs_setup *setup);
struct krping_srq *verbs_open_shared(struct verbs_trial *t, const struct verbs_setup *how,
				     u32 conns, u32 depth, u32 segs);
void verbs_open_wide(struct verbs_trial *t);
struct ib_qp_cap verbs_granted(struct verbs_trial *t);
void verbs_expect_errors(struct verbs_trial *t);
void verbs_break(struct verbs_trial *t);
void verbs_key_is_dead(struct verbs_trial *t, struct verbs_sgl *sgl, const char *after);
void verbs_close(struct verbs_trial *t);

/* sgl.c: payloads and guard bytes */
u32 verbs_random(struct verbs_trial *t, u32 below);
void verbs_arena_alloc(struct verbs_trial *t, u32 bytes);
bool verbs_fits(const struct verbs_trial *t, enum verbs_side side, u32 len,
		const struct verbs_layout *layout);
struct verbs_sgl *verbs_source(struct verbs_trial *t, enum verbs_side side, u32 len,
			       const struct verbs_layout *layout);
struct verbs_sgl *verbs_sink(struct verbs_trial *t, enum verbs_side side, u32 len,
			     const struct verbs_layout *layout, const struct verbs_sgl *of);
void verbs_poison(struct verbs_trial *t, struct verbs_sgl *sgl);
void verbs_check_part(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 from, u32 to,
		      bool arrived);
void verbs_holds(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 len);
struct krping_pattern verbs_pattern(const struct verbs_sgl *sgl);
u64 verbs_peek(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 at);
void verbs_poke(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 at, u64 value);
void verbs_wipe(struct verbs_trial *t);

/* tracker.c: requests, and what every completion must be */
void verbs_tracker_alloc(struct verbs_trial *t, u32 requests);
void verbs_watch(struct verbs_trial *t, struct krping_cq *cq);
void verbs_queue_init(struct verbs_trial *t, struct verbs_queue *queue, struct krping_cq *cq,
		      bool recv);
struct verbs_req *verbs_add_send(struct verbs_trial *t, const struct verbs_wr *wr);
struct verbs_req *verbs_add_recv(struct verbs_trial *t, struct verbs_queue *rq,
				 enum verbs_side side, struct verbs_sgl *sgl);
int verbs_try_post(struct verbs_trial *t, struct verbs_queue *queue, struct verbs_req **bad);
void verbs_post(struct verbs_trial *t, struct verbs_queue *queue);
void verbs_as_posted(struct verbs_req *req);
void verbs_discard(struct verbs_queue *queue);
bool verbs_post_bad_key(struct verbs_trial *t, struct verbs_req *req);
struct verbs_req *verbs_send(struct verbs_trial *t, const struct verbs_wr *wr);
struct verbs_req *verbs_recv(struct verbs_trial *t, struct verbs_sgl *sgl);
__printf(3, 4) void verbs_blame(struct verbs_trial *t, const struct verbs_req *req,
				const char *fmt, ...);
void verbs_await(struct verbs_trial *t, struct verbs_req *req);
void verbs_succeeds(struct verbs_trial *t, struct verbs_req *req);
void verbs_fails(struct verbs_trial *t, struct verbs_req *req, const char *why);
void verbs_has_status(struct verbs_trial *t, struct verbs_req *req, enum ib_wc_status status);
void verbs_received(struct verbs_trial *t, struct verbs_req *recv, enum ib_wr_opcode sent, u32 len,
		    u32 word);
void verbs_flushed(struct verbs_trial *t, struct verbs_req *req);
void verbs_await_idle(struct verbs_trial *t, struct verbs_queue *queue);
void verbs_linger(struct verbs_trial *t);

#define VERBS_WR(op, ...)	(&(struct verbs_wr){ .opcode = op, __VA_ARGS__ })

static inline bool verbs_over(const struct verbs_req *req)
{
	return req->state != KRPING_POSTED;
}

static inline bool verbs_link_idle(const struct verbs_link *link)
{
	return list_empty(&link->sq.posted) && list_empty(&link->rq.posted);
}

static inline bool verbs_succeeded(const struct verbs_req *req)
{
	return req->state == KRPING_COMPLETED && req->wc.status == IB_WC_SUCCESS;
}

/* handler.c: what is done in a completion handler */
void verbs_done(struct ib_cq *ib, struct ib_wc *wc);
void verbs_relay(struct verbs_req *req, const struct ib_wc *wc);
void verbs_stop_handlers(struct verbs_trial *t);

/* move.c: checked transfers, in batches */
struct verbs_transfer *verbs_move(struct verbs_trial *t, const struct verbs_move *how);
void verbs_launch(struct verbs_trial *t);
void verbs_land(struct verbs_trial *t);
void verbs_finish(struct verbs_trial *t);
struct verbs_req *verbs_pair(struct verbs_trial *t, u32 len, struct verbs_wr *wr);
void verbs_fence(struct verbs_trial *t);
void verbs_mark(struct verbs_trial *t);

#define VERBS_MOVE(t, ...)	verbs_move(t, &(struct verbs_move){ __VA_ARGS__ })

#endif
