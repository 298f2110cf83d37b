/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_MEMORY_H
#define KRPING_LIB_EXPLORE_MEMORY_H

#include "lib/explore/model.h"

void explore_memory_prepare(struct explore_model *m, u64 seed);
void explore_memory_receive(struct explore_model *m, const struct explore_request *message,
			    const struct explore_request *recv);
void explore_memory_reclaim(struct explore_model *m, const struct explore_request *req,
			    const struct explore_request *owner, bool arrived);
void explore_memory_check(struct explore_model *m);

#endif
