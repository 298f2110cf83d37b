/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_HANDSHAKE_H
#define KRPING_MODES_COMMON_HANDSHAKE_H

#include "core/session/connect.h"
#include "lib/pattern.h"

/* The most private data on iWARP, with room for MPA's own. */
#define KRPING_IWARP_PRIVATE	248

u32 krping_extra_len(struct krping_session *s, bool client, u32 len);
void krping_extra_check(struct krping_session *s, const struct krping_conn *conn,
			const struct krping_pattern *pattern, u32 len);
void krping_be_rejected(struct krping_session *s, const char *text);
void krping_reject_next(struct krping_session *s, const char *text);

#endif
