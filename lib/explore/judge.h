/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_JUDGE_H
#define KRPING_LIB_EXPLORE_JUDGE_H

#include "lib/explore/model.h"

/* For a completion whose queue pair is none of the program's. */
#define EXPLORE_NO_LINK		EXPLORE_LINKS

void explore_posted(struct explore_model *m, struct explore_request *req);
bool explore_refused(struct explore_model *m, struct explore_request *req, const char *error);
void explore_completed(struct explore_model *m, struct explore_request *req,
		       const struct krping_wc *wc, u32 link, u32 cq);
void explore_was_reset(struct explore_model *m, const struct explore_action *action);
bool explore_is_over(const struct explore_model *m, const struct explore_request *req);
enum explore_rule explore_overdue_rule(const struct explore_model *m,
				       const struct explore_request *req);

#endif
