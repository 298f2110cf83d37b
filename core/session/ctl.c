// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control connection: its thread, and the messages that a session passes through it. */
#include "core/session/ctl.h"
#include "core/task/resource.h"
#include "core/task/wait.h"

/* How long a failure's record waits for the peer's trace. */
#define TRACE_MS	250

static size_t recv_offset(u32 n)
{
	return n % KRPING_MSG_RING * KRPING_MSG_LEN;
}

static size_t send_offset(u32 n)
{
	return KRPING_MSG_RING * KRPING_MSG_LEN + recv_offset(n);
}

static int post_recv(struct krping_ctl *ctl, u32 n)
{
	struct ib_sge sge = krping_buf_sge(ctl->buf, ctl->s->pd, recv_offset(n), KRPING_MSG_LEN);

	return krping_post_recv(ctl->conn, &ctl->conn->rq, n % KRPING_MSG_RING, &sge, 1);
}

static int broke_protocol(struct krping_ctl *ctl, const char *how)
{
	return krping_fail(&ctl->worker, -EPROTO, "the %s broke the protocol: %s",
			   krping_peer_role(ctl->s), how);
}

static int deliver(struct krping_ctl *ctl, const struct krping_msg *msg)
{
	if (!kfifo_in(&ctl->inbox, msg, 1))
		return broke_protocol(ctl, "it sends messages without waiting for the answers");
	ctl->delivered++;
	return 0;
}

/* A pass waits its turn in the inbox. Anything else ends the session at once. */
static int take_verdict(struct krping_ctl *ctl, const struct krping_msg *msg)
{
	struct krping_cause cause = { .remote = true };
	struct seq_buf reason = krping_text(cause.reason, sizeof(cause.reason));

	seq_buf_printf(&reason, "the %s reports: ", krping_peer_role(ctl->s));
	if (!krping_msg_get_verdict(msg, &cause.v, &reason))
		return broke_protocol(ctl, "its verdict is malformed");
	ctl->ack_now = true;
	if (!cause.v.err) {
		ctl->passes++;
		if (ctl->passes == READ_ONCE(ctl->s->rounds))
			WRITE_ONCE(ctl->peer_ended, true);
		return deliver(ctl, msg);
	}
	/* A writer that got EINTR with no signal of its own would write again. */
	if (cause.v.err == -EINTR)
		cause.v.err = -ECANCELED;
	krping_error_raise(&ctl->s->error, &cause);
	WRITE_ONCE(ctl->peer_ended, true);
	return 0;
}

static int take_trace(struct krping_ctl *ctl, const struct krping_msg *msg)
{
	u64 *words = ctl->peer_trace.words;

	if (!(ctl->conn->cm.greeting.features & KRPING_EVIDENCE))
		return broke_protocol(ctl, "a message has a wrong version, type or length");
	if (!msg->len) {
		ctl->trace_owed = true;
		return 0;
	}
	if (!ctl->trace_asked ||
	    !krping_msg_get_words(msg, words, ARRAY_SIZE(ctl->peer_trace.words)))
		return broke_protocol(ctl, "its trace is malformed, or was not asked for");
	ctl->trace_asked = false;
	ctl->delivered++;
	/* Pairs with trace_came(). */
	smp_store_release(&ctl->trace_came, true);
	return 0;
}

/* The server's test puts it, and its thread here gets it. At the client it is the other way. */
void krping_ctl_put_interval(struct krping_ctl *ctl, const u64 *words)
{
	spin_lock(&ctl->interval_lock);
	memcpy(ctl->interval, words, sizeof(ctl->interval));
	WRITE_ONCE(ctl->interval_new, true);
	spin_unlock(&ctl->interval_lock);
	krping_kick(&ctl->worker);
}

/* Returns false, and leaves @words alone, if there is no new one. */
bool krping_ctl_get_interval(struct krping_ctl *ctl, u64 *words)
{
	bool new;

	spin_lock(&ctl->interval_lock);
	new = ctl->interval_new;
	if (new)
		memcpy(words, ctl->interval, sizeof(ctl->interval));
	WRITE_ONCE(ctl->interval_new, false);
	spin_unlock(&ctl->interval_lock);
	return new;
}

static int take_interval(struct krping_ctl *ctl, const struct krping_msg *msg)
{
	u64 words[KRPING_INTERVAL_WORDS];

	if (!ctl->s->client || !(ctl->conn->cm.greeting.features & KRPING_DETAIL) ||
	    !krping_msg_get_words(msg, words, ARRAY_SIZE(words)))
		return broke_protocol(ctl, "a message has a wrong version, type or length");
	krping_ctl_put_interval(ctl, words);
	return 0;
}

