/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/handler.c. See lib/cases.h. */
#define ECHO		"A completion handler may post receives and sends."
#define REFILL		"A request's slot is free by the time that its completion is handled."

CASE("handler.echo.softirq", ECHO, 0, echo, .arg = KRPING_CQ_SOFTIRQ),
CASE("handler.echo.workqueue", ECHO, 0, echo, .arg = KRPING_CQ_WORKQUEUE),
CASE("handler.refill.softirq", REFILL, VERBS_WRITE | VERBS_READ, refill, .arg = KRPING_CQ_SOFTIRQ),
CASE("handler.refill.workqueue", REFILL, VERBS_WRITE | VERBS_READ, refill,
     .arg = KRPING_CQ_WORKQUEUE),
CASE("handler.shared", "A completion handler may post to a shared receive queue.", 0, echo_shared,
     .needs = VERBS_NEEDS(SRQ_DEPTH), .arg = KRPING_CQ_SOFTIRQ),
CASE("handler.receives", REFILL, 0, refill_receives, .arg = KRPING_CQ_SOFTIRQ),
CASE("handler.keys", "A completion handler may register and invalidate keys.", 0, keys,
     .needs = VERBS_NEEDS(LOCAL_INV), .arg = KRPING_CQ_SOFTIRQ),
