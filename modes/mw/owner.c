// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The server of test=mw: it binds sub-ranges of its regions by fast registration, as asked. */
#include "core/session/barrier.h"
#include "core/session/report.h"
#include "core/task/wait.h"
#include "modes/mw/mw.h"

#define SEND_AT		(PAGE_SIZE / 2)

struct link {
	struct krping_conn *conn;
	struct ib_pd *pd;
	struct krping_buf *buf;		/* for the probe and the receive */
};

struct window {
	struct krping_mr *mr;
	bool bound;
	u32 key;			/* the one that it is bound under */
};

/* All of one case. */
struct scene {
	struct krping_buf *regions[KRPING_MW_REGIONS];
	struct window windows[KRPING_MW_WINDOWS];
	struct link links[KRPING_MW_LINKS];
};

struct owner {
	struct krping_session *s;
	struct krping_catch catch;	/* of the request in hand */
	struct krping_watch *watch;
	struct krping_scope scope;
	struct scene scene;
	bool begun;
	struct krping_mw_request request;
	struct krping_mw_reply reply;
};

static void begin(struct owner *o)
{
	struct krping_session *s = o->s;
	struct krping_worker *w = &s->worker;
	int i;

	krping_release(w, o->scope);
	memset(&o->scene, 0, sizeof(o->scene));
	/* What a faulty driver did in the teardown is not this case's fault. */
	krping_error_clear(&o->catch.error);
	krping_evidence_restart(s);
	for (i = 0; i < KRPING_MW_REGIONS; i++)
		o->scene.regions[i] = krping_buf_alloc(w, s->path.ib, KRPING_MW_REGION_LEN,
						       KRPING_SCATTERED);
	for (i = 0; i < KRPING_MW_WINDOWS; i++)
		o->scene.windows[i].mr = krping_mr_alloc(w, s->pd, KRPING_MW_REGION_LEN);
	o->begun = !krping_error(w);
	o->reply.flag = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN);
}

static int post_recv(struct krping_session *s, struct krping_conn *conn, void *arg)
{
	struct link *link = arg;
	struct ib_sge sge = krping_buf_sge(link->buf, link->pd, SEND_AT, KRPING_MW_SEND_LEN);

	conn->expect = KRPING_MAY_FAIL;
	return krping_post_recv(conn, &conn->rq, 0, &sge, 1);
}

/* Run a request that the device may refuse, at the post too. Other failures are the worker's. */
static bool carry_out(struct owner *o, struct krping_conn *conn, struct ib_send_wr *wr)
{
	struct krping_worker *w = &o->s->worker;
	int err;

	wr->next = NULL;
	wr->send_flags = IB_SEND_SIGNALED;
	/* Whether a request on a connection that has ended completes is not this suite's rule. */
	err = krping_try_post(conn, wr);
	if (!err)
		err = krping_wait(w, krping_retired(&conn->sq) || krping_conn_broken(conn),
				  "a key's request to complete");
	if (!err)
		err = krping_catch_up(w);
	if (!err && krping_idle(&conn->sq))
		return true;
	o->reply.status = KRPING_MW_REFUSED;
	return false;
}

static void accept_link(struct owner *o, struct link *link)
{
	struct krping_session *s = o->s;
	struct krping_worker *w = &s->worker;
	struct krping_plan plan = {
		.shape = { .send = 4, .recv = 1, .send_sge = 1, .recv_sge = 1 },
		.prepare = post_recv,
		.arg = link,
	};
	struct krping_scope scope = krping_scope(w);
	struct ib_send_wr *reg;
	struct krping_mr *mr;

	/* First, so that after a failure there is a request to refuse. */
	krping_wait(w, krping_requested(s), "the client to connect");
	link->pd = o->request.flag ? krping_pd_alloc(w, s->path.ib, false) : s->pd;
	link->buf = krping_buf_alloc(w, s->path.ib, PAGE_SIZE, KRPING_CONTIGUOUS);
	mr = krping_mr_alloc(w, link->pd, PAGE_SIZE);
	plan.pd = link->pd;
	link->conn = krping_connect(s, &plan);
	if (!link->conn) {
		krping_release(w, scope);
		krping_refuse_requests(s, w, w->error->cause.reason);
		return;
	}
	reg = krping_mr_bind(w, mr, link->buf, 0, KRPING_MW_PROBE_LEN, IB_ACCESS_REMOTE_READ);
	if (reg && carry_out(o, link->conn, reg)) {
		o->reply.addr = mr->ib->iova;
		o->reply.key = mr->ib->rkey;
	}
}

