/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/life.c. See lib/cases.h. */
#define DRAIN		"A drain under load completes every request once, and its marker last."
#define DISCONNECT	"A disconnect under load completes every request once, and tells both ends."
#define REAL_DRAIN	"ib_drain_qp() returns under load, and every request has then completed."
#define HANG_UP		"A disconnect alone flushes the receives of an idle connection."
#define DESTROY		"A queue pair that is destroyed under load stops, and its peer is told."

CASE("life.drain.client", DRAIN, VERBS_BASIC, drain, .arg = VERBS_CLIENT),
CASE("life.drain.server", DRAIN, VERBS_BASIC, drain, .arg = VERBS_SERVER),
CASE("life.drain.unsent", "A READ that is flushed just after its post completes once.", VERBS_READ,
     unsent_read),
CASE("life.disconnect.client", DISCONNECT, VERBS_BASIC, disconnect_sender, .arg = VERBS_CLIENT),
CASE("life.disconnect.server", DISCONNECT, VERBS_BASIC, disconnect, .arg = VERBS_SERVER),
CASE("life.hang_up.client", HANG_UP, 0, disconnect_idle, .arg = VERBS_CLIENT),
CASE("life.hang_up.server", HANG_UP, 0, disconnect_idle, .arg = VERBS_SERVER),
CASE("life.closing", "A receive that is posted during a flush completes after the others.", 0,
     post_while_closing, .bare = true),
CASE("life.destroy.client", DESTROY, VERBS_BASIC, destroy, .bare = true, .arg = VERBS_CLIENT),
CASE("life.destroy.server", DESTROY, VERBS_BASIC, destroy, .bare = true, .arg = VERBS_SERVER),
CASE("life.hasty.drain", DRAIN, VERBS_READ, drain_often, .hasty = true, .arg = VERBS_CLIENT),
CASE("life.hasty.disconnect", DISCONNECT, VERBS_READ, disconnect_sender, .hasty = true,
     .arg = VERBS_CLIENT),
CASE("life.ib_drain.client", REAL_DRAIN, VERBS_BASIC, real_drain, .bare = true,
     .arg = VERBS_CLIENT),
CASE("life.ib_drain.server", REAL_DRAIN, VERBS_BASIC, real_drain, .bare = true,
     .arg = VERBS_SERVER),
CASE("life.ib_drain.idle", "ib_drain_qp() returns on an idle queue pair, also a second time.", 0,
     drain_idle, .bare = true),
CASE("life.ib_drain.closed", "ib_drain_qp() returns at both ends after a disconnect.", 0,
     drain_idle, .bare = true, .arg = true),
