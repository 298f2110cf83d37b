/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/order.c. See lib/cases.h. */
#define ENDS_KEY	"A SEND_WITH_INV ends a key, and only after the WRITE before it."

CASE("order.write_before", "A WRITE's data is in place when the message after it is received.",
     VERBS_SEND | VERBS_IMM, write_then_send),
CASE("order.read_after_write", "A READ sees the data of the WRITE before it.", 0, write_then_read,
     .needs = VERBS_NEEDS(READS)),
CASE("order.fence", "A fenced request starts only when all READs before it have completed.",
     VERBS_SEND | VERBS_WRITE, fence, .needs = VERBS_NEEDS(READS)),
CASE("order.fence_atomic", "A fenced request starts only when atomics before it have completed.",
     VERBS_SEND | VERBS_WRITE, fence_atomic, .needs = VERBS_NEEDS(ATOMICS)),
CASE("order.fenced_invalidate", "A fenced LOCAL_INV ends a key only after the READ into it.",
     VERBS_READ, read_and_invalidate, .needs = VERBS_NEEDS(LOCAL_INV)),
CASE("order.sink_invalidated", "A READ_WITH_INV fills its sink, and leaves its key invalid.",
     VERBS_OP(RDMA_READ_WITH_INV), read_and_invalidate),
CASE("order.remote_invalidate.short", ENDS_KEY, 0, write_then_invalidate, .arg = TAIL_LEN),
CASE("order.remote_invalidate.long", ENDS_KEY, 0, write_then_invalidate, .arg = 3 * SZ_4K),
CASE("order.registered", "A request may use the key that the one before it registers.", VERBS_BASIC,
     register_then_use),
CASE("order.take_turns", "Requests past the number of outstanding READs wait their turn.",
     VERBS_READ | VERBS_ADD, reads_take_turns, .bare = true),
CASE("order.both_ways", "Both ends may READ from each other at once.", 0, both_ways,
     .needs = VERBS_NEEDS(READS)),
