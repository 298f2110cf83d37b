/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_QP_H
#define KRPING_CORE_FABRIC_QP_H

#include "core/fabric/conn.h"

u64 krping_queue_bytes(u32 depth, u32 sge, u32 max_inline);
int krping_conn_create_qp(struct krping_worker *w, struct krping_conn *conn, struct ib_pd *pd,
			  struct krping_cq *cq, const struct krping_shape *shape,
			  struct ib_srq *srq);

#endif
