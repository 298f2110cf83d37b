// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each kind of test in both roles, as in docs/dev/protocol.md, with as little traffic as passes. */
#include <endian.h>
#include <linux/sizes.h>

#include "hostile.h"
#include "lib/pattern.h"

#define TOKEN		0x686f7374696c65
#define PAYLOAD		64
#define REPLY		16
#define FIGURES		11
#define VERBS_WORDS	17
#define VERBS_SKIPPED	4
#define VERBS_CASE	"life.drain.client.send"

static void say_words(struct trial *t, const char *name, unsigned int flags, u8 type,
		      const u64 *words, size_t n)
{
	struct krping_msg msg;

	krping_msg_put_words(&msg, type, words, n);
	say(t, name, flags | (n ? WORDS : 0), &msg);
}

static void say_text(struct trial *t, const char *name, const char *text)
{
	struct krping_msg msg;

	krping_msg_put_text(&msg, KRPING_MSG_SETTINGS, text);
	say(t, name, HANDSHAKE, &msg);
}

/* The client speaks first, so that the module is always waiting for what we say. */
static void swap(struct trial *t, const char *name, unsigned int flags, const u64 *words, size_t n)
{
	if (!t->client)
		hear(t, KRPING_MSG_TEST);
	say_words(t, name, flags, KRPING_MSG_TEST, words, n);
	if (t->client)
		hear(t, KRPING_MSG_TEST);
}

static void swap_count(struct trial *t, unsigned int flags, u64 count)
{
	swap(t, "count", flags, &count, 1);
}

static void swap_keys(struct trial *t, const char *name)
{
	swap(t, name, 0, (u64[]){ (uintptr_t)t->peer->target, t->peer->mr->rkey }, 2);
}

static void connect_test(struct trial *t)
{
	call(t, &t->peer->test, "test connection", 0);
}

/* A client may have to wait at a barrier. */
static void start(struct trial *t)
{
	swap(t, "start", t->client ? 0 : PATIENT, NULL, 0);
}

static void finish(struct trial *t)
{
	swap(t, "done", PATIENT, NULL, 0);
}

static void swap_figures(struct trial *t)
{
	static const u64 none[FIGURES];

	swap(t, "figures", 0, none, FIGURES);
}

static struct krping_advert advert(struct trial *t)
{
	return (struct krping_advert) {
		htobe64((uintptr_t)t->peer->target), htobe32(t->peer->mr->rkey), htobe32(PAYLOAD)
	};
}

/* A message from the client, and the server's answer. */
static void round_trip(struct trial *t, const char *name, unsigned int flags, const void *data,
		       size_t len)
{
	if (!t->client)
		await_data(t);
	send_data(t, name, flags, data, len);
	if (t->client)
		await_data(t);
}

static void ping(struct trial *t)
{
	struct krping_advert message = advert(t);

	connect_test(t);
	start(t);
	round_trip(t, "source", t->client ? CHECKED : 0, &message, sizeof(message));
	round_trip(t, "sink", t->client ? CHECKED : 0, &message, sizeof(message));
	swap_count(t, CHECKED, 1);
}

static void open_perf(struct trial *t, bool keys)
{
	connect_test(t);
	if (t->iwarp)
		swap_keys(t, "note's keys");
	if (keys)
		swap_keys(t, "keys");
	start(t);
}

static void send_lat(struct trial *t)
{
	open_perf(t, false);
	round_trip(t, "message", 0, t->peer->target, PAYLOAD);
	finish(t);
	swap_count(t, CHECKED, t->client);
	swap_figures(t);
}

static void send_bw(struct trial *t)
{
	open_perf(t, false);
	if (t->client)
		send_data(t, "message", 0, t->peer->target, PAYLOAD);
	finish(t);
	swap_count(t, CHECKED, t->client);
	swap_figures(t);
}

/* As a client we do nothing with the keys, and a server cannot count what we would do. */
static void one_sided(struct trial *t)
{
	open_perf(t, true);
	finish(t);
	swap_count(t, t->client ? 0 : CHECKED, 0);
	swap_figures(t);
}

/* We have no datagram queue pair, and the one that we name drops what is sent to it. */
static void datagrams(struct trial *t)
{
	u64 stream[4] = { t->over ? 0 : t->peer->control.conn.id->qp->qp_num };

	swap(t, "stream", 0, stream, ARRAY_SIZE(stream));
	start(t);
	if (t->kind->endless)
		say_words(t, "done", 0, KRPING_MSG_TEST, NULL, 0);
	finish(t);
	swap_count(t, CHECKED, 0);
	swap_figures(t);
	swap(t, "losses", 0, (u64[]){ 0 }, 1);
}

static void fr(struct trial *t)
{
	connect_test(t);
	start(t);
	finish(t);
	swap_figures(t);
}

