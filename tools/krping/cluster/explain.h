/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_EXPLAIN_H
#define KRPING_CLI_EXPLAIN_H

#include "tools/krping/cluster/cluster.h"

void explain_results(struct cluster *cluster);

#endif
