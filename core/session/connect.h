/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_CONNECT_H
#define KRPING_CORE_SESSION_CONNECT_H

#include "core/fabric/cm.h"
#include "core/session/ctl.h"

extern bool krping_allow_global_rkey;

typedef int krping_prepare_fn(struct krping_session *s, struct krping_conn *conn, void *arg);

/**
 * struct krping_plan - the connection that a test wants
 * @shape: its queues
 * @cq: one that was made with room for it, or NULL for one of its own
 * @recv_cq: another for its receives, or NULL
 * @pd: NULL for the session's
 * @srq: a shared receive queue, or NULL
 * @prepare: optional; posts receives before the peer can send, at the server
 * @adjust: optional; changes what the CM is told
 * @arg: for those two
 * @refused: optional; is set to a client's connection if that could not be made
 */
struct krping_plan {
	struct krping_shape shape;
	struct krping_cq *cq, *recv_cq;
	struct ib_pd *pd;
	struct ib_srq *srq;
	krping_prepare_fn *prepare;
	void (*adjust)(struct krping_link *link, void *arg);
	void *arg;
	struct krping_conn **refused;
};

int krping_use_device(struct krping_session *s, struct rdma_cm_id *id);
struct krping_conn *krping_connect_first(struct krping_session *s);
struct krping_conn *krping_connect(struct krping_session *s, const struct krping_plan *plan);
int krping_refuse_requests(struct krping_session *s, struct krping_worker *w, const char *reason);

#endif
