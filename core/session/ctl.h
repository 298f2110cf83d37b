/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_CTL_H
#define KRPING_CORE_SESSION_CTL_H

#include "core/fabric/mem.h"
#include "core/fabric/tracker.h"
#include "core/session/state.h"

/*
 * The control connection. Its own thread is the only one to touch it, so that
 * keep-alives and the peer's verdict pass whatever the test is doing.
 */
struct krping_ctl {
	struct krping_worker worker;
	struct krping_error error;	/* the connection's own, not the session's */
	struct krping_session *s;
	struct krping_conn *conn;
	struct krping_buf *buf;

	u32 sent, peer_acked;		/* our messages */
	u32 told;			/* value of sent after the last that was no keep-alive */
	u32 taken, acked;		/* the peer's */
	u32 passes;			/* rounds that the peer has passed */
	u32 verdicts;			/* that we have sent */
	bool ack_now;
	bool peer_ended;		/* it has given its last verdict */
	unsigned long heard_at, sent_at, period;
	struct krping_msg scratch;
	bool trace_owed;
	struct krping_snapshot trace;

	/* The server's latest interval, which replaces any that has not gone on yet. */
	spinlock_t interval_lock;
	bool interval_new;
	u64 interval[KRPING_INTERVAL_WORDS];

	/* From and to the session's thread. */
	bool trace_wanted, trace_asked, trace_came;
	struct krping_snapshot peer_trace;
	bool out_full;
	struct krping_msg out;
	u32 delivered;
	DECLARE_KFIFO(inbox, struct krping_msg, KRPING_CTL_INBOX);
	struct krping_msg in;		/* the one that it has taken last */
};

static inline bool krping_ctl_lost(struct krping_ctl *ctl)
{
	return krping_worker_done(&ctl->worker);
}

/* Whether the peer is a module whose greeting has this flag. */
static inline bool krping_peer_has(const struct krping_session *s, u8 feature)
{
	return s->ctl->worker.task && (s->ctl->conn->cm.greeting.features & feature);
}

int krping_ctl_post_recvs(struct krping_session *s, struct krping_conn *conn, void *unused);
int krping_ctl_start(struct krping_session *s, struct krping_conn *conn);
void krping_ctl_pace(struct krping_ctl *ctl, u32 peer_timeout_ms);
void krping_ctl_stop(struct krping_ctl *ctl);
bool krping_ctl_pending(struct krping_session *s);
void krping_ctl_ask_trace(struct krping_session *s);
const struct krping_snapshot *krping_ctl_await_trace(struct krping_session *s);
bool krping_ctl_delivered(struct krping_ctl *ctl);
void krping_ctl_put_interval(struct krping_ctl *ctl, const u64 *words);
bool krping_ctl_get_interval(struct krping_ctl *ctl, u64 *words);

int krping_send_words(struct krping_session *s, u8 type, const u64 *words, size_t n);
int krping_send_text(struct krping_session *s, const char *text);
void krping_send_verdict(struct krping_session *s, const struct krping_cause *cause,
			 unsigned long deadline);
struct krping_msg *krping_recv(struct krping_session *s, u8 type, unsigned int how,
			       const char *what);
int krping_recv_words(struct krping_session *s, u8 type, u64 *words, size_t n, unsigned int how,
		      const char *what);
int krping_exchange(struct krping_session *s, const u64 *mine, u64 *theirs, size_t n,
		    const char *what);
int krping_await_peer(struct krping_session *s, const char *what);
int krping_same_count(struct krping_session *s, u64 count, const char *things);
int krping_bad_peer(struct krping_session *s, const char *what);

/* Returns when the peer has come this far too. */
static inline int krping_sync(struct krping_session *s, const char *what)
{
	return krping_exchange(s, NULL, NULL, 0, what);
}

#endif
