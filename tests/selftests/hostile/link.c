// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A trial's connections. All that is sent passes through take_step(), where misdeeds strike. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "hostile.h"

#define PULSE_MS	(SHORT_TIMEOUT / 4)
#define RESOLVE_MS	10000
#define PORT_TRIES	16

/* The CM picks a port without asking TCP, which iWARP shares them with. */
static bool port_clash(int error, int *tries)
{
	return (error == EADDRINUSE || error == EADDRNOTAVAIL) && ++*tries < PORT_TRIES;
}

/* A client listens too, in vain, since the listener is what takes the CM's events. */
struct peer *peer_new(const struct sockaddr_storage *listen_at)
{
	int error, tries = 0;
	struct peer *p;

	if (posix_memalign((void **)&p, getpagesize(), sizeof(*p)))
		errx(1, "out of memory");
	memset(p, 0, sizeof(*p));
	while ((error = -listener_open(&p->listener, (struct sockaddr *)listen_at))) {
		if (!port_clash(error, &tries))
			errx(1, "cannot listen: %s", strerror(error));
		listener_close(&p->listener);
	}
	if (!p->listener.id->verbs || device_open(&p->dev, p->listener.id))
		errx(1, "the address is not that of an RDMA device here");
	p->mr = ibv_reg_mr(p->dev.pd, p, offsetof(struct peer, listener), IBV_ACCESS_LOCAL_WRITE |
			   IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
			   (p->dev.attr.atomic_cap ? IBV_ACCESS_REMOTE_ATOMIC : 0));
	if (!p->mr)
		err(1, "cannot register memory");
	return p;
}

void peer_free(struct peer *p)
{
	ibv_dereg_mr(p->mr);
	device_close(&p->dev);
	listener_close(&p->listener);
	free(p);
}

static void post_recv(struct peer *p, struct link *link, u32 n)
{
	n %= KRPING_MSG_RING;
	conn_post_recv(&link->conn, &link->recvs[n], p->mr, link->in[n], KRPING_MSG_LEN);
}

/* A post fails only once the module has hung up, which the CM tells us too. */
static void post_send(struct peer *p, struct link *link, const void *bytes, size_t len)
{
	u32 n = link->sent++ % KRPING_MSG_RING;
	struct ibv_sge sge = { (uintptr_t)link->out[n], len, p->mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id		= (uintptr_t)&link->sends[n],
		.sg_list	= &sge,
		.num_sge	= !!len,
		.opcode		= IBV_WR_SEND,
		.send_flags	= IBV_SEND_SIGNALED,
	};

	memcpy(link->out[n], bytes, len);
	ibv_post_send(link->conn.id->qp, &wr, &bad);
}

static size_t encode(struct trial *t, struct krping_msg *msg, void *bytes)
{
	if (!t->deaf)
		t->acked = t->peer->control.taken;
	t->spoke_at = now();
	msg->acked = t->acked;
	return krping_msg_encode(msg, bytes);
}

static void send_honestly(struct trial *t, struct krping_msg *msg)
{
	u8 bytes[KRPING_MSG_LEN];

	post_send(t->peer, &t->peer->control, bytes, encode(t, msg, bytes));
}

/* After the misdeed they claim no progress, so that they put off no time-out. */
static void keep_alive(struct trial *t, bool at_once)
{
	struct link *link = &t->peer->control;
	struct krping_msg msg;
	u64 moved = !t->struck;

	if (t->mute || !link->conn.up || !(t->client || link->taken))
		return;
	if (!at_once && link->taken - t->acked < KRPING_MSG_WINDOW / 2 &&
	    now() < t->spoke_at + PULSE_MS)
		return;
	krping_msg_put_words(&msg, KRPING_MSG_ALIVE, &moved, 1);
	send_honestly(t, &msg);
}

/* Answer a failure as an end that knows no more, so that the module need not wait. */
static bool take_failure(struct trial *t, struct krping_msg *msg)
{
	struct krping_wire_verdict verdict;

	if (msg->type != KRPING_MSG_VERDICT || !krping_msg_get_verdict(msg, &verdict, &t->log) ||
	    !verdict.err)
		return false;
	t->over = true;
	verdict = (struct krping_wire_verdict){ .err = -ECONNRESET, .secondary = true };
	krping_msg_put_verdict(msg, &verdict, "it saw nothing wrong");
	if (!t->mute)
		send_honestly(t, msg);
	return true;
}

