/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_PATH_H
#define KRPING_MODES_COMMON_PATH_H

#include "core/session/connect.h"

/* How a queue pair is connected by hand. What is left out is the default. */
struct krping_qp_path {
	u32 psn;		/* the first, both ways */
	enum ib_mtu mtu;
	u8 timeout;		/* as ack_timeout= */
	u8 retry, rnr_retry, reads;
	enum ib_rnr_timeout rnr_timer;
	int denied;		/* IB_ACCESS_* flags */
};

struct krping_conn *krping_create_by_hand(struct krping_session *s, const struct krping_plan *plan);
bool krping_path_is_internal(const struct krping_session *s);
int krping_path_attr(struct krping_session *s, const struct krping_conn *conn, u32 peer_qpn,
		     const struct krping_qp_path *path, struct ib_qp_attr *attr);
int krping_path_enter(struct krping_session *s, struct krping_conn *conn, u32 peer_qpn,
		      const struct krping_qp_path *path, enum ib_qp_state state);

#endif
