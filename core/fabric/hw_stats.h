/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_HW_STATS_H
#define KRPING_CORE_FABRIC_HW_STATS_H

#include <rdma/rdma_cm.h>

#include "core/task/worker.h"
#include "lib/record.h"

struct krping_hw_stats;

struct krping_hw_stats *krping_hw_stats_open(struct krping_worker *w, struct rdma_cm_id *id);
void krping_hw_stats_mark(struct krping_hw_stats *stats);
void krping_hw_stats_moved(struct krping_hw_stats *stats, struct krping_evidence *evidence);

#endif
