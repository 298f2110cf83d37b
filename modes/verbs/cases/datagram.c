// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* datagram.*: unreliable datagram queue pairs. A wire may lose any, so each is tried again. */
#include <linux/random.h>

#include "modes/common/wc.h"
#include "modes/verbs/verbs.h"

#define TRIES		3
#define LEN		100

/* The two ends' queue pairs. */
struct route {
	struct krping_dest dest;
	u32 qpn[VERBS_SIDES];
	u32 mtu, segs;
};

/* The case's first connection has registered the arena. */
static void open_route(struct verbs_trial *t, struct route *route)
{
	struct krping_shape shape = { VERBS_BATCH, VERBS_BATCH };
	u64 qpn = 0;

	*route = (struct route){ .mtu = max_t(u32, t->s->limits[KRPING_LIMIT_MTU], SZ_256) };
	route->segs = min3(t->terms.send_sge, t->terms.recv_sge, 3U);
	shape.send_sge = t->side == VERBS_CLIENT ? route->segs : 1;
	shape.recv_sge = t->side == VERBS_SERVER ? route->segs : 1;
	verbs_add_link(t, verbs_ok(t) ? krping_ud_open(t->s, &shape) : NULL);
	if (verbs_ok(t))
		qpn = t->link->conn->qp->qp_num;
	route->qpn[t->side] = qpn;
	verbs_swap(t, &qpn, 1);
	route->qpn[!t->side] = qpn;
	if (verbs_at(t, VERBS_CLIENT))
		krping_ud_peer(t->s, qpn, &route->dest);
}

static void send(struct verbs_trial *t, const struct krping_dest *dest, struct verbs_sgl *source,
		 u32 word)
{
	verbs_succeeds(t, verbs_send(t, VERBS_WR(t->op, .local = source, .dest = dest,
						 .word = word)));
}

/* Send @source until @recv has completed. Both ends learn whether it has. */
static bool deliver(struct verbs_trial *t, const struct route *route, struct verbs_sgl *source,
		    struct verbs_req *recv, u32 word)
{
	bool came = false;
	u32 try;

	for (try = 0; try < TRIES && !came && verbs_ok(t); try++) {
		verbs_meet(t);
		send(t, &route->dest, source, word);
		came = verbs_share(t, VERBS_SERVER,
				   recv && verbs_within(t, verbs_over(recv), t->grace));
	}
	if (recv && !came)
		verbs_fail(t, "none of %u datagrams of %u bytes arrived", TRIES, source->len);
	return came;
}

static void check_sender(struct verbs_trial *t, struct verbs_req *recv, u32 qpn)
{
	struct krping_wc wc = krping_wc_of(&recv->wc);
	char buf[64];
	struct seq_buf did = krping_text(buf, sizeof(buf));

	if (!krping_wc_is_from(&wc, qpn, rdma_protocol_roce(t->s->path.ib, t->s->path.port), &did))
		verbs_blame(t, recv, "%s", buf);
}

static void check_arrival(struct verbs_trial *t, const struct route *route, struct verbs_req *recv,
			  struct verbs_sgl *sink, u32 len, u32 word)
{
	verbs_received(t, recv, t->op, KRPING_GRH_BYTES + len, word);
	if (recv && verbs_ok(t))
		check_sender(t, recv, route->qpn[VERBS_CLIENT]);
	verbs_check_part(t, sink, KRPING_GRH_BYTES, KRPING_GRH_BYTES + len, true);
	verbs_check_part(t, sink, KRPING_GRH_BYTES + len, sink->len, false);
}

/* Room for @len bytes of @source, behind the header. */
static struct verbs_sgl *sink_for(struct verbs_trial *t, const struct verbs_sgl *source, u32 len,
				  u32 segs)
{
	struct verbs_sgl *sink = verbs_sink(t, VERBS_SERVER, KRPING_GRH_BYTES + len,
					    &(struct verbs_layout){ .segs = segs }, source);

	sink->lead = KRPING_GRH_BYTES;
	verbs_poison(t, sink);
	return sink;
}

static void transfer(struct verbs_trial *t, const struct route *route, u32 len, u32 segs)
{
	struct verbs_layout layout = { .segs = segs, .skew = len % 8 };
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, len, &layout);
	struct verbs_sgl *sink = sink_for(t, source, len + len % 2 * 30, segs);
	struct verbs_req *recv = verbs_recv(t, sink);
	u32 word = verbs_random(t, U32_MAX);

	deliver(t, route, source, recv, word);
	check_arrival(t, route, recv, sink, len, word);
	verbs_wipe(t);
}

