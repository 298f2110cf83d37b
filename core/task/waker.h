/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_WAKER_H
#define KRPING_CORE_TASK_WAKER_H

#include <linux/list.h>
#include <linux/rcuwait.h>

/* Where a thread sleeps. */
struct krping_waker {
	struct list_head node;	/* among those that an error wakes */
	bool kicked;		/* something has changed since it last slept */
	struct rcuwait sleep;
};

/* Callable from any context. */
static inline void krping_wake(struct krping_waker *waker)
{
	/* Pairs with the sleep in core/task/wait.c, which then sees the new condition. */
	smp_store_release(&waker->kicked, true);
	rcuwait_wake_up(&waker->sleep);
}

#endif
