// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One end of one client's run. After a handshake it runs a round for each size, depth and rate:
 * settings, the test on connections of its own, both verdicts, the record.
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "core/session/connect.h"
#include "core/session/evidence.h"
#include "core/session/limits.h"
#include "core/session/report.h"
#include "core/session/session.h"
#include "core/session/settings.h"
#include "core/session/verdict.h"
#include "core/task/klog.h"
#include "core/task/resource.h"
#include "core/task/wait.h"

/* Messages being built, which are too large for the stack. */
struct scratch {
	struct krping_opts asked;
	char text[KRPING_MSG_BODY];
	struct krping_cause cause;
	struct krping_klog log;
};

struct session {
	struct krping_session s;
	struct scratch scratch;
	struct krping_ctl ctl;
};

static struct scratch *scratch(struct krping_session *s)
{
	return &container_of(s, struct session, s)->scratch;
}

static struct seq_buf scratch_text(struct krping_session *s)
{
	return krping_text(scratch(s)->text, sizeof(scratch(s)->text));
}

/* @request is the connection that a client has asked for, or NULL to be the client. */
struct krping_session *krping_session_new(struct krping_run *run, struct krping_conn *request)
{
	struct session *all = kvzalloc(sizeof(*all), GFP_KERNEL | __GFP_NOWARN);
	struct krping_session *s;

	if (!all)
		return NULL;
	s = &all->s;
	s->counters = alloc_percpu_gfp(struct krping_counters, GFP_KERNEL | __GFP_NOWARN);
	if (!s->counters) {
		kvfree(all);
		return NULL;
	}
	krping_error_init(&s->error);
	krping_worker_init(&s->worker, &s->error, run->opts.timeout);
	krping_traces_init(&s->traces, &s->worker);
	s->worker.progress = &s->progress;
	s->progress.peer_moved_at = jiffies;
	s->run = run;
	s->ctl = &all->ctl;
	s->client = !request;
	s->worker.server = request;
	s->mode = run->mode;
	s->opts = run->opts;
	s->rounds = s->client ? krping_rounds(&run->opts) : 1;
	krping_set_size(&s->opts, s->client ? run->opts.size.v[0] : 0);
	INIT_LIST_HEAD(&s->path.requests);
	if (request) {
		s->old_peer = !request->cm.greeted;
		s->path.token = get_random_u64() | 1;
		list_add(&request->node, &s->path.requests);
	}
	return s;
}

void krping_session_free(struct krping_session *s)
{
	free_percpu(s->counters);
	kvfree(container_of(s, struct session, s));
}

static int send_options(struct krping_session *s, const struct krping_opts *opts,
			enum krping_opt_group group)
{
	struct seq_buf text = scratch_text(s);

	krping_opts_format(opts, group, &text);
	return krping_send_text(s, text.buffer);
}

/* Apply the peer's options to this end's own command, into scratch(s)->asked. */
static int recv_options(struct krping_session *s, enum krping_opt_group group, const char *what)
{
	struct krping_msg *msg = krping_recv(s, KRPING_MSG_SETTINGS, 0, what);
	struct seq_buf why = scratch_text(s);
	char *text;
	int err;

	if (!msg)
		return krping_error(&s->worker);
	text = krping_msg_get_text(msg);
	if (!text)
		return krping_bad_peer(s, what);
	scratch(s)->asked = s->run->opts;
	err = krping_opts_parse_peer(&scratch(s)->asked, group, text, &why);
	if (err == -ENOENT)
		return krping_fail(&s->worker, -EOPNOTSUPP,
				   "the %s asks for what this release lacks: %s",
				   krping_peer_role(s), why.buffer);
	if (err)
		return krping_fail(&s->worker, -EPROTO, "the %s sent a bad setting: %s",
				   krping_peer_role(s), why.buffer);
	return 0;
}

/* A link between two switches may have a smaller MTU than both ports. iWARP has no path record. */
static void heed_path_mtu(struct krping_session *s)
{
	const struct sa_path_rec *rec = s->ctl->conn->id->route.path_rec;
	int mtu = rec ? ib_mtu_enum_to_int(rec->mtu) : -1;

	if (mtu > 0)
		s->limits[KRPING_LIMIT_MTU] = min_t(u32, s->limits[KRPING_LIMIT_MTU], mtu);
}

static int send_hello(struct krping_session *s)
{
	u64 words[KRPING_HELLO_WORDS] = {
		[KRPING_HELLO_TOKEN]	= s->path.token,
		[KRPING_HELLO_TIMEOUT]	= s->opts.timeout,
		[KRPING_HELLO_ROUNDS]	= s->rounds,
	};
	int i;

	heed_path_mtu(s);
	for (i = 0; i < KRPING_LIMITS; i++)
		words[KRPING_HELLO_LIMITS + i] = s->limits[i];
	return krping_send_words(s, KRPING_MSG_HELLO, words, ARRAY_SIZE(words));
}

