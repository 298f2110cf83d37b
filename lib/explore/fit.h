/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_FIT_H
#define KRPING_LIB_EXPLORE_FIT_H

#include "lib/explore/model.h"

u32 explore_most_sge(const struct explore_terms *terms, enum explore_op op);
u32 explore_ops_with_flaw(enum explore_flaw flaw);
bool explore_step_fits(const struct explore_terms *terms, const struct explore_step *step,
		       struct explore_refusal *refusal);
void explore_post_suits(struct explore_model *m, const struct explore_step *step, u32 link);
bool explore_refuse(struct explore_model *m, const u32 *field, const char *reason);

#endif
