/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_RUNS_H
#define KRPING_CORE_SESSION_RUNS_H

#include "core/session/state.h"

/* The descriptor that a command came by. */
struct krping_writer {
	struct net *net;			/* its writer's */
	struct krping_follower *follower;	/* or NULL */
};

int krping_run_command(const struct krping_opts *opts, const struct krping_mode *mode,
		       const struct krping_writer *writer, struct seq_buf *why);
int krping_runs_stop(const char *name, struct krping_follower *follower, struct seq_buf *why);
int krping_runs_await(const char *name, struct krping_follower *follower, struct seq_buf *why);
int krping_runs_show(struct seq_file *m, void *unused);
int krping_runs_init(void);
void krping_runs_cancel(void);
void krping_runs_exit(void);

#endif