static int take_message(struct krping_ctl *ctl)
{
	u32 len = ctl->conn->rq.slots[ctl->taken % KRPING_MSG_RING].byte_len;
	size_t offset = recv_offset(ctl->taken);
	struct krping_msg *msg = &ctl->scratch;
	bool valid;
	u64 moved;

	valid = krping_msg_decode(msg, krping_buf_sync_to_read(ctl->buf, offset, KRPING_MSG_LEN),
				  len);
	if (!valid)
		return broke_protocol(ctl, "a message has a wrong version, type or length");
	if (msg->acked - ctl->peer_acked > ctl->sent - ctl->peer_acked)
		return broke_protocol(ctl, "it acknowledges a message that was never sent");
	WRITE_ONCE(ctl->peer_acked, msg->acked);
	ctl->heard_at = jiffies;
	if (post_recv(ctl, ctl->taken++))
		return krping_error(&ctl->worker);

	if (msg->type == KRPING_MSG_VERDICT)
		return take_verdict(ctl, msg);
	if (msg->type == KRPING_MSG_TRACE)
		return take_trace(ctl, msg);
	if (msg->type == KRPING_MSG_INTERVAL)
		return take_interval(ctl, msg);
	if (msg->type != KRPING_MSG_ALIVE)
		return deliver(ctl, msg);
	if (!krping_msg_get_words(msg, &moved, 1))
		return broke_protocol(ctl, "a keep-alive is malformed");
	if (moved)
		WRITE_ONCE(ctl->s->progress.peer_moved_at, jiffies);
	return 0;
}

/* On iWARP the client must be the first to send. */
static bool may_send(const struct krping_ctl *ctl)
{
	return krping_room(&ctl->conn->sq) && !krping_conn_broken(ctl->conn) &&
	       (ctl->s->client || ctl->taken);
}

static bool window_open(const struct krping_ctl *ctl)
{
	return ctl->sent - ctl->peer_acked < KRPING_MSG_WINDOW;
}

static bool message_due(struct krping_ctl *ctl)
{
	/* Pairs with hand_over(). */
	return smp_load_acquire(&ctl->out_full) && window_open(ctl) && may_send(ctl);
}

static bool trace_due(const struct krping_ctl *ctl)
{
	return (ctl->trace_owed || (READ_ONCE(ctl->trace_wanted) && !ctl->trace_asked)) &&
	       window_open(ctl) && may_send(ctl);
}

static bool interval_due(const struct krping_ctl *ctl)
{
	return !ctl->s->client && READ_ONCE(ctl->interval_new) && window_open(ctl) && may_send(ctl);
}

static bool keep_alive_due(const struct krping_ctl *ctl)
{
	if (!may_send(ctl))
		return false;
	if (ctl->taken - ctl->acked >= KRPING_MSG_WINDOW)
		return true;
	return window_open(ctl) &&
	       (ctl->ack_now || time_after_eq(jiffies, ctl->sent_at + READ_ONCE(ctl->period)));
}

static int send_message(struct krping_ctl *ctl, struct krping_msg *msg)
{
	size_t offset = send_offset(ctl->sent), len;
	struct ib_sge sge;
	struct ib_send_wr wr = {
		.opcode		= IB_WR_SEND,
		.send_flags	= IB_SEND_SIGNALED,
		.sg_list	= &sge,
		.num_sge	= 1,
	};

	msg->acked = ctl->taken;
	len = krping_msg_encode(msg, krping_buf_sync_for_cpu(ctl->buf, offset, KRPING_MSG_LEN));
	krping_buf_sync_for_device(ctl->buf, offset, KRPING_MSG_LEN);
	sge = krping_buf_sge(ctl->buf, ctl->s->pd, offset, len);
	ctl->sent++;
	ctl->acked = ctl->taken;
	ctl->ack_now = false;
	return krping_post(ctl->conn, &wr);
}

static int send_outbox(struct krping_ctl *ctl)
{
	int err = send_message(ctl, &ctl->out);

	if (err)
		return err;
	ctl->verdicts += ctl->out.type == KRPING_MSG_VERDICT;
	WRITE_ONCE(ctl->told, ctl->sent);
	/* Pairs with outbox_free(). */
	smp_store_release(&ctl->out_full, false);
	return 0;
}

