/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_CONN_H
#define KRPING_CORE_FABRIC_CONN_H

#include <rdma/rdma_cm.h>

#include "core/fabric/cq.h"
#include "core/fabric/queue.h"

enum krping_expect {
	KRPING_STAYS_UP,	/* if it breaks, its owner fails */
	KRPING_MAY_CLOSE,	/* only a failed request fails its owner */
	KRPING_MAY_FAIL,	/* its owner looks at the status for itself */
};

/* The most private data that the CM's interface has room for. */
#define KRPING_PRIVATE_LEN	U8_MAX

/* What the CM is told of a connection. */
struct krping_link {
	u32 reads, retry, rnr_retry;
	bool one_way;		/* only the end that connects may READ */
	u32 ack_timeout, tos;	/* may be left out: see krping_given() */
	const u8 *extra;	/* private data, to follow the greeting */
	u8 extra_len;
};

/* The last thing that the CM said. */
struct krping_cm_state {
	struct krping_worker *waiter;
	bool answered;		/* the step that the waiter began is over */
	bool established;
	bool connecting;
	enum rdma_cm_event_type event;
	int status;
	bool greeted;		/* the peer is one of ours, and said this: */
	struct krping_greeting greeting;
	u8 extra[KRPING_PRIVATE_LEN - KRPING_GREETING_LEN];
	u8 extra_len;
	char refusal[KRPING_REJECT_LEN];
	bool by_consumer;	/* the reject was the peer's own, not its CM's */
	struct sockaddr_storage peer;	/* iWARP may clear the id's own when a connect fails */
};

/**
 * struct krping_conn - a CM id and its queue pair
 * @id: the id, or NULL if its owner takes the queue pair through its states
 * @qp: its queue pair
 * @qpn: the number of that, for callbacks
 * @cq: where its requests complete; its owner is the only one to post
 * @recv_cq: if set before the queue pair is created, where its receives complete instead
 * @cq_node: in the conns of @cq
 * @node: in a list of requests, until a worker owns it
 * @sq: the send queue, if krping_track() accounts for its requests
 * @rq: the receive queue, likewise
 * @on_flush: optional; called when the teardown has moved the queue pair to the error state
 * @max_inline: what the queue pair takes
 * @cap: the sizes that the driver says it has
 * @expect: what a break means
 * @closed: the CM says that the connection is over
 * @event: the first asynchronous error, plus one
 * @has_srq: its receives are shared
 * @drains: it has been put into the SQD state
 * @sq_drained: how often IB_EVENT_SQ_DRAINED has come
 * @last_wqe: the same for IB_EVENT_QP_LAST_WQE_REACHED
 * @wc_status: the first failed completion's, a real failure before a flush
 * @vendor_err: from the same completion
 * @cm: for core/fabric/cm.c
 */
struct krping_conn {
	struct rdma_cm_id *id;
	struct ib_qp *qp;
	u32 qpn;
	struct krping_cq *cq, *recv_cq;
	struct list_head cq_node;
	struct list_head node;
	struct krping_queue sq, rq;
	void (*on_flush)(struct krping_conn *conn);
	u32 max_inline;
	struct ib_qp_cap cap;
	enum krping_expect expect;
	bool closed;
	u8 event;
	bool has_srq, drains;
	u8 sq_drained, last_wqe;
	u8 wc_status;
	u32 vendor_err;
	struct krping_cm_state cm;
};

static inline bool krping_conn_broken(const struct krping_conn *conn)
{
	return READ_ONCE(conn->closed) || READ_ONCE(conn->event) || conn->wc_status;
}

static inline bool krping_conn_iwarp(const struct krping_conn *conn)
{
	return conn->id && rdma_protocol_iwarp(conn->id->device, conn->id->port_num);
}

extern const struct krping_resource_ops krping_conn_ops;

void krping_conn_attach(struct krping_conn *conn, struct krping_cq *cq);
void krping_conns_may_close(struct krping_worker *w);
int krping_conn_modify(struct krping_conn *conn, struct ib_qp_attr *attr, int mask);
int krping_conn_break(struct krping_conn *conn);
void krping_conn_flush(struct krping_conn *conn);
void krping_conn_destroy(struct krping_conn *conn);
void krping_conn_alert(struct krping_conn *conn);
void krping_conn_expect(struct krping_conn *conn, enum krping_expect expect);
int krping_conn_refused(struct krping_conn *conn, const char *request, int err);
bool krping_conn_violated(const struct krping_conn *conn);
int krping_conn_blame(struct krping_conn *conn, const char *waiting_for);

#endif