/* What the control connection itself needs. The tests subtract from these. */
static bool limits_credible(const u64 *limits)
{
	return limits[KRPING_LIMIT_DEPTH] > KRPING_MSG_RING &&
	       limits[KRPING_LIMIT_MSG_BYTES] >= KRPING_MSG_LEN;
}

static int recv_hello(struct krping_session *s)
{
	u64 words[KRPING_HELLO_WORDS], rounds;
	int err, i;

	err = krping_recv_words(s, KRPING_MSG_HELLO, words, ARRAY_SIZE(words), KRPING_WAIT_FIXED,
				"the peer's hello");
	if (err)
		return err;
	rounds = words[KRPING_HELLO_ROUNDS];
	if (!rounds || rounds > KRPING_MAX_LIST || !limits_credible(words + KRPING_HELLO_LIMITS))
		return krping_bad_peer(s, "a hello with numbers in range");
	if (s->client)
		s->path.token = words[KRPING_HELLO_TOKEN];
	else
		WRITE_ONCE(s->rounds, rounds);
	for (i = 0; i < KRPING_LIMITS; i++)
		s->limits[i] = min_t(u64, s->limits[i], words[KRPING_HELLO_LIMITS + i]);
	krping_ctl_pace(s->ctl, min_t(u64, words[KRPING_HELLO_TIMEOUT], s->opts.timeout));
	return 0;
}

static int needs_our_peer(struct krping_session *s)
{
	if (s->mode->old_peer)
		return 0;
	return krping_fail(&s->worker, -EOPNOTSUPP, "the %s is rping or an old krping, %s",
			   krping_peer_role(s), "which can only ping");
}

static int open_client(struct krping_session *s)
{
	struct krping_conn *conn = krping_connect_first(s);
	int err;

	if (!conn)
		return krping_error(&s->worker);
	scratch(s)->asked = s->run->opts;
	if (!conn->cm.greeted) {
		s->old_peer = true;
		s->path.first = conn;
		return needs_our_peer(s);
	}
	if (conn->cm.greeting.version != KRPING_VERSION)
		return krping_bad_peer(s, "a protocol version that we offered");
	err = krping_ctl_start(s, conn);
	if (!err)
		err = send_hello(s);
	if (!err)
		err = recv_hello(s);
	if (err)
		return err;
	return recv_options(s, KRPING_OPTS_EITHER, "the server's options");
}

static int open_server(struct krping_session *s)
{
	struct krping_conn *conn;
	int err;

	/* Only this thread takes requests off the list. */
	conn = list_first_entry(&s->path.requests, struct krping_conn, node);
	err = krping_use_device(s, conn->id);
	if (err)
		return err;
	if (s->old_peer) {
		/* Its options may be meant for other clients. */
		scratch(s)->asked = s->opts;
		krping_opts_drop(&scratch(s)->asked, s->mode->options);
		return needs_our_peer(s);
	}
	/* A later release offers a higher version, and falls back to ours. */
	if (!conn->cm.greeting.version)
		return krping_bad_peer(s, "a protocol version");
	conn = krping_connect_first(s);
	if (!conn)
		return krping_error(&s->worker);
	err = krping_ctl_start(s, conn);
	if (!err)
		err = recv_hello(s);
	if (!err)
		err = send_hello(s);
	if (err)
		return err;
	return send_options(s, &s->run->opts, KRPING_OPTS_EITHER);
}

/* What is sent to a group reaches hosts that have no part in the test. */
static int check_group(struct krping_session *s)
{
	const char *group = s->opts.mcast, *own = s->run->opts.mcast;

	if (!*group || !strcmp(group, own) || krping_ip_same(group, own))
		return 0;
	return krping_fail(&s->worker, -ECONNREFUSED,
			   "a server joins only the group that its own command names; give it mcast=%s",
			   group);
}

static int agree_as_server(struct krping_session *s)
{
	struct krping_opts *asked = &scratch(s)->asked;
	const struct krping_mode *mode;
	struct seq_buf why;
	int err = recv_options(s, KRPING_OPTS_SETTINGS, "the client's settings");

	if (err)
		return err;
	why = scratch_text(s);
	mode = krping_mode_find(asked->test, &why);
	if (!mode)
		return krping_fail(&s->worker, -EOPNOTSUPP, "this release lacks %s", why.buffer);
	if (krping_rounds(asked) > 1)
		return krping_bad_peer(s, "one size, depth and rate in a round");
	s->mode = mode;
	err = krping_session_tune(s, asked, 0);
	if (!err)
		err = check_group(s);
	if (err)
		return err;
	return krping_send_words(s, KRPING_MSG_READY, NULL, 0);
}

static int agree(struct krping_session *s, u32 round)
{
	int err;

	if (s->old_peer)
		return krping_session_tune(s, &scratch(s)->asked, round);
	if (!s->client)
		return agree_as_server(s);
	err = krping_session_tune(s, &scratch(s)->asked, round);
	if (!err)
		err = send_options(s, &s->opts, KRPING_OPTS_SETTINGS);
	if (err)
		return err;
	return krping_recv_words(s, KRPING_MSG_READY, NULL, 0, 0,
				 "the server to take the settings");
}

