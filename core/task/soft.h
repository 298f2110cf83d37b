/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_SOFT_H
#define KRPING_CORE_TASK_SOFT_H

#include <net/net_namespace.h>

#include "core/task/worker.h"

typedef int krping_call_fn(void *arg);

int krping_soft_in_netns(struct net *net, krping_call_fn *call, void *arg);
int krping_soft_interruptibly(struct krping_worker *w, struct net *net, krping_call_fn *call,
			      void *arg);
int krping_soft_urgently(krping_call_fn *call, void *arg);
void krping_soft_be_polite(struct krping_worker *w, bool polite);
void krping_soft_yield(void);

#endif
