// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The messages of test=verbs, which keep the two ends in step. See docs/dev/protocol.md. */
#include "core/session/barrier.h"
#include "modes/verbs/verbs.h"

#define LARGEST_PAGE	SZ_256K
/* The part of the memory for runs that a case may take at each end. */
#define BUDGET_SHARE	8

enum kind { BEGIN = 1, STEP, END };

struct message {
	u64 kind;
	u64 words[VERBS_BATCH];
};

enum { BEGIN_CASE, BEGIN_INDEX };
enum { END_OUTCOME, END_SECONDARY, END_WC_STATUS, END_VENDOR_ERR, END_EVENT, END_NO_MEMORY };
enum { TERM_PAGE, TERM_BIG_ENDIAN, TERM_SGE, TERM_BUDGET, TERMS };

/* Errnos differ between architectures, so END carries a place in this list. */
static const int outcomes[] = { 0, -EIO, -EBADMSG, -ETIMEDOUT, -EOPNOTSUPP };

static int tell(struct verbs_trial *t, const struct message *msg)
{
	return krping_send_words(t->s, KRPING_MSG_TEST, (const u64 *)msg,
				 sizeof(*msg) / sizeof(u64));
}

/* The other end has time-outs of its own, and ends its case whatever happens. */
static int hear(struct verbs_trial *t, struct message *msg)
{
	return krping_recv_words(t->s, KRPING_MSG_TEST, (u64 *)msg, sizeof(*msg) / sizeof(u64),
				 KRPING_WAIT_FOREVER, "the next step of the suite");
}

int verbs_agree(struct verbs_trial *t)
{
	struct krping_session *s = t->s;
	const struct ib_device_attr *attr = &s->path.ib->attrs;
	u64 cap = krping_memory_most();
	u64 theirs[TERMS], mine[TERMS] = {
		[TERM_PAGE]		= PAGE_SIZE,
		[TERM_BIG_ENDIAN]	= IS_ENABLED(CONFIG_CPU_BIG_ENDIAN),
		[TERM_SGE]		= s->client ? attr->max_send_sge : attr->max_recv_sge,
		[TERM_BUDGET]		= min_t(u64, cap / BUDGET_SHARE, KRPING_MAX_SIZE),
	};
	const u64 *client = s->client ? mine : theirs, *server = s->client ? theirs : mine;
	int err = krping_exchange(s, mine, theirs, TERMS, "the terms of the suite");

	if (err)
		return err;
	if (theirs[TERM_PAGE] > LARGEST_PAGE || !is_power_of_2(theirs[TERM_PAGE]))
		return krping_bad_peer(s, "a page size");
	t->terms = (struct verbs_terms) {
		.page		= max(mine[TERM_PAGE], theirs[TERM_PAGE]),
		.send_sge	= clamp_t(u64, client[TERM_SGE], 1, KRPING_MAX_SGE),
		.recv_sge	= clamp_t(u64, server[TERM_SGE], 1, KRPING_MAX_SGE),
		.budget		= min(mine[TERM_BUDGET], theirs[TERM_BUDGET]),
		.swapped	= mine[TERM_BIG_ENDIAN] != theirs[TERM_BIG_ENDIAN],
		.iwarp		= rdma_protocol_iwarp(s->path.ib, s->path.port),
	};
	t->terms.read_sge = clamp(s->limits[KRPING_LIMIT_READ_SGE], 1U, t->terms.send_sge);
	return krping_start_barrier(s);
}

/*
 * The client names the next case, or with 0 says that there is none. It waits for the
 * echo, or its messages could pile up at a server that is still tearing the last one down.
 */
int verbs_announce(struct verbs_trial *t, u64 id)
{
	struct message msg = {
		BEGIN, { [BEGIN_CASE] = id, [BEGIN_INDEX] = t->s->path.next_index }
	};
	int err = tell(t, &msg);

	if (!err)
		err = hear(t, &msg);
	if (err)
		return err;
	return msg.kind == BEGIN ? 0 : krping_bad_peer(t->s, "the start of a case");
}

int verbs_await_case(struct verbs_trial *t, u64 *id)
{
	struct message msg;
	int err = hear(t, &msg);

	if (err)
		return err;
	if (msg.kind != BEGIN)
		return krping_bad_peer(t->s, "the name of a case");
	*id = msg.words[BEGIN_CASE];
	/* In a case that failed, one end may have tried a connection more than the other. */
	t->s->path.next_index = msg.words[BEGIN_INDEX];
	return tell(t, &msg);
}

/* Only the server sends its reason: the client writes the case's record. */
static int hear_reason(struct verbs_trial *t, struct krping_cause *cause)
{
	struct seq_buf reason = krping_text(cause->reason, sizeof(cause->reason));
	static const char what[] = "why the case did not pass";
	struct krping_msg *msg;

	if (t->side == VERBS_SERVER) {
		seq_buf_printf(&reason, "the client has ended the case");
		return 0;
	}
	msg = krping_recv(t->s, KRPING_MSG_SETTINGS, KRPING_WAIT_FOREVER, what);
	if (!msg)
		return krping_error(t->w);
	/* Both ends come to a skip, and its reason must not vary with which is the first. */
	if (cause->v.err != -EOPNOTSUPP)
		seq_buf_printf(&reason, "at the server: ");
	krping_text_escape(&reason, (const char *)msg->body, msg->len);
	return 0;
}

static bool is_finding(const struct krping_cause *cause)
{
	return krping_verdict(cause->v.err) == KRPING_FAIL && !cause->v.secondary;
}