static void send_verdict(struct krping_session *s, unsigned long deadline)
{
	krping_error_get(&s->error, &scratch(s)->cause);
	krping_send_verdict(s, &scratch(s)->cause, deadline);
}

static bool heard_the_last(struct krping_ctl *ctl)
{
	return READ_ONCE(ctl->peer_ended) || krping_ctl_lost(ctl);
}

/*
 * Tell the peer of a failure. If ours is secondary, the peer may know the cause. Returns the
 * peer's trace, or NULL.
 */
static const struct krping_snapshot *share_failure(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	struct krping_error *error = &s->error;
	bool failed;

	krping_await_cause(w);
	failed = krping_verdict(krping_error(w)) == KRPING_FAIL;
	if (failed)
		krping_ctl_ask_trace(s);
	send_verdict(s, krping_in_ms(KRPING_PARTING_MS));
	krping_wait_until(w, !krping_error_is_secondary(error) || heard_the_last(s->ctl),
			  KRPING_WAIT_ALWAYS, jiffies + w->timeout);
	return failed ? krping_ctl_await_trace(s) : NULL;
}

/* An end passes only if its peer did. The test's connections are still up. */
static void share_pass(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;

	if (!krping_error(w)) {
		/* The peer closes them as soon as it has both verdicts. */
		krping_conns_may_close(w);
		send_verdict(s, jiffies + w->timeout);
		krping_recv(s, KRPING_MSG_VERDICT, 0, "the peer's verdict");
	}
}

/* Fix the round's verdict, which nothing changes afterwards, and write its record. */
static int conclude(struct krping_session *s)
{
	struct krping_cause *cause = &scratch(s)->cause;
	const struct krping_snapshot *peers = NULL;
	bool talking = s->ctl->worker.task;

	if (talking)
		share_pass(s);
	if (talking && krping_error(&s->worker))
		peers = share_failure(s);
	krping_error_get(&s->error, cause);
	/* The peer is alive and knows no cause either, so it was the device. */
	if (talking && cause->v.secondary)
		cause->v.err = -EIO;
	krping_session_report(s, cause, peers);
	return cause->v.err;
}

static void run_test(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	int err;

	krping_dbg("%s: %s starts at size %u", s->path.dev.name, s->mode->name,
		   krping_size(&s->opts));
	w->turns_lost = 0;
	krping_evidence_restart(s);
	krping_set_wait_policy(w, krping_policy_or(&s->opts, KRPING_PROMPT));
	err = s->client ? s->mode->client(s) : s->mode->server(s);
	krping_set_wait_policy(w, KRPING_SLEEPING);
	/* Every failure has been put into words by now; but never pass one that was not. */
	if (err && !krping_error(w))
		krping_fail(w, -EIO, "the test ended with %pe", ERR_PTR(err));
	/* A suite has looked for itself, after each case. */
	if (!s->mode->watches)
		krping_klog_check(&scratch(s)->log, w->error);
	krping_limits_judge(s);
}

static void run_rounds(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	int err = s->client ? open_client(s) : open_server(s);
	u32 round;

	krping_klog_start(&scratch(s)->log);
	for (round = 0;; round++) {
		struct krping_scope scope = krping_scope(w);

		memset(&s->stats, 0, sizeof(s->stats));
		memset(&s->detail, 0, sizeof(s->detail));
		if (!err && !agree(s, round))
			run_test(s);
		if (conclude(s) || round + 1 == s->rounds)
			return;
		krping_release(w, scope);
	}
}

static bool all_is_said(struct krping_ctl *ctl)
{
	return krping_ctl_lost(ctl) || (READ_ONCE(ctl->peer_ended) && krping_ctl_delivered(ctl));
}

/* Closing while the peer still has something to say or to hear could lose it. */
static void part(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	struct krping_ctl *ctl = s->ctl;

	krping_wait_until(w, all_is_said(ctl), 0, jiffies + w->timeout);
	/* A stop or a failure ends that wait, even one that comes after a pass. */
	if (krping_error(w))
		krping_wait_until(w, all_is_said(ctl), KRPING_WAIT_ALWAYS,
				  krping_in_ms(KRPING_PARTING_MS));
	krping_ctl_stop(ctl);
}

/* Whether this end has no control connection to give its verdict on, by no doing of the peer's. */
static bool is_mute(struct krping_ctl *ctl)
{
	return !ctl->worker.task ||
	       (krping_ctl_lost(ctl) && !krping_error_is_secondary(&ctl->error));
}

void krping_session_main(struct krping_worker *w)
{
	struct krping_session *s = container_of(w, struct krping_session, worker);
	const struct krping_cause *cause = &scratch(s)->cause;

	run_rounds(s);
	if (is_mute(s->ctl))
		krping_run_pass_on(s);
	krping_run_decided(s, cause);
	krping_refuse_requests(s, w, cause->reason);
	if (s->ctl->worker.task)
		part(s);
	krping_release_all(w);
	krping_run_ended(s);
}
