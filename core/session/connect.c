// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making a session's connections: the client dials, and the server answers. */
#include "core/fabric/mr.h"
#include "core/fabric/probe.h"
#include "core/fabric/qp.h"
#include "core/session/connect.h"
#include "core/session/report.h"
#include "core/session/settings.h"
#include "core/session/verdict.h"
#include "core/task/resource.h"

#define RETRY_MS	50
#define PORT_TRIES	16

bool krping_allow_global_rkey;

static void note_addresses(struct krping_path *path, struct rdma_cm_id *id)
{
	snprintf(path->local, sizeof(path->local), "%pISpc", &id->route.addr.src_addr);
	snprintf(path->peer, sizeof(path->peer), "%pISpc", &id->route.addr.dst_addr);
}

/* Take what the driver refuses out of the limits, before the hello tells of them. */
static int probe_device(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	u32 port = s->path.port;

	/* Fast registration is for RC, so with it a refused queue pair is a fault. */
	if (!s->limits[KRPING_LIMIT_MR_BYTES])
		krping_probe(w, s->pd, port, KRPING_LIMIT_RC, s->limits);
	if (!s->limits[KRPING_LIMIT_RC])
		return krping_fail(w, -EOPNOTSUPP,
				   "%s: the kernel has no connected queue pairs on it",
				   s->path.dev.name);
	krping_probe(w, s->pd, port, KRPING_LIMIT_UD, s->limits);
	krping_probe(w, s->pd, port, KRPING_LIMIT_ATOMICS, s->limits);
	return krping_error(w);
}

/* The CM has picked the device of the session's first connection. */
int krping_use_device(struct krping_session *s, struct rdma_cm_id *id)
{
	const struct krping_opts *own = &s->run->opts;
	struct krping_worker *w = &s->worker;
	struct krping_path *path = &s->path;
	struct krping_dev_info info = {};
	int err;

	note_addresses(path, id);
	err = krping_dev_hold(w, id->device, own->dev);
	if (!err)
		err = krping_dev_describe(w, id->device, id->port_num, &info, s->limits);
	if (err)
		return err;
	mutex_lock(&s->run->lock);
	path->dev = info;
	path->ib = id->device;
	path->port = id->port_num;
	mutex_unlock(&s->run->lock);
	krping_worker_move(w, info.node);
	w->soft = ib_uses_virt_dma(id->device);

	s->hw_stats = krping_hw_stats_open(w, id);
	/* Only this end's own command counts: a peer must not be able to ask for it. */
	s->pd = krping_pd_alloc(w, id->device,
				own->mem_mode == KRPING_MEM_DMA && krping_allow_global_rkey);
	return s->pd ? probe_device(s) : krping_error(w);
}

/* One connection being made. */
struct attempt {
	const struct krping_plan *plan;
	struct krping_shape shape;
	bool first;
	struct krping_conn *conn;
	struct krping_cq *cq;
};

static int create_queues(struct krping_session *s, struct attempt *a)
{
	struct krping_worker *w = &s->worker;
	const struct krping_plan *plan = a->plan;

	a->shape = plan->shape;
	/* If the server turns out to be an old one, this connection carries the test. */
	if (a->first && s->client && s->mode->old_peer)
		a->shape.send = max(a->shape.send, s->opts.txdepth);
	a->cq = plan->cq ?: krping_tracked_cq(w, s->path.ib, s->opts.cq, &a->shape, 1, 0);
	if (!a->cq)
		return krping_error(w);
	a->conn->recv_cq = plan->recv_cq;
	return krping_conn_create_qp(w, a->conn, plan->pd ?: s->pd, a->cq, &a->shape, plan->srq);
}

static int attach(struct krping_session *s, struct attempt *a)
{
	krping_conn_attach(a->conn, a->cq);
	krping_track(a->conn, &a->shape);
	return a->plan->prepare ? a->plan->prepare(s, a->conn, a->plan->arg) : 0;
}

