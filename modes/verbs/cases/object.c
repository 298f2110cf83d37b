// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* object.*: making objects, failing to, and what is left of them afterwards. */
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "core/fabric/qp.h"
#include "modes/common/object.h"
#include "modes/verbs/verbs.h"

#define LEN		100
#define AT_ONCE		24
#define ROUNDS		12
#define MOST_PAGES	SZ_1M

static void try_qp(struct verbs_trial *t, struct ib_qp_cap asked)
{
	krping_try_qp(t->s, t->link->sq.cq->ib, asked);
}

/* It is the paths that unwind which are tried; the watch sees what they break or leave. */
static void too_large(struct verbs_trial *t)
{
	const struct ib_device_attr *dev = &t->s->path.ib->attrs;

	try_qp(t, (struct ib_qp_cap){ 4, 4, dev->max_send_sge + 1, 1 });
	try_qp(t, (struct ib_qp_cap){ 4, 4, 1, dev->max_recv_sge + 1 });
	try_qp(t, (struct ib_qp_cap){ 4, 4, 1, 1, SZ_64K });
	try_qp(t, (struct ib_qp_cap){ dev->max_qp_wr + 1U, 4, 1, 1 });
	try_qp(t, (struct ib_qp_cap){ 4, dev->max_qp_wr + 1U, 1, 1 });
	krping_progress(t->w);
	if (t->s->limits[KRPING_LIMIT_SRQ_DEPTH]) {
		krping_try_srq(t->s, 4, dev->max_srq_sge + 1, false);
		krping_try_srq(t->s, dev->max_srq_wr + 1U, 1, false);
	}
	/* One more may be within what it takes, and asking for that memory may warn. */
	krping_try_cq(t->s, 2U * dev->max_cqe);
	if (dev->max_fast_reg_page_list_len < MOST_PAGES)
		krping_try_mr(t->s, dev->max_fast_reg_page_list_len + 1);
	VERBS_MOVE(t, .len = LEN);
}

static void must_differ(struct verbs_trial *t, const u32 *numbers, u32 n, const char *what)
{
	u32 i;

	for (i = 0; i < n; i++)
		if (numbers[i] == numbers[n])
			verbs_fail(t, "two %s %#x at once", what, numbers[n]);
}

static void make_some(struct verbs_trial *t, u32 *keys, u32 *qpns)
{
	struct krping_shape shape = { 1, 1, 1, 1, .port = t->s->path.port };
	struct krping_cq *cq = krping_cq_create(t->w, t->s->path.ib, KRPING_CQ_DIRECT, 2, 0);
	struct ib_pd *pd = krping_pd_alloc(t->w, t->s->path.ib, false);
	u32 i;

	if (cq)
		krping_cq_close(cq);
	for (i = 1; i <= AT_ONCE && verbs_ok(t); i++) {
		struct krping_mr *mr = krping_mr_alloc(t->w, pd, i * PAGE_SIZE);
		struct krping_conn *conn = krping_resource_alloc(t->w, sizeof(*conn),
								 &krping_conn_ops);

		if (!conn || krping_conn_create_qp(t->w, conn, pd, cq, &shape, NULL))
			return;
		/* The low byte of a key is its user's. */
		keys[i] = mr->ib->rkey >> 8;
		qpns[i] = conn->qpn;
		must_differ(t, keys, i, "memory regions had the index");
		must_differ(t, qpns, i, "queue pairs had the number");
	}
}

/* The connection's own objects live through it all, and must not be given away or harmed. */
static void churn(struct verbs_trial *t)
{
	u32 keys[AT_ONCE + 1] = { t->arena.rkey[t->side] >> 8 };
	u32 qpns[AT_ONCE + 1] = { t->link->conn->qpn };
	struct krping_scope scope = krping_scope(t->w);
	u32 round;

	for (round = 0; round < ROUNDS && verbs_at(t, VERBS_SERVER); round++) {
		make_some(t, keys, qpns);
		krping_release(t->w, scope);
	}
	VERBS_MOVE(t, .len = LEN);
}

static void key_gone(struct verbs_trial *t)
{
	int access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
	struct krping_mr *mr;
	struct verbs_req *req;
	struct verbs_wr wr;
	u64 words[2];

	verbs_pair(t, LEN, &wr);
	mr = verbs_rekey(t, wr.remote, LEN, access);
	words[0] = wr.remote->sge[0].addr;
	words[1] = wr.remote->rkey;
	verbs_swap(t, words, ARRAY_SIZE(words));
	wr.remote->addr = words[0];
	wr.remote->rkey = words[1];
	verbs_succeeds(t, verbs_send(t, &wr));
	verbs_mark(t);
	verbs_holds(t, verbs_sink_of(&wr), LEN);

	verbs_poison(t, verbs_sink_of(&wr));
	verbs_expect_errors(t);
	if (mr && verbs_ok(t))
		krping_mr_replace(t->w, mr);
	verbs_meet(t);
	req = verbs_send(t, &wr);
	/* On iWARP a WRITE completes before the peer has seen it. */
	if (t->terms.iwarp && t->op == IB_WR_RDMA_WRITE)
		verbs_await(t, req);
	else
		verbs_fails(t, req, "its memory region was deregistered");
	verbs_meet(t);
	verbs_linger(t);
	verbs_holds(t, verbs_sink_of(&wr), 0);
}

static void port_attrs(struct verbs_trial *t)
{
	struct ib_device *ib = t->s->path.ib;
	struct ib_port_attr attr = {};
	const struct ib_gid_attr *gid;
	union ib_gid found;
	u16 pkey = 0;
	int err = ib_query_port(ib, t->s->path.port, &attr);

	gid = t->link->conn->id->route.addr.dev_addr.sgid_attr;
	if (!err && gid)
		err = rdma_query_gid(ib, t->s->path.port, gid->index, &found);
	if (!err && !t->terms.iwarp)
		err = ib_query_pkey(ib, t->s->path.port, 0, &pkey);
	if (err)
		krping_fail_call(t->w, err, "query the port, its first P_Key and the GID in use");
	/* The core says INIT of an iWARP port whose interface has no IPv4 address of its own. */
	else if (attr.state != IB_PORT_ACTIVE && attr.state != IB_PORT_ACTIVE_DEFER &&
		 !(t->terms.iwarp && attr.state == IB_PORT_INIT))
		verbs_fail(t, "a port that carries a connection is said to be in state %d",
			   attr.state);
	else if (ib_mtu_enum_to_int(attr.active_mtu) < 0 || attr.gid_tbl_len < 1)
		verbs_fail(t, "a port is said to have MTU %d and %d GIDs", attr.active_mtu,
			   attr.gid_tbl_len);
	else if (rdma_protocol_roce(ib, t->s->path.port) && pkey != IB_DEFAULT_PKEY_FULL)
		verbs_fail(t, "a RoCE port's P_Key is %#x, not the default", pkey);
}

const struct verbs_case verbs_object[] = {
#include "lib/cases/object.h"
	{}
};
