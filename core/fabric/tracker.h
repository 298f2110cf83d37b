/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_TRACKER_H
#define KRPING_CORE_FABRIC_TRACKER_H

#include "core/fabric/conn.h"

struct krping_cq *krping_tracked_cq(struct krping_worker *w, struct ib_device *ib,
				    enum krping_cq_mode mode, const struct krping_shape *shape,
				    u32 conns, u32 shared_recvs);
void krping_track(struct krping_conn *conn, const struct krping_shape *shape);
void krping_queue_init(struct krping_queue *queue, struct krping_cq *cq, bool recv, u32 depth);
int krping_post(struct krping_conn *conn, struct ib_send_wr *wr);
int krping_post_wait(struct krping_conn *conn, struct ib_send_wr *wr, const char *what);
int krping_try_post(struct krping_conn *conn, struct ib_send_wr *wr);
int krping_post_recv(struct krping_conn *conn, struct krping_queue *rq, u32 buffer,
		     struct ib_sge *sge, int nr_sge);
void krping_request_failed(struct krping_cq *cq, struct krping_conn *conn, bool recv,
			   enum ib_wr_opcode opcode, const struct ib_wc *wc);
void krping_stray(struct krping_cq *cq, const struct ib_wc *wc, const char *how);

#endif
