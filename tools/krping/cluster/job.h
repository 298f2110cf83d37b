/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_JOB_H
#define KRPING_CLI_JOB_H

#include "tools/krping/cluster/message.h"
#include "tools/krping/host/host.h"

void job_run(const struct host *host, const struct message *order, int fd);
pid_t job_start(const struct host *host, const struct message *order, int fd);

#endif
