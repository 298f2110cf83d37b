/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_LAYOUT_H
#define KRPING_LIB_EXPLORE_LAYOUT_H

#include "lib/explore/model.h"

/* The least guard on each side of a segment; and no two share a cache line. */
#define EXPLORE_GAP	128

bool explore_place(struct explore_model *m, enum explore_end end, u32 len,
		   const struct explore_shape *shape, struct explore_list *list);
bool explore_place_within(struct explore_model *m, const struct explore_list *zone, int at, u32 len,
			  u32 sge, struct explore_list *list);
bool explore_place_again(struct explore_model *m, const struct explore_list *last, u32 len,
			 struct explore_list *list);

static inline bool explore_overlap(const struct explore_list *a, const struct explore_list *b)
{
	return a->len && b->len && a->buffer == b->buffer && a->at < b->at + b->len &&
	       b->at < a->at + a->len;
}

#endif
