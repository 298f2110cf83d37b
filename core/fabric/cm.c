// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The steps of the connection manager, with their failures in words. */
#include <rdma/ib_cm.h>

#include "core/fabric/cm.h"
#include "core/fabric/mem.h"
#include "core/task/resource.h"
#include "core/task/soft.h"
#include "core/task/wait.h"

#define EVENT_MS	100
#define FIRST_TRY_MS	10U
#define LONGEST_TRY_MS	1000U

static void note_greeting(struct krping_cm_state *cm, const struct rdma_conn_param *param)
{
	cm->greeted = krping_greeting_decode(&cm->greeting, param->private_data,
					     param->private_data_len);
	if (!cm->greeted)
		return;
	cm->extra_len = param->private_data_len - KRPING_GREETING_LEN;
	memcpy(cm->extra, param->private_data + KRPING_GREETING_LEN, cm->extra_len);
}

static void note_refusal(struct krping_cm_state *cm, struct rdma_cm_id *id,
			 struct rdma_cm_event *event)
{
	struct seq_buf text = krping_text(cm->refusal, sizeof(cm->refusal));
	const struct rdma_conn_param *param = &event->param.conn;
	u8 len;

	/* Take the reason even from a driver that does not report the reject as a consumer's. */
	krping_reject_decode(&text, param->private_data, param->private_data_len);
	cm->by_consumer = rdma_consumer_reject_data(id, event, &len);
}

/* Only notes what happened. Returning 0 leaves the id for its owner to destroy. */
static int on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct krping_conn *conn = id->context;
	struct krping_cm_state *cm = &conn->cm;
	struct krping_worker *waiter;
	bool over = false;

	krping_trace_event(READ_ONCE(cm->waiter), KRPING_TRACE_CM_EVENT, READ_ONCE(conn->qpn),
			   event->event, event->status);
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return 0;
	case RDMA_CM_EVENT_ADDR_RESOLVED:
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		if (cm->connecting)
			note_greeting(cm, &event->param.conn);
		WRITE_ONCE(cm->established, true);
		break;
	case RDMA_CM_EVENT_REJECTED:
		note_refusal(cm, id, event);
		fallthrough;
	default:
		over = true;
	}
	if (!conn->closed) {
		cm->event = event->event;
		cm->status = event->status;
	}
	if (over) {
		WRITE_ONCE(conn->closed, true);
		krping_conn_alert(conn);
	}
	/* Pairs with answered(); and with krping_cm_adopt(), which sees it or is seen. */
	smp_store_release(&cm->answered, true);
	smp_mb();	/* see above */
	waiter = READ_ONCE(cm->waiter);
	if (waiter)
		krping_kick(waiter);
	return 0;
}

static bool answered(struct krping_conn *conn)
{
	/* Pairs with on_cm_event(). */
	return smp_load_acquire(&conn->cm.answered) || READ_ONCE(conn->closed);
}

static int refuse_address(struct krping_worker *w, int err, const struct sockaddr_storage *dst)
{
	/* The CM says either when the route leaves by an interface with no RDMA device. */
	if (err == -ENODEV || err == -EADDRNOTAVAIL)
		return krping_fail(w, -ENODEV, "no RDMA device leads to %pISc (%pe); %s", dst,
				   ERR_PTR(err), "check \"rdma link\" and \"ip route get\"");
	return krping_fail(w, krping_call_errno(err) == -EIO ? -EHOSTUNREACH : err,
			   "cannot resolve the address %pISc (%pe); %s", dst, ERR_PTR(err),
			   "check the route, and that the host answers ping");
}

static int nobody_listens(struct krping_conn *conn, const char *how)
{
	return krping_fail(conn->cm.waiter, -ECONNREFUSED,
			   "cannot connect to %pISpc (%s): nobody listens there or it refused; %s",
			   &conn->cm.peer, how,
			   "start the server first, or give the client wait=");
}

