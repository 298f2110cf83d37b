/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_DEV_H
#define KRPING_CORE_FABRIC_DEV_H

#include <rdma/ib_verbs.h>

#include "core/task/worker.h"

/* The limits that follow those of enum krping_limit. No hello carries them. */
enum {
	KRPING_LIMIT_MAP_BYTES = KRPING_LIMITS,	/* in one DMA mapping; from the greetings */
	KRPING_LIMIT_RC,			/* the rest are this end's alone */
	KRPING_LIMIT_LOCAL_INV,
	KRPING_LIMIT_SRQ_SGE,
	KRPING_ALL_LIMITS,
};

/* What a driver has said to krping_probe(). */
enum krping_answer { KRPING_UNANSWERED, KRPING_ACCEPTED, KRPING_REFUSED };

/* What a record says of a device. It outlives the device. */
struct krping_dev_info {
	char name[IB_DEVICE_NAME_MAX];
	char driver[IB_DEVICE_NODE_DESC_MAX];
	char firmware[IB_FW_VERSION_NAME_MAX];
	const char *transport;
	int node;		/* or NUMA_NO_NODE */
	u64 link_bits_per_s;	/* or 0 */
	u32 mtu;
};

int krping_dev_check(struct krping_worker *w, const char *name);
enum krping_answer *krping_dev_answer(struct ib_device *ib, unsigned int feature);
int krping_dev_hold(struct krping_worker *w, struct ib_device *ib, const char *wanted);
int krping_dev_describe(struct krping_worker *w, struct ib_device *ib, u32 port,
			struct krping_dev_info *info, u32 *limits);
int krping_dev_init(void);
void krping_dev_exit(void);

#endif
