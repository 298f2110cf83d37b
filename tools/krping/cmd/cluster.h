/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CLUSTER_H
#define KRPING_CLI_CLUSTER_H

#include "tools/krping/cmd/args.h"

extern const char help_cluster[], help_agent[];
int cluster_main(const struct args *args);
int agent_main(const struct args *args);

#endif