/* The CM ended the step that we were @doing with an error event. */
static int explain(struct krping_conn *conn, const char *doing)
{
	struct sockaddr_storage *dst = &conn->cm.peer;
	struct krping_cm_state *cm = &conn->cm;
	int err = cm->status < 0 ? krping_call_errno(cm->status) : -ECONNRESET;

	if (cm->event == RDMA_CM_EVENT_REJECTED && *cm->refusal)
		return krping_fail(cm->waiter, -ECONNREFUSED, "the server at %pISpc refused: %s",
				   dst, cm->refusal);
	if (cm->event == RDMA_CM_EVENT_REJECTED && cm->connecting)
		return nobody_listens(conn, rdma_reject_msg(conn->id, cm->status));
	if (cm->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
		err = -ENODEV;
	return krping_error_report(cm->waiter->error, &(struct krping_wire_verdict) {
					.err = err, .secondary = err == -ECONNRESET },
				   "cannot %s %pISpc: CM event \"%s\", status %d; %s", doing, dst,
				   rdma_event_msg(cm->event), cm->status,
				   "check the peer and the link");
}

/* The CM's calls return EINVAL once the client has given up, a moment before the event says so. */
int krping_cm_failed(struct krping_worker *w, struct krping_conn *conn, int err, const char *doing)
{
	if (err == -EINVAL && conn->cm.waiter &&
	    !krping_wait_until(w, READ_ONCE(conn->closed), 0, krping_in_ms(EVENT_MS)))
		return explain(conn, "accept");
	return krping_fail_call(w, err, doing);
}

/* Sets conn->closed and the status if the CM gives up after @ms. */
static int try_to_resolve(struct krping_conn *conn, struct sockaddr_storage *dst, u32 ms)
{
	struct krping_worker *w = conn->cm.waiter;
	int err;

	/* The last try's handler may not have returned. */
	rdma_lock_handler(conn->id);
	WRITE_ONCE(conn->closed, false);
	WRITE_ONCE(conn->cm.answered, false);
	rdma_unlock_handler(conn->id);
	err = rdma_resolve_addr(conn->id, NULL, (struct sockaddr *)dst, ms);
	if (err)
		return refuse_address(w, err, dst);
	err = krping_wait_until(w, answered(conn), 0, krping_in_ms(ms) + w->timeout);
	return err == -ETIME ? refuse_address(w, -ETIMEDOUT, dst) : err;
}

/*
 * The RDMA core misses a neighbour that answers at once, and then looks again only at the
 * end of the time that it was given. So give it little at first.
 */
static int resolve_addr(struct krping_conn *conn, struct sockaddr_storage *src,
			struct sockaddr_storage *dst)
{
	struct krping_worker *w = conn->cm.waiter;
	unsigned long deadline = jiffies + w->timeout;
	u32 ms = FIRST_TRY_MS;
	long left;
	int err;

	if (src) {
		err = rdma_bind_addr(conn->id, (struct sockaddr *)src);
		if (err)
			return krping_fail(w, krping_call_errno(err),
					   "cannot use the source address %pISc (%pe); %s", src,
					   ERR_PTR(err), "it must be one of an RDMA device here");
	}
	for (;;) {
		err = try_to_resolve(conn, dst, ms);
		if (err || !conn->closed)
			return err;
		left = deadline - jiffies;
		if (conn->cm.status != -ETIMEDOUT || left <= 0)
			return refuse_address(w, conn->cm.status, dst);
		ms = min3(2 * ms, LONGEST_TRY_MS, jiffies_to_msecs(left));
	}
}

/* The default wait after a "receiver not ready" is 655 ms. */
static void set_timers(struct rdma_cm_id *id, const struct krping_link *link)
{
	if (id->qp_type != IB_QPT_RC)
		return;
	if (krping_given(link->ack_timeout))
		rdma_set_ack_timeout(id, link->ack_timeout);
	rdma_set_min_rnr_timer(id, IB_RNR_TIMER_001_28);
}

static int resolve_route(struct krping_conn *conn, const struct krping_link *link)
{
	struct krping_worker *w = conn->cm.waiter;
	int err;

	set_timers(conn->id, link);
	WRITE_ONCE(conn->cm.answered, false);
	err = rdma_resolve_route(conn->id, jiffies_to_msecs(w->timeout));
	if (err)
		return krping_fail_call(w, err, "resolve the route");
	/* The CM's own verdict must have time to come. */
	err = krping_wait_until(w, answered(conn), 0, krping_in_ms(LONGEST_TRY_MS) + w->timeout);
	if (err == -ETIME)
		return krping_fail(w, -ETIMEDOUT, "the CM did not resolve the route to %pISc; %s",
				   &conn->cm.peer, "check the subnet manager");
	if (!err && conn->closed)
		err = explain(conn, "resolve the route to");
	return err;
}

/* A new connection that has a device and a route. @src may be NULL. */
struct krping_conn *krping_cm_resolve(struct krping_worker *w, struct net *net,
				      const struct krping_link *link,
				      struct sockaddr_storage *src, struct sockaddr_storage *dst)
{
	struct krping_conn *conn = krping_resource_alloc(w, sizeof(*conn), &krping_conn_ops);
	struct rdma_cm_id *id;

	if (!conn)
		return NULL;
	conn->cm.waiter = w;
	conn->cm.peer = *dst;
	id = rdma_create_id(net, on_cm_event, conn, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id)) {
		krping_fail_call(w, PTR_ERR(id), "create a CM id");
		return NULL;
	}
	conn->id = id;
	if (krping_given(link->tos))
		rdma_set_service_type(id, link->tos);
	return resolve_addr(conn, src, dst) || resolve_route(conn, link) ? NULL : conn;
}

struct call {
	struct krping_conn *conn;
	struct rdma_conn_param param;
	u8 data[KRPING_PRIVATE_LEN];
};

