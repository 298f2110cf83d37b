/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_SRQ_H
#define KRPING_CORE_FABRIC_SRQ_H

#include "core/fabric/tracker.h"

struct krping_srq {
	struct krping_queue rq;
	bool armed;		/* its owner has set a limit */
	u32 limit_events;
};

static inline struct krping_srq *krping_srq_of(struct krping_queue *rq)
{
	return container_of(rq, struct krping_srq, rq);
}

struct krping_queue *krping_srq_create(struct krping_worker *w, struct ib_pd *pd,
				       struct krping_cq *cq, u32 depth, u32 sge);

#endif
