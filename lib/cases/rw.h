/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/rw.c. See lib/cases.h. */
CASE("rw.lists", "rdma_rw moves exactly the bytes of a list, however many segments it has.",
     VERBS_WRITE | VERBS_READ, lists, .bare = true),
CASE("rw.offset", "rdma_rw moves a list from its offset on.", VERBS_WRITE | VERBS_READ, offset,
     .bare = true),
