/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_LAUNCH_H
#define KRPING_CLI_LAUNCH_H

#include "tools/krping/util/alloc.h"

/* How an agent is started on a host. */
struct launcher {
	const char *rsh;	/* a shell command, or NULL for srun or ssh */
	const char *krping;
	bool srun, sudo;
};

pid_t launch(const struct launcher *launcher, const char *host, int talk, int errors, char **input);

#endif
