// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The listening port, and the events of the connection manager. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "tools/mw-peer/peer.h"

#define BACKLOG		16

u64 now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000ULL + t.tv_nsec / 1000000;
}

/* A signal only sets a flag, so that the client is told and windows are freed in order. */
static int catch_signals(struct listener *l)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	l->signals = signalfd(-1, &set, SFD_NONBLOCK);
	return l->signals < 0 || sigprocmask(SIG_BLOCK, &set, NULL);
}

int listener_open(struct listener *l, const struct sockaddr *addr)
{
	int off = 0;

	l->events = rdma_create_event_channel();
	if (!l->events || fcntl(l->events->fd, F_SETFL, O_NONBLOCK) || catch_signals(l) ||
	    rdma_create_id(l->events, &l->id, NULL, RDMA_PS_TCP))
		return -errno;
	/* Otherwise a sysctl decides whether "::" takes IPv4 too. */
	if (addr->sa_family == AF_INET6 &&
	    rdma_set_option(l->id, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &off, sizeof(off)))
		return -errno;
	return rdma_bind_addr(l->id, (struct sockaddr *)addr) || rdma_listen(l->id, BACKLOG) ?
	       -errno : 0;
}

void listener_close(struct listener *l)
{
	caller_refuse(&l->client, KRPING_GONE);
	rdma_destroy_id(l->id);
	rdma_destroy_event_channel(l->events);
	close(l->signals);
}

void caller_refuse(struct caller *caller, const char *reason)
{
	u8 data[KRPING_REJECT_LEN];

	if (!caller->id)
		return;
	rdma_reject(caller->id, data, krping_reject_encode(reason, data));
	rdma_destroy_id(caller->id);
	caller->id = NULL;
}

/* Returns why not, if @caller cannot be kept for the session or the main loop to accept. */
static const char *admit(struct listener *l, const struct caller *caller,
			 const struct rdma_conn_param *param)
{
	struct krping_greeting greeting;

	if (!krping_greeting_decode(&greeting, param->private_data, param->private_data_len) ||
	    !greeting.version)
		return "krping-mw-peer serves only krping's test=mw";
	if (!greeting.token) {
		if (!listener_allows(l, rdma_get_peer_addr(caller->id)))
			return "name the client's network in krping-mw-peer's --allow";
		if (l->busy || l->client.id)
			return KRPING_BUSY;
		l->client = *caller;
		return NULL;
	}
	if (greeting.token != l->token)
		return KRPING_GONE;
	/* The client connects one link at a time, so it has given up on an earlier one. */
	caller_refuse(&l->link, "a later connection has taken its place");
	l->link = *caller;
	return NULL;
}

static void on_request(struct listener *l, struct rdma_cm_event *event)
{
	const struct rdma_conn_param *param = &event->param.conn;
	struct caller caller = { event->id, param->responder_resources, param->initiator_depth };
	const char *refusal = admit(l, &caller, param);

	/* An id cannot be destroyed while it has an event that is not acknowledged. */
	rdma_ack_cm_event(event);
	if (refusal)
		caller_refuse(&caller, refusal);
}

static void on_change(struct listener *l, struct rdma_cm_event *event)
{
	struct conn *conn = event->id->context;
	enum rdma_cm_event_type type = event->event;

	if (event->id == l->id && type == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		puts("the device was removed");
		l->stopped = true;
	}
	rdma_ack_cm_event(event);
	if (!conn || conn->ended || type == RDMA_CM_EVENT_ADDR_CHANGE)
		return;
	if (type == RDMA_CM_EVENT_ESTABLISHED) {
		conn->up = true;
		return;
	}
	conn->ended = true;
	rdma_disconnect(conn->id);
}

void listener_take_events(struct listener *l)
{
	struct rdma_cm_event *event;

	while (!rdma_get_cm_event(l->events, &event)) {
		if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
			on_request(l, event);
		else
			on_change(l, event);
	}
}

/* Sleep until an event, a signal or input on @fd. Either of @fd and @ms may be -1. */
void listener_poll(struct listener *l, int fd, int ms)
{
	struct pollfd fds[] = { { l->signals, POLLIN }, { l->events->fd, POLLIN }, { fd, POLLIN } };
	struct signalfd_siginfo info;

	if (poll(fds, ARRAY_SIZE(fds), ms) > 0 && fds[0].revents &&
	    read(l->signals, &info, sizeof(info)) > 0)
		l->stopped = true;
}
