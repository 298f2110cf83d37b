/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/cq.c. See lib/cases.h. */
#define POOLED		"A queue from ib_cq_pool_get() gives each of its users their completions."

CASE("cq.full", "A completion queue holds as many completions as it says that it does.", 0, full),
CASE("cq.resize", "A completion queue that is resized keeps its completions, in order.", 0, resize),
CASE("cq.moderated", "A moderated queue still raises an event for a lone completion.", 0, moderated,
     .bare = true),
CASE("cq.pooled.softirq", POOLED, VERBS_BASIC, pooled, .arg = IB_POLL_SOFTIRQ),
CASE("cq.pooled.workqueue", POOLED, VERBS_BASIC, pooled, .arg = IB_POLL_WORKQUEUE),
CASE("cq.neighbours",
     "Completions that wait in a queue are not changed by the other queue pairs on it.", 0,
     neighbours, .bare = true),
