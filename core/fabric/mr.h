/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_MR_H
#define KRPING_CORE_FABRIC_MR_H

#include "core/fabric/mem.h"

/* A key for fast registration, with the requests that bind and unbind it. */
struct krping_mr {
	struct ib_mr *ib;
	enum ib_mr_type type;
	bool bound;		/* once the requests handed out so far have run */
	struct ib_reg_wr reg;
	struct ib_send_wr inv;
	struct sg_table sgt;	/* an entry for each page of krping_mr_page_size() */
};

struct ib_pd *krping_pd_alloc(struct krping_worker *w, struct ib_device *ib, bool global_rkey);
struct krping_mr *krping_mr_alloc(struct krping_worker *w, struct ib_pd *pd, size_t span);
struct ib_send_wr *krping_mr_bind(struct krping_worker *w, struct krping_mr *mr,
				  struct krping_buf *buf, size_t offset, size_t len, int access);
struct ib_send_wr *krping_mr_register(struct krping_mr *mr, size_t offset, int access);
void krping_mr_hide_address(struct krping_mr *mr, size_t offset);
int krping_mr_replace(struct krping_worker *w, struct krping_mr *mr);
struct ib_send_wr *krping_mr_unbind(struct krping_mr *mr);

/* The largest page that the device takes, of those that divide one of the CPU's. */
static inline u32 krping_mr_page_size(const struct ib_device *ib)
{
	unsigned long sizes = ib->attrs.page_size_cap & (2 * PAGE_SIZE - 1);

	return sizes ? rounddown_pow_of_two(sizes) : PAGE_SIZE;
}

/* iWARP places a READ's response as it does a WRITE, so the sink needs that right. */
static inline int krping_read_sink_access(struct ib_device *ib, u32 port)
{
	return IB_ACCESS_LOCAL_WRITE | (rdma_protocol_iwarp(ib, port) ? IB_ACCESS_REMOTE_WRITE : 0);
}

#endif
