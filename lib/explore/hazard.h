/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_HAZARD_H
#define KRPING_LIB_EXPLORE_HAZARD_H

#include "lib/explore/model.h"

bool explore_would_race(const struct explore_model *m, const struct explore_request *draft);

#endif
