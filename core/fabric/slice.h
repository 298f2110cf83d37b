/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_SLICE_H
#define KRPING_CORE_FABRIC_SLICE_H

#include "core/fabric/mr.h"
#include "lib/pattern.h"

#define KRPING_GUARD_BYTES	64

/* A range of a buffer, and the keys that reach it. Of the peer's, only those are known. */
struct krping_slice {
	struct krping_buf *buf;
	u32 offset, len;
	u8 guard;		/* fills KRPING_GUARD_BYTES on each side; 0 for none */
	u32 lkey, rkey;
	u64 addr;		/* as its keys count */
};

/* The slice must lie in one block. */
static inline void krping_slice_use_dma_key(struct krping_slice *slice, const struct ib_pd *pd)
{
	slice->addr = krping_buf_dma(slice->buf, slice->offset);
	slice->lkey = pd->local_dma_lkey;
	slice->rkey = pd->unsafe_global_rkey;
}

/* @mr has been bound from the slice's first byte on. */
static inline void krping_slice_use_mr(struct krping_slice *slice, const struct krping_mr *mr)
{
	slice->addr = mr->ib->iova;
	slice->lkey = mr->ib->lkey;
	slice->rkey = mr->ib->rkey;
}

/* A segment for its first @len bytes. */
static inline struct ib_sge krping_slice_sge(const struct krping_slice *slice, u32 len)
{
	return (struct ib_sge){ slice->addr, len, slice->lkey };
}

void krping_slice_set_guards(const struct krping_slice *slice);
void krping_slice_fill(const struct krping_slice *slice, u32 len, struct krping_pattern pattern);
int krping_slice_check(struct krping_worker *w, const struct krping_slice *slice, u32 len,
		       struct krping_pattern pattern, const char *name, u64 iteration);

#endif