static void txn(struct trial *t)
{
	struct {
		u8 payload[PAYLOAD];
		struct krping_advert key;
	} message = { .key = advert(t) };

	connect_test(t);
	start(t);
	round_trip(t, "message", 0, &message, t->client ? sizeof(message) : REPLY);
	finish(t);
	swap_figures(t);
}

static void conn(struct trial *t)
{
	struct link *link = &t->peer->test;

	start(t);
	connect_test(t);
	if (t->iwarp)
		swap(t, "accepted", 0, NULL, 0);
	if (t->client) {
		send_data(t, "message", 0, t->peer->target, PAYLOAD);
		wait_for(t, link->conn.ended);
	} else {
		await_data(t);
	}
	if (!t->over)
		hang_up(t, link);
	swap_count(t, CHECKED, 1);
}

static const char * const requests[KRPING_MW_OPS] = {
	[KRPING_MW_OFFER] = "offer", [KRPING_MW_BEGIN] = "begin", [KRPING_MW_CONNECT] = "link",
	[KRPING_MW_BIND] = "bind", [KRPING_MW_INVALIDATE] = "invalidate", [KRPING_MW_KEY] = "key",
	[KRPING_MW_RECEIVE] = "receive", [KRPING_MW_FILL] = "fill", [KRPING_MW_CHECK] = "check",
	[KRPING_MW_END] = "end",
};

static void mw_client(struct trial *t)
{
	struct krping_mw_request request = { .len = PAYLOAD, .rights = KRPING_MW_READ };

	for (request.op = 0; request.op < KRPING_MW_OPS; request.op++) {
		if (request.op == KRPING_MW_RECEIVE && !t->over)
			send_data(t, "message", PATIENT | REPEATS, t->peer->target,
				  KRPING_MW_SEND_LEN);
		say_words(t, requests[request.op], PATIENT | REPEATS | CHECKED, KRPING_MSG_TEST,
			  (u64 *)&request, KRPING_MW_REQUEST_WORDS);
		if (request.op == KRPING_MW_CONNECT)
			call(t, &t->peer->test, "test connection", PATIENT);
		hear(t, KRPING_MSG_TEST);
	}
}

/* An owner that says yes to everything, and always gives the same key. */
static void mw_server(struct trial *t)
{
	struct krping_mw_request request = {};
	struct krping_msg *msg;

	while (request.op != KRPING_MW_END && (msg = hear(t, KRPING_MSG_TEST)) &&
	       krping_msg_get_words(msg, (u64 *)&request, KRPING_MW_REQUEST_WORDS) &&
	       krping_mw_request_valid(&request)) {
		struct krping_mw_reply reply = {
			.addr = (uintptr_t)t->peer->target, .key = t->peer->mr->rkey
		};

		if (request.op == KRPING_MW_OFFER) {
			reply.addr = BIT(KRPING_MW_FASTREG);
			reply.key = BIT(KRPING_MW_FASTREG);
		} else if (request.op == KRPING_MW_CONNECT) {
			call(t, &t->peer->test, "test connection", PATIENT);
		}
		say_words(t, requests[request.op], PATIENT | REPEATS, KRPING_MSG_TEST,
			  (u64 *)&reply, KRPING_MW_REPLY_WORDS);
	}
}

static void mw(struct trial *t)
{
	(t->client ? mw_client : mw_server)(t);
}

enum { VERBS_BEGIN = 1, VERBS_STEP, VERBS_END };

static void verbs_say(struct trial *t, const char *name, unsigned int flags, u64 kind, u64 word)
{
	u64 words[VERBS_WORDS] = { kind, word, kind == VERBS_BEGIN ? t->links : 0 };

	say_words(t, name, PATIENT | CHECKED | flags, KRPING_MSG_TEST, words, VERBS_WORDS);
}

static void verbs_begin(struct trial *t, const char *name)
{
	u64 id = 0;

	while (*name)
		id = krping_mix(id, *name++);
	if (!t->client)
		hear(t, KRPING_MSG_TEST);
	verbs_say(t, "case", 0, VERBS_BEGIN, id | 1);
	if (t->client)
		hear(t, KRPING_MSG_TEST);
}

static void verbs_step(struct trial *t, const char *name, u64 word)
{
	hear(t, KRPING_MSG_TEST);
	verbs_say(t, name, REPEATS, VERBS_STEP, word);
}

/* We skip each case before its data, so the module may have taken a step more. */
static void verbs_end(struct trial *t)
{
	u64 words[VERBS_WORDS];
	struct krping_msg reason, *msg;

	verbs_say(t, "outcome", 0, VERBS_END, VERBS_SKIPPED);
	krping_msg_put_text(&reason, KRPING_MSG_SETTINGS, "it lacks\x1b[2J the case");
	if (!t->client)
		say(t, "reason", PATIENT | ANY_TEXT, &reason);
	do
		msg = hear(t, KRPING_MSG_TEST);
	while (msg && krping_msg_get_words(msg, words, VERBS_WORDS) && words[0] == VERBS_STEP);
	if (t->client)
		hear(t, KRPING_MSG_SETTINGS);
}

