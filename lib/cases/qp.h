/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/qp.c. See lib/cases.h. */
#define REUSE		"A queue pair that is reset forgets its requests, and works like a new one."
#define UNREADY		"Nothing is sent before a queue pair is in RTS."
#define EARLY		"A queue pair that fails before it is connected flushes its requests."

CASE("qp.query.connected", "A query gives a connected queue pair's state and sizes.", 0,
     query_connected, .bare = true),
CASE("qp.query.path", "A query gives each state, and the attributes that were set.", 0, query_path,
     .ib_only = true),
CASE("qp.transitions", "A step that the state diagram lacks is refused, and changes nothing.", 0,
     transitions, .ib_only = true),
CASE("qp.flush.init", EARLY, 0, flush_early, .ib_only = true, .arg = IB_QPS_INIT),
CASE("qp.flush.rtr", EARLY, 0, flush_early, .ib_only = true, .arg = IB_QPS_RTR),
CASE("qp.reuse.idle", REUSE, VERBS_BASIC | VERBS_ADD, reuse, .ib_only = true, .arg = IDLE),
CASE("qp.reuse.failed", REUSE, VERBS_BASIC | VERBS_ADD, reuse, .ib_only = true, .arg = FAILED),
CASE("qp.reuse.stranded", REUSE, VERBS_BASIC | VERBS_ADD, reuse, .ib_only = true, .arg = STRANDED),
CASE("qp.denied", "A queue pair refuses an access that it was not set to allow, whatever the key.",
     VERBS_WRITE | VERBS_READ | VERBS_ADD, denied, .ib_only = true),
CASE("qp.sqd.idle", "In SQD a queue pair raises one event, and holds requests until it is in RTS.",
     0, sqd_idle, .ib_only = true),
CASE("qp.sqd.busy", "A request that is under way when its queue pair enters SQD is not harmed.",
     VERBS_SEND | VERBS_READ, sqd_busy, .ib_only = true),
CASE("qp.unreliable",
     "An unreliable connection drops what finds no receive, and delivers the rest whole.",
     VERBS_SEND | VERBS_IMM, unreliable, .ib_only = true),
CASE("qp.unready.init", UNREADY, VERBS_WRITE, unready, .ib_only = true, .arg = IB_QPS_INIT),
CASE("qp.unready.rtr", UNREADY, VERBS_WRITE, unready, .ib_only = true, .arg = IB_QPS_RTR),
CASE("qp.no_resources", "A queue pair with no room for READs and atomics still answers one.",
     VERBS_READ | VERBS_ADD, no_resources, .ib_only = true),