static int send_keep_alive(struct krping_ctl *ctl)
{
	u64 moved = READ_ONCE(ctl->s->progress.moved);

	if (moved)
		WRITE_ONCE(ctl->s->progress.moved, false);
	ctl->sent_at = jiffies;
	krping_msg_put_words(&ctl->scratch, KRPING_MSG_ALIVE, &moved, 1);
	return send_message(ctl, &ctl->scratch);
}

/* Ours if the peer has asked for it; or else ask for the peer's. */
static int send_trace(struct krping_ctl *ctl)
{
	size_t n = 0;

	if (ctl->trace_owed) {
		krping_traces_snapshot(&ctl->s->traces, &ctl->trace);
		n = ARRAY_SIZE(ctl->trace.words);
		ctl->trace_owed = false;
	} else {
		WRITE_ONCE(ctl->trace_wanted, false);
		WRITE_ONCE(ctl->trace_came, false);
		ctl->trace_asked = true;
	}
	krping_msg_put_words(&ctl->scratch, KRPING_MSG_TRACE, ctl->trace.words, n);
	return send_message(ctl, &ctl->scratch);
}

static int send_interval(struct krping_ctl *ctl)
{
	u64 words[KRPING_INTERVAL_WORDS];

	if (!krping_ctl_get_interval(ctl, words))
		return 0;
	krping_msg_put_words(&ctl->scratch, KRPING_MSG_INTERVAL, words, ARRAY_SIZE(words));
	return send_message(ctl, &ctl->scratch);
}

static int send_what_is_due(struct krping_ctl *ctl)
{
	/* Before a verdict, after which either end may leave. */
	if (trace_due(ctl))
		return send_trace(ctl);
	if (interval_due(ctl))
		return send_interval(ctl);
	if (message_due(ctl))
		return send_outbox(ctl);
	return keep_alive_due(ctl) ? send_keep_alive(ctl) : 0;
}

static bool has_work(struct krping_ctl *ctl, unsigned long period)
{
	return ctl->taken != ctl->conn->rq.done || message_due(ctl) || keep_alive_due(ctl) ||
	       trace_due(ctl) || interval_due(ctl) || period != READ_ONCE(ctl->period);
}

static int serve_once(struct krping_ctl *ctl)
{
	struct krping_worker *w = &ctl->worker;
	unsigned long silence = ctl->heard_at + w->timeout + 1;
	unsigned long period = READ_ONCE(ctl->period);
	unsigned long next = ctl->sent_at + period;
	int err;

	if (!time_in_range(next, jiffies, silence))
		next = time_before(jiffies + period, silence) ? jiffies + period : silence;
	err = krping_wait_as(w, has_work(ctl, period), .what = "its next message",
			     .flags = KRPING_WAIT_UNTIL, .deadline = next);
	if (err == -ETIME && time_after_eq(jiffies, silence))
		return krping_fail(w, -ETIMEDOUT, "the %s has been silent for %u ms; %s",
				   krping_peer_role(ctl->s), jiffies_to_msecs(w->timeout),
				   "check the peer and the link, or raise timeout=");
	if (err && err != -ETIME)
		return err;
	for (err = 0; !err && ctl->taken != ctl->conn->rq.done;)
		err = take_message(ctl);
	if (err)
		return err;
	return send_what_is_due(ctl);
}

/* With this connection gone no verdict will come, so its own end is the cause. */
static void tell_session(struct krping_ctl *ctl)
{
	struct krping_error *error = &ctl->s->error;
	struct krping_cause cause;

	krping_error_get(&ctl->error, &cause);
	if (cause.v.wc_status == IB_WC_LOC_LEN_ERR)
		cause.v.err = -EPROTO;
	if (cause.v.secondary)
		krping_error_set(error, -ECONNRESET, "the %s vanished: %s",
				 krping_peer_role(ctl->s), cause.reason);
	else
		krping_error_raise(error, &cause);
}

/* Changes whenever something happens that the session may be waiting for. */
static u32 news_of(struct krping_ctl *ctl)
{
	return ctl->delivered + ctl->told + ctl->peer_ended +
	       (ctl->peer_ended && krping_ctl_delivered(ctl)) * BIT(31);
}

/* A peer that passes must stay for our verdict: an endless test has nothing else to end it. */
static bool peer_may_leave(const struct krping_ctl *ctl)
{
	return ctl->peer_ended &&
	       (ctl->verdicts >= ctl->passes || krping_error_code(&ctl->s->error));
}

