/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_DEV_H
#define KRPING_CORE_DEV_H

#include <rdma/ib_verbs.h>

#include "core/worker.h"

/* What a record says of a device. It outlives the device. */
struct krping_dev_info {
	char name[IB_DEVICE_NAME_MAX];
	char driver[IB_DEVICE_NODE_DESC_MAX];
	char firmware[IB_FW_VERSION_NAME_MAX];
	const char *transport;
};

int krping_dev_hold(struct krping_worker *w, struct ib_device *ib, const char *wanted);
int krping_dev_describe(struct krping_worker *w, struct ib_device *ib, u32 port,
			struct krping_dev_info *info, u32 *limits);
int krping_dev_init(void);
void krping_dev_exit(void);

#endif
