/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_SRQ_H
#define KRPING_CORE_FABRIC_SRQ_H

#include "core/fabric/tracker.h"

struct krping_queue *krping_srq_create(struct krping_worker *w, struct ib_pd *pd,
				       struct krping_cq *cq, u32 depth, u32 sge);

#endif