static bool invalidate(struct owner *o, struct krping_conn *conn, struct window *window)
{
	struct ib_send_wr *wr = krping_mr_unbind(window->mr);

	wr->ex.invalidate_rkey = window->key;
	if (!carry_out(o, conn, wr))
		return false;
	window->bound = false;
	return true;
}

/* Most cases need only that the key ends, so they can run on a device without LOCAL_INV. */
static bool unbind(struct owner *o, struct krping_conn *conn, struct window *window)
{
	if (o->s->limits[KRPING_LIMIT_LOCAL_INV])
		return invalidate(o, conn, window);
	window->bound = false;
	return !krping_mr_replace(&o->s->worker, window->mr);
}

static void bind_window(struct owner *o, struct krping_conn *conn, struct window *window)
{
	const struct krping_mw_request *request = &o->request;
	int access = IB_ACCESS_LOCAL_WRITE;
	struct ib_send_wr *reg;

	o->reply.key = window->mr->ib->rkey;
	if (!krping_mw_in_region(request->offset, request->len)) {
		o->reply.status = KRPING_MW_REFUSED;
		return;
	}
	if ((window->bound && !request->flag && !unbind(o, conn, window)) || !request->len)
		return;
	if (request->rights & KRPING_MW_READ)
		access |= IB_ACCESS_REMOTE_READ;
	if (request->rights & KRPING_MW_WRITE)
		access |= IB_ACCESS_REMOTE_WRITE;
	if ((request->rights & KRPING_MW_ATOMIC) && o->s->limits[KRPING_LIMIT_ATOMICS])
		access |= IB_ACCESS_REMOTE_ATOMIC;
	reg = krping_mr_bind(&o->s->worker, window->mr, o->scene.regions[request->region],
			     request->offset, request->len, access);
	if (!reg)
		return;
	/* The client is told of a window that has no rights, too. */
	krping_mr_hide_address(window->mr, request->offset);
	o->reply.addr = window->mr->ib->iova - request->offset;
	o->reply.key = window->mr->ib->rkey;
	if (carry_out(o, conn, reg)) {
		window->bound = true;
		window->key = o->reply.key;
	}
}

static void receive(struct owner *o, struct krping_conn *conn)
{
	const struct krping_slot *slot = &conn->rq.slots[0];
	int i;

	if (krping_wait(&o->s->worker, krping_retired(&conn->rq) || krping_conn_broken(conn),
			"the SEND_WITH_INV") || krping_catch_up(&o->s->worker))
		return;
	if (!krping_idle(&conn->rq)) {
		o->reply.status = KRPING_MW_REFUSED;
		return;
	}
	o->reply.flag = !!(slot->wc_flags & IB_WC_WITH_INVALIDATE);
	o->reply.key = slot->invalidated;
	for (i = 0; i < KRPING_MW_WINDOWS; i++)
		if (o->reply.flag && o->scene.windows[i].key == slot->invalidated)
			o->scene.windows[i].bound = false;
}

static void touch_region(struct owner *o)
{
	struct krping_buf *region = o->scene.regions[o->request.region];

	if (o->request.op == KRPING_MW_CHECK) {
		krping_mw_check(krping_buf_sync_to_read(region, 0, region->size), &o->request,
				&o->reply);
		return;
	}
	krping_mw_fill(krping_buf_sync_for_cpu(region, 0, region->size), &o->request);
	krping_buf_sync_for_device(region, 0, region->size);
}

