/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_QUEUE_H
#define KRPING_LIB_EXPLORE_QUEUE_H

#include "lib/explore/model.h"

struct explore_action *explore_act(struct explore_model *m, enum explore_verb verb,
				   enum explore_end end, u32 link);
struct explore_request explore_draft(struct explore_model *m, enum explore_op op, u32 link,
				     enum explore_end end);
struct explore_request *explore_enqueue(struct explore_model *m,
					const struct explore_request *draft, bool early);
void explore_match(struct explore_model *m, u32 link, enum explore_end sender);
void explore_count_events(struct explore_model *m, u32 cq);
void explore_retire(struct explore_model *m, const struct explore_request *req);
void explore_await(struct explore_model *m, u32 request, enum explore_end end);

static inline bool explore_planning(const struct explore_model *m)
{
	return !m->refusal.err;
}

#endif
