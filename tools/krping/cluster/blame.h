/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_BLAME_H
#define KRPING_CLI_BLAME_H

#include "tools/krping/cluster/retest.h"

void blame_cut(struct survey *survey, const struct cut *cut, const struct proof *proof);
void blame_pair(struct survey *survey, const struct proof *proof);
void blame_all(struct survey *survey, const struct proof *proof);
void blame_rest(struct survey *survey);
void blame_stray_failures(struct cluster *cluster, struct rail *rail);

#endif
