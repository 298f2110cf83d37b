/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_POOL_H
#define KRPING_MODES_COMMON_POOL_H

#include "core/fabric/slice.h"
#include "core/session/connect.h"

/* Slices that are registered once, as many under each key as it covers. */
struct krping_pool {
	u32 nr_slices, len;
	u32 stride, per_span, nr_spans;
	u8 guard;
	u64 *keys;		/* for the peer: each span's first address and its rkey */
	struct krping_slice *slices;
	struct krping_chain unposted;	/* the registrations, if the connection is not tracked */
};

u32 krping_slice_most(const struct krping_opts *opts, const u32 *limits);
u64 krping_pool_cost(struct krping_session *s, u32 nr_slices, u32 len);
int krping_pool_create(struct krping_pool *pool, struct krping_session *s, struct krping_conn *conn,
		       u32 nr_slices, u32 len, int access, bool exposed);
int krping_pool_swap(struct krping_session *s, struct krping_pool *mine, struct krping_pool *peers,
		     u32 nr_slices, u32 len);
int krping_pool_check_guards(struct krping_worker *w, const struct krping_pool *pool,
			     const char *name, u64 iteration);

#endif
