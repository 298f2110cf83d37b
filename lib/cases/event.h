/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/event.c. See lib/cases.h. */
CASE("event.access", "A queue pair that refuses an access tells its owner.",
     VERBS_WRITE | VERBS_READ, refusal),
CASE("event.last_wqe", "A queue pair on a shared queue raises an event when it has entered ERR.", 0,
     last_wqe, .needs = VERBS_NEEDS(SRQ_DEPTH), .bare = true),
CASE("event.overrun", "A completion queue that overruns says so, and never just loses completions.",
     0, overflow),
