// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A run's addresses, and a server's listeners. */
#include <linux/inet.h>
#include <net/ipv6.h>

#include "core/netns.h"
#include "core/own.h"
#include "core/report.h"
#include "core/run.h"

/* Connect requests that may wait for the run's thread. */
#define BACKLOG		1024
#define PORT_TRIES	16

struct listener {
	struct rdma_cm_id *id;
	struct krping_run *run;
};

__be16 *krping_port_of(struct sockaddr_storage *addr)
{
	return addr->ss_family == AF_INET ? &((struct sockaddr_in *)addr)->sin_port :
					    &((struct sockaddr_in6 *)addr)->sin6_port;
}

/* The parser has checked the text, so only its %ifname can be wrong. */
static int resolve(struct krping_run *run, const char *text, struct sockaddr_storage *addr)
{
	if (!inet_pton_with_scope(run->net, AF_UNSPEC, text, NULL, addr))
		return 0;
	return krping_fail(&run->worker, -ENODEV, "%s names no interface here; see \"ip link\"",
			   text);
}

int krping_resolve_addresses(struct krping_run *run)
{
	const struct krping_opts *opts = &run->opts;
	int err = resolve(run, *opts->addr ? opts->addr : "::", &run->addr);

	*krping_port_of(&run->addr) = htons(krping_given(opts->port) ? opts->port : 0);
	if (!err && *opts->src && opts->verb != KRPING_SERVER)
		err = resolve(run, opts->src, &run->src);
	return err;
}

/* A nonzero return makes the CM refuse the request and destroy its id. */
static int on_listener_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct krping_run *run = id->context;
	struct krping_conn *conn = NULL;

	/* A device's removal is core/dev.c's to report. */
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	mutex_lock(&run->lock);
	if (run->nr_requests < BACKLOG)
		conn = krping_cm_request(id, event);
	if (conn) {
		list_add_tail(&conn->node, &run->requests);
		run->nr_requests++;
	}
	mutex_unlock(&run->lock);
	krping_run_notify(run);
	if (conn)
		return 0;
	krping_log_failure("take a connect request", "no memory, or too many are waiting");
	return -ENOMEM;
}

struct krping_conn *krping_next_request(struct krping_run *run)
{
	struct krping_conn *conn;

	mutex_lock(&run->lock);
	conn = list_first_entry_or_null(&run->requests, struct krping_conn, node);
	if (conn) {
		list_del(&conn->node);
		run->nr_requests--;
	}
	mutex_unlock(&run->lock);
	return conn;
}

static void listener_detach(void *object)
{
	struct listener *listener = object;
	struct krping_conn *conn;

	if (!listener->id)
		return;
	rdma_destroy_id(listener->id);
	while ((conn = krping_next_request(listener->run)))
		krping_cm_refuse(&listener->run->worker, conn, KRPING_GONE);
}

static const struct krping_owned_ops listener_ops = { .detach = listener_detach };

/* Returns the CM's own errno, which the caller puts into words. Fills in a port of 0. */
static int listen_at(struct krping_run *run, struct sockaddr_storage *addr)
{
	struct krping_worker *w = &run->worker;
	struct listener *listener = krping_alloc_object(w, sizeof(*listener), &listener_ops);
	struct rdma_cm_id *id;
	int err;

	if (!listener)
		return krping_error(w);
	id = rdma_create_id(run->net, on_listener_event, run, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	listener->id = id;
	listener->run = run;
	if (krping_given(run->opts.tos))
		rdma_set_service_type(id, run->opts.tos);
	err = rdma_set_afonly(id, 1) ?: rdma_bind_addr(id, (struct sockaddr *)addr);
	if (!err && (id->device || *run->opts.dev))
		err = krping_dev_hold(w, id->device, run->opts.dev);
	err = err ?: krping_rdma_listen(id, BACKLOG);
	if (!err)
		*krping_port_of(addr) = *krping_port_of(&id->route.addr.src_addr);
	return err;
}

static bool is_any6(const struct sockaddr_storage *addr)
{
	return addr->ss_family == AF_INET6 &&
	       ipv6_addr_any(&((const struct sockaddr_in6 *)addr)->sin6_addr);
}

/* One listener for each family: iWARP does not take IPv4 clients on an IPv6 socket. */
static int listen_once(struct krping_run *run)
{
	struct sockaddr_storage any4 = { .ss_family = AF_INET };
	int err;

	if (!is_any6(&run->addr))
		return listen_at(run, &run->addr);
	*krping_port_of(&any4) = *krping_port_of(&run->addr);
	err = listen_at(run, &any4);
	if (err || !ipv6_mod_enabled())
		return err;
	*krping_port_of(&run->addr) = *krping_port_of(&any4);
	err = listen_at(run, &run->addr);
	/* Some drivers have only IPv4, which is all that a server with no addr= needs. */
	return err == -EAFNOSUPPORT && !*run->opts.addr ? 0 : err;
}

/* The CM gives EADDRNOTAVAIL both for a foreign address and for a clash with a wildcard. */
static bool only_the_port(struct krping_run *run)
{
	struct sockaddr_storage addr = run->addr;
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(run->net, on_listener_event, run, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return false;
	*krping_port_of(&addr) = 0;
	err = rdma_bind_addr(id, (struct sockaddr *)&addr);
	rdma_destroy_id(id);
	return !err;
}

int krping_listen(struct krping_run *run)
{
	bool any_port = !krping_given(run->opts.port);
	struct krping_worker *w = &run->worker;
	struct krping_mark mark = krping_mark(w);
	int tries = 0, err;

	/* The CM picks a free port without asking TCP, which iWARP shares them with. */
	for (;;) {
		err = listen_once(run);
		if (err == -EADDRNOTAVAIL && only_the_port(run))
			err = -EADDRINUSE;
		if (err != -EADDRINUSE || !any_port || ++tries == PORT_TRIES)
			break;
		krping_release(w, mark);
		*krping_port_of(&run->addr) = 0;
	}
	if (!err)
		return 0;
	if (err == -EAFNOSUPPORT)
		return krping_fail(w, -EOPNOTSUPP, "the device's driver cannot listen on IPv6");
	return krping_fail(w, krping_call_errno(err), "cannot listen on %pISpc (%pe); %s",
			   &run->addr, ERR_PTR(err),
			   err == -EADDRINUSE ? "stop what holds the port, or use another port=" :
			   "addr= must be an address of an RDMA device here (see \"rdma link\")");
}
