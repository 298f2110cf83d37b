// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Datagram queue pairs, and their destinations: the session's peer, or a multicast group. */
#include <linux/inet.h>
#include <net/ipv6.h>
#include <rdma/ib_sa.h>
#include <rdma/rdma_cm_ib.h>

#include "core/fabric/qp.h"
#include "core/task/resource.h"
#include "modes/common/ud.h"

#define DETOUR_CLASS	0x20

struct route {
	struct krping_worker *waiter;
	struct ib_ah *ah;
	struct rdma_cm_id *id;		/* the rest is for a group */
	struct rdma_ah_attr ah_attr;
	struct ib_qp *attached;
	u32 qpn, qkey;
	int status;
	bool answered, joined;
};

/* Returning nonzero from a join's event would make the CM warn. */
static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct route *route = id->context;

	if (!route || route->answered || (event->event != RDMA_CM_EVENT_MULTICAST_JOIN &&
					  event->event != RDMA_CM_EVENT_MULTICAST_ERROR))
		return 0;
	route->status = event->status;
	if (event->event == RDMA_CM_EVENT_MULTICAST_JOIN) {
		/* The event's own copy ends with this call. */
		rdma_copy_ah_attr(&route->ah_attr, &event->param.ud.ah_attr);
		route->qpn = event->param.ud.qp_num;
		route->qkey = event->param.ud.qkey;
		route->joined = true;
	}
	/* Pairs with become_member(). */
	smp_store_release(&route->answered, true);
	krping_kick(route->waiter);
	return 0;
}

/* Sets *@id to one on the address of the control connection, and so on its device. */
static int bind_id(struct krping_session *s, struct route *route, struct rdma_cm_id **id)
{
	struct sockaddr_storage addr = s->ctl->conn->id->route.addr.src_addr;
	struct rdma_cm_id *new;
	int err;

	new = rdma_create_id(s->run->net, on_event, route, RDMA_PS_UDP, IB_QPT_UD);
	if (IS_ERR(new))
		return krping_fail_call(&s->worker, PTR_ERR(new), "create a CM id for datagrams");
	*id = new;
	*krping_port_of(&addr) = 0;
	err = rdma_bind_addr(new, (struct sockaddr *)&addr);
	if (!err && new->device != s->path.ib)
		err = -ENODEV;
	return err ? krping_fail_call(&s->worker, err, "bind a CM id for datagrams") : 0;
}

/* A queue pair that is ready to send, with the queues of @plan, which must bring its own. */
struct krping_conn *krping_ud_create(struct krping_session *s, const struct krping_plan *plan)
{
	struct krping_worker *w = &s->worker;
	struct krping_conn *conn = krping_resource_alloc(w, sizeof(*conn), &krping_conn_ops);

	if (!conn)
		return NULL;
	conn->recv_cq = plan->recv_cq;
	if (bind_id(s, NULL, &conn->id) ||
	    krping_conn_create_qp(w, conn, s->pd, plan->cq, &plan->shape, NULL))
		return NULL;
	krping_conn_attach(conn, plan->cq);
	return conn;
}

/* The same with its requests tracked. Its last send must always be a signalled one. */
struct krping_conn *krping_ud_open(struct krping_session *s, const struct krping_shape *shape)
{
	struct krping_cq *cq = krping_tracked_cq(&s->worker, s->path.ib, s->opts.cq, shape, 1, 0);
	struct krping_conn *conn = krping_ud_create(s, &(struct krping_plan){ *shape, cq });

	if (conn)
		krping_track(conn, shape);
	return conn;
}

/* Before any queue pair is destroyed: that fails, and leaks it, while it is attached. */
static void route_stop(void *object)
{
	struct route *route = object;
	int err = 0;

	if (route->attached)
		err = ib_detach_mcast(route->attached, &route->ah_attr.grh.dgid,
				      rdma_ah_get_dlid(&route->ah_attr));
	if (err)
		krping_notice(krping_owner(route), "a queue pair could not leave its group: %pe",
			      ERR_PTR(err));
}

static void route_free(void *object)
{
	struct route *route = object;

	if (route->ah)
		krping_check_destroyed(route, "an address handle",
				       rdma_destroy_ah_user(route->ah, RDMA_DESTROY_AH_SLEEPABLE,
							    NULL));
	/* This leaves the group. */
	if (route->id)
		rdma_destroy_id(route->id);
	if (route->joined)
		rdma_destroy_ah_attr(&route->ah_attr);
}

static const struct krping_resource_ops route_ops = { .stop = route_stop, .free = route_free };

static int take_handle(struct krping_session *s, struct route *route, struct ib_ah *ah,
		       struct krping_dest *dest)
{
	if (IS_ERR(ah))
		return krping_fail_call(&s->worker, PTR_ERR(ah), "create an address handle");
	route->ah = ah;
	*dest = (struct krping_dest){ ah, route->qpn, route->qkey };
	return 0;
}

static int aim(struct krping_session *s, struct route *route, struct rdma_ah_attr *attr,
	       struct krping_dest *dest)
{
	return take_handle(s, route, rdma_create_ah(s->pd, attr, RDMA_CREATE_AH_SLEEPABLE), dest);
}

