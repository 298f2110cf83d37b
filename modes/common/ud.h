/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_UD_H
#define KRPING_MODES_COMMON_UD_H

#include "core/session/connect.h"

/* What every datagram's receive starts with. */
#define KRPING_GRH_BYTES	40

/* Where a datagram goes. */
struct krping_dest {
	struct ib_ah *ah;
	u32 qpn, qkey;
};

struct krping_conn *krping_ud_open(struct krping_session *s, const struct krping_shape *shape);
int krping_ud_peer(struct krping_session *s, u32 qpn, struct krping_dest *dest);
int krping_ud_join(struct krping_session *s, const char *group, struct krping_conn *member,
		   struct krping_dest *dest);

#endif
