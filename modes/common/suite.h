/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_SUITE_H
#define KRPING_MODES_COMMON_SUITE_H

#include "core/session/connect.h"
#include "core/task/resource.h"

/* A run of many cases. Each has a verdict and a record of its own, and owns what it creates. */
struct krping_suite {
	struct krping_session *s;
	struct krping_catch catch;	/* of the case that is running */
	struct krping_scope scope;
	struct krping_opts opts;
	u32 starved;			/* cases that failed for lack of memory */
	char first_failure[KRPING_WORD_LEN];
	char last_skip[KRPING_LINE_LEN];
};

bool krping_case_selected(const struct krping_opts *opts, const char *name);
int krping_no_such_case(const struct krping_opts *opts, const char *groups,
			struct seq_buf *why);
bool krping_suite_again(const struct krping_opts *opts, u64 done);
void krping_case_begin(struct krping_suite *suite, struct krping_session *s);
void krping_case_give_up(struct krping_session *s);
int krping_case_end(struct krping_suite *suite, const char *name, const char *rule);
int krping_suite_end(struct krping_suite *suite);

#endif
