/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_ADDRESS_H
#define KRPING_CORE_FABRIC_ADDRESS_H

#include <linux/socket.h>
#include <net/net_namespace.h>

#include "core/task/worker.h"
#include "lib/address.h"

/* One of this host's addresses. */
struct krping_local {
	struct sockaddr_storage addr;
	struct krping_ip subnet;
};

struct krping_locals {
	unsigned int count, room;
	struct krping_local all[];
};

__be16 *krping_port_of(struct sockaddr_storage *addr);
struct krping_ip krping_ip_of(const struct sockaddr_storage *addr);
bool krping_is_wildcard(const struct sockaddr_storage *addr);
struct krping_locals *krping_rdma_addresses(struct krping_worker *w, struct net *net,
					    const char *device, const struct krping_ip *neighbour);
const struct krping_local *krping_best_address(struct net *net, const struct krping_locals *locals,
					       int family, const struct sockaddr_storage *peer);

#endif