/* An old peer has room for one READ, and the control connection needs none. */
static struct krping_link link_for(struct krping_session *s, const struct attempt *a)
{
	const struct krping_opts *opts = &s->opts;
	struct krping_link link = {
		.reads		= a->first || s->old_peer ? 1 : opts->reads,
		.retry		= krping_given_or(opts->retry, KRPING_RETRY_MOST),
		.rnr_retry	= krping_given_or(opts->rnr_retry, KRPING_RETRY_MOST),
		.ack_timeout	= opts->ack_timeout,
		.tos		= opts->tos,
	};

	if (a->plan->adjust)
		a->plan->adjust(&link, a->plan->arg);
	return link;
}

static int dial_once(struct krping_session *s, struct attempt *a)
{
	struct krping_greeting greeting = {
		.version	= KRPING_VERSION,
		.token		= s->path.token,
		.index		= s->path.next_index,
	};
	struct krping_worker *w = &s->worker;
	struct krping_link link = link_for(s, a);
	struct krping_run *run = s->run;
	int err = 0;
	u32 round;

	a->conn = krping_cm_resolve(w, run->net, &link, run->src.ss_family ? &run->src : NULL,
				    &run->addr);
	if (!a->conn)
		return krping_error(w);
	if (a->first) {
		err = krping_use_device(s, a->conn->id);
		/* Refuse a number past our own device's limits before the server is troubled. */
		for (round = s->rounds; round && !err; round--)
			err = krping_session_tune(s, &run->opts, round - 1);
	} else if (a->conn->id->device != s->path.ib) {
		err = krping_fail(w, -ENODEV,
				  "the route to the server has moved to another device");
	}
	if (!err)
		err = create_queues(s, a);
	if (err)
		return err;
	return krping_cm_connect(a->conn, &link, &greeting);
}

/* What a server that is not up yet, or a host that is still booting, looks like. */
static bool server_absent(int err, const struct krping_conn *conn)
{
	/* An iWARP connect that has had no answer cannot be called off quickly. */
	if (conn && conn->cm.connecting && !READ_ONCE(conn->closed) && krping_conn_iwarp(conn))
		return false;
	/* One of ours that gives a reason is there, and only a busy one will change its mind. */
	if (conn && *conn->cm.refusal)
		return !strcmp(conn->cm.refusal, KRPING_BUSY) ||
		       !strcmp(conn->cm.refusal, KRPING_GONE);
	return err == -ECONNREFUSED || err == -EHOSTUNREACH || err == -ENETUNREACH ||
	       err == -ETIMEDOUT || err == -ECONNRESET;
}

/* The CM picks an iWARP source port without asking TCP whether it is free. */
static bool port_clash(int err, const struct krping_conn *conn)
{
	return conn && conn->qp && (err == -EADDRINUSE || err == -EADDRNOTAVAIL);
}

static int dial(struct krping_session *s, struct attempt *a)
{
	u32 wait = a->first ? krping_given_or(s->opts.wait, 0) : 0;
	unsigned long deadline = krping_in_ms(wait);
	struct krping_worker *w = &s->worker;
	struct krping_scope scope = krping_scope(w);
	struct krping_catch try;
	int clashes = 0, caught, err;
	bool clash;

	for (;;) {
		krping_catch_begin(w, &try);
		err = dial_once(s, a);
		caught = krping_catch_end(w, &try);
		if (!err)
			err = caught;
		if (!err)
			return attach(s, a);
		clash = port_clash(err, a->conn);
		clashes = clash ? clashes + 1 : 0;
		/* A server that has failed says why on the control connection. */
		try.error.cause.v.secondary |= !a->first && err == -ECONNREFUSED;
		if (clash ? clashes == PORT_TRIES :
			    !server_absent(err, a->conn) || !time_before(jiffies, deadline))
			return caught ? krping_error_forward(&try.error, w->error) : err;
		krping_release(w, scope);
		if (a->first)
			s->hw_stats = NULL;
		err = krping_wait_until(w, false, 0, krping_in_ms(clash ? 0 : RETRY_MS));
		if (err != -ETIME)
			return err;
	}
}

