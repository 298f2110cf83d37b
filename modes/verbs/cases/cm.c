// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* More of life.*: making connections, and failing to. */
#include "core/fabric/qp.h"
#include "modes/common/handshake.h"
#include "modes/verbs/verbs.h"

#define MPA_MOST	252	/* private data, with nothing to spare */

static u32 extra_len(struct verbs_trial *t, enum verbs_side side)
{
	return krping_extra_len(t->s, side == VERBS_CLIENT, t->c->arg ?: KRPING_IWARP_PRIVATE);
}

static void private_data(struct verbs_trial *t)
{
	u64 key = verbs_random(t, U32_MAX);
	struct krping_pattern mine = krping_noise(key + t->side);
	struct krping_pattern theirs = krping_noise(key + !t->side);
	u8 extra[MPA_MOST];

	krping_pattern_fill(&mine, extra, 0, sizeof(extra));
	verbs_open(t, &(struct verbs_setup){ .extra = extra, .extra_len = extra_len(t, t->side) });
	if (!verbs_ok(t))
		return;
	krping_extra_check(t->s, t->link->conn, &theirs, extra_len(t, !t->side));
	VERBS_MOVE(t, .len = 8);
}

static void call_reject(struct verbs_trial *t, const char *text)
{
	if (!verbs_wait(t, krping_requested(t->s), "the client to connect"))
		krping_reject_next(t->s, text);
}

static void reject(struct verbs_trial *t)
{
	char text[KRPING_REJECT_LEN - KRPING_GREETING_LEN + 1] = {};
	u32 i;

	for (i = 0; i < t->c->arg - KRPING_GREETING_LEN; i++)
		text[i] = 'a' + verbs_random(t, 26);
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT))
		krping_be_rejected(t->s, text);
	if (verbs_at(t, VERBS_SERVER))
		call_reject(t, text);
	/* Nothing of it may stand in the way of the next connection. */
	verbs_open(t, NULL);
	VERBS_MOVE(t, .len = 8);
}

/* A connect that is turned down must end at once, and in a way that tells of it. */
static void fails_soon(struct verbs_trial *t, void (*connect)(struct verbs_trial *t, u16 port),
		       u16 port, const char *why)
{
	struct krping_catch *try = krping_alloc(t->w, sizeof(*try));
	int err;

	if (!try)
		return;
	krping_catch_begin(t->w, try);
	connect(t, port);
	err = krping_catch_end(t->w, try);
	if (!err)
		verbs_fail(t, "a connect succeeded, although %s", why);
	else if (err != -ECONNREFUSED && err != -ECONNRESET)
		krping_error_forward(&try->error, t->w->error);
}

static void connect_to_session(struct verbs_trial *t, u16 unused)
{
	krping_connect(t->s, &(struct krping_plan){ .shape = { 1, 1, 1, 1 } });
}

static void dropped(struct verbs_trial *t)
{
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT))
		fails_soon(t, connect_to_session, 0, "its request was destroyed");
	if (verbs_at(t, VERBS_SERVER))
		call_reject(t, NULL);
	verbs_open(t, NULL);
	VERBS_MOVE(t, .len = 8);
}

static void connect_to_port(struct verbs_trial *t, u16 port)
{
	struct krping_link link = { .retry = KRPING_RETRY_MOST, .ack_timeout = ~0, .tos = ~0 };
	struct rdma_addr *path = &t->s->ctl->conn->id->route.addr;
	struct sockaddr_storage src = path->src_addr, dst = t->s->run->addr;
	struct krping_shape shape = { 1, 1, 1, 1 };
	struct krping_cq *cq = krping_tracked_cq(t->w, t->s->path.ib, KRPING_CQ_DIRECT, &shape, 1,
						 0);
	struct krping_conn *conn;

	*krping_port_of(&src) = 0;
	*krping_port_of(&dst) = htons(port);
	conn = krping_cm_resolve(t->w, t->s->run->net, &link, &src, &dst);
	if (conn && !krping_conn_create_qp(t->w, conn, t->s->pd, cq, &shape, NULL))
		krping_cm_connect(conn, &link, NULL);
}

static int ignore_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

/* The server holds a port on which it does not listen. */
static u16 hold_port(struct verbs_trial *t)
{
	struct krping_conn *conn = krping_resource_alloc(t->w, sizeof(*conn), &krping_conn_ops);
	struct sockaddr_storage addr = t->s->ctl->conn->id->route.addr.src_addr;
	struct rdma_cm_id *id;
	int err;

	if (!conn)
		return 0;
	id = rdma_create_id(t->s->run->net, ignore_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	err = PTR_ERR_OR_ZERO(id);
	if (!err) {
		conn->id = id;
		*krping_port_of(&addr) = 0;
		err = rdma_bind_addr(id, (struct sockaddr *)&addr);
	}
	if (!err)
		return ntohs(*krping_port_of(&id->route.addr.src_addr));
	krping_fail_call(t->w, err, "bind a CM id");
	return 0;
}

static void unheard(struct verbs_trial *t)
{
	u16 port = verbs_share(t, VERBS_SERVER, verbs_at(t, VERBS_SERVER) ? hold_port(t) : 0);

	if (verbs_at(t, VERBS_CLIENT))
		fails_soon(t, connect_to_port, port, "nobody listens on its port");
	VERBS_MOVE(t, .len = 8);
}

/* Storage protocols READ in one direction only, and ask for no resources for the other. */
static void one_way(struct verbs_trial *t)
{
	u32 i;

	verbs_open(t, &(struct verbs_setup){ .one_way = true });
	for (i = 0; i < VERBS_BATCH; i++)
		VERBS_MOVE(t, .len = 1000 + i);
}

const struct verbs_case verbs_cm[] = {
#include "lib/cases/cm.h"
	{}
};
