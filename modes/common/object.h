/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_OBJECT_H
#define KRPING_MODES_COMMON_OBJECT_H

#include "core/session/connect.h"

int krping_try_qp(struct krping_session *s, struct ib_cq *cq, struct ib_qp_cap asked);
int krping_try_srq(struct krping_session *s, u32 depth, u32 segs, bool fill);
int krping_try_cq(struct krping_session *s, u32 entries);
int krping_try_mr(struct krping_session *s, u32 pages);
void krping_not_made(struct krping_session *s, const char *what, u32 size, int err);

#endif
