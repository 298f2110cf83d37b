/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The latency and bandwidth tests. A message that one key cannot cover goes as several
 * pieces, so everything here counts pieces: one piece is one request.
 */
#ifndef KRPING_MODES_PERF_H
#define KRPING_MODES_PERF_H

#include "modes/common/pool.h"
#include "modes/common/threads.h"

/* Slots for the notes: a credit, which is an empty SEND, and iWARP's closing READ. */
#define PERF_NOTES	4

enum perf_op { PERF_SEND, PERF_WRITE, PERF_READ, PERF_ATOMIC };

/* A mode's data. */
struct perf_test {
	enum perf_op op;
	bool latency;
};

/* All that follows from the settings. It is the same at both ends. */
struct perf_plan {
	enum perf_op op;
	enum ib_wr_opcode opcode;
	bool latency;
	bool ping_pong;		/* the peer answers each message with one of its own */
	bool marks;		/* a one-byte SEND announces each WRITE */
	bool receives;		/* each piece takes a receive at the peer */
	bool credits;		/* which therefore says when it has posted more */
	u32 size, piece, last_piece, pieces;
	u32 quantum;		/* pieces for one credit */
	u32 local_slices, far_slices;
	u32 threads;
	struct krping_shape shape;
};

/* Receives, of one connection or shared by a thread's. */
struct perf_inbox {
	struct krping_queue *rq;
	struct krping_pool pool;	/* empty unless SENDs bring the data */
	struct perf_thread *thread;
	struct perf_flow *flow;		/* whose message came last */
};

/* A place in a stream of pieces. */
struct perf_cursor {
	u64 n;
	u32 piece;		/* of its message */
	u32 slice, far_slice;
};

/* One connection. */
struct perf_flow {
	struct perf *perf;
	struct perf_thread *thread;
	struct krping_conn *conn;
	struct list_head ready;		/* in the thread's, if it has something to do */
	bool drives, answers;
	u64 out_key, in_key;		/* for the patterns */

	struct krping_pool local;	/* what our requests name */
	struct krping_pool far;		/* the peer's target */
	struct krping_pool target;	/* what the peer's requests name */
	struct perf_inbox inbox;

	struct perf_cursor posted, completed, arrived;
	u64 first;			/* the value of posted.n when the clock started */
	u64 goal;			/* post up to here */
	u64 horizon;			/* or up to here, so as to end on time */
	u64 credit;			/* the peer has room up to here */
	u64 granted;			/* arrivals that the peer has had credit for */
	u64 expected;			/* all that will arrive, once the thread group is settled */
	u64 turns;			/* of a latency test, this one included */
	u64 metered;			/* the value of completed.n that the meter has had */
	u64 iters, busy_ns;		/* on the clock */
	u32 unsignalled;
	bool fenced;			/* the closing READ is posted */
	bool finished;
};

struct perf_thread {
	struct perf *perf;
	struct krping_thread *thread;
	struct perf_flow *flows;
	struct list_head ready;
	u32 driving;			/* flows that have not finished */
	u64 released, begun;		/* messages that rate= has made due, and that are posted */
	struct perf_inbox shared;
	union perf_wr {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
	} *wrs;				/* a batch, with its marks */
	struct ib_sge *sges, *recv_sges;
};

struct perf {
	struct krping_session *s;
	struct perf_plan plan;
	bool validate, ramp, use_inline, iwarp;
	u32 txdepth, batch, signal, sge, qps;
	struct krping_threads *group;
	struct perf_thread *threads;
	struct perf_flow *flows;
	u32 nr_flows;
	u64 *counts;			/* one for each flow, to swap with the peer */
	struct krping_pool note;	/* the payload of marks and of closing READs */
	struct krping_pool far_note;
};

/* plan.c */
u32 perf_longest_piece(const struct krping_opts *opts, const u32 *limits);
bool perf_needs_marks(const struct perf_test *test, const struct krping_opts *opts);
bool perf_takes_receives(const struct perf_test *test, const struct krping_opts *opts);
void perf_make_plan(struct perf_plan *plan, const struct perf_test *test,
		    const struct krping_opts *opts, const u32 *limits);

/* setup.c */
int perf_run_connected(struct krping_session *s);

/* datagram_setup.c */
int perf_run_datagrams(struct krping_session *s);

/* flow.c */
int perf_post_recv(struct perf_inbox *inbox, struct krping_conn *conn, u32 buffer);
void perf_on_recv(struct krping_queue *rq, u64 buffer, const struct ib_wc *wc);
void perf_on_send(struct krping_queue *sq, u64 cookie, const struct ib_wc *wc);
int perf_push(struct perf_flow *flow);
int perf_post_fence(struct perf_flow *flow);

/* verify.c */
void perf_prepare_target(struct perf_flow *flow);
void perf_prepare_piece(struct perf_flow *flow, union perf_wr *wr, u32 len);
void perf_verify_completed(struct perf_flow *flow);
void perf_verify_arrived(struct perf_flow *flow, struct perf_inbox *inbox, u32 slice);
int perf_verify_end(struct perf_flow *flow);

/* loops.c */
int perf_loop(struct krping_thread *thread);

/* With barrier, a server then sends once for all its clients. */
static inline bool perf_fans_out(const struct perf_test *test, const struct krping_opts *opts)
{
	return !test->latency && *opts->mcast && opts->reverse && !opts->duplex;
}

static inline u32 perf_piece_len(const struct perf_plan *plan, const struct perf_cursor *at)
{
	return at->piece + 1 == plan->pieces ? plan->last_piece : plan->piece;
}

static inline void perf_advance(const struct perf_plan *plan, struct perf_cursor *at)
{
	at->n++;
	if (++at->piece == plan->pieces)
		at->piece = 0;
	if (++at->slice == plan->local_slices)
		at->slice = 0;
	if (++at->far_slice == plan->far_slices)
		at->far_slice = 0;
}

static inline bool perf_sends(const struct perf_flow *flow)
{
	return flow->drives || flow->perf->plan.ping_pong;
}

static inline bool perf_is_target(const struct perf_flow *flow)
{
	return flow->answers || flow->perf->plan.ping_pong;
}

static inline struct krping_worker *perf_worker(const struct perf_flow *flow)
{
	return flow->conn->cq->owner;
}

#endif