/* Returns false for a request that makes no sense at this point. */
static bool act(struct owner *o)
{
	struct window *window = &o->scene.windows[o->request.window];
	struct link *link = &o->scene.links[o->request.link];
	u64 op = o->request.op;

	if (op == KRPING_MW_OFFER || op == KRPING_MW_END) {
		o->reply.key = BIT(KRPING_MW_FASTREG);
		o->reply.addr = BIT(KRPING_MW_FASTREG);
	} else if (op == KRPING_MW_BEGIN && o->request.kind == KRPING_MW_FASTREG) {
		begin(o);
	} else if (op == KRPING_MW_BEGIN || !o->begun) {
		return false;
	} else if (op == KRPING_MW_FILL || op == KRPING_MW_CHECK) {
		touch_region(o);
	} else if (op == KRPING_MW_KEY) {
		o->reply.key = window->mr->ib->rkey;
	} else if (op == KRPING_MW_CONNECT) {
		if (link->pd)
			return false;
		accept_link(o, link);
	} else if (!link->conn) {
		/* Keys are bound through a connected queue pair, or not at all. */
		o->reply.status = KRPING_MW_REFUSED;
	} else if (op == KRPING_MW_BIND) {
		bind_window(o, link->conn, window);
	} else if (op == KRPING_MW_INVALIDATE && !o->s->limits[KRPING_LIMIT_LOCAL_INV]) {
		o->reply.status = KRPING_MW_UNSUPPORTED;
	} else if (op == KRPING_MW_INVALIDATE) {
		invalidate(o, link->conn, window);
	} else {
		receive(o, link->conn);
	}
	return true;
}

static int settle(struct owner *o)
{
	struct krping_worker *w = &o->s->worker;
	int err;

	krping_catch_begin(w, &o->catch);
	krping_release(w, o->scope);
	krping_catch_end(w, &o->catch);
	o->begun = false;
	krping_watch_end(o->watch);
	err = krping_watch_tell(o->watch);
	krping_watch_begin(o->watch);
	return err;
}

static enum krping_mw_status status_for(int err)
{
	if (err == -ENOMEM)
		return KRPING_MW_NO_MEMORY;
	return err == -ETIMEDOUT ? KRPING_MW_STUCK : KRPING_MW_TROUBLE;
}

static int serve_request(struct owner *o)
{
	struct krping_session *s = o->s;
	struct krping_worker *w = &s->worker;
	bool sensible;
	int err;

	err = krping_recv_words(s, KRPING_MSG_TEST, (u64 *)&o->request, KRPING_MW_REQUEST_WORDS,
				KRPING_WAIT_FOREVER, "a request for a window");
	if (err)
		return err;
	if (o->request.op == KRPING_MW_SETTLE && krping_peer_has(s, KRPING_EVIDENCE))
		return settle(o);
	memset(&o->reply, 0, sizeof(o->reply));
	krping_catch_begin(w, &o->catch);
	sensible = krping_mw_request_valid(&o->request) && act(o);
	krping_catch_end(w, &o->catch);
	/* The first request stands for the start barrier. */
	if (sensible && o->request.op == KRPING_MW_OFFER && krping_barrier_wait(s))
		return krping_error(w);
	if (!sensible)
		return krping_bad_peer(s, "a request for a window that makes sense");
	if (krping_error(w))
		return krping_error(w);
	err = krping_error_code(&o->catch.error);
	if (err) {
		o->reply.status = status_for(err);
		krping_log_failure("carry out a request of test=mw", o->catch.error.cause.reason);
	}
	return krping_send_words(s, KRPING_MSG_TEST, (u64 *)&o->reply, KRPING_MW_REPLY_WORDS);
}

int mw_serve(struct krping_session *s)
{
	struct owner *o = krping_alloc(&s->worker, sizeof(*o));
	int err;

	if (o)
		o->watch = krping_watch_create(s);
	if (!o || !o->watch)
		return krping_error(&s->worker);
	krping_watch_begin(o->watch);
	o->s = s;
	o->scope = krping_scope(&s->worker);
	do {
		err = serve_request(o);
	} while (!err && o->request.op != KRPING_MW_END);
	return err;
}