static void take_messages(struct trial *t)
{
	struct link *link = &t->peer->control;

	for (;;) {
		struct krping_msg *msg = &t->inbox[t->in_head % KRPING_MSG_RING];
		u32 n = link->taken % KRPING_MSG_RING;

		if (!link->recvs[n].done || link->recvs[n].wc.status)
			return;
		if (!krping_msg_decode(msg, link->in[n], link->recvs[n].wc.byte_len))
			errx(1, "the module sent a malformed message");
		post_recv(t->peer, link, link->taken++);
		t->peer_acked = msg->acked;
		if (msg->type == KRPING_MSG_ALIVE || take_failure(t, msg))
			continue;
		t->in_head++;
		if (msg->type != KRPING_MSG_VERDICT)
			continue;
		t->deaf = t->deed && t->deed->deaf;
		keep_alive(t, true);
	}
}

/* Sleep until something happens, and deal with it. */
void trial_turn(struct trial *t)
{
	struct peer *p = t->peer;

	listener_poll(&p->listener, p->dev.channel->fd, PULSE_MS);
	if (p->listener.stopped)
		errx(1, "stopped by a signal");
	listener_take_events(&p->listener);
	device_reap(&p->dev);
	if (p->control.conn.id)
		take_messages(t);
	keep_alive(t, false);
	t->late = now() > t->deadline;
	t->over |= t->late || p->control.conn.ended;
}

static bool note_step(struct trial *t, const char *name, unsigned int flags)
{
	unsigned int i;

	for (i = 0; i < t->nr_steps && strcmp(t->steps[i].name, name); i++)
		;
	if (i == MAX_STEPS)
		errx(1, "%s has too many steps", t->kind->name);
	if (i == t->nr_steps)
		t->steps[t->nr_steps++] = (struct step){ name, flags };
	return t->deed && !t->struck && !strcmp(name, t->at);
}

/* Returns whether the misdeed has struck; @act is then what it has made of it. */
static bool take_step(struct trial *t, const char *name, unsigned int flags, struct act *act)
{
	act->copies = 1;
	if (!note_step(t, name, flags))
		return false;
	t->struck = true;
	t->deed->commit(act, t->deed);
	if (t->deed->slow)
		release_cpu(t);
	return true;
}

static void follow_misdeed(struct trial *t)
{
	t->leaving = t->deed->sequel == LEAVES;
	t->mute = t->leaving || t->deed->sequel == FALLS_SILENT;
	t->over |= t->deed->sequel != GOES_ON;
}

static void prepare(struct peer *p, struct link *link, struct caller *caller)
{
	u32 i;

	link->sent = 0;
	link->taken = 0;
	if (conn_prepare(&link->conn, caller, &p->dev, p->dev.pd, KRPING_MSG_RING))
		err(1, "cannot create a queue pair");
	for (i = 0; i < KRPING_MSG_RING; i++)
		post_recv(p, link, i);
}

/* With no channel, each call waits for its own event. Returns an errno. */
static int dial_once(struct trial *t, struct link *link, struct rdma_conn_param *param)
{
	struct caller caller = {};
	struct rdma_cm_id *id;

	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) ||
	    rdma_resolve_addr(id, NULL, (struct sockaddr *)&t->addr, RESOLVE_MS) ||
	    rdma_resolve_route(id, RESOLVE_MS))
		err(1, "cannot reach the server");
	if (link == &t->peer->control)
		snprintf(t->key, sizeof(t->key), ":%u", ntohs(rdma_get_src_port(id)));
	caller.id = id;
	prepare(t->peer, link, &caller);
	/* A disconnect after a refusal would wait for ever. */
	link->conn.ended = rdma_connect(id, param);
	if (link->conn.ended)
		return errno;
	if (rdma_migrate_id(id, t->peer->listener.events))
		err(1, "cannot watch the connection");
	link->conn.up = true;
	return 0;
}

