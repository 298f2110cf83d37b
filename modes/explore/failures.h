/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_EXPLORE_FAILURES_H
#define KRPING_MODES_EXPLORE_FAILURES_H

#include "modes/explore/explore.h"

#define EXPLORE_FAILURES	128

struct explore_failure {
	struct explore_finding finding;
	char program[EXPLORE_TEXT_LEN];
	u32 steps;
	bool settled;		/* it has been shrunk, or is left as it is */
	u64 count;		/* 0 once it has turned out to be another */
	u32 replays, replays_failed;
	struct krping_evidence *evidence;
};

/* The distinct failures of a run. */
struct explore_failures {
	struct explorer *x;
	u64 programs, steps, passed;
	u32 nr;
	u8 known_as[EXPLORE_NAMES];	/* the failure that a name stands for, plus one */
	struct explore_failure all[EXPLORE_FAILURES];
	struct krping_opts opts;
	struct krping_cause cause;
};

struct explore_failures *explore_failures_create(struct explorer *x);
struct explore_failure *explore_failure_known(struct explore_failures *list,
					      struct explore_name name);
void explore_failure_count(struct explore_failures *list, const struct explore_program *program);
struct explore_failure *explore_failure_next(struct explore_failures *list);
u32 explore_failures_unsettled(const struct explore_failures *list);
void explore_failure_merge(struct explore_failures *list, struct explore_failure *from,
			   struct explore_failure *into);
void explore_failure_settle(struct explore_failures *list, struct explore_failure *failure);
void explore_failure_note(struct explore_failures *list, struct explore_failure *failure,
			  const struct explore_program *program);
int explore_failures_report(struct explore_failures *list);

#endif
