/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_PROBE_H
#define KRPING_CORE_FABRIC_PROBE_H

#include "core/fabric/cq.h"
#include "core/fabric/dev.h"

int krping_probe(struct krping_worker *w, struct ib_pd *pd, u32 port, unsigned int feature,
		 u32 *limits);
u32 krping_probe_inline(struct krping_worker *w, struct ib_pd *pd, u32 port,
			const struct krping_shape *shape, u32 works);

#endif
