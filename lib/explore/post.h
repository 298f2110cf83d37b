/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_POST_H
#define KRPING_LIB_EXPLORE_POST_H

#include "lib/explore/model.h"

void explore_plan_post(struct explore_model *m, const struct explore_step *step, u32 link);

#endif
