// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A run's addresses, a server's listeners, and whom they let in. */
#include <linux/inet.h>
#include <net/ipv6.h>

#include "core/session/listen.h"
#include "core/session/report.h"
#include "core/task/resource.h"
#include "core/task/soft.h"

/* Connect requests that may wait for the run's thread. */
#define BACKLOG		1024
#define PORT_TRIES	16

struct listener {
	struct rdma_cm_id *id;
	struct krping_run *run;
};

/* The parser has checked the text, so only its %ifname can be wrong. */
static int resolve(struct krping_run *run, const char *text, struct sockaddr_storage *addr)
{
	if (!inet_pton_with_scope(run->net, AF_UNSPEC, text, NULL, addr))
		return 0;
	return krping_fail(&run->worker, -ENODEV, "%s names no interface here; see \"ip link\"",
			   text);
}

static int no_address(struct krping_run *run, const char *kind)
{
	return krping_fail(&run->worker, -ENODEV, "dev=%s has no %s here; %s", run->opts.dev, kind,
			   "see \"rdma link\" and \"ip address\", and that its interface is up");
}

static struct krping_locals *addresses_of_device(struct krping_run *run)
{
	return krping_rdma_addresses(&run->worker, run->net, run->opts.dev, NULL);
}

/* With dev=, an address that the command leaves open is one of that device's. */
static int choose_addresses(struct krping_run *run)
{
	struct krping_locals *locals = addresses_of_device(run);
	const struct krping_local *best;

	if (!locals)
		return krping_error(&run->worker);
	if (!*run->opts.addr) {
		best = krping_best_address(run->net, locals, run->src.ss_family, NULL);
		if (!best)
			return no_address(run, "IP address");
		run->addr = best->addr;
	}
	if (!run->src.ss_family) {
		best = krping_best_address(run->net, locals, run->addr.ss_family, &run->addr);
		if (!best)
			return no_address(run, "address like addr=");
		run->src = best->addr;
	}
	return 0;
}

int krping_resolve_addresses(struct krping_run *run)
{
	const struct krping_opts *opts = &run->opts;
	int err = resolve(run, *opts->addr ? opts->addr : "::", &run->addr);

	if (!err && *opts->src && opts->verb != KRPING_SERVER)
		err = resolve(run, opts->src, &run->src);
	if (!err && *opts->dev && opts->verb != KRPING_SERVER)
		err = choose_addresses(run);
	*krping_port_of(&run->addr) = htons(krping_given_or(opts->port, 0));
	return err;
}

/* Returns 1 if the server serves @client, 0 if it does not, or an errno. */
static int serves(struct krping_run *run, const struct sockaddr_storage *client)
{
	struct krping_worker *w = &run->worker;
	struct krping_ip ip = krping_ip_of(client);
	struct krping_scope scope = krping_scope(w);
	struct krping_locals *locals;
	int ret;

	if (*run->opts.allow)
		return krping_networks_contain(run->opts.allow, &ip);
	if (!krping_is_wildcard(&run->addr))
		return 1;
	locals = krping_rdma_addresses(w, run->net, run->opts.dev, &ip);
	/* The CM gives no device for a loopback address, which only this host can come from. */
	if (locals)
		ret = locals->count || (locals->room && krping_is_wildcard(client));
	else
		ret = krping_error(w);
	krping_release(w, scope);
	return ret;
}

/* Refuse a new client that the server does not serve. Returns whether it has. */
bool krping_turn_away(struct krping_run *run, struct krping_conn *request)
{
	struct krping_worker *w = &run->worker;
	struct krping_catch lookup;
	const char *reason = lookup.error.cause.reason;
	int ret;

	/* A lookup that fails costs this client its turn, and must not end the server. */
	krping_catch_begin(w, &lookup);
	ret = serves(run, &request->cm.peer);
	if (!ret)
		krping_fail(w, -ECONNREFUSED,
			    "%pISc is %s; name its network in the server's allow=",
			    &request->cm.peer,
			    *run->opts.allow ? "not allowed" : "on no RDMA subnet there");
	if (krping_catch_end(w, &lookup))
		krping_log_failure("take a client", reason);
	else
		reason = KRPING_GONE;
	if (ret > 0)
		return false;
	krping_cm_refuse(w, request, reason);
	return true;
}

/* A nonzero return makes the CM refuse the request and destroy its id. */
static int on_listener_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct krping_run *run = id->context;
	struct krping_conn *conn = NULL;

	/* A device's removal is core/fabric/dev.c's to report. */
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

static const struct krping_resource_ops listener_ops = { .detach = listener_detach };

static int call_listen(void *id)
{
	return rdma_listen(id, BACKLOG);
}

/* An id with no device listens on all, the soft ones included. */
static int start_listening(struct krping_run *run, struct rdma_cm_id *id)
{
	if (id->device && !ib_uses_virt_dma(id->device))
		return call_listen(id);
	return krping_soft_in_netns(run->net, call_listen, id);
}

/* Returns the CM's own errno, which the caller puts into words. Fills in a port of 0. */
static int listen_at(struct krping_run *run, struct sockaddr_storage *addr)
{
	struct krping_worker *w = &run->worker;
	struct listener *listener = krping_resource_alloc(w, sizeof(*listener), &listener_ops);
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
	err = rdma_set_afonly(id, 1);
	if (!err)
		err = rdma_bind_addr(id, (struct sockaddr *)addr);
	if (!err && id->device)
		err = krping_dev_hold(w, id->device, run->opts.dev);
	if (!err)
		err = start_listening(run, id);
	if (!err)
		*krping_port_of(addr) = *krping_port_of(&id->route.addr.src_addr);
	return err;
}

static bool is_any6(const struct sockaddr_storage *addr)
{
	return addr->ss_family == AF_INET6 &&
	       ipv6_addr_any(&((const struct sockaddr_in6 *)addr)->sin6_addr);
}

/* A wildcard would take the clients of every device. */
static int listen_on_device(struct krping_run *run)
{
	struct krping_locals *locals = addresses_of_device(run);
	struct krping_local *local;
	bool listens = false;
	int err;

	if (!locals)
		return krping_error(&run->worker);
	for (local = locals->all; local < locals->all + locals->count; local++) {
		if (!is_any6(&run->addr) && local->addr.ss_family != run->addr.ss_family)
			continue;
		*krping_port_of(&local->addr) = *krping_port_of(&run->addr);
		err = listen_at(run, &local->addr);
		if (err == -EAFNOSUPPORT)
			continue;
		if (err)
			return err;
		*krping_port_of(&run->addr) = *krping_port_of(&local->addr);
		listens = true;
	}
	return listens ? 0 : no_address(run, "IP address");
}

/* One listener for each family: iWARP does not take IPv4 clients on an IPv6 socket. */
static int listen_once(struct krping_run *run)
{
	struct sockaddr_storage any4 = { .ss_family = AF_INET };
	int err;

	if (*run->opts.dev && krping_is_wildcard(&run->addr))
		return listen_on_device(run);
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
	struct krping_scope scope = krping_scope(w);
	int tries = 0, err;

	/* The CM picks a free port without asking TCP, which iWARP shares them with. */
	for (;;) {
		err = listen_once(run);
		if (err == -EADDRNOTAVAIL && only_the_port(run))
			err = -EADDRINUSE;
		if (err != -EADDRINUSE || !any_port || ++tries == PORT_TRIES)
			break;
		krping_release(w, scope);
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
