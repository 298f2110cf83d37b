// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * This host's IP addresses that lead to an RDMA device. Each transport ties its devices to
 * interfaces in its own way, so the CM is asked which device it would bind an address to.
 */
#include <linux/inetdevice.h>
#include <linux/net.h>
#include <net/addrconf.h>
#include <net/ipv6.h>
#include <rdma/rdma_cm.h>

#include "core/fabric/address.h"
#include "core/task/resource.h"

/* No packet is sent to it. */
#define DISCARD_PORT	9

__be16 *krping_port_of(struct sockaddr_storage *addr)
{
	return addr->ss_family == AF_INET ? &((struct sockaddr_in *)addr)->sin_port :
					    &((struct sockaddr_in6 *)addr)->sin6_port;
}

static struct krping_ip make_ip(const void *bytes, u8 len, u8 bits)
{
	struct krping_ip ip = { .len = len, .bits = bits };

	memcpy(ip.bytes, bytes, len);
	return ip;
}

struct krping_ip krping_ip_of(const struct sockaddr_storage *addr)
{
	if (addr->ss_family == AF_INET)
		return make_ip(&((const struct sockaddr_in *)addr)->sin_addr, 4, 32);
	return make_ip(&((const struct sockaddr_in6 *)addr)->sin6_addr, 16, 128);
}

/* The CM takes a loopback address for a wildcard too. */
bool krping_is_wildcard(const struct sockaddr_storage *addr)
{
	const struct in6_addr *in6 = &((const struct sockaddr_in6 *)addr)->sin6_addr;
	__be32 in4 = ((const struct sockaddr_in *)addr)->sin_addr.s_addr;

	if (addr->ss_family == AF_INET)
		return ipv4_is_zeronet(in4) || ipv4_is_loopback(in4);
	return ipv6_addr_any(in6) || ipv6_addr_loopback(in6);
}

/* Addresses being listed. Those past the list's room are only counted. */
struct listing {
	struct krping_locals *list;
	const struct krping_ip *neighbour;
	unsigned int found;
};

static void add(struct listing *l, const struct krping_local *local)
{
	struct krping_ip own = krping_ip_of(&local->addr);

	/* On a point-to-point link the subnet is the other end's. */
	if (l->neighbour && !krping_ip_within(l->neighbour, &local->subnet) &&
	    !krping_ip_within(l->neighbour, &own))
		return;
	l->found++;
	if (l->list && l->list->count < l->list->room)
		l->list->all[l->list->count++] = *local;
}

static void add_ipv4(struct listing *l, struct net_device *netdev)
{
	struct in_device *in_dev = __in_dev_get_rcu(netdev);
	struct krping_local local = { .addr.ss_family = AF_INET };
	const struct in_ifaddr *ifa;

	if (!in_dev)
		return;
	in_dev_for_each_ifa_rcu(ifa, in_dev) {
		((struct sockaddr_in *)&local.addr)->sin_addr.s_addr = ifa->ifa_local;
		local.subnet = make_ip(&ifa->ifa_address, 4, ifa->ifa_prefixlen);
		add(l, &local);
	}
}

static void add_ipv6(struct listing *l, struct net_device *netdev)
{
#if IS_ENABLED(CONFIG_IPV6)
	struct krping_local local = { .addr.ss_family = AF_INET6 };
	struct sockaddr_in6 *in6 = (struct sockaddr_in6 *)&local.addr;
	struct inet6_dev *in_dev = __in6_dev_get(netdev);
	const struct inet6_ifaddr *ifa;

	if (!in_dev)
		return;
	read_lock_bh(&in_dev->lock);
	list_for_each_entry(ifa, &in_dev->addr_list, if_list) {
		if (ifa->flags & IFA_F_TENTATIVE)
			continue;
		in6->sin6_addr = ifa->addr;
		local.subnet = make_ip(&ifa->addr, 16, ifa->prefix_len);
		in6->sin6_scope_id = krping_ip_is_link_local(&local.subnet) ? netdev->ifindex : 0;
		add(l, &local);
	}
	read_unlock_bh(&in_dev->lock);
#endif
}

