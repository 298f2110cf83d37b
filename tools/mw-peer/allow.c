// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Whom we serve, by the same rule as the module's servers. */
#include <ifaddrs.h>
#include <net/if.h>

#include "lib/address.h"
#include "tools/mw-peer/peer.h"

/* A listener on "::" may see an IPv4 client as a mapped address. */
static struct krping_ip ip_of(const struct sockaddr *addr)
{
	const struct in6_addr *in6 = &((const struct sockaddr_in6 *)addr)->sin6_addr;
	struct krping_ip ip = { .len = 4, .bits = 32 };

	if (addr->sa_family == AF_INET) {
		memcpy(ip.bytes, &((const struct sockaddr_in *)addr)->sin_addr, ip.len);
	} else if (IN6_IS_ADDR_V4MAPPED(in6)) {
		memcpy(ip.bytes, in6->s6_addr + 12, ip.len);
	} else {
		ip = (struct krping_ip){ .len = 16, .bits = 128 };
		memcpy(ip.bytes, in6, ip.len);
	}
	return ip;
}

static struct krping_ip subnet_of(const struct ifaddrs *ifa)
{
	bool has_peer = (ifa->ifa_flags & IFF_POINTOPOINT) && ifa->ifa_dstaddr;
	struct krping_ip subnet = ip_of(has_peer ? ifa->ifa_dstaddr : ifa->ifa_addr);
	struct krping_ip mask = ip_of(ifa->ifa_netmask);
	int i;

	subnet.bits = 0;
	for (i = 0; i < mask.len; i++)
		subnet.bits += __builtin_popcount(mask.bytes[i]);
	return subnet;
}

static bool has_device(struct listener *l, struct sockaddr *addr)
{
	struct rdma_cm_id *id;
	bool found;

	if (rdma_create_id(l->events, &id, NULL, RDMA_PS_TCP))
		return false;
	found = !rdma_bind_addr(id, addr) && id->verbs;
	rdma_destroy_id(id);
	return found;
}

static bool on_rdma_subnet(struct listener *l, const struct krping_ip *client)
{
	struct ifaddrs *all, *ifa;
	bool found = false;

	if (getifaddrs(&all))
		return false;
	for (ifa = all; ifa && !found; ifa = ifa->ifa_next) {
		struct krping_ip subnet;

		if (!ifa->ifa_addr || !ifa->ifa_netmask ||
		    (ifa->ifa_addr->sa_family != AF_INET && ifa->ifa_addr->sa_family != AF_INET6))
			continue;
		subnet = subnet_of(ifa);
		found = krping_ip_within(client, &subnet) && has_device(l, ifa->ifa_addr);
	}
	freeifaddrs(all);
	return found;
}

bool listener_allows(struct listener *l, const struct sockaddr *client)
{
	struct krping_ip ip = ip_of(client);

	if (l->allow)
		return krping_networks_contain(l->allow, &ip);
	/* A listener has a device unless its address is a wildcard. */
	return l->id->verbs || on_rdma_subnet(l, &ip);
}
