/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The engine of test=txn and test=io. A command follows a script, in which the client issues
 * each send, and the server the reads, writes and replies. txn has one script, and io draws one
 * for each command.
 */
#ifndef KRPING_MODES_TXN_H
#define KRPING_MODES_TXN_H

#include <linux/mutex.h>
#include <rdma/rw.h>

#include "modes/common/payload.h"
#include "modes/common/pool.h"
#include "modes/common/threads.h"

/* ops=, with an empty send before it and an empty reply after it if it lacks them. */
#define TXN_MAX_STEPS	(KRPING_MAX_OPS + 2)
#define TXN_KEYS_MOST	(KRPING_MAX_OPS * sizeof(struct krping_advert))
/* Room in a send queue: for a step of txn, and for a client's io command and the one before. */
#define TXN_STEP_REQUESTS	3
#define TXN_IO_REQUESTS		4

/* It ends every message, unless this is a txn of depth 1. */
struct txn_trailer {
	__be32 tag;		/* the command's place among its connection's */
	__be32 number;		/* its number on the connection */
};

struct txn_step {
	enum krping_txn_op op;
	u32 len;
	u32 index;		/* among the sends, among the replies, or among the transfers */
};

struct txn_script {
	struct txn_step steps[TXN_MAX_STEPS];
	u32 nr_steps, sends, replies, transfers;
	u64 bytes;
	unsigned int kind;	/* for the meter */
	u32 below;		/* the draws below this that no earlier one takes are its own */
};

/* All that follows from the settings. It is the same at both ends. */
struct txn_plan {
	struct txn_script scripts[2 * KRPING_MAX_MIX];
	u32 nr_scripts;
	bool storage;		/* test=io */
	bool tagged;
	u32 depth;
	u32 steps, sends, replies, transfers;	/* the most in a script */
	u32 send_len, reply_len, transfer_len[KRPING_MAX_OPS];
	u64 mean_bytes;
};

/* What a step posts. */
struct txn_wr {
	struct ib_rdma_wr rdma;
	struct ib_sge sge;
};

/* A completion that the server may get. */
struct txn_request {
	struct ib_cqe cqe;
	struct txn_queue *queue;
	struct txn_command *command;	/* that waits for it */
	u32 buffer;
	u8 opcode;
	bool recv, pending;
};

/* The buffer that rdma_rw maps for each command. */
struct txn_data {
	struct krping_slice slice;
	struct sg_table sgt;
	struct rdma_rw_ctx ctx;
	struct scatterlist *last;	/* while it is mapped */
	u32 nents;
	enum dma_data_direction dir;
};

/* One of the iodepth= places on a connection. */
struct txn_command {
	struct txn_queue *queue;
	const struct txn_script *script;	/* NULL if it is free */
	u64 n;
	u32 tag, step;
	u32 arrived, next_in;		/* messages that have come, and the step after the last */
	struct txn_wr *wrs;
	struct krping_payload *payloads;

	struct list_head node;		/* a client's is ready, free or neither */
	u64 started;

	struct txn_request *request;	/* the rest is the server's */
	struct krping_advert *keys;
	struct txn_data *data;
	bool reading;
};

/* One connection. */
struct txn_queue {
	struct txn *txn;
	struct txn_thread *thread;
	struct krping_conn *conn;
	u64 key, next;
	struct krping_pool out, in;
	struct txn_command *commands;

	struct krping_chain chain;	/* the client's, to post */
	struct list_head unposted;
	u64 first;			/* the value of next when the clock started */
	u64 iters, bytes, end_ns;

	struct txn_request *unsignalled, *recvs;	/* the server's */
};

struct txn_thread {
	struct txn *txn;
	struct krping_thread *thread;
	u32 busy;			/* a client's commands, or a server's signalled requests */

	struct list_head ready, free, unposted;		/* the client's */

	struct mutex lock;		/* for all the server's, if the RDMA core polls */
	struct txn_request *requests;
	u32 nr_requests, recvs_posted;
	struct krping_worker *waiter;	/* is kicked after each completion */
	u64 handler_ns;
	bool closed;

	struct txn_queue queues[];
};

/* How a server moves a payload. */
struct txn_mover {
	int (*equip)(struct txn_command *command);
	int (*start)(struct txn_command *command, const struct txn_step *step,
		     struct krping_chain *chain);
	/* After a READ, @step is that; after the last reply it is NULL. */
	int (*end)(struct txn_command *command, const struct txn_step *step);
	void (*abandon)(struct txn_command *command);
};

struct txn {
	struct krping_session *s;
	struct txn_plan plan;
	bool validate, ramp;
	const struct txn_mover *mover;
	struct krping_threads *group;
};

/* script.c */
void txn_make_plan(struct txn_plan *plan, const struct krping_opts *opts, bool storage);
void txn_begin(struct txn_command *command);

/* message.c */
u32 txn_wire_len(const struct txn_command *command, const struct txn_step *step);
struct krping_pattern txn_pattern(const struct txn_command *command, const struct txn_step *step);
void txn_prepare_payload(struct txn_command *command, const struct txn_step *step, bool sink);
int txn_check_data(struct txn_command *command, const struct txn_step *step,
		   const struct krping_slice *slice, const char *name);
void txn_add_message(struct txn_command *command, const struct txn_step *step,
		     struct krping_chain *chain);
struct txn_command *txn_take_message(struct txn_queue *queue, u32 buffer, const struct ib_wc *wc);

/* mover.c */
extern const struct txn_mover txn_by_payloads, txn_by_rdma_rw;
u32 txn_rw_segments(const u32 *limits, u32 len);
u32 txn_rw_requests(const u32 *limits, u32 len);

/* client.c */
int txn_client_open(struct txn_queue *queue);
int txn_client_loop(struct krping_thread *thread);

/* server.c */
struct krping_cq *txn_server_cq(struct txn_thread *self, const struct krping_shape *shape);
int txn_server_equip(struct txn_queue *queue);
int txn_server_guard(struct txn_thread *self);
int txn_server_open(struct txn_queue *queue);
int txn_server_loop(struct krping_thread *thread);

/* setup.c */
int txn_run(struct krping_session *s);

static inline bool txn_is_transfer(const struct txn_step *step)
{
	return step->op == KRPING_TXN_READ || step->op == KRPING_TXN_WRITE;
}

static inline bool txn_is_last(const struct txn_command *command, const struct txn_step *step)
{
	return step == command->script->steps + command->script->nr_steps - 1;
}

/* Whom a failure and the trace go to, whichever thread runs the code. */
static inline struct krping_worker *txn_worker(const struct txn_queue *queue)
{
	return &queue->thread->thread->worker;
}

static inline void txn_count(struct txn *txn, enum krping_counter counter, u32 len)
{
	if (txn->group->timed)
		krping_count(txn->s, counter, len, 1);
}

#endif