static void prepare_call(struct call *call, struct krping_conn *conn,
			 const struct krping_link *link, const struct krping_greeting *greeting)
{
	call->conn = conn;
	call->param = (struct rdma_conn_param) {
		.responder_resources	= link->reads,
		.initiator_depth	= link->reads,
		.retry_count		= link->retry,
		.rnr_retry_count	= link->rnr_retry,
	};
	if (link->one_way && conn->cm.connecting)
		call->param.responder_resources = 0;
	else if (link->one_way)
		call->param.initiator_depth = 0;
	if (greeting) {
		struct krping_greeting ours = *greeting;

		ours.map_order = ilog2(krping_map_bytes(conn->id->device));
		ours.features = KRPING_PACED_DATAGRAMS | KRPING_EVIDENCE | KRPING_DETAIL |
				KRPING_RAMPS;
		krping_greeting_encode(&ours, call->data);
		if (link->extra)
			memcpy(call->data + KRPING_GREETING_LEN, link->extra, link->extra_len);
		call->param.private_data = call->data;
		call->param.private_data_len = KRPING_GREETING_LEN + link->extra_len;
	}
	WRITE_ONCE(conn->cm.answered, false);
}

static int call_connect(void *arg)
{
	struct call *call = arg;

	return rdma_connect(call->conn->id, &call->param);
}

/* A connection that closes at once was still made: its completions may say why. */
static int await_established(struct krping_conn *conn, const char *what, const char *doing)
{
	int err = krping_wait_as(conn->cm.waiter, answered(conn), .what = what,
				 .flags = KRPING_WAIT_FIXED);

	if (err)
		return err;
	return READ_ONCE(conn->cm.established) ? 0 : explain(conn, doing);
}

int krping_cm_connect(struct krping_conn *conn, const struct krping_link *link,
		      const struct krping_greeting *greeting)
{
	struct krping_worker *w = conn->cm.waiter;
	struct call call;
	int err;

	conn->cm.connecting = true;
	prepare_call(&call, conn, link, greeting);
	if (w->soft)
		err = krping_soft_interruptibly(w, conn->id->route.addr.dev_addr.net, call_connect,
						&call);
	else
		err = call_connect(&call);
	if (!err)
		return await_established(conn, "the server to accept the connection", "connect to");
	conn->cm.connecting = false;
	if (err == -ECONNREFUSED)
		return nobody_listens(conn, "connection refused");
	if (err == -EAFNOSUPPORT)
		return krping_fail(w, -EOPNOTSUPP, "%s: its driver cannot connect over IPv6",
				   dev_name(&conn->id->device->dev));
	return krping_fail(w, krping_call_errno(err), "cannot connect to %pISpc: %pe; %s",
			   &conn->cm.peer, ERR_PTR(err),
			   "check the peer and the link");
}

/* Called from a listener's handler. Some worker must krping_cm_adopt() the result. */
struct krping_conn *krping_cm_request(struct rdma_cm_id *id, const struct rdma_cm_event *event)
{
	struct krping_conn *conn = krping_resource_new(sizeof(*conn), ibdev_to_node(id->device),
						       &krping_conn_ops);

	if (!conn)
		return NULL;
	conn->id = id;
	conn->cm.peer = id->route.addr.dst_addr;
	note_greeting(&conn->cm, &event->param.conn);
	id->context = conn;
	id->event_handler = on_cm_event;
	return conn;
}

void krping_cm_adopt(struct krping_worker *w, struct krping_conn *conn)
{
	krping_resource_add(w, conn);
	/* Pairs with on_cm_event(). */
	smp_store_mb(conn->cm.waiter, w);
}

static int call_accept(void *arg)
{
	struct call *call = arg;
	struct rdma_cm_id *id = call->conn->id;
	int err = -ECONNRESET;

	rdma_lock_handler(id);
	if (!READ_ONCE(call->conn->closed))
		err = rdma_accept(id, &call->param);
	rdma_unlock_handler(id);
	return err;
}

int krping_cm_accept(struct krping_conn *conn, const struct krping_link *link)
{
	const struct krping_greeting greeting = { .version = KRPING_VERSION };
	struct call call;
	int err;

	prepare_call(&call, conn, link, conn->cm.greeted ? &greeting : NULL);
	set_timers(conn->id, link);
	if (conn->cm.waiter->soft)
		err = krping_soft_urgently(call_accept, &call);
	else
		err = call_accept(&call);
	if (err)
		return krping_cm_failed(conn->cm.waiter, conn, err, "accept the connection");
	return await_established(conn, "the client to confirm the connection", "accept");
}

/* Only for a request that was never passed to krping_cm_accept(). */
int krping_cm_reject(struct krping_conn *conn, const char *reason)
{
	u8 data[KRPING_REJECT_LEN];

	return rdma_reject(conn->id, data, krping_reject_encode(reason, data),
			   IB_CM_REJ_CONSUMER_DEFINED);
}

/*
 * Reject a request that no worker has adopted, and be rid of it. Returns the CM's own
 * answer, which few callers mind: the client may have gone, and is refused in any case.
 * With no @reason, the request is only destroyed.
 */
int krping_cm_refuse(struct krping_worker *w, struct krping_conn *request, const char *reason)
{
	struct krping_scope scope = krping_scope(w);
	int err;

	krping_cm_adopt(w, request);
	err = reason ? krping_cm_reject(request, reason) : 0;
	krping_release(w, scope);
	return err;
}