/* If both ends have found something, either may be the cause, so tell of both. */
static void add_cause(struct krping_error *verdict, const struct krping_cause *cause)
{
	char *reason = verdict->cause.reason;
	size_t len = strlen(reason);

	if (is_finding(&verdict->cause) && is_finding(cause))
		scnprintf(reason + len, KRPING_LINE_LEN - len, "; and %s", cause->reason);
	else
		krping_error_raise(verdict, cause);
}

/* Take one message within a case. What the other end found goes to @verdict. */
static int take(struct verbs_trial *t, struct krping_error *verdict)
{
	struct krping_cause cause = {};
	struct message msg;
	int err = hear(t, &msg);

	if (err)
		return err;
	if (msg.kind == STEP && !t->peer.waiting) {
		memcpy(t->peer.words, msg.words, sizeof(msg.words));
		t->peer.waiting = true;
		return 0;
	}
	if (msg.kind != END || msg.words[END_OUTCOME] >= ARRAY_SIZE(outcomes))
		return krping_bad_peer(t->s, "a step of the case, or its end");
	cause.v = (struct krping_wire_verdict) {
		.err		= outcomes[msg.words[END_OUTCOME]],
		.secondary	= msg.words[END_SECONDARY] || t->side == VERBS_SERVER,
		.wc_status	= msg.words[END_WC_STATUS],
		.vendor_err	= msg.words[END_VENDOR_ERR],
		.event		= msg.words[END_EVENT],
	};
	if (cause.v.err == -EIO && msg.words[END_NO_MEMORY])
		cause.v.err = -ENOMEM;
	t->peer.ended = true;
	err = cause.v.err ? hear_reason(t, &cause) : 0;
	if (!err)
		add_cause(verdict, &cause);
	return err;
}

struct aside {
	struct verbs_trial *t;
	int (*talk)(struct verbs_trial *t, struct krping_error *verdict);
	struct krping_error *verdict;
};

static int talk_aside(void *arg)
{
	struct aside *a = arg;

	return a->talk(a->t, a->verdict);
}

/*
 * Messages must pass although the case has failed, and nothing that its queues still do
 * may fail the session. So put both aside for the time.
 */
static int aside(struct verbs_trial *t, int (*talk)(struct verbs_trial *, struct krping_error *),
		 struct krping_error *verdict)
{
	struct aside a = { t, talk, verdict };
	LIST_HEAD(sources);
	int err;

	list_splice_init(&t->w->sources, &sources);
	err = krping_uncaught(t->w, talk_aside, &a);
	list_splice(&sources, &t->w->sources);
	return err;
}

/* Take what the other end has said. Returns nonzero once the case has failed at either. */
int verbs_listen(struct verbs_trial *t)
{
	while (verbs_ok(t) && !t->peer.ended && krping_ctl_pending(t->s))
		aside(t, take, t->w->error);
	return krping_error(t->w);
}

static bool met(struct verbs_trial *t)
{
	/* What follows the other end's step may be its next one. */
	if (!t->peer.waiting && !t->peer.ended && krping_ctl_pending(t->s))
		aside(t, take, t->w->error);
	return t->peer.waiting || t->peer.ended;
}

static void rendezvous(struct verbs_trial *t, const u64 *words, size_t n)
{
	struct message msg = { STEP };

	if (n)
		memcpy(msg.words, words, n * sizeof(*words));
	if (!verbs_ok(t) || tell(t, &msg))
		return;
	krping_wait_as(t->w, met(t), .what = "the other end", .flags = KRPING_WAIT_FOREVER);
	if (verbs_ok(t) && !t->peer.waiting)
		krping_bad_peer(t->s, "a step of the case");
	if (verbs_ok(t))
		t->peer.waiting = false;
}

/* Returns when the other end has come this far too. */
void verbs_meet(struct verbs_trial *t)
{
	rendezvous(t, NULL, 0);
}

/* A meeting at which the @n @words are replaced with the other end's. */
void verbs_swap(struct verbs_trial *t, u64 *words, size_t n)
{
	rendezvous(t, words, n);
	memcpy(words, t->peer.words, n * sizeof(*words));
}

/* A meeting at which both ends learn the @word of one. */
u64 verbs_share(struct verbs_trial *t, enum verbs_side from, u64 word)
{
	rendezvous(t, &word, 1);
	return t->side == from ? word : t->peer.words[0];
}

static int tell_verdict(struct verbs_trial *t, struct krping_error *verdict)
{
	struct message msg = { END };
	struct krping_cause cause;
	u64 outcome;
	int err;

	krping_error_get(verdict, &cause);
	for (outcome = ARRAY_SIZE(outcomes) - 1; outcome > 1; outcome--)
		if (outcomes[outcome] == cause.v.err)
			break;
	msg.words[END_OUTCOME] = cause.v.err ? outcome : 0;
	msg.words[END_SECONDARY] = cause.v.secondary;
	msg.words[END_WC_STATUS] = cause.v.wc_status;
	msg.words[END_VENDOR_ERR] = cause.v.vendor_err;
	msg.words[END_EVENT] = cause.v.event;
	msg.words[END_NO_MEMORY] = cause.v.err == -ENOMEM;
	err = tell(t, &msg);
	if (err)
		return err;
	return cause.v.err && t->side == VERBS_SERVER ? krping_send_text(t->s, cause.reason) : 0;
}

/* These two return nonzero if the session has ended. */
int verbs_tell_verdict(struct verbs_trial *t)
{
	int err = krping_error_code(&t->s->error);

	if (err)
		return err;
	return aside(t, tell_verdict, t->w->error);
}

int verbs_hear_verdict(struct verbs_trial *t, struct krping_error *verdict)
{
	int err = krping_error_code(&t->s->error);

	while (!err && !t->peer.ended) {
		t->peer.waiting = false;
		err = aside(t, take, verdict);
	}
	return err;
}
