/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_TRACE_H
#define KRPING_CORE_FABRIC_TRACE_H

#include <linux/sched/clock.h>
#include <rdma/ib_verbs.h>

#include "core/task/worker.h"
#include "lib/record.h"

#define KRPING_TRACE_RING	32

enum krping_trace_kind {
	KRPING_TRACE_NOTHING,
	KRPING_TRACE_SEND,	/* code: the opcode; detail: the flags; word: the remote key */
	KRPING_TRACE_RECV,
	KRPING_TRACE_SENT,	/* code: the request's opcode; detail: the status */
	KRPING_TRACE_RECEIVED,	/* code: the completion's flags; detail: the status */
	KRPING_TRACE_CM_EVENT,	/* code: the event; word: its status */
	KRPING_TRACE_EVENT,	/* code: the event */
	KRPING_TRACE_MODIFY,	/* code: the new state; word: the driver's answer */
};

struct krping_trace_entry {
	u64 ns;			/* in a snapshot, how long before that */
	u32 qpn, len, word;
	u8 kind, code, detail;
	u8 more;		/* that it stands for too: those before it in a chain or a flush */
};

/* A ring that one thread writes. */
struct krping_trace {
	struct list_head node;
	struct krping_traces *all;
	u64 now;		/* the clock is read once for each post and each poll */
	u32 next;
	struct krping_trace_entry ring[KRPING_TRACE_RING];
};

/* The traces of a session. */
struct krping_traces {
	spinlock_t lock;	/* for @rings and @events */
	struct list_head rings;
	u64 since;		/* what is older is of an earlier round or case */
	struct krping_trace own, events;
};

/* The last entries of one end, oldest first, as the words of a message. */
struct krping_snapshot {
	u64 words[3 * KRPING_TRACE_LEN];
};

static inline void krping_trace_tick(struct krping_worker *w)
{
	if (w->trace)
		w->trace->now = local_clock();
}

static inline void krping_traces_restart(struct krping_traces *all)
{
	WRITE_ONCE(all->since, local_clock());
}

void krping_traces_init(struct krping_traces *all, struct krping_worker *w);
void krping_trace_thread(struct krping_worker *owner, struct krping_worker *thread);
void krping_trace_send(struct krping_worker *w, const struct ib_qp *qp,
		       const struct ib_send_wr *first);
void krping_trace_recv(struct krping_worker *w, const struct ib_qp *qp,
		       const struct ib_recv_wr *wr);
void krping_trace_wc(struct krping_worker *w, const struct ib_qp *qp, const struct ib_wc *wc,
		     bool recv, enum ib_wr_opcode opcode);
void krping_trace_event(struct krping_worker *w, enum krping_trace_kind kind, u32 qpn, u8 code,
			int status);
void krping_traces_snapshot(struct krping_traces *all, struct krping_snapshot *snapshot);
void krping_snapshot_describe(const struct krping_snapshot *snapshot, const char *role,
			      struct krping_evidence *evidence);
const char *krping_opcode_name(enum ib_wr_opcode opcode);
const char *krping_qp_state_name(enum ib_qp_state state);

#endif