static void dial(struct trial *t, struct link *link, struct rdma_conn_param *param)
{
	struct rdma_cm_event *event;
	int error, tries = 0;

	while (error = dial_once(t, link, param), port_clash(error, &tries))
		hang_up(t, link);
	if (!error)
		return;
	event = link->conn.id->event;
	if (!event || !krping_reject_decode(&t->log, event->param.conn.private_data,
					    event->param.conn.private_data_len))
		seq_buf_printf(&t->log, "cannot connect: %s", strerror(error));
	hang_up(t, link);
	t->over = true;
}

static void answer(struct trial *t, struct link *link, struct caller *caller,
		   struct rdma_conn_param *param)
{
	prepare(t->peer, link, caller);
	if (rdma_accept(link->conn.id, param))
		t->over = true;
	wait_for(t, link->conn.up || link->conn.ended);
}

/* Connect or accept. */
void call(struct trial *t, struct link *link, const char *name, unsigned int flags)
{
	struct listener *l = &t->peer->listener;
	struct caller *caller = t->links ? &l->link : &l->client;
	struct krping_greeting greeting = { .version = KRPING_VERSION };
	struct act act = { .len = KRPING_GREETING_LEN };
	struct rdma_conn_param param = {
		.private_data = act.bytes, .retry_count = 7, .rnr_retry_count = 7,
		.responder_resources = 1, .initiator_depth = 1,
	};
	bool struck;

	if (t->client) {
		greeting.index = t->links;
		greeting.token = t->token;
	}
	wait_for(t, t->client || caller->id);
	if (t->over)
		return;
	krping_greeting_encode(&greeting, act.bytes);
	struck = take_step(t, name, CALL | flags, &act);
	param.private_data_len = act.len;
	t->links++;
	if (act.reject)
		rdma_reject(caller->id, act.bytes, act.len);
	else if (act.copies && t->client)
		dial(t, link, &param);
	else if (act.copies)
		answer(t, link, caller, &param);
	if (struck)
		follow_misdeed(t);
}

void hang_up(struct trial *t, struct link *link)
{
	conn_close(&link->conn);
	device_reap(&t->peer->dev);
	link->conn = (struct conn){};
}

static void send_act(struct trial *t, struct link *link, const char *name, unsigned int flags,
		     struct act *act)
{
	bool struck = take_step(t, name, flags, act);
	unsigned int i;

	for (i = 0; i < act->copies; i++)
		post_send(t->peer, link, act->bytes, act->len);
	if (!struck)
		return;
	/* Leaving at once could lose it. */
	if (act->copies && t->deed->sequel == LEAVES)
		wait_for(t, t->peer_acked == link->sent);
	follow_misdeed(t);
}

void say(struct trial *t, const char *name, unsigned int flags, struct krping_msg *msg)
{
	struct act act;

	if (t->over)
		return;
	act.len = encode(t, msg, act.bytes);
	send_act(t, &t->peer->control, name, MESSAGE | flags, &act);
}

/* NULL once the trial is over. */
struct krping_msg *hear(struct trial *t, u8 type)
{
	struct krping_msg *msg = &t->inbox[t->in_tail % KRPING_MSG_RING];

	wait_for(t, t->in_head != t->in_tail);
	if (t->over)
		return NULL;
	t->in_tail++;
	t->over = msg->type != type;
	return t->over ? NULL : msg;
}

void send_data(struct trial *t, const char *name, unsigned int flags, const void *data, size_t len)
{
	struct act act = { .len = len };

	memcpy(act.bytes, data, len);
	if (!t->over)
		send_act(t, &t->peer->test, name, DATA | flags, &act);
}

void await_data(struct trial *t)
{
	struct link *link = &t->peer->test;
	struct work *work = &link->recvs[link->taken++];

	wait_for(t, work->done && !work->wc.status);
}

/* Unless we are leaving, it is for the module to hang up. */
void trial_end(struct trial *t)
{
	struct peer *p = t->peer;

	while (!t->leaving && !t->late && p->control.conn.up && !p->control.conn.ended)
		trial_turn(t);
	hang_up(t, &p->control);
	hang_up(t, &p->test);
	listener_take_events(&p->listener);
	caller_refuse(&p->listener.link, KRPING_GONE);
	if (t->leaving)
		caller_refuse(&p->listener.client, KRPING_GONE);
}
