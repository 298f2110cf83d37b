// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The misdeeds, and what the module must make of each. Offsets are as in lib/wire.c. */
#include <endian.h>

#include "hostile.h"

#define HEAD		KRPING_MSG_HEAD
#define NASTY		"\x1b[2J\r\n\a\xff\"\\%s%n"
#define NASTY_ESCAPED	"\\\\x1b[2J"	/* as a record has it */

static void set_body_len(struct act *act, size_t len)
{
	__be16 wire = htobe16(len);

	act->len = HEAD + len;
	memcpy(act->bytes + 2, &wire, sizeof(wire));
}

static void withhold(struct act *act, const struct deed *deed)
{
	act->copies = 0;
}

static void repeat(struct act *act, const struct deed *deed)
{
	act->copies = KRPING_CTL_INBOX + 4;
}

static void set_byte(struct act *act, const struct deed *deed)
{
	act->bytes[deed->index] = deed->value;
}

static void set_word(struct act *act, const struct deed *deed)
{
	__be64 word = htobe64(deed->value);

	memcpy(act->bytes + HEAD + deed->index * sizeof(word), &word, sizeof(word));
}

static void set_len(struct act *act, const struct deed *deed)
{
	act->len = deed->value;
}

static void add_len(struct act *act, const struct deed *deed)
{
	act->len += deed->value;
}

static void add_body(struct act *act, const struct deed *deed)
{
	set_body_len(act, act->len - HEAD + deed->value);
}

static void fill_body(struct act *act, const struct deed *deed)
{
	set_body_len(act, deed->value);
	memset(act->bytes + HEAD, 'x', deed->value);
}

static void all_ones(struct act *act, const struct deed *deed)
{
	memset(act->bytes + deed->index, 0xff, act->len - deed->index);
}

static void other_type(struct act *act, const struct deed *deed)
{
	act->bytes[1] = act->bytes[1] == KRPING_MSG_READY ? KRPING_MSG_TEST : KRPING_MSG_READY;
}

static void replace(struct act *act, struct krping_msg *msg)
{
	act->bytes[1] = msg->type;
	memcpy(act->bytes + HEAD, msg->body, msg->len);
	set_body_len(act, msg->len);
}

static void set_text(struct act *act, const struct deed *deed)
{
	struct krping_msg msg;

	krping_msg_put_text(&msg, KRPING_MSG_SETTINGS, deed->text ?: deed->name);
	replace(act, &msg);
}

static void pass(struct act *act, const struct deed *deed)
{
	struct krping_msg msg;

	krping_msg_put_verdict(&msg, &(struct krping_wire_verdict){}, "");
	replace(act, &msg);
}

/* An errno, a status and an event that do not exist, and a reason that fills the message. */
static void nasty_verdict(struct act *act, const struct deed *deed)
{
	struct krping_wire_verdict verdict = { -EIO, false, 0xff, 0xff, ~0U };
	char reason[KRPING_MSG_LEN] = NASTY;
	struct krping_msg msg;

	memset(reason + strlen(NASTY), '\1', sizeof(reason) - sizeof(NASTY));
	krping_msg_put_verdict(&msg, &verdict, reason);
	memset(msg.body, '\n', deed->value);
	replace(act, &msg);
}

static void reject(struct act *act, const struct deed *deed)
{
	act->len = krping_reject_encode(deed->text, act->bytes);
	act->reject = true;
}

#define BYTE(at, to)		.commit = set_byte, .index = (at), .value = (to)
#define WORD(at, to)		.commit = set_word, .index = (at), .value = (to)
#define WITH(how, n)		.commit = (how), .value = (n)
#define ON_MESSAGE(name, ...)	{ name, "EPROTO", .on = MESSAGE, __VA_ARGS__ }
/* No test sees these, so one kind is enough. */
#define FRAMING(name, ...)	ON_MESSAGE(name, .kind = "ping", __VA_ARGS__)
#define HELLO(name, expect, word, to, ...)						\
	{ name, expect, .at = "hello", .sequel = GOES_ON, WORD(word, to), __VA_ARGS__ }
