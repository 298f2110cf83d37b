/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_SUITE_H
#define KRPING_MODES_COMMON_SUITE_H

#include "core/session/connect.h"
#include "core/session/evidence.h"
#include "core/task/resource.h"
#include "lib/cases.h"
#include "modes/common/watch.h"

/**
 * struct krping_suite_ops - the client's end of a suite. Its mode's data is its catalog.
 * @wanted: optional; false leaves a case out, with no record
 * @run: runs a case, which fails its worker or passes. What it creates is released for it.
 * @settle: has a server that knows of KRPING_EVIDENCE release its part of the case, and
 *	calls krping_watch_hear()
 * @finish: tells the peer that there are no more
 */
struct krping_suite_ops {
	bool (*wanted)(void *context, const struct krping_case *c);
	void (*run)(void *context, const struct krping_case *c);
	int (*settle)(void *context, struct krping_watch *watch);
	int (*finish)(void *context);
};

int krping_suite_check(const struct krping_mode *mode, struct krping_opts *opts,
		       struct seq_buf *why);
int krping_suite_run(struct krping_session *s, const struct krping_suite_ops *ops, void *context);

#endif
