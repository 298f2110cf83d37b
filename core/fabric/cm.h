/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_CM_H
#define KRPING_CORE_FABRIC_CM_H

#include "core/fabric/conn.h"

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
