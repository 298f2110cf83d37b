// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The messages of test=explore. See docs/dev/protocol.md. */
#include "lib/explore/plan.h"
#include "modes/explore/explore.h"

#define CHUNK_LEN	1000

/* A BEGIN, its text, a turn and an END may be unread; or three turns, an END and two reasons. */
static_assert(KRPING_CTL_INBOX >= 3 + DIV_ROUND_UP(EXPLORE_TEXT_LEN, CHUNK_LEN));
static_assert(KRPING_CTL_INBOX >= 6);

enum kind { BEGIN = 1, TURN, END };

struct message {
	u64 kind;
	union {
		struct { u64 len, index, pace; } begin;
		struct { u64 action, word, keys[EXPLORE_KEYS]; } turn;
		struct { u64 rule, subject, cause, wc_status, abandoned, starved; } end;
	};
};

static int tell(struct explorer *x, const struct message *msg)
{
	return krping_send_words(x->s, KRPING_MSG_TEST, (const u64 *)msg,
				 sizeof(*msg) / sizeof(u64));
}

/* The other end has time-outs of its own, and ends its program whatever happens. */
static int hear(struct explorer *x, struct message *msg)
{
	return krping_recv_words(x->s, KRPING_MSG_TEST, (u64 *)msg, sizeof(*msg) / sizeof(u64),
				 KRPING_WAIT_FOREVER, "the next step of the program");
}

/* The server is to run @text at x->pace; or, if that is empty, nothing more. */
int explore_announce(struct explorer *x, const char *text)
{
	struct message msg = { BEGIN };
	char *chunk = (char *)x->spare_sges;
	size_t len = strlen(text), at;
	int err;

	static_assert(sizeof(x->spare_sges) > CHUNK_LEN);
	msg.begin.len = len;
	msg.begin.index = x->s->path.next_index;
	msg.begin.pace = x->pace;
	err = tell(x, &msg);
	for (at = 0; !err && at < len; at += CHUNK_LEN) {
		strscpy(chunk, text + at, CHUNK_LEN + 1);
		err = krping_send_text(x->s, chunk);
	}
	return err;
}

static int hear_text(struct explorer *x, size_t len)
{
	static const char what[] = "the text of a program";
	struct krping_msg *msg;
	const char *chunk;
	size_t at;

	*x->text = '\0';
	for (at = 0; at < len; at += strlen(chunk)) {
		msg = krping_recv(x->s, KRPING_MSG_SETTINGS, 0, what);
		if (!msg)
			return krping_error(x->w);
		chunk = krping_msg_get_text(msg);
		if (!chunk || !*chunk || strscpy(x->text + at, chunk, len - at + 1) < 0)
			return krping_bad_peer(x->s, what);
	}
	return 0;
}

/* Returns 0 with the next program planned, or with x->program empty if there is none. */
int explore_await_program(struct explorer *x)
{
	char buf[EXPLORE_REASON_LEN];
	struct seq_buf why = krping_text(buf, sizeof(buf));
	struct message msg;
	int err = hear(x, &msg);

	x->program.nr = 0;
	if (err)
		return err;
	if (msg.kind != BEGIN || msg.begin.len >= EXPLORE_TEXT_LEN ||
	    msg.begin.pace >= EXPLORE_PACES)
		return krping_bad_peer(x->s, "the start of a program");
	/* In a program that failed, one end may have tried a connection more than the other. */
	x->s->path.next_index = msg.begin.index;
	x->pace = msg.begin.pace;
	err = hear_text(x, msg.begin.len);
	if (err || !msg.begin.len)
		return err;
	if (explore_parse(&x->program, x->text, &why)) {
		if (explore_plan(x->m, &x->program))
			return 0;
		explore_explain_refusal(x->m, &why);
	}
	return krping_fail(x->w, -EPROTO, "the client sent a bad program: %s", buf);
}

static int take_end(struct explorer *x, const struct message *msg)
{
	struct explore_objects *o = &x->o;

	if (msg->end.rule >= EXPLORE_RULES || msg->end.subject >= EXPLORE_SUBJECTS ||
	    msg->end.cause >= EXPLORE_CAUSES)
		return krping_bad_peer(x->s, "the name of a failure");
	o->peer_finding.name = (struct explore_name) {
		msg->end.rule, msg->end.subject, msg->end.cause
	};
	o->peer_finding.wc_status = (u8)msg->end.wc_status;
	o->peer_abandoned = msg->end.abandoned;
	o->peer_starved = msg->end.starved;
	o->peer_ended = true;
	return 0;
}