static void ctl_thread(struct krping_worker *w)
{
	struct krping_ctl *ctl = container_of(w, struct krping_ctl, worker);
	u32 news = 0;

	while (!serve_once(ctl)) {
		/* A test that keep-alives woke would find completions that raised no event. */
		u32 now = news_of(ctl);

		if (now != news)
			krping_kick(&ctl->s->worker);
		news = now;
	}
	if (!peer_may_leave(ctl))
		tell_session(ctl);
}

/* A krping_prepare_fn. */
int krping_ctl_post_recvs(struct krping_session *s, struct krping_conn *conn, void *unused)
{
	struct krping_ctl *ctl = s->ctl;
	int err = 0;
	u32 i;

	/* An old server's first connection carries the ping instead. */
	if (!conn->cm.greeted)
		return 0;
	INIT_KFIFO(ctl->inbox);
	ctl->s = s;
	ctl->conn = conn;
	ctl->buf = krping_buf_alloc(&s->worker, s->pd->device, 2 * send_offset(0),
				    KRPING_SCATTERED);
	if (!ctl->buf)
		return krping_error(&s->worker);
	for (i = 0; i < KRPING_MSG_RING && !err; i++)
		err = post_recv(ctl, i);
	return err;
}

void krping_ctl_pace(struct krping_ctl *ctl, u32 peer_timeout_ms)
{
	unsigned long timeout = min(ctl->worker.timeout, msecs_to_jiffies(peer_timeout_ms));

	WRITE_ONCE(ctl->period,
		   max(timeout / KRPING_KEEP_ALIVES, msecs_to_jiffies(KRPING_KEEP_ALIVE_MS)));
	krping_kick(&ctl->worker);
}

int krping_ctl_start(struct krping_session *s, struct krping_conn *conn)
{
	struct krping_ctl *ctl = s->ctl;

	krping_error_init(&ctl->error);
	spin_lock_init(&ctl->interval_lock);
	krping_worker_init(&ctl->worker, &ctl->error, s->opts.timeout);
	krping_ctl_pace(ctl, s->opts.timeout);
	ctl->heard_at = jiffies;
	ctl->sent_at = jiffies;
	krping_cq_lend(conn->cq, &ctl->worker);
	if (!krping_worker_start(&ctl->worker, &s->worker, ctl_thread, -1, "ctl"))
		return 0;
	krping_cq_lend(conn->cq, &s->worker);
	return krping_error_forward(&ctl->error, &s->error);
}

/* Give the connection back to the session, for the teardown. */
void krping_ctl_stop(struct krping_ctl *ctl)
{
	krping_error_set(&ctl->error, -ECANCELED, "the session is over");
	krping_worker_join(&ctl->worker);
	krping_cq_lend(ctl->conn->cq, &ctl->s->worker);
}

/* The rest is called by the session's own thread. */

static bool outbox_free(struct krping_ctl *ctl)
{
	/* Pairs with send_outbox(). */
	return !smp_load_acquire(&ctl->out_full);
}

/* Whether the peer has taken all that the session gave us to send. */
bool krping_ctl_delivered(struct krping_ctl *ctl)
{
	return outbox_free(ctl) && (s32)(READ_ONCE(ctl->peer_acked) - READ_ONCE(ctl->told)) >= 0;
}

static int await_outbox(struct krping_session *s)
{
	return krping_wait(&s->worker, outbox_free(s->ctl), "the peer to take a message");
}

static void hand_over(struct krping_ctl *ctl)
{
	/* Pairs with message_due(). */
	smp_store_release(&ctl->out_full, true);
	krping_kick(&ctl->worker);
}

int krping_send_words(struct krping_session *s, u8 type, const u64 *words, size_t n)
{
	int err = await_outbox(s);

	if (!err) {
		krping_msg_put_words(&s->ctl->out, type, words, n);
		hand_over(s->ctl);
	}
	return err;
}

int krping_send_text(struct krping_session *s, const char *text)
{
	int err = await_outbox(s);

	if (!err) {
		krping_msg_put_text(&s->ctl->out, KRPING_MSG_SETTINGS, text);
		hand_over(s->ctl);
	}
	return err;
}

