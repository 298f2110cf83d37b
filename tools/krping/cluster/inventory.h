/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_INVENTORY_H
#define KRPING_CLI_INVENTORY_H

#include "tools/krping/cluster/cluster.h"

void inventory_print(const struct cluster *cluster);
void inventory_judge(struct cluster *cluster);

#endif
