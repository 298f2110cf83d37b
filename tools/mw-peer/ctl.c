// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control connection. Every wait goes through ctl_turn(), which keeps it alive. */
#include "tools/mw-peer/peer.h"

/* The first cause stands. */
int fail(struct session *s, int err, const char *fmt, ...)
{
	va_list args;

	if (s->err)
		return s->err;
	va_start(args, fmt);
	vsnprintf(s->reason, sizeof(s->reason), fmt, args);
	va_end(args);
	s->err = err;
	return err;
}

int broke_protocol(struct session *s, const char *expected)
{
	return fail(s, -EPROTO, "the client broke the protocol: expected %s", expected);
}

static void lose(struct session *s, int err, const char *why)
{
	s->ctl.lost = true;
	if (!s->ctl.peer_ended)
		fail(s, err, "%s", why);
}

static int post_recv(struct ctl *ctl, u32 n)
{
	n %= KRPING_MSG_RING;
	return conn_post_recv(&ctl->conn, &ctl->recvs[n], ctl->mr, ctl->ring.in[n], KRPING_MSG_LEN);
}

/* On iWARP the client must be the first to send. */
static bool may_send(const struct ctl *ctl)
{
	return !ctl->lost && ctl->taken && ctl->sends[ctl->sent % KRPING_MSG_RING].done;
}

static bool window_open(const struct ctl *ctl)
{
	return may_send(ctl) && ctl->sent - ctl->peer_acked < KRPING_MSG_WINDOW;
}

static void post_message(struct session *s, struct krping_msg *msg)
{
	struct ctl *ctl = &s->ctl;
	u32 slot = ctl->sent++ % KRPING_MSG_RING;
	struct ibv_sge sge = { .addr = (uintptr_t)ctl->ring.out[slot], .lkey = ctl->mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id		= (uintptr_t)&ctl->sends[slot],
		.sg_list	= &sge,
		.num_sge	= 1,
		.opcode		= IBV_WR_SEND,
		.send_flags	= IBV_SEND_SIGNALED,
	};

	msg->acked = ctl->taken;
	sge.length = krping_msg_encode(msg, ctl->ring.out[slot]);
	ctl->acked = ctl->taken;
	ctl->ack_now = false;
	ctl->sends[slot].done = false;
	if (ibv_post_send(ctl->conn.id->qp, &wr, &bad))
		lose(s, -EIO, "a control message could not be posted");
}

static void keep_alive(struct session *s)
{
	struct ctl *ctl = &s->ctl;
	bool owed = may_send(ctl) && ctl->taken - ctl->acked >= KRPING_MSG_WINDOW;
	bool due = window_open(ctl) && (ctl->ack_now || now() >= ctl->sent_at + ctl->period);
	struct krping_msg msg;
	u64 moved = ctl->moved;

	if (!owed && !due)
		return;
	ctl->moved = false;
	ctl->sent_at = now();
	krping_msg_put_words(&msg, KRPING_MSG_ALIVE, &moved, 1);
	post_message(s, &msg);
}

static void take_verdict(struct session *s, const struct krping_msg *msg)
{
	char buf[sizeof(s->reason)];
	struct seq_buf reason = krping_text(buf, sizeof(buf));
	struct krping_wire_verdict verdict;

	if (!krping_msg_get_verdict(msg, &verdict, &reason)) {
		broke_protocol(s, "a well-formed verdict");
		return;
	}
	s->ctl.ack_now = true;
	if (verdict.err)
		fail(s, verdict.err, "the client reports: %s", buf);
	if (verdict.err || ++s->ctl.passes == s->rounds)
		s->ctl.peer_ended = true;
}

static void take_message(struct session *s, const struct ibv_wc *wc)
{
	struct ctl *ctl = &s->ctl;
	struct krping_msg msg;

	if (wc->status) {
		lose(s, -ECONNRESET, "the client vanished");
		return;
	}
	if (!krping_msg_decode(&msg, ctl->ring.in[ctl->taken % KRPING_MSG_RING], wc->byte_len) ||
	    msg.acked - ctl->peer_acked > ctl->sent - ctl->peer_acked) {
		lose(s, -EPROTO, "the client broke the protocol: a message's header is wrong");
		return;
	}
	ctl->peer_acked = msg.acked;
	ctl->heard_at = now();
	if (msg.type == KRPING_MSG_VERDICT) {
		take_verdict(s, &msg);
	} else if (msg.type != KRPING_MSG_ALIVE) {
		if (ctl->in_full)
			broke_protocol(s, "it to wait for an answer");
		ctl->in = msg;
		ctl->in_full = true;
	}
	if (post_recv(ctl, ctl->taken++))
		lose(s, -EIO, "a receive could not be posted");
}

