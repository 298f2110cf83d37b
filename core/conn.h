/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_CONN_H
#define KRPING_CORE_CONN_H

#include <rdma/rdma_cm.h>

#include "core/queue.h"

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
 * @id: the id
 * @qp: its queue pair
 * @cq: where its requests complete; its owner is the only one to post
 * @recv_cq: if set before the queue pair is created, where its receives complete instead
 * @cq_node: in the conns of @cq
 * @node: in a list of requests, until a worker owns it
 * @sq: the send queue
 * @rq: the receive queue
 * @max_inline: what the queue pair takes
 * @cap: the sizes that the driver says it has
 * @expect: what a break means
 * @closed: the CM says that the connection is over
 * @event: the first asynchronous error, plus one
 * @wc_status: the first failed completion's, a real failure before a flush
 * @vendor_err: from the same completion
 * @cm: for core/cm.c
 */
struct krping_conn {
	struct rdma_cm_id *id;
	struct ib_qp *qp;
	struct krping_cq *cq, *recv_cq;
	struct list_head cq_node;
	struct list_head node;
	struct krping_queue sq, rq;
	u32 max_inline;
	struct ib_qp_cap cap;
	enum krping_expect expect;
	bool closed;
	u8 event;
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
	return rdma_protocol_iwarp(conn->id->device, conn->id->port_num);
}

/* conn.c: the queue pair, its failures and its end */
extern const struct krping_owned_ops krping_conn_ops;

int krping_conn_create_qp(struct krping_worker *w, struct krping_conn *conn, struct ib_pd *pd,
			  struct krping_cq *cq, const struct krping_shape *shape,
			  struct ib_srq *srq);
void krping_conn_attach(struct krping_conn *conn, struct krping_cq *cq,
			const struct krping_shape *shape);
int krping_conn_break(struct krping_conn *conn);
void krping_conn_flush(struct krping_conn *conn);
void krping_conn_destroy(struct krping_conn *conn);
void krping_conn_alert(struct krping_conn *conn);
void krping_conn_expect(struct krping_conn *conn, enum krping_expect expect);
void krping_conn_failed(struct krping_cq *cq, const struct krping_slot *slot,
			const struct ib_wc *wc);
int krping_conn_refused(struct krping_conn *conn, const char *request, int err);
bool krping_conn_violated(const struct krping_conn *conn);
int krping_conn_blame(struct krping_conn *conn, const char *waiting_for);

/* cm.c: the steps that connect it */
struct krping_conn *krping_cm_resolve(struct krping_worker *w, struct net *net,
				      const struct krping_link *link,
				      struct sockaddr_storage *src, struct sockaddr_storage *dst);
int krping_cm_connect(struct krping_conn *conn, const struct krping_link *link,
		      const struct krping_greeting *greeting);
struct krping_conn *krping_cm_request(struct rdma_cm_id *id, const struct rdma_cm_event *event);
void krping_cm_adopt(struct krping_worker *w, struct krping_conn *conn);
int krping_cm_accept(struct krping_conn *conn, const struct krping_link *link);
int krping_cm_failed(struct krping_worker *w, struct krping_conn *conn, int err, const char *doing);
int krping_cm_reject(struct krping_conn *conn, const char *reason);
int krping_cm_refuse(struct krping_worker *w, struct krping_conn *request, const char *reason);

#endif
