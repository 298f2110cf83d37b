/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CLUSTER_COMMANDS_H
#define KRPING_CLI_CLUSTER_COMMANDS_H

#include "tools/krping/cluster/cluster.h"
#include "tools/krping/cmd/args.h"

void cluster_commands_make(struct cluster *cluster, const struct args *args);
void cluster_commands_free(struct cluster *cluster);

#endif
