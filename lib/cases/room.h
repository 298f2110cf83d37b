/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/room.c. See lib/cases.h. */
#define SOURCES		(VERBS_SEND | VERBS_WRITE)

CASE("error.no_recv", "A message that finds no receive and may not be retried is never just lost.",
     VERBS_SEND | VERBS_OP(RDMA_WRITE_WITH_IMM), no_receive, .bare = true),
CASE("error.late_recv", "A message is retried until a receive is posted, and arrives once.",
     VERBS_SEND | VERBS_IMM, late_receive),
CASE("error.late_chain", "The requests behind a message that is retried are not harmed.",
     VERBS_BASIC, late_chain),
CASE("error.segments.sq", "A request with too many segments is refused, and harms nothing.",
     SOURCES, too_many_to_send, .bare = true),
CASE("error.segments.rq", "A receive with too many segments is refused, and harms nothing.", 0,
     too_many_to_receive, .bare = true),
CASE("error.chain.sq", "Of a chain, what is before a refused request runs, and the rest does not.",
     SOURCES, too_many_to_send, .bare = true, .arg = true),
CASE("error.chain.rq", "Of a chain, only the receives before a refused one are posted.", 0,
     too_many_to_receive, .bare = true, .arg = true),
CASE("error.full.sq", "A full send queue refuses a request, and loses none.", 0, full_queue,
     .bare = true, .arg = VERBS_CLIENT),
CASE("error.full.rq", "A full receive queue refuses a receive, and loses none.", 0, full_queue,
     .bare = true, .arg = VERBS_SERVER),
CASE("error.inline", "A request with too much inline data is refused, and harms nothing.",
     VERBS_WRITE, too_long_inline, .bare = true),