static void take_messages(struct session *s)
{
	struct ctl *ctl = &s->ctl;

	if (device_reap(&s->dev))
		lose(s, -EIO, "the completion queue has failed");
	while (!ctl->lost && ctl->recvs[ctl->taken % KRPING_MSG_RING].done)
		take_message(s, &ctl->recvs[ctl->taken % KRPING_MSG_RING].wc);
	/* A client that has ended may be followed at once by the next. */
	s->listener->busy = !ctl->peer_ended && !ctl->lost;
}

/* Sleep until something happens, and deal with it. False if it is too late for that. */
bool ctl_turn(struct session *s, u64 deadline)
{
	struct ctl *ctl = &s->ctl;
	u64 start = now(), wake = min(deadline, ctl->heard_at + s->timeout);

	if (ctl->lost || start >= deadline)
		return false;
	if (window_open(ctl))
		wake = min(wake, ctl->sent_at + ctl->period);
	/* Someone else may have reaped a message, and its event with it. */
	if (ctl->recvs[ctl->taken % KRPING_MSG_RING].done)
		wake = start;
	listener_poll(s->listener, s->dev.channel->fd, wake > start ? wake - start : 0);
	take_messages(s);
	listener_take_events(s->listener);
	if (s->listener->stopped)
		fail(s, -ECANCELED, "krping-mw-peer was stopped");
	if (ctl->conn.ended) {
		/* Its last words may have come since we looked. */
		take_messages(s);
		lose(s, -ECONNRESET, "the client vanished");
	} else if (now() >= ctl->heard_at + s->timeout) {
		lose(s, -ETIMEDOUT, "the client has been silent for too long");
	}
	keep_alive(s);
	return true;
}

void ctl_pace(struct session *s, u64 peer_timeout)
{
	u64 period = min(s->timeout, peer_timeout) / KRPING_KEEP_ALIVES;

	s->ctl.period = max(period, KRPING_KEEP_ALIVE_MS);
}

/* This works after a failure too, so that a verdict can be sent. */
int ctl_send(struct session *s, struct krping_msg *msg, u64 deadline)
{
	struct ctl *ctl = &s->ctl;

	while (!window_open(ctl))
		if (!ctl_turn(s, deadline))
			return fail(s, -ETIMEDOUT, "the client does not take our messages");
	post_message(s, msg);
	ctl->told = ctl->sent;
	ctl->moved = true;
	return s->err;
}

int ctl_send_words(struct session *s, u8 type, const u64 *words, size_t n)
{
	struct krping_msg msg;

	krping_msg_put_words(&msg, type, words, n);
	if (s->err)
		return s->err;
	return ctl_send(s, &msg, now() + s->timeout);
}

/* The next message, which lasts until the next wait; NULL once the session has failed. */
struct krping_msg *ctl_recv(struct session *s, u8 type, u64 deadline, const char *what)
{
	struct ctl *ctl = &s->ctl;

	while (!ctl->in_full && !ctl->peer_ended)
		if (!waiting(s, deadline))
			break;
	if (!ctl->in_full && !ctl->peer_ended)
		fail(s, -ETIMEDOUT, "timed out waiting for %s", what);
	else if (!ctl->in_full || ctl->in.type != type)
		broke_protocol(s, what);
	ctl->in_full = false;
	return s->err ? NULL : &ctl->in;
}

int ctl_recv_words(struct session *s, u8 type, u64 *words, size_t n, u64 deadline,
		   const char *what)
{
	struct krping_msg *msg = ctl_recv(s, type, deadline, what);

	return msg && krping_msg_get_words(msg, words, n) ? 0 : broke_protocol(s, what);
}

/* Accept the client that the listener holds. */
int ctl_open(struct session *s)
{
	struct caller *caller = &s->listener->client;
	struct ctl *ctl = &s->ctl;
	int err, i;

	ctl_pace(s, s->timeout);
	ctl->heard_at = now();
	ctl->sent_at = now();
	ctl->mr = ibv_reg_mr(s->dev.pd, &ctl->ring, sizeof(ctl->ring), IBV_ACCESS_LOCAL_WRITE);
	if (!ctl->mr)
		return -errno;
	err = conn_prepare(&ctl->conn, caller, &s->dev, s->dev.pd, KRPING_MSG_RING);
	for (i = 0; i < KRPING_MSG_RING && !err; i++) {
		ctl->sends[i].done = true;
		err = post_recv(ctl, i);
	}
	if (err)
		return err;
	return conn_accept(&ctl->conn, caller, &s->dev);
}

void ctl_close(struct session *s)
{
	conn_close(&s->ctl.conn);
	if (s->ctl.mr)
		ibv_dereg_mr(s->ctl.mr);
}
