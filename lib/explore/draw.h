/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_DRAW_H
#define KRPING_LIB_EXPLORE_DRAW_H

#include "lib/explore/model.h"
#include "lib/pattern.h"

#define EXPLORE_ODDS	16	/* a chance is so many in this */

/* What one program is made of. */
struct explore_mix {
	const struct explore_terms *terms;
	u64 seed, draws;
	u8 weights[EXPLORE_OPS];
	u8 chances[EXPLORE_ATTRS];	/* of each attribute */
	u32 qps, longest;
	u32 stay, mistakes, pairs;	/* chances too */
};

static inline u32 explore_below(struct explore_mix *mix, u32 n)
{
	return (u32)krping_mix(mix->seed, mix->draws++) % n;
}

static inline u32 explore_between(struct explore_mix *mix, u32 least, u32 most)
{
	return least + explore_below(mix, most - least + 1);
}

static inline bool explore_chance(struct explore_mix *mix, u32 in_odds)
{
	return explore_below(mix, EXPLORE_ODDS) < in_odds;
}

void explore_draw_mix(struct explore_mix *mix, const struct explore_terms *terms, u64 seed);
u32 explore_edgy(struct explore_mix *mix, u32 least, u32 most);
enum explore_op explore_draw_op(struct explore_mix *mix);
enum explore_op explore_draw_among(struct explore_mix *mix, u32 ops);
void explore_draw_step(struct explore_mix *mix, struct explore_step *step, enum explore_op op);

#endif
