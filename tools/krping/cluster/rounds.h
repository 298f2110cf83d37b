/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_ROUNDS_H
#define KRPING_CLI_ROUNDS_H

#include "tools/krping/cluster/cluster.h"

void rounds_run(struct cluster *cluster);

#endif
