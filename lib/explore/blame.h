/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_BLAME_H
#define KRPING_LIB_EXPLORE_BLAME_H

#include "lib/explore/model.h"

enum explore_cause explore_link_cause(const struct explore_link *link);
struct explore_name explore_name_of(const struct explore_model *m, enum explore_rule rule,
				    const struct explore_request *req);
__printf(3, 4) bool explore_find(struct explore_model *m, struct explore_name name,
				 const char *fmt, ...);
__printf(4, 5) bool explore_blame(struct explore_model *m, enum explore_rule rule,
				  const struct explore_request *req, const char *fmt, ...);

#endif