/* Unlike the others, this works after a failure. If it cannot, the peer will time out. */
void krping_send_verdict(struct krping_session *s, const struct krping_cause *cause,
			 unsigned long deadline)
{
	struct krping_ctl *ctl = s->ctl;

	krping_wait_until(&s->worker, outbox_free(ctl) || krping_ctl_lost(ctl),
			  cause->v.err ? KRPING_WAIT_ALWAYS : 0, deadline);
	if (outbox_free(ctl)) {
		krping_msg_put_verdict(&ctl->out, &cause->v, cause->reason);
		hand_over(ctl);
	}
	/* A pass that cannot be posted is none: the peer will not pass without it. */
	if (!cause->v.err)
		await_outbox(s);
}

void krping_ctl_ask_trace(struct krping_session *s)
{
	if (!krping_peer_has(s, KRPING_EVIDENCE))
		return;
	WRITE_ONCE(s->ctl->trace_came, false);
	/* The thread must see this before the verdict that may follow. */
	smp_store_mb(s->ctl->trace_wanted, true);
	krping_kick(&s->ctl->worker);
}

static bool trace_came(struct krping_ctl *ctl)
{
	/* Pairs with take_trace(). */
	return !READ_ONCE(ctl->trace_wanted) && smp_load_acquire(&ctl->trace_came);
}

/* The answer to krping_ctl_ask_trace(), or NULL if it does not come soon. */
const struct krping_snapshot *krping_ctl_await_trace(struct krping_session *s)
{
	struct krping_ctl *ctl = s->ctl;

	if (!krping_peer_has(s, KRPING_EVIDENCE))
		return NULL;
	krping_wait_until(&s->worker, trace_came(ctl) || krping_ctl_lost(ctl), KRPING_WAIT_ALWAYS,
			  krping_in_ms(TRACE_MS));
	return trace_came(ctl) ? &ctl->peer_trace : NULL;
}

/* Whether krping_recv() would return at once. */
bool krping_ctl_pending(struct krping_session *s)
{
	return !kfifo_is_empty(&s->ctl->inbox);
}

int krping_bad_peer(struct krping_session *s, const char *what)
{
	return krping_error_set(&s->error, -EPROTO, "the %s broke the protocol: expected %s",
				krping_peer_role(s), what);
}

/* The next message, which lasts until the next call. @how holds KRPING_WAIT_* flags. */
struct krping_msg *krping_recv(struct krping_session *s, u8 type, unsigned int how,
			       const char *what)
{
	struct krping_ctl *ctl = s->ctl;
	int err;

	err = krping_wait_as(&s->worker, krping_ctl_pending(s) || krping_ctl_lost(ctl),
			     .what = what, .flags = how);
	if (err)
		return NULL;
	/* A kfifo orders only the writer's side. */
	smp_rmb();
	if (kfifo_out(&ctl->inbox, &ctl->in, 1) && ctl->in.type == type)
		return &ctl->in;
	krping_bad_peer(s, what);
	return NULL;
}

int krping_recv_words(struct krping_session *s, u8 type, u64 *words, size_t n, unsigned int how,
		      const char *what)
{
	struct krping_msg *msg = krping_recv(s, type, how, what);

	if (!msg)
		return krping_error(&s->worker);
	if (!krping_msg_get_words(msg, words, n))
		return krping_bad_peer(s, what);
	return 0;
}

/* Swap @n words, any number, with the peer's test. @mine and @theirs may be the same. */
int krping_exchange(struct krping_session *s, const u64 *mine, u64 *theirs, size_t n,
		    const char *what)
{
	size_t at = 0, part;
	int err;

	do {
		part = min(n - at, KRPING_MSG_WORDS);
		err = krping_send_words(s, KRPING_MSG_TEST, mine + at, part);
		if (!err)
			err = krping_recv_words(s, KRPING_MSG_TEST, theirs + at, part, 0, what);
		at += part;
	} while (!err && at < n);
	return err;
}

/* As krping_sync(), for an end that only waits: any sign of life is enough. */
int krping_await_peer(struct krping_session *s, const char *what)
{
	int err = krping_send_words(s, KRPING_MSG_TEST, NULL, 0);

	if (err)
		return err;
	return krping_recv_words(s, KRPING_MSG_TEST, NULL, 0, KRPING_WAIT_FOREVER, what);
}

/* Both ends must have counted the same number of @things. */
int krping_same_count(struct krping_session *s, u64 count, const char *things)
{
	u64 theirs;
	int err = krping_exchange(s, &count, &theirs, 1, "the peer's count");

	if (err || theirs == count)
		return err;
	return krping_fail(&s->worker, -EIO, "this end counted %llu %s and its peer %llu", count,
			   things, theirs);
}
