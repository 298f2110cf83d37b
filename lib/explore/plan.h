/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_PLAN_H
#define KRPING_LIB_EXPLORE_PLAN_H

#include "lib/explore/model.h"

bool explore_plan(struct explore_model *m, const struct explore_program *program);
void explore_explain_refusal(const struct explore_model *m, struct seq_buf *why);

#endif
