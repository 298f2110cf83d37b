/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_SHRINK_H
#define KRPING_LIB_EXPLORE_SHRINK_H

#include "lib/explore/program.h"

enum explore_trial {
	EXPLORE_CANNOT_RUN,
	EXPLORE_DOES_NOT_FAIL,
	EXPLORE_FAILS_ALIKE,
	EXPLORE_ENOUGH,		/* stop shrinking; the program has not been tried */
};

/**
 * struct explore_shrinker - makes a failing program smaller
 * @best: the program; it is replaced by each smaller one that fails
 * @run: runs a program once
 * @tries: how often a program must pass to be taken for sound
 * @stopped: @run has had enough
 * @candidate: the program that is being tried
 */
struct explore_shrinker {
	struct explore_program best;
	enum explore_trial (*run)(struct explore_shrinker *s,
				  const struct explore_program *program);
	u32 tries;
	bool stopped;
	struct explore_program candidate;
};

void explore_shrink(struct explore_shrinker *s);

#endif
