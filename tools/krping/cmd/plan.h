/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PLAN_H
#define KRPING_CLI_PLAN_H

#include "krping.h"
#include "tools/krping/util/alloc.h"

/* The lines of one write. */
struct plan_line {
	struct krping_opts opts;
	bool awaited;			/* a later line waits for it, or stops it */
};

struct plan {
	char *text;
	struct plan_line *lines;
	size_t count;
};

char *command_items(const char *text);
void plan_make(struct plan *plan, const char *text);
void plan_free(struct plan *plan);

#endif