static void lengths(struct verbs_trial *t)
{
	struct route route;
	u32 len;

	open_route(t, &route);
	for (len = 0; len < route.mtu - 8; len += 1 + len / 8)
		transfer(t, &route, len, 1);
	for (len = route.mtu - 8; len <= route.mtu; len++)
		transfer(t, &route, len, 1);
}

static void segments(struct verbs_trial *t)
{
	struct route route;
	u32 i;

	open_route(t, &route);
	for (i = 0; i < VERBS_BATCH; i++)
		transfer(t, &route, 8 + verbs_random(t, route.mtu - 7), 1 + i % route.segs);
}

enum flaw { WRONG_QKEY, NO_RECV };

/* A datagram that must not arrive is followed by one that must find the receive unused. */
static void unwanted(struct verbs_trial *t)
{
	struct verbs_sgl *bad, *good, *sink;
	struct verbs_req *recv = NULL;
	enum flaw flaw = t->c->arg;
	struct krping_dest dest;
	struct route route;

	open_route(t, &route);
	dest = route.dest;
	dest.qkey ^= flaw == WRONG_QKEY;
	bad = verbs_source(t, VERBS_CLIENT, LEN + 1, NULL);
	good = verbs_source(t, VERBS_CLIENT, LEN, NULL);
	sink = sink_for(t, good, LEN + 1, 1);
	if (flaw != NO_RECV)
		recv = verbs_recv(t, sink);
	verbs_meet(t);
	send(t, &dest, bad, 0);
	/* Long enough for it to have been dropped, before there is a receive that it could take. */
	verbs_meet(t);
	verbs_within(t, false, flaw == NO_RECV ? t->grace / 8 : 0);
	if (flaw == NO_RECV)
		recv = verbs_recv(t, sink);
	deliver(t, &route, good, recv, 0);
	if (recv && verbs_succeeded(recv) && recv->wc.byte_len == KRPING_GRH_BYTES + LEN + 1)
		verbs_blame(t, recv, "took a datagram that should have been dropped");
	check_arrival(t, &route, recv, sink, LEN, 0);
}

/* The two ports' MTUs may differ, so take the most that any can have. Omni-Path's go past 4096. */
static u32 largest_mtu(struct verbs_trial *t)
{
	struct ib_port_attr attr = {};
	int err = ib_query_port(t->s->path.ib, t->s->path.port, &attr);

	if (err)
		krping_fail_call(t->w, err, "query the port");
	return clamp_t(u32, attr.phys_mtu, SZ_4K, SZ_64K);
}

/* These may be dropped, or fail at either end. */
static void too_long(struct verbs_trial *t)
{
	struct verbs_sgl *source, *sink;
	struct verbs_req *recv, *req, *bad;
	struct route route;
	u32 len;

	open_route(t, &route);
	len = t->c->arg ? largest_mtu(t) + 4 : LEN;
	source = verbs_source(t, VERBS_CLIENT, len, NULL);
	sink = sink_for(t, source, len - !t->c->arg, 1);
	recv = verbs_recv(t, sink);
	verbs_expect_errors(t);
	verbs_meet(t);
	req = verbs_add_send(t, VERBS_WR(IB_WR_SEND, .local = source, .dest = &route.dest));
	if (!verbs_try_post(t, &t->link->sq, &bad))
		verbs_await(t, req);
	verbs_meet(t);
	verbs_linger(t);
	if (recv && verbs_succeeded(recv))
		verbs_blame(t, recv, "succeeded for a datagram of %u bytes", len);
}

static void aim_back(struct verbs_trial *t, const struct verbs_req *recv, struct verbs_sgl *sink,
		     struct krping_dest *dest)
{
	struct ib_grh grh;

	krping_buf_read(sink->slices[0].buf, sink->slices[0].offset, &grh, sizeof(grh));
	krping_ud_sender(t->s, &recv->wc, &grh, dest);
}

