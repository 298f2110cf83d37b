/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_NETNS_H
#define KRPING_CORE_NETNS_H

#include <rdma/rdma_cm.h>

int krping_rdma_listen(struct rdma_cm_id *id, int backlog);
int krping_rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param);
bool krping_netns_deleted(struct net *net);

#endif
