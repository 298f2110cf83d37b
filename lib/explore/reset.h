/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_RESET_H
#define KRPING_LIB_EXPLORE_RESET_H

#include "lib/explore/model.h"

void explore_plan_reset(struct explore_model *m, const struct explore_step *step, u32 link);

#endif
