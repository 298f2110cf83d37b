/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_VERDICTS_H
#define KRPING_CLI_VERDICTS_H

#include "tools/krping/records/match.h"

/* A measurement counts under the first of these that applies to it. */
enum finding {
	WRONG_DATA,
	NEW_FAILURE,
	OTHER_FAILURE,
	FAILS_MORE,
	SLOWER,
	LOSES_MORE,
	MISSING,
	NOT_RUN,
	FIXED,
	STILL_FAILS,
	FASTER,
	SAME,
	NOW_RUNS,
	ONLY_OLD,
	ONLY_NEW,
	NEVER_RAN,
	FINDINGS,
};

/* A row is about the verdicts, unless it has a @metric. */
struct row {
	enum finding finding;
	u32 hosts;			/* if it is about those alone */
	struct repeats sides[SIDES];
	const struct result *failure;	/* the one that is new */
	enum metric metric;		/* METRICS for none */
	struct sample samples[SIDES];
	const char *aspect;		/* such as "p99", or NULL */
};

size_t repeats_with(const struct repeats *repeats, enum krping_verdict verdict);
void judge_verdicts(const struct digest *digest, struct row *row);

#endif
