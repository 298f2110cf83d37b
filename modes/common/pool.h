/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_POOL_H
#define KRPING_MODES_COMMON_POOL_H

#include "core/fabric/mr.h"
#include "core/session/connect.h"
#include "lib/pattern.h"

/* Room for one request's payload, between guard bytes. */
struct krping_cell {
	u64 addr;		/* as the key counts */
	u32 key;		/* the lkey of our own; the rkey of the peer's */
	u32 offset;		/* in @buf */
	struct krping_buf *buf;
};

/* Cells that are registered once, as many under each key as it covers. */
struct krping_area {
	u32 nr_cells, len;
	u32 stride, per_span, nr_spans;
	u8 guard;
	u64 *keys;		/* for the peer: each span's first address and its rkey */
	struct krping_cell *cells;
};

u32 krping_cell_most(const struct krping_opts *opts, const u32 *limits);
u64 krping_area_cost(struct krping_session *s, u32 nr_cells, u32 len);
int krping_area_create(struct krping_area *area, struct krping_session *s, struct krping_conn *conn,
		       u32 nr_cells, u32 len, int access, bool exposed);
int krping_area_swap(struct krping_session *s, struct krping_area *mine, struct krping_area *peers,
		     u32 nr_cells, u32 len);
void krping_cell_fill(const struct krping_cell *cell, u32 len, u64 key, bool spoil);
int krping_cell_check(struct krping_worker *w, const struct krping_area *area,
		      const struct krping_cell *cell, u32 len, u64 key, const char *name,
		      u64 iteration);
int krping_area_check_guards(struct krping_worker *w, const struct krping_area *area,
			     const char *name, u64 iteration);

#endif