static int take(struct explorer *x)
{
	struct message msg;
	int err = hear(x, &msg), i;

	if (err)
		return err;
	if (msg.kind == END)
		return take_end(x, &msg);
	if (msg.kind != TURN)
		return krping_bad_peer(x->s, "a turn in the program, or its end");
	x->o.has_turn = true;
	x->o.turn = msg.turn.action;
	x->o.peer_word = msg.turn.word;
	for (i = 0; i < EXPLORE_KEYS; i++)
		x->m->keys[!x->m->end][i + 1].value = msg.turn.keys[i];
	return 0;
}

static bool has_failed(const struct explorer *x)
{
	return x->m->finding.name.rule || x->m->abandoned || krping_error(x->w);
}

/* Take what the other end has said. Returns whether the program is over at either. */
bool explore_stopped(struct explorer *x)
{
	if (!has_failed(x) && !x->o.peer_ended && !x->o.has_turn && krping_ctl_pending(x->s))
		take(x);
	return has_failed(x) || (x->o.peer_ended && !x->o.has_turn);
}

/*
 * This end has come to @action. The other learns @word, and this end's keys. A wait for the other
 * follows, so few turns are ever unread, as long as none goes to an end that has stopped.
 */
void explore_pass_turn(struct explorer *x, u32 action, u32 word)
{
	struct message msg = { TURN };
	int i;

	msg.turn.action = action;
	msg.turn.word = word;
	for (i = 0; i < EXPLORE_KEYS; i++)
		msg.turn.keys[i] = x->m->keys[x->m->end][i + 1].value;
	if (!has_failed(x) && !x->o.peer_ended)
		tell(x, &msg);
}

/* Until the other end has come to @action. Returns its word. */
u32 explore_await_turn(struct explorer *x, u32 action)
{
	krping_wait_as(x->w, explore_stopped(x) || x->o.has_turn, .what = "the other end",
		       .flags = KRPING_WAIT_FOREVER);
	if (x->o.has_turn && x->o.turn != action)
		krping_bad_peer(x->s, "its turn at the same action");
	x->o.has_turn = false;
	return x->o.peer_word;
}

/* Only the server sends its reason: the client writes the records. */
static int hear_reason(struct explorer *x)
{
	struct explore_finding *finding = &x->o.peer_finding;
	struct seq_buf reason = krping_text(finding->reason, sizeof(finding->reason));
	struct krping_msg *msg;

	if (!finding->name.rule && !x->o.peer_starved)
		return 0;
	msg = krping_recv(x->s, KRPING_MSG_SETTINGS, KRPING_WAIT_FOREVER, "why the program failed");
	if (!msg)
		return krping_error(x->w);
	krping_text_escape(&reason, (const char *)msg->body, msg->len);
	return 0;
}

/* Both ends keep their connections until this returns, or the other would blame their end. */
int explore_swap_findings(struct explorer *x, bool starved)
{
	const struct explore_finding *finding = &x->m->finding;
	struct message msg = { END };
	int err;

	msg.end.rule = finding->name.rule;
	msg.end.subject = finding->name.subject;
	msg.end.cause = finding->name.cause;
	msg.end.wc_status = finding->wc_status;
	msg.end.abandoned = x->m->abandoned;
	msg.end.starved = starved;
	err = tell(x, &msg);
	if (!err && !x->s->client && (finding->name.rule || starved))
		err = krping_send_text(x->s, finding->reason);
	while (!err && !x->o.peer_ended) {
		err = krping_wait_as(x->w, krping_ctl_pending(x->s) || krping_ctl_lost(x->s->ctl) ||
				     krping_requested(x->s),
				     .what = "the other end", .flags = KRPING_WAIT_FOREVER);
		/* The client may be waiting for a connection, and deaf until that is refused. */
		if (krping_requested(x->s))
			krping_refuse_requests(x->s, x->w, "the program is over");
		else if (!err)
			err = take(x);
	}
	return err || !x->s->client ? err : hear_reason(x);
}
