/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_VERDICT_H
#define KRPING_CLI_VERDICT_H

#include "tools/krping/cluster/cluster.h"
#include "tools/krping/format/output.h"

void verdict_print(const struct cluster *cluster, enum format format, double seconds);

#endif