static struct krping_conn *pop_request(struct krping_session *s)
{
	struct krping_conn *conn;

	mutex_lock(&s->run->lock);
	conn = list_first_entry_or_null(&s->path.requests, struct krping_conn, node);
	if (conn)
		list_del(&conn->node);
	mutex_unlock(&s->run->lock);
	return conn;
}

/* krping_cm_refuse() for each of the requests that nobody has taken. */
int krping_refuse_requests(struct krping_session *s, struct krping_worker *w, const char *reason)
{
	struct krping_conn *conn;
	int err = 0;

	while ((conn = pop_request(s))) {
		int refused = krping_cm_refuse(w, conn, reason);

		if (refused)
			err = refused;
	}
	return err;
}

static int answer(struct krping_session *s, struct attempt *a)
{
	struct krping_link link = link_for(s, a);
	struct krping_worker *w = &s->worker;
	int err;

	for (;;) {
		err = krping_wait(w, krping_requested(s),
				  "the client to open a connection for the test");
		if (err)
			return err;
		a->conn = pop_request(s);
		if (a->first || s->old_peer || a->conn->cm.greeting.index == s->path.next_index)
			break;
		krping_cm_refuse(w, a->conn, "that connection is not the one that comes next");
	}
	krping_cm_adopt(w, a->conn);
	err = create_queues(s, a);
	if (!err)
		err = attach(s, a);
	if (!err)
		return krping_cm_accept(a->conn, &link);
	/* Put off the refusal: a client with a control connection hears the cause there. */
	if (a->first || s->old_peer) {
		krping_run_pass_on(s);
		krping_cm_reject(a->conn, w->error->cause.reason);
	}
	return err;
}

static struct krping_conn *make(struct krping_session *s, const struct krping_plan *plan,
				bool first)
{
	struct attempt a = { .plan = plan, .first = first };
	int err = krping_error(&s->worker);

	if (!err)
		err = s->client ? dial(s, &a) : answer(s, &a);
	s->path.next_index++;
	if (err && plan->refused)
		*plan->refused = a.conn;
	if (err)
		return NULL;
	krping_dbg("%s: connection %u is up", s->path.dev.name, s->path.next_index);
	return a.conn;
}

/* Both ends must cut a message alike. A release that names no limit knows of none. */
static void agree_on_mappings(struct krping_session *s, const struct krping_greeting *theirs)
{
	u32 *bytes = &s->limits[KRPING_LIMIT_MAP_BYTES];

	if (!theirs->map_order)
		*bytes = BIT(KRPING_MAP_ORDER_MOST);
	else if (theirs->map_order < KRPING_MAP_ORDER_MOST)
		*bytes = min_t(u32, *bytes,
			       BIT(max_t(u8, theirs->map_order, KRPING_MAP_ORDER_LEAST)));
}

/* The control connection; but a client learns only from it whether the server has one. */
struct krping_conn *krping_connect_first(struct krping_session *s)
{
	static const struct krping_plan plan = {
		.shape = {
			.send = KRPING_MSG_RING, .recv = KRPING_MSG_RING,
			.send_sge = 1, .recv_sge = 1,
		},
		.prepare = krping_ctl_post_recvs,
	};
	struct krping_conn *conn = make(s, &plan, true);

	if (!conn)
		return NULL;
	note_addresses(&s->path, conn->id);
	if (conn->cm.greeted)
		agree_on_mappings(s, &conn->cm.greeting);
	return conn;
}

/*
 * A connection for the test. Both ends must ask for theirs in the same order. Only
 * at the server is @plan->prepare early enough: let the client send first, or sync.
 */
struct krping_conn *krping_connect(struct krping_session *s, const struct krping_plan *plan)
{
	return s->path.first ?: make(s, plan, false);
}
