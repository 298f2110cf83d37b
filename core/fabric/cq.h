/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_CQ_H
#define KRPING_CORE_FABRIC_CQ_H

#include <linux/kfifo.h>
#include <rdma/ib_verbs.h>

#include "core/fabric/trace.h"
#include "core/task/wait.h"

#define KRPING_POLL_BATCH	16

/* The sizes of a connection's queues. */
struct krping_shape {
	u32 send, recv;
	u32 send_sge, recv_sge;
	u32 max_inline;		/* a wish: see krping_conn's */
	u32 rdma_ctxs;		/* for rdma_rw, whose requests must fit into @send too */
	bool signal_all;
	bool unreliable;	/* these two are for a queue pair that has no CM id */
	u32 port;
};

/* A completion queue. Its owner handles the completions that it polls or is delivered. */
struct krping_cq {
	struct ib_cq *ib;
	struct krping_worker *owner;
	struct krping_source source;
	struct list_head conns;
	bool direct;
	bool pooled;		/* the RDMA core shares it, and calls each request's own done() */
	bool armed;
	bool polled;		/* a completion has come since it was armed */
	bool deferred;		/* its events come from a softirq */
	bool alert;		/* one of the connections may have broken */
	bool overrun;
	spinlock_t lock;	/* for the writers of @fifo */
	bool on_the_clock;	/* its release must not wait, and the test calls krping_reap() */
	bool closed;		/* it must not be polled again */
	u32 entries, alert_polls;
	u32 events;		/* that the driver has raised */
	/* Its user sets this before any request is posted. */
	void (*on_wc)(struct krping_cq *cq, const struct ib_wc *wc);
	void *context;
	/* Optional; answers an alert with 0, or with an errno that ends the wait. */
	int (*on_alert)(struct krping_cq *cq, const char *waiting_for);
	DECLARE_KFIFO_PTR(fifo, struct ib_wc);	/* from the softirq or the workqueue */
	struct ib_wc wc[KRPING_POLL_BATCH];
	u64 extra[];		/* for its user, and lasts as long as a completion may come */
};

/* A flush completes every request of a connection, and the marker of its drain. */
static inline u64 krping_shape_entries(const struct krping_shape *shape)
{
	return (u64)shape->send + 1 + shape->recv;
}

static inline struct krping_cq *krping_cq_of(struct krping_source *source)
{
	return container_of(source, struct krping_cq, source);
}

struct krping_cq *krping_cq_create(struct krping_worker *w, struct ib_device *ib,
				   enum krping_cq_mode mode, u64 entries, size_t extra);
struct krping_cq *krping_cq_from_pool(struct krping_worker *w, struct ib_device *ib,
				      enum ib_poll_context context, u32 entries);
void krping_cq_lend(struct krping_cq *cq, struct krping_worker *to);
void krping_cq_withhold(struct krping_cq *cq);
void krping_cq_close(struct krping_cq *cq);
void krping_cq_deliver(struct krping_cq *cq, const struct ib_wc *wc);
void krping_cqe_done(struct ib_cq *ib, struct ib_wc *wc);
int krping_cq_poll_some(struct krping_cq *cq, int batch);
int krping_cq_notify(struct krping_cq *cq, enum ib_cq_notify_flags flags);

static inline int krping_cq_poll(struct krping_cq *cq)
{
	return krping_cq_poll_some(cq, KRPING_POLL_BATCH);
}

#endif
