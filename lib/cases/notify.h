/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/notify.c. See lib/cases.h. */
#define ARMED		"An armed queue raises an event at the next completion."
#define ONE_SHOT	"A queue raises one event for each time that it is armed."
#define UNSOLICITED	"A queue that is armed for solicited messages lets other successes pass."
#define BOTH_KINDS	"Arming for any completion goes before arming for solicited ones."
#define MISSED		"Arming with IB_CQ_REPORT_MISSED_EVENTS reports a completion, or raises an event."

CASE("notify.armed.sender", ARMED, VERBS_BASIC, armed, .bare = true, .arg = VERBS_CLIENT),
CASE("notify.armed.receiver", ARMED, VERBS_SEND | VERBS_IMM, armed, .bare = true,
     .arg = VERBS_SERVER),
CASE("notify.armed.flush", ARMED, 0, flush, .bare = true, .arg = IB_CQ_NEXT_COMP),
CASE("notify.one_shot.sender", ONE_SHOT, 0, one_shot, .bare = true, .arg = VERBS_CLIENT),
CASE("notify.one_shot.receiver", ONE_SHOT, 0, one_shot, .bare = true, .arg = VERBS_SERVER),
CASE("notify.solicited", "A solicited message raises an event on a queue armed for those.",
     VERBS_SEND | VERBS_IMM, asked_for, .bare = true),
CASE("notify.solicited.flush", "A completion with an error counts as solicited.", 0, flush,
     .bare = true, .arg = IB_CQ_SOLICITED),
CASE("notify.unsolicited.sender", UNSOLICITED, 0, unsolicited, .bare = true, .arg = VERBS_CLIENT),
CASE("notify.unsolicited.receiver", UNSOLICITED, VERBS_SEND | VERBS_IMM, unsolicited, .bare = true,
     .arg = VERBS_SERVER),
CASE("notify.soliciting", "A solicited message raises no event at its sender.", 0, soliciting,
     .bare = true),
CASE("notify.rearm.wider", BOTH_KINDS, 0, both_kinds, .bare = true, .arg = IB_CQ_SOLICITED),
CASE("notify.rearm.narrower", BOTH_KINDS, 0, both_kinds, .bare = true, .arg = IB_CQ_NEXT_COMP),
CASE("notify.missed.sender", MISSED, 0, arm_late, .bare = true, .arg = VERBS_CLIENT),
CASE("notify.missed.receiver", MISSED, 0, arm_late, .bare = true, .arg = VERBS_SERVER),
CASE("notify.context.direct", "A queue that its owner polls delivers every completion.", 0, context,
     .bare = true, .arg = KRPING_CQ_DIRECT),
CASE("notify.context.softirq", "An IB_POLL_SOFTIRQ queue delivers every completion.", 0, context,
     .bare = true, .arg = KRPING_CQ_SOFTIRQ),
CASE("notify.context.workqueue", "An IB_POLL_WORKQUEUE queue delivers every completion.", 0,
     context, .bare = true, .arg = KRPING_CQ_WORKQUEUE),
CASE("notify.backlog", ARMED, 0, after_backlog, .bare = true),
