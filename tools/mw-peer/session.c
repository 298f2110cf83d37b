// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One client: the handshake, a round for each size, and the verdicts. */
#include <netdb.h>
#include <stdlib.h>
#include <sys/random.h>

#include "krping.h"
#include "tools/mw-peer/peer.h"

static int greet(struct session *s)
{
	u64 words[KRPING_HELLO_WORDS];
	struct krping_msg msg;
	int err;

	if (ctl_recv_words(s, KRPING_MSG_HELLO, words, ARRAY_SIZE(words), now() + s->timeout,
			   "the client's hello"))
		return s->err;
	if (!words[KRPING_HELLO_ROUNDS] || words[KRPING_HELLO_ROUNDS] > KRPING_MAX_LIST)
		return broke_protocol(s, "a hello with numbers in range");
	s->rounds = words[KRPING_HELLO_ROUNDS];
	ctl_pace(s, words[KRPING_HELLO_TIMEOUT]);

	words[KRPING_HELLO_TOKEN] = s->listener->token;
	words[KRPING_HELLO_TIMEOUT] = s->timeout;
	device_limits(&s->dev, words + KRPING_HELLO_LIMITS);
	/* We have no options to add to the client's. */
	krping_msg_put_text(&msg, KRPING_MSG_SETTINGS, "");
	err = ctl_send_words(s, KRPING_MSG_HELLO, words, ARRAY_SIZE(words));
	if (err)
		return err;
	return ctl_send(s, &msg, now() + s->timeout);
}

/* The client chooses the cases and the data, so only the test's name matters here. */
static int agree(struct session *s)
{
	static const char what[] = "the client's settings";
	struct krping_msg *msg = ctl_recv(s, KRPING_MSG_SETTINGS, now() + s->timeout, what);
	char *text = msg ? krping_msg_get_text(msg) : NULL;

	if (!text)
		return broke_protocol(s, what);
	while (text)
		if (!strcmp(strsep(&text, ","), "test=mw"))
			return ctl_send_words(s, KRPING_MSG_READY, NULL, 0);
	return fail(s, -EOPNOTSUPP, "krping-mw-peer serves only test=mw");
}

static int send_verdict(struct session *s, u64 deadline)
{
	struct krping_msg msg;

	krping_msg_put_verdict(&msg, &(struct krping_wire_verdict){ .err = s->err }, s->reason);
	return ctl_send(s, &msg, deadline);
}

static void run_round(struct session *s, struct owner *o, u32 round)
{
	u64 deadline;

	s->served = !agree(s) && !owner_serve(o);
	deadline = now() + s->timeout;
	if (!s->err)
		send_verdict(s, deadline);
	while (s->ctl.passes <= round && !s->err)
		if (!waiting(s, deadline))
			fail(s, -ETIMEDOUT, "timed out waiting for the client's verdict");
}

/* Closing while the client still has something to say or to hear could lose it. */
static void part(struct session *s)
{
	u64 deadline = now() + (s->err ? KRPING_PARTING_MS : s->timeout);
	struct ctl *ctl = &s->ctl;

	while (!ctl->peer_ended || (s32)(ctl->peer_acked - ctl->told) < 0)
		if (!ctl_turn(s, deadline))
			break;
}

static void converse(struct session *s)
{
	struct owner *o = owner_new(s);
	u32 round;

	if (o)
		greet(s);
	else
		fail(s, -ENOMEM, "krping-mw-peer is out of memory");
	for (round = 0; round < s->rounds && !s->err; round++)
		run_round(s, o, round);
	if (s->err)
		send_verdict(s, now() + KRPING_PARTING_MS);
	part(s);
	/* Only now may the links go, or the client would blame the device for their end. */
	if (o)
		owner_free(o);
}

/* Serve the client that @l holds. True if it ran its suite to the end. */
bool session_serve(struct listener *l, u64 timeout)
{
	struct session *s = calloc(1, sizeof(*s));
	char host[NI_MAXHOST] = "a client";
	bool served;
	int err;

	if (!s || getrandom(&l->token, sizeof(l->token), 0) < 0) {
		caller_refuse(&l->client, strerror(errno));
		free(s);
		return false;
	}
	l->token |= 1;
	l->busy = true;
	s->listener = l;
	s->timeout = timeout;
	getnameinfo(rdma_get_peer_addr(l->client.id), sizeof(struct sockaddr_in6), host,
		    sizeof(host), NULL, 0, NI_NUMERICHOST);
	err = device_open(&s->dev, l->client.id);
	if (!err)
		err = ctl_open(s);
	if (err) {
		fail(s, err, "krping-mw-peer cannot set up a connection: %s", strerror(-err));
		caller_refuse(&l->client, s->reason);
	} else {
		converse(s);
	}
	caller_refuse(&l->link, KRPING_GONE);
	ctl_close(s);
	device_close(&s->dev);
	l->token = 0;
	l->busy = false;
	printf("%s: %s\n", host, s->err ? s->reason : "passed");
	served = s->served;
	free(s);
	return served;
}
