/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_UNUSABLE_H
#define KRPING_CLI_UNUSABLE_H

#include "tools/krping/cluster/cluster.h"

void unusable_judge(struct cluster *cluster);
char *unusable_spares(const struct cluster *cluster);

#endif
