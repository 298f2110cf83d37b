/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_TRIALS_H
#define KRPING_CLI_TRIALS_H

#include "tools/krping/cluster/cluster.h"

/* One run of a command between two hosts. */
struct trial {
	struct route route;
	bool valid;		/* it has run, and neither host was lost meanwhile */
	bool unreachable;
	float score;		/* as in a cell */
	u16 why;
};

enum trials_mode {
	TRIALS_PLAIN,
	TRIALS_BARRIER,		/* the clients of one server start together */
	TRIALS_RETEST,
};

void trials_run(struct cluster *cluster, struct rail *rail, const struct command *command,
		struct trial *trials, u32 count, enum trials_mode mode);

#endif