static void reply(struct verbs_trial *t)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, LEN, NULL), *answer, *back;
	struct verbs_sgl *sink = sink_for(t, source, LEN, 1);
	struct verbs_req *recv;
	struct route route;
	bool came = false;
	u32 try;

	open_route(t, &route);
	recv = verbs_recv(t, sink);
	deliver(t, &route, source, recv, 0);
	check_arrival(t, &route, recv, sink, LEN, 0);
	if (verbs_at(t, VERBS_SERVER))
		aim_back(t, recv, sink, &route.dest);

	answer = verbs_source(t, VERBS_SERVER, LEN, NULL);
	back = verbs_sink(t, VERBS_CLIENT, KRPING_GRH_BYTES + LEN, NULL, NULL);
	recv = verbs_recv(t, back);
	for (try = 0; try < TRIES && !came && verbs_ok(t); try++) {
		verbs_meet(t);
		send(t, &route.dest, answer, 0);
		came = verbs_share(t, VERBS_CLIENT,
				   recv && verbs_within(t, verbs_over(recv), t->grace));
	}
	if (recv && !came)
		verbs_fail(t, "none of %u answers to the sender of a datagram arrived", TRIES);
	verbs_received(t, recv, t->op, KRPING_GRH_BYTES + LEN, 0);
}

static void handle(struct verbs_trial *t)
{
	struct krping_dest other = {};
	struct route route;
	u32 i;

	open_route(t, &route);
	if (verbs_at(t, VERBS_CLIENT))
		krping_ud_detour(t->s, route.dest.qpn, &other);
	for (i = 0; i < 4; i++) {
		transfer(t, &route, LEN, 1);
		swap(route.dest, other);
	}
}

/* A queue pair of the client's in a multicast group. */
struct member {
	struct verbs_link *link;
	struct verbs_sgl *sink;
	struct verbs_req *recv;
};

/* Returns how many of @n members the group's next datagram reaches. */
static u32 reach(struct verbs_trial *t, const struct krping_dest *group, struct verbs_sgl *source,
		 struct member *members, u32 n)
{
	struct verbs_link *sender = t->link;
	u32 reached = 0, i;

	for (i = 0; i < n; i++) {
		t->link = members[i].link;
		if (!members[i].recv || verbs_over(members[i].recv))
			members[i].recv = verbs_recv(t, members[i].sink);
	}
	t->link = sender;
	send(t, group, source, 0);
	verbs_within(t, verbs_over(members[0].recv), t->grace / 4);
	verbs_linger(t);
	for (i = 0; i < n && verbs_ok(t); i++) {
		if (!verbs_over(members[i].recv))
			continue;
		reached++;
		verbs_received(t, members[i].recv, t->op, KRPING_GRH_BYTES + LEN, 0);
		verbs_check_part(t, members[i].sink, KRPING_GRH_BYTES, KRPING_GRH_BYTES + LEN,
				 true);
	}
	return reached;
}

/* The client talks to itself, since a server sends only to a group that its own command names. */
static void attached(struct verbs_trial *t)
{
	struct krping_shape shape = { VERBS_BATCH, VERBS_BATCH, 1, 1 };
	struct verbs_sgl *source = verbs_source(t, VERBS_CLIENT, LEN, NULL);
	struct krping_dest dest, unused;
	struct member members[2] = {};
	struct krping_scope scope;
	char group[16];
	u32 i;

	if (!verbs_at(t, VERBS_CLIENT))
		return;
	if (t->s->run->addr.ss_family != AF_INET)
		verbs_skip(t, "the case needs an IPv4 address");
	snprintf(group, sizeof(group), "239.255.%u.%u", 1 + get_random_u32() % 250,
		 1 + get_random_u32() % 250);
	for (i = 0; i < ARRAY_SIZE(members) && verbs_ok(t); i++) {
		members[i].link = verbs_add_link(t, krping_ud_open(t->s, &shape));
		members[i].sink = verbs_sink(t, VERBS_CLIENT, KRPING_GRH_BYTES + LEN, NULL, source);
		members[i].sink->lead = KRPING_GRH_BYTES;
	}
	verbs_add_link(t, verbs_ok(t) ? krping_ud_open(t->s, &shape) : NULL);
	if (!verbs_ok(t) || krping_ud_join(t->s, group, members[0].link->conn, &dest))
		return;
	scope = krping_scope(t->w);
	if (krping_ud_join(t->s, group, members[1].link->conn, &unused))
		return;

	i = reach(t, &dest, source, members, 2);
	if (!i)
		verbs_skip(t,
			   "a multicast does not come back to this host; has the group a route?");
	if (i == 1)
		verbs_fail(t, "a multicast reached only one of two queue pairs on the port");
	krping_release(t->w, scope);
	if (verbs_ok(t) &&
	    (reach(t, &dest, source, members, 2) != 1 || !verbs_over(members[0].recv)))
		verbs_fail(t,
			   "after one of two queue pairs had left, a multicast did not reach just the other");
}

const struct verbs_case verbs_datagram[] = {
#include "lib/cases/datagram.h"
	{}
};
