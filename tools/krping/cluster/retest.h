/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_RETEST_H
#define KRPING_CLI_RETEST_H

#include "tools/krping/cluster/cuts.h"

/* What has confirmed a suspicion. */
struct proof {
	struct route route;	/* the last that was bad */
	struct route sound;	/* what it was compared with, or NO_HOST */
	const char *failure;	/* "ERRNO: REASON", or NULL if it was only slow */
	float score, sound_score;
};

bool retest_cut(struct survey *survey, const struct cut *cut, struct proof *proof);
bool retest_pair(struct survey *survey, struct route route, struct proof *proof);
void retest_together(struct survey *survey, const struct route *routes, size_t count);

#endif
