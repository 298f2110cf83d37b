/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_NETNS_H
#define KRPING_CORE_TASK_NETNS_H

#include <net/net_namespace.h>

bool krping_netns_deleted(struct net *net);

#endif