static void add_all(struct listing *l, struct net *net)
{
	struct net_device *netdev;

	rcu_read_lock();
	for_each_netdev_rcu(net, netdev) {
		if (netdev->flags & IFF_UP) {
			add_ipv4(l, netdev);
			add_ipv6(l, netdev);
		}
	}
	rcu_read_unlock();
}

static int ignore_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

static bool leads_to(struct krping_worker *w, struct net *net, struct krping_local *local,
		     const char *device)
{
	struct rdma_cm_id *id = rdma_create_id(net, ignore_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	bool found;
	int err;

	if (IS_ERR(id)) {
		krping_fail_call(w, PTR_ERR(id), "create a CM id");
		return false;
	}
	err = rdma_bind_addr(id, (struct sockaddr *)&local->addr);
	found = !err && id->device && (!*device || !strcmp(device, dev_name(&id->device->dev)));
	rdma_destroy_id(id);
	if (err && err != -ENODEV && err != -EADDRNOTAVAIL && err != -EAFNOSUPPORT)
		krping_fail_call(w, err, "find the device of an address");
	return found;
}

/**
 * krping_rdma_addresses() - list the addresses of RDMA devices
 * @w: owns the list
 * @net: the network namespace
 * @device: the name of the only device that is wanted, or empty
 * @neighbour: if not NULL, only addresses on this one's subnet are wanted
 *
 * Return: the list, which may be empty, or NULL.
 */
struct krping_locals *krping_rdma_addresses(struct krping_worker *w, struct net *net,
					    const char *device, const struct krping_ip *neighbour)
{
	struct listing l = { .neighbour = neighbour };
	struct krping_locals *list;
	unsigned int i, kept = 0;

	add_all(&l, net);
	list = krping_alloc(w, struct_size(list, all, l.found));
	if (!list)
		return NULL;
	list->room = l.found;
	l.list = list;
	add_all(&l, net);
	for (i = 0; i < list->count && !krping_error(w); i++)
		if (leads_to(w, net, &list->all[i], device))
			list->all[kept++] = list->all[i];
	list->count = kept;
	return krping_error(w) ? NULL : list;
}

/* The address that the routes would give to packets for @peer, or one with no length. */
static struct krping_ip routed_source(struct net *net, const struct sockaddr_storage *peer)
{
	struct sockaddr_storage addr = *peer;
	struct krping_ip source = {};
	struct socket *sock;

	if (sock_create_kern(net, addr.ss_family, SOCK_DGRAM, 0, &sock))
		return source;
	*krping_port_of(&addr) = htons(DISCARD_PORT);
	if (!kernel_connect(sock, (void *)&addr, sizeof(addr), 0) &&
	    kernel_getsockname(sock, (void *)&addr) >= 0)
		source = krping_ip_of(&addr);
	sock_release(sock);
	return source;
}

/* The higher the better, and 0 for one that will not do. */
static int rank(const struct krping_local *local, const struct krping_ip *peer,
		const struct krping_ip *routed)
{
	struct krping_ip own = krping_ip_of(&local->addr);

	if (!peer && own.len == 4)
		return 3;
	if (!peer)
		return krping_ip_is_link_local(&own) ? 1 : 2;
	if (krping_ip_is_link_local(&own) != krping_ip_is_link_local(peer))
		return 0;
	if (krping_ip_within(routed, &own))
		return 3;
	return krping_ip_within(peer, &local->subnet) ? 2 : 1;
}

/*
 * The one of @locals to reach @peer from, or NULL if none is in @family, which may be
 * AF_UNSPEC. With no @peer, IPv4 comes first and a link-local address last.
 */
const struct krping_local *krping_best_address(struct net *net, const struct krping_locals *locals,
					       int family, const struct sockaddr_storage *peer)
{
	const struct krping_local *local, *best = NULL;
	struct krping_ip theirs = {}, routed = {};
	int best_rank = 0;

	if (peer) {
		theirs = krping_ip_of(peer);
		routed = routed_source(net, peer);
	}
	for (local = locals->all; local < locals->all + locals->count; local++) {
		int its_rank = rank(local, peer ? &theirs : NULL, &routed);

		if (its_rank > best_rank && (!family || local->addr.ss_family == family)) {
			best = local;
			best_rank = its_rank;
		}
	}
	return best;
}