static void verbs(struct trial *t)
{
	swap(t, "terms", CHECKED, (u64[]){ SZ_4K, false, 1, SZ_1M }, 4);
	start(t);
	if (t->client) {
		verbs_begin(t, "a case of a later release");
		verbs_end(t);
		verbs_begin(t, "limit.depth.sq");
		verbs_step(t, "depth", 0);
		verbs_end(t);
	}
	verbs_begin(t, VERBS_CASE);
	verbs_step(t, "meeting", 0);
	call(t, &t->peer->test, "test connection", PATIENT);
	verbs_step(t, "keys", (uintptr_t)t->peer->target);
	verbs_end(t);
	if (!t->client)
		hear(t, KRPING_MSG_TEST);
	verbs_say(t, "end", REPEATS, VERBS_BEGIN, 0);
	if (t->client)
		hear(t, KRPING_MSG_TEST);
}

#define UNSIZED(test)	"test=" test ",count=1,warmup=0"
#define ONCE(test)	UNSIZED(test) ",size=64"

const struct kind kinds[] = {
	{ "ping", ONCE("ping"), ping },
	{ "send_lat", ONCE("send_lat"), send_lat },
	{ "send_bw", ONCE("send_bw"), send_bw },
	{ "write_lat", ONCE("write_lat"), one_sided, CLIENT },
	{ "write_bw", ONCE("write_bw"), one_sided },
	{ "read_lat", ONCE("read_lat"), one_sided, SERVER },
	{ "read_bw", ONCE("read_bw"), one_sided, CLIENT },
	{ "atomic_lat", UNSIZED("atomic_lat"), one_sided, CLIENT, .not_iwarp = true },
	{ "atomic_bw", UNSIZED("atomic_bw"), one_sided, SERVER, .not_iwarp = true },
	{ "ud", ONCE("send_bw") ",ud,rxdepth=4", datagrams, .not_iwarp = true },
	{ "endless ud", "test=send_bw,ud,rxdepth=4,size=1,count=0,reverse", datagrams, CLIENT,
	  .not_iwarp = true, .endless = true },
	{ "fr", ONCE("fr") ",txdepth=2", fr },
	{ "txn", UNSIZED("txn") ",ops=send/64:write/64:reply/16", txn },
	{ "conn", ONCE("conn"), conn },
	{ "mw", "test=mw,case=fastreg.inside.pages.write", mw },
	{ "verbs", "test=verbs,case=" VERBS_CASE, verbs, .skips_as_server = true },
	{}
};

static void say_hello(struct trial *t)
{
	u64 words[KRPING_HELLO_WORDS] = {
		[KRPING_HELLO_TOKEN]	= t->token,
		[KRPING_HELLO_TIMEOUT]	= LONG_TIMEOUT,
		[KRPING_HELLO_ROUNDS]	= 1,
	};

	device_limits(&t->peer->dev, words + KRPING_HELLO_LIMITS);
	say_words(t, "hello", HANDSHAKE | CHECKED, KRPING_MSG_HELLO, words, ARRAY_SIZE(words));
}

static void open_as_client(struct trial *t)
{
	u64 words[KRPING_HELLO_WORDS];
	struct krping_msg *msg;

	say_hello(t);
	msg = hear(t, KRPING_MSG_HELLO);
	if (msg && krping_msg_get_words(msg, words, ARRAY_SIZE(words)))
		t->token = words[KRPING_HELLO_TOKEN];
	hear(t, KRPING_MSG_SETTINGS);
	say_text(t, "settings", t->kind->settings);
	hear(t, KRPING_MSG_READY);
}

static void open_as_server(struct trial *t)
{
	t->token = TOKEN;
	t->peer->listener.token = TOKEN;
	hear(t, KRPING_MSG_HELLO);
	say_hello(t);
	say_text(t, "settings", "");
	hear(t, KRPING_MSG_SETTINGS);
	say_words(t, "ready", HANDSHAKE, KRPING_MSG_READY, NULL, 0);
}

void play(struct trial *t)
{
	struct krping_msg verdict;

	call(t, &t->peer->control, "first connection", HANDSHAKE);
	(t->client ? open_as_client : open_as_server)(t);
	t->kind->script(t);
	hear(t, KRPING_MSG_VERDICT);
	krping_msg_put_verdict(&verdict, &(struct krping_wire_verdict){}, "");
	say(t, "verdict", LAST, &verdict);
	trial_end(t);
}
