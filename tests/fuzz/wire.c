// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The input is what a peer sends: as the CM's private data, and as a control message. */
#include "fuzz.h"
#include "krping.h"
#include "lib/errname.h"
#include "lib/record.h"
#include "lib/window.h"
#include "lib/wire.h"

static void as_private_data(const u8 *data, size_t size)
{
	char buf[KRPING_LINE_LEN];
	struct seq_buf reason = krping_text(buf, sizeof(buf));
	struct krping_greeting greeting;
	u8 again[KRPING_GREETING_LEN];
	bool ours = krping_greeting_decode(&greeting, data, size);

	MUST(ours == (size >= KRPING_GREETING_LEN && !memcmp(data, "KRPI", 4)));
	MUST(ours == krping_reject_decode(&reason, data, size));
	MUST(is_plain(&reason));
	if (!ours)
		return;
	/* All but the two reserved bytes. */
	krping_greeting_encode(&greeting, again);
	MUST(!memcmp(again, data, 6) && !memcmp(again + 8, data + 8, sizeof(again) - 8));
}

/* An owner indexes its tables with a valid request's numbers, and checks its range. */
static void as_request(const u64 *words)
{
	static u8 region[KRPING_MW_REGION_LEN];
	struct krping_mw_request request;
	struct krping_mw_reply reply = {};

	memcpy(&request, words, sizeof(request));
	if (!krping_mw_request_valid(&request))
		return;
	MUST(request.op < KRPING_MW_OPS && request.kind < KRPING_MW_KINDS);
	MUST(request.link < KRPING_MW_LINKS && request.window < KRPING_MW_WINDOWS &&
	     request.region < KRPING_MW_REGIONS);
	if (request.op != KRPING_MW_CHECK)
		return;
	krping_mw_fill(region, &request);
	krping_mw_check(region, &request, &reply);
	MUST(reply.wrong == (request.flag ? request.len : 0));
}

static void as_words(const struct krping_msg *msg)
{
	size_t n = msg->len / sizeof(u64);
	u64 words[KRPING_MSG_WORDS];
	struct krping_msg again;

	MUST(!n || !krping_msg_get_words(msg, words, n - 1));
	MUST(krping_msg_get_words(msg, words, n) == !(msg->len % sizeof(u64)));
	if (msg->len % sizeof(u64))
		return;
	krping_msg_put_words(&again, msg->type, words, n);
	MUST(again.len == msg->len && !memcmp(again.body, msg->body, msg->len));
	if (n == KRPING_MW_REQUEST_WORDS)
		as_request(words);
}

static void as_text(struct krping_msg *msg)
{
	const char *text = krping_msg_get_text(msg);
	struct krping_msg again;

	if (!text)
		return;
	krping_msg_put_text(&again, msg->type, text);
	MUST(again.len == msg->len && !memcmp(again.body, msg->body, msg->len));
}

/* A peer's reason cannot add a line or a field, or make a skip look like a failure. */
static void as_record(int err, const char *reason)
{
	struct krping_record record = { .test = "ping", .err = err, .reason = reason };
	static char buf[KRPING_RECORD_LEN];
	struct seq_buf out = krping_text(buf, sizeof(buf));
	const char *at;

	krping_record_line(&record, &out);
	MUST(is_plain(&out) && !strcasestr(buf, " error") && !strcasestr(buf, " failed"));
	out = krping_text(buf, sizeof(buf));
	krping_record_json(&record, &out);
	MUST(is_plain(&out));
	at = strstr(buf, "\"reason\":\"");
	MUST(!at == !err);
	if (!at)
		return;
	for (at += strlen("\"reason\":\""); *reason; reason++, at++) {
		MUST(*at != '"');
		at += *at == '\\';
		MUST(*at == *reason);
	}
	MUST(!strcmp(at, "\"}"));
}

static void as_verdict(const struct krping_msg *msg)
{
	char buf[KRPING_LINE_LEN], buf_again[KRPING_LINE_LEN];
	struct seq_buf reason = krping_text(buf, sizeof(buf));
	struct seq_buf reason_again = krping_text(buf_again, sizeof(buf_again));
	struct krping_wire_verdict verdict = {}, verdict_again = {};
	struct krping_msg again;

	if (!krping_msg_get_verdict(msg, &verdict, &reason))
		return;
	/* Only an empty name is a pass, and no other errno than ours reaches a writer. */
	MUST(msg->body[0] ? !!krping_errname(verdict.err) : !verdict.err);
	MUST(is_plain(&reason));
	krping_msg_put_verdict(&again, &verdict, buf);
	MUST(krping_msg_get_verdict(&again, &verdict_again, &reason_again));
	MUST(!memcmp(&verdict, &verdict_again, sizeof(verdict)) && !strcmp(buf, buf_again));
	as_record(verdict.err, buf);
}

static void as_message(const u8 *data, size_t size)
{
	u8 again[KRPING_MSG_LEN];
	struct krping_msg msg;

	if (!krping_msg_decode(&msg, data, size))
		return;
	MUST(msg.type >= KRPING_MSG_ALIVE && msg.type <= KRPING_MSG_INTERVAL);
	MUST(krping_msg_encode(&msg, again) == size && !memcmp(again, data, size));
	as_words(&msg);
	as_text(&msg);
	as_verdict(&msg);
}

/* Few mutations keep a header's length right, so also try the input as a body. */
static void as_body(const u8 *data, size_t size)
{
	const u8 head[KRPING_MSG_HEAD] = { KRPING_VERSION, KRPING_MSG_TEST, size >> 8, size };
	size_t len = sizeof(head) + size;
	u8 *bytes = malloc(len);

	memcpy(bytes, head, sizeof(head));
	memcpy(bytes + sizeof(head), data, size);
	as_message(bytes, len);
	free(bytes);
}

void fuzz(const u8 *data, size_t size)
{
	as_private_data(data, size);
	as_message(data, size);
	as_body(data, size);
}
