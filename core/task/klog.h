/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_KLOG_H
#define KRPING_CORE_TASK_KLOG_H

#include <linux/kmsg_dump.h>

#include "core/task/error.h"

/* A place in the kernel's log. */
struct krping_klog {
	struct kmsg_dump_iter iter;
	char line[1200];	/* a record that does not fit is dropped, not cut */
};

void krping_klog_start(struct krping_klog *log);
void krping_klog_check(struct krping_klog *log, struct krping_error *error);

#endif