#define LIMIT(name, to, expect, ...)							\
	HELLO(#name " of " #to, expect, KRPING_HELLO_LIMITS + KRPING_LIMIT_##name, to, __VA_ARGS__)
#define SETTINGS(who, what, expect, ...)						\
	{ what, expect, .at = "settings", .role = who, .commit = set_text, __VA_ARGS__ }
#define REQUEST(step, field, to, expect)						\
	{ #field " of " #to, expect, .at = step, .kind = "mw", .role = CLIENT,		\
	  .sequel = GOES_ON, WORD(offsetof(struct krping_mw_request, field) / sizeof(u64), to) }

const struct deed deeds[] = {
	{ "death", "ECONNRESET", .on = CALL | MESSAGE | DATA, .commit = withhold,
	  .sequel = LEAVES },
	{ "silence", "ETIMEDOUT", .on = CALL | MESSAGE | DATA, .commit = withhold,
	  .sequel = FALLS_SILENT, .slow = true },
	{ "nothing but keep-alives", "ETIMEDOUT", .on = CALL | MESSAGE | DATA, .unless = PATIENT,
	  .commit = withhold, .slow = true },
	{ "huge numbers", "EPROTO|EIO|ETIMEDOUT", .on = CHECKED, .unless = DATA,
	  .commit = all_ones, .index = HEAD, .sequel = GOES_ON, .slow = true },
	{ "huge numbers that may be true", "*", .on = WORDS, .unless = CHECKED,
	  .commit = all_ones, .index = HEAD, .sequel = GOES_ON, .slow = true },

	FRAMING("no bytes", WITH(set_len, 0)),
	FRAMING("half a header", WITH(set_len, HEAD / 2)),
	FRAMING("more bytes than the header says", WITH(add_len, 1)),
	FRAMING("a header that says 64 KiB", BYTE(2, 0xff)),
	FRAMING("an unknown version", BYTE(0, KRPING_VERSION + 1)),
	FRAMING("an unknown type", BYTE(1, 0x7f)),
	FRAMING("a false count of messages taken", BYTE(4, 0x7f)),
	FRAMING("a verdict whose errno has no end", WITH(nasty_verdict, 16)),
	/* Not every driver calls this a length error. */
	{ "more bytes than a receive holds", "EPROTO|EIO", .on = MESSAGE, .kind = "ping",
	  WITH(fill_body, ACT_LEN - HEAD) },

	ON_MESSAGE("a word too many", WITH(add_body, sizeof(u64)), .unless = LAST | ANY_TEXT),
	ON_MESSAGE("the longest body", WITH(fill_body, KRPING_MSG_BODY), .unless = ANY_TEXT),
	ON_MESSAGE("a message out of order", .commit = other_type),
	ON_MESSAGE("twelve copies", .commit = repeat, .unless = REPEATS | LAST),
	ON_MESSAGE("an early pass", .commit = pass, .unless = LAST),
	{ "a word too few", "EPROTO", .on = WORDS, WITH(add_body, -sizeof(u64)) },
	{ "control characters in a verdict", "EIO", NASTY_ESCAPED, .on = MESSAGE,
	  WITH(nasty_verdict, 1) },
	{ "a byte too few", "EPROTO|EBADMSG", .on = DATA, .unless = REPEATS, WITH(add_len, -1) },
	{ "too many bytes", "EIO", .on = DATA, .unless = REPEATS, WITH(set_len, ACT_LEN) },

	{ "no answer", "ETIMEDOUT", .at = "first connection", .role = SERVER, .commit = withhold,
	  .slow = true },
	{ "a bare refusal", "ECONNREFUSED", .at = "first connection", .role = SERVER,
	  .commit = reject, .text = "" },
	{ "version 0", "EPROTO", .at = "first connection", BYTE(4, 0) },
	{ "a later version", "OK", .at = "first connection", .role = CLIENT, BYTE(4, 0xff),
	  .sequel = GOES_ON },
	{ "a version that was not offered", "EPROTO", .at = "first connection", .role = SERVER,
	  BYTE(4, 0xff) },
	{ "a guessed token", NULL, "the session has ended", .at = "first connection",
	  .role = CLIENT, BYTE(19, 1) },
	{ "control characters in a refusal", "ECONNREFUSED", NASTY_ESCAPED,
	  .at = "first connection", .role = SERVER, .commit = reject, .text = NASTY },
	{ "a connection out of order", "ECONNRESET", "not the one that comes next",
	  .at = "test connection", .role = CLIENT, BYTE(8, 0xff), .sequel = LEAVES },
	{ "a huge advertisement", "EPROTO", .at = "source", .role = CLIENT, .commit = all_ones },
	{ "a keep-alive of 17 words", "EPROTO", .at = "hello", BYTE(1, KRPING_MSG_ALIVE) },
	{ "a pass, then death", "ECONNRESET", .at = "done", .kind = "endless ud", .commit = pass,
	  .sequel = LEAVES },
	{ "no acknowledgment", "OK", .at = "verdict", .commit = pass, .slow = true, .deaf = true },

	HELLO("no sizes", "EPROTO", KRPING_HELLO_ROUNDS, 0),
	HELLO("65 sizes", "EPROTO", KRPING_HELLO_ROUNDS, 65),
	HELLO("a time-out of 0", "OK", KRPING_HELLO_TIMEOUT, 0),
	HELLO("an endless time-out", "OK", KRPING_HELLO_TIMEOUT, ~0ULL),
	LIMIT(MSG_BYTES, 100, "EPROTO", .kind = "txn"),
	LIMIT(MR_BYTES, 0, "EOPNOTSUPP"),
	LIMIT(DEPTH, 0, "EPROTO"),
	LIMIT(DEPTH, 17, "OK", .kind = "send_bw"),
	LIMIT(CQ_DEPTH, 0, "OK", .kind = "send_bw"),
	LIMIT(SGE, 0, "OK|EINVAL", .kind = "send_bw"),
	LIMIT(READS, 0, "EOPNOTSUPP", .kind = "mw"),
	LIMIT(MTU, 0, "EOPNOTSUPP", .kind = "ud"),

	{ "no NUL", "EPROTO", .at = "settings", WITH(fill_body, 1) },
	{ "not even a NUL", "EPROTO", .at = "settings", WITH(fill_body, 0) },
	{ "control characters in a name", "EOPNOTSUPP", NASTY_ESCAPED, .at = "settings",
	  .commit = set_text, .text = NASTY },
	{ "control characters in a value", "EPROTO", NASTY_ESCAPED, .at = "settings",
	  .commit = set_text, .text = "test=" NASTY },
	SETTINGS(EITHER, "cpu=0", "EPROTO", .says = "not the peer's to choose"),
	SETTINGS(EITHER, "timeout=500h", "EPROTO", .says = "not the peer's to choose"),
	SETTINGS(EITHER, "stop=all", "EPROTO", .says = "not the peer's to choose"),
	SETTINGS(SERVER, "size=1G", "EPROTO", .says = "not the peer's to choose"),
	SETTINGS(CLIENT, "test=none", "EOPNOTSUPP"),
	SETTINGS(CLIENT, "size=2G", "EPROTO"),
	SETTINGS(CLIENT, "size=1..1G", "EPROTO"),
	SETTINGS(CLIENT, "count=18446744073709551616", "EPROTO"),
	SETTINGS(CLIENT, "test=send_bw,txdepth=1048576", "EINVAL"),
	SETTINGS(CLIENT, "test=send_bw,threads=256,qps=1024", "EINVAL"),
	SETTINGS(CLIENT, "test=write_bw,size=1M,validate,txdepth=1000,qps=1024", "ENOMEM"),
	SETTINGS(CLIENT, "test=txn,ops=read/1G", "EINVAL"),
	SETTINGS(CLIENT, "test=conn,size=1M", "EINVAL"),
	SETTINGS(CLIENT, "test=mw,case=none", "EINVAL"),

	REQUEST("offer", op, KRPING_MW_BIND, "EPROTO"),
	REQUEST("begin", kind, KRPING_MW_TYPE2, "EPROTO"),
	REQUEST("bind", op, KRPING_MW_OPS, "EPROTO"),
	REQUEST("bind", op, KRPING_MW_CONNECT, "EPROTO"),
	REQUEST("bind", link, KRPING_MW_LINKS, "EPROTO"),
	REQUEST("bind", window, KRPING_MW_WINDOWS, "EPROTO"),
	REQUEST("bind", rights, 8, "EPROTO"),
	REQUEST("fill", region, KRPING_MW_REGIONS, "EPROTO"),
	REQUEST("check", offset, -1ULL, "EPROTO"),
	REQUEST("check", len, KRPING_MW_REGION_LEN + 1, "EPROTO"),
	/* These get a refusal in their reply, and the session goes on. */
	REQUEST("bind", link, 1, "OK"),
	REQUEST("bind", offset, -1ULL, "OK"),
	REQUEST("bind", len, -1ULL, "OK"),

	{ "a page of 0 bytes", "EPROTO", .at = "terms", .kind = "verbs", WORD(0, 0) },
	{ "an endless queue", "OK", .at = "depth", .kind = "verbs", .role = CLIENT,
	  .sequel = GOES_ON, WORD(1, ~0ULL) },
	{ "an outcome that is none", "EPROTO", .at = "outcome", .kind = "verbs", WORD(1, 5) },
	{}
};
