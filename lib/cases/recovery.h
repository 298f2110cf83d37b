/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/recovery.c. See lib/cases.h. */
#define SENT_AGAIN	(VERBS_BASIC | VERBS_IMM | VERBS_OP(SEND_WITH_INV) | VERBS_ATOMIC)
#define LOCAL		(VERBS_OP(REG_MR) | VERBS_OP(LOCAL_INV))
#define LOST		"Requests that are lost are sent again after the time-out, and run once."
#define SEQUENCE	"Requests that the peer has missed are sent again at its NAK, and run once."
#define NOT_READY	"The requests around a message that finds no receive run once."
#define IMPATIENT	"Requests that are sent again before their answer has come run once."
#define WRAP		"Packet sequence numbers may wrap round anywhere."

CASE("recovery.lost", LOST, SENT_AGAIN | LOCAL, lost, .ib_only = true),
CASE("recovery.lost.mixed", LOST, 0, lost, .ib_only = true, .arg = MIXED),
CASE("recovery.gap", SEQUENCE, SENT_AGAIN, lost, .ib_only = true, .arg = GAP),
CASE("recovery.gap.mixed", SEQUENCE, 0, lost, .ib_only = true, .arg = MIXED | GAP),
CASE("recovery.rnr", NOT_READY, SENT_AGAIN | LOCAL, not_ready, .ib_only = true),
CASE("recovery.rnr.mixed", NOT_READY, 0, not_ready, .ib_only = true, .arg = MIXED),
CASE("recovery.impatient", IMPATIENT, SENT_AGAIN, impatient, .ib_only = true, .arg = SINGLE),
CASE("recovery.impatient.mixed", IMPATIENT, 0, impatient, .ib_only = true,
     .arg = MIXED | SINGLE),
CASE("recovery.wrap", WRAP, SENT_AGAIN, wrap, .ib_only = true),
CASE("recovery.wrap.mixed", WRAP, 0, wrap, .ib_only = true, .arg = MIXED),
CASE("recovery.duplicate", "A duplicate is answered as the request was, and has no second effect.",
     VERBS_BASIC | VERBS_IMM | VERBS_ATOMIC, duplicate, .ib_only = true),
CASE("recovery.duplicate.last", "A duplicate of the message that came last has no second effect.",
     VERBS_SEND | VERBS_IMM, duplicate, .ib_only = true, .arg = ALONE),
CASE("recovery.duplicate.long",
     "A long message that is acknowledged while it is sent again is then over.",
     VERBS_SEND | VERBS_OP(RDMA_WRITE_WITH_IMM), duplicate_long, .ib_only = true, .arg = ALONE),
CASE("recovery.unanswered",
     "A request that gets no answer fails when its retries are used up, no sooner.",
     VERBS_BASIC | VERBS_ADD, unanswered, .ib_only = true),
CASE("recovery.never_ready",
     "A message that finds no receive fails when its RNR retries are used up, no sooner.",
     VERBS_SEND | VERBS_OP(RDMA_WRITE_WITH_IMM), never_ready, .ib_only = true),
CASE("recovery.renewed.retry", "A request that succeeds gives the queue pair its retries back.", 0,
     renewed, .ib_only = true, .arg = true),
CASE("recovery.renewed.rnr", "A message that arrives gives the queue pair its RNR retries back.", 0,
     renewed, .ib_only = true),
CASE("recovery.resumed",
     "A message that is sent again from its middle arrives whole, however often.",
     VERBS_SEND | VERBS_OP(RDMA_WRITE_WITH_IMM), resumed, .ib_only = true),
CASE("recovery.duplicate.midway",
     "A duplicate READ does not disturb the message that is being received.",
     VERBS_OP(RDMA_WRITE_WITH_IMM), duplicate_midway, .needs = VERBS_NEEDS(READS), .ib_only = true),
CASE("recovery.abandoned", "A request that waits out an RNR delay is flushed at once by an error.",
     0, abandoned, .ib_only = true),
CASE("recovery.fenced", "A fenced request that is sent again waits only for READs before it.", 0,
     resend_behind_fence, .needs = VERBS_NEEDS(READS), .ib_only = true),
