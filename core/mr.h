/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_MR_H
#define KRPING_CORE_MR_H

#include "core/mem.h"

/* A key for fast registration, with the requests that bind and unbind it. */
struct krping_mr {
	struct ib_mr *ib;
	bool bound;		/* once the requests handed out so far have run */
	struct ib_reg_wr reg;
	struct ib_send_wr inv;
	unsigned int max_pages;
	struct scatterlist sg[];
};

struct ib_pd *krping_pd_alloc(struct krping_worker *w, struct ib_device *ib, bool global_rkey);
struct krping_mr *krping_mr_alloc(struct krping_worker *w, struct ib_pd *pd, size_t span);
struct ib_send_wr *krping_mr_bind(struct krping_worker *w, struct krping_mr *mr,
				  struct krping_buf *buf, size_t offset, size_t len, int access);
struct ib_send_wr *krping_mr_unbind(struct krping_mr *mr);

/* iWARP places a READ's response as it does a WRITE, so the sink needs that right. */
static inline int krping_read_sink_access(struct ib_device *ib, u32 port)
{
	return IB_ACCESS_LOCAL_WRITE | (rdma_protocol_iwarp(ib, port) ? IB_ACCESS_REMOTE_WRITE : 0);
}

#endif