static struct route *route_to(struct krping_session *s, u32 qpn)
{
	struct route *route = krping_resource_alloc(&s->worker, sizeof(*route), &route_ops);

	if (route) {
		route->qpn = qpn;
		route->qkey = RDMA_UDP_QKEY;
	}
	return route;
}

/* Both calls are optional. The ECN bits of a traffic class are the device's. */
static int query_and_modify(struct krping_worker *w, struct ib_ah *ah, struct rdma_ah_attr *made)
{
	struct rdma_ah_attr attr = {};
	int err = rdma_query_ah(ah, &attr);

	if (!err && (rdma_ah_get_ah_flags(made) & IB_AH_GRH) &&
	    (memcmp(&attr.grh.dgid, &made->grh.dgid, sizeof(attr.grh.dgid)) ||
	     attr.grh.traffic_class >> 2 != made->grh.traffic_class >> 2))
		return krping_fail(w, -EIO,
				   "an address handle for %pI6c, class %#x, is said to be for %pI6c, class %#x",
				   &made->grh.dgid, made->grh.traffic_class, &attr.grh.dgid,
				   attr.grh.traffic_class);
	if (!err)
		err = rdma_modify_ah(ah, made);
	if (err && err != -EOPNOTSUPP)
		return krping_fail_call(w, err, "query an address handle and set it again");
	return 0;
}

static int aim_at_peer(struct krping_session *s, u32 qpn, bool detour, struct krping_dest *dest)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR };
	struct route *route = route_to(s, qpn);
	int mask, err;

	if (!route)
		return krping_error(&s->worker);
	err = rdma_init_qp_attr(s->ctl->conn->id, &attr, &mask);
	if (err)
		return krping_fail_call(&s->worker, err, "get the path to the peer");
	if (detour)
		attr.ah_attr.grh.traffic_class = DETOUR_CLASS;
	err = aim(s, route, &attr.ah_attr, dest);
	return err || !detour ? err : query_and_modify(&s->worker, dest->ah, &attr.ah_attr);
}

/* The peer's queue pair @qpn, by the path of the control connection. */
int krping_ud_peer(struct krping_session *s, u32 qpn, struct krping_dest *dest)
{
	return aim_at_peer(s, qpn, false, dest);
}

/* The same in another traffic class, which a query of the handle must tell. */
int krping_ud_detour(struct krping_session *s, u32 qpn, struct krping_dest *dest)
{
	return aim_at_peer(s, qpn, true, dest);
}

/* The way back to the sender of a datagram, by the header in front of its data. */
int krping_ud_sender(struct krping_session *s, const struct ib_wc *wc, const struct ib_grh *grh,
		     struct krping_dest *dest)
{
	struct route *route = route_to(s, wc->src_qp);

	if (!route)
		return krping_error(&s->worker);
	return take_handle(s, route, ib_create_ah_from_wc(s->pd, wc, grh, s->path.port), dest);
}

static bool is_group(const struct sockaddr_storage *addr)
{
	if (addr->ss_family == AF_INET)
		return ipv4_is_multicast(((const struct sockaddr_in *)addr)->sin_addr.s_addr);
	return ipv6_addr_is_multicast(&((const struct sockaddr_in6 *)addr)->sin6_addr);
}

static int become_member(struct krping_session *s, struct route *route, const char *name)
{
	struct krping_worker *w = &s->worker;
	struct sockaddr_storage group = {};
	int err;

	if (inet_pton_with_scope(s->run->net, AF_UNSPEC, name, NULL, &group) ||
	    !is_group(&group) || group.ss_family != route->id->route.addr.src_addr.ss_family)
		return krping_fail(w, -EINVAL,
				   "mcast=%s is no multicast group of the family of addr=", name);
	err = rdma_join_multicast(route->id, (struct sockaddr *)&group, BIT(FULLMEMBER_JOIN), NULL);
	if (err == -ENOTSUPP)
		return krping_fail(w, -EOPNOTSUPP, "the CM has no IPv6 multicast on RoCEv2");
	if (err)
		return krping_fail_call(w, err, "join the multicast group");
	/* Pairs with on_event(). */
	err = krping_wait(w, smp_load_acquire(&route->answered),
			  "the multicast group to be joined");
	if (!err && !route->joined)
		err = krping_fail(w, -EIO,
				  "cannot join %s: CM event \"multicast error\", status %d",
				  name, route->status);
	return err;
}

/* Join @group. @member, if any, receives it: it has left RESET, as some cards need. */
int krping_ud_join(struct krping_session *s, const char *group, struct krping_conn *member,
		   struct krping_dest *dest)
{
	struct route *route = krping_resource_alloc(&s->worker, sizeof(*route), &route_ops);
	int err;

	if (!route)
		return krping_error(&s->worker);
	route->waiter = &s->worker;
	err = bind_id(s, route, &route->id);
	if (!err)
		err = become_member(s, route, group);
	if (!err)
		err = aim(s, route, &route->ah_attr, dest);
	if (err || !member)
		return err;
	err = ib_attach_mcast(member->qp, &route->ah_attr.grh.dgid,
			      rdma_ah_get_dlid(&route->ah_attr));
	if (err)
		return krping_fail_call(&s->worker, err, "attach to the multicast group");
	route->attached = member->qp;
	return 0;
}
