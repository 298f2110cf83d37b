/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_UD_H
#define KRPING_MODES_COMMON_UD_H

#include "core/session/connect.h"
#include "lib/completion.h"

/* Where a datagram goes. */
struct krping_dest {
	struct ib_ah *ah;
	u32 qpn, qkey;
};

struct krping_conn *krping_ud_create(struct krping_session *s, const struct krping_plan *plan);
struct krping_conn *krping_ud_open(struct krping_session *s, const struct krping_shape *shape);
int krping_ud_peer(struct krping_session *s, u32 qpn, struct krping_dest *dest);
int krping_ud_detour(struct krping_session *s, u32 qpn, struct krping_dest *dest);
int krping_ud_sender(struct krping_session *s, const struct ib_wc *wc, const struct ib_grh *grh,
		     struct krping_dest *dest);
int krping_ud_join(struct krping_session *s, const char *group, struct krping_conn *member,
		   struct krping_dest *dest);

#endif
