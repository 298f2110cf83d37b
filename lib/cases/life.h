/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/life.c. See lib/cases.h. */
#define DRAIN		"A drain under load completes every request once, and its marker last."
#define DISCONNECT	"A disconnect under load completes every request once, and tells both ends."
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
CASE("life.destroy.client", DESTROY, VERBS_BASIC, destroy, .bare = true, .arg = VERBS_CLIENT),
CASE("life.destroy.server", DESTROY, VERBS_BASIC, destroy, .bare = true, .arg = VERBS_SERVER),
CASE("life.private_data.odd", "Private data of an odd length arrives whole, both ways.", 0,
     private_data, .bare = true, .arg = KRPING_GREETING_LEN + 3),
CASE("life.private_data.most", "The most private data that fits arrives whole, both ways.", 0,
     private_data, .bare = true),
CASE("life.reject.odd", "A reject carries private data of an odd length.", 0, reject, .bare = true,
     .arg = KRPING_GREETING_LEN + 13),
CASE("life.reject.most", "A reject carries 148 bytes of private data.", 0, reject, .bare = true,
     .arg = KRPING_REJECT_LEN),
CASE("life.reject.status", "rdma_consumer_reject_data() returns the data of a peer's reject.", 0,
     reject, .bare = true, .arg = KRPING_GREETING_LEN),
CASE("life.srq.shared", "Each message takes one shared receive, which names its queue pair.", 0,
     shared_receives, .needs = VERBS_NEEDS(SRQ_DEPTH), .bare = true),
CASE("life.srq.survives", "A queue pair that ends leaves the shared receives to the others.", 0,
     shared_survives, .needs = VERBS_NEEDS(SRQ_DEPTH), .bare = true),
