// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Releases must interoperate: the literal bytes here change only with the version. */
#include "lib/errname.h"
#include "lib/wire.h"
#include "unit.h"

static const u8 greeting_bytes[] = {
	'K', 'R', 'P', 'I', 1, 0, 0, 0, 0x01, 0x02, 0x03, 0x04,
	0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18,
};

/* Checks that @msg encodes as @bytes, and returns what they decode to. */
static struct krping_msg *golden(const struct krping_msg *msg, const void *bytes, size_t len)
{
	struct krping_msg *back = scratch(sizeof(*back));
	u8 *buf = scratch(len);

	CHECK_INT(krping_msg_encode(msg, buf), len);
	CHECK_MEM(buf, bytes, len);
	CHECK(krping_msg_decode(back, buf, len));
	CHECK_INT(back->type, msg->type);
	CHECK_INT(back->acked, msg->acked);
	return back;
}

TEST(wire_golden_numbers)
{
	static const int in_order[] = {
		KRPING_LIMIT_MSG_BYTES, KRPING_LIMIT_MR_BYTES, KRPING_LIMIT_DEPTH,
		KRPING_LIMIT_CQ_DEPTH, KRPING_LIMIT_SRQ_DEPTH, KRPING_LIMIT_SGE,
		KRPING_LIMIT_READ_SGE, KRPING_LIMIT_READS, KRPING_LIMIT_MTU, KRPING_LIMIT_ATOMICS,
		KRPING_LIMIT_IMM, KRPING_LIMIT_UD, KRPING_LIMIT_MCAST, KRPING_LIMIT_READ_INV,
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(in_order); i++)
		CHECK_INT(in_order[i], i);
	CHECK_INT(KRPING_HELLO_TOKEN, 0);
	CHECK_INT(KRPING_HELLO_TIMEOUT, 1);
	CHECK_INT(KRPING_HELLO_ROUNDS, 2);
	CHECK_INT(KRPING_HELLO_LIMITS, 3);
	CHECK_INT(KRPING_HELLO_WORDS, 17);
	CHECK_INT(KRPING_MSG_ALIVE, 1);
	CHECK_INT(KRPING_MSG_HELLO, 2);
	CHECK_INT(KRPING_MSG_READY, 4);
	CHECK_INT(KRPING_MSG_LEN, 1024);
	CHECK_INT(KRPING_MSG_RING, 16);
	CHECK_INT(KRPING_MSG_WINDOW, 8);
}

TEST(wire_golden_advertisement)
{
	struct krping_advert advert;

	CHECK_INT(sizeof(advert), 16);
	memcpy(&advert, "addr____rkeylen_", 16);
	CHECK_MEM(&advert.addr, "addr____", 8);
	CHECK_MEM(&advert.rkey, "rkey", 4);
	CHECK_MEM(&advert.len, "len_", 4);
}

TEST(wire_golden_greeting)
{
	struct krping_greeting greeting = { 1, 0x01020304, 0x1112131415161718 }, back;
	u8 *buf = scratch(20), padded[56] = {};

	krping_greeting_encode(&greeting, buf);
	CHECK_MEM(buf, greeting_bytes, 20);
	memcpy(padded, greeting_bytes, 20);
	CHECK(krping_greeting_decode(&back, padded, sizeof(padded)));
	CHECK_INT(back.version, 1);
	CHECK_INT(back.index, 0x01020304);
	CHECK_INT(back.token, 0x1112131415161718);
	CHECK_INT(back.map_order, 0);

	greeting.map_order = 18;
	krping_greeting_encode(&greeting, buf);
	CHECK_INT(buf[5], 18);
	CHECK(krping_greeting_decode(&back, buf, 20));
	CHECK_INT(back.map_order, 18);
}

TEST(wire_golden_reject)
{
	static const u8 bytes[148] = { 'K', 'R', 'P', 'I', 1, [20] = 'n', 'o', '\n' };
	struct seq_buf *reason = new_text(200);
	u8 *buf = scratch(148);

	CHECK_INT(krping_reject_encode("no\n", buf), 23);
	CHECK_MEM(buf, bytes, 23);
	CHECK(krping_reject_decode(reason, bytes, sizeof(bytes)));
	CHECK_STR(reason->buffer, "no\\x0a");
}

TEST(wire_golden_words)
{
	static const u8 bytes[] = {
		1, 5, 0, 16, 0xa1, 0xa2, 0xa3, 0xa4, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 9,
	};
	struct krping_msg msg = { .acked = 0xa1a2a3a4 }, *back;
	u64 words[] = { 0x0102030405060708, 9 }, got[3];

	krping_msg_put_words(&msg, KRPING_MSG_TEST, words, 2);
	back = golden(&msg, bytes, sizeof(bytes));
	CHECK(!krping_msg_get_words(back, got, 1));
	CHECK(!krping_msg_get_words(back, got, 3));
	CHECK(krping_msg_get_words(back, got, 2));
	CHECK_MEM(got, words, sizeof(words));
}

TEST(wire_golden_text)
{
	static const u8 bytes[] = { 1, 3, 0, 7, 0, 0, 0, 2, 's', 'i', 'z', 'e', '=', '1', 0 };
	struct krping_msg msg = { .acked = 2 };

	krping_msg_put_text(&msg, KRPING_MSG_SETTINGS, "size=1");
	CHECK_STR(krping_msg_get_text(golden(&msg, bytes, sizeof(bytes))), "size=1");
}

TEST(wire_golden_verdict)
{
	static const u8 bytes[] = {
		1, 6, 0, 26, 0, 0, 0, 0, 'E', 'B', 'A', 'D', 'M', 'S', 'G', 0,
		0, 0, 0, 0, 0, 0, 0, 0, 1, 10, 3, 0, 0xb1, 0xb2, 0xb3, 0xb4, 'x', 0x1b,
	};
	static const u8 pass[32] = { 1, 6, 0, 24 };
	struct krping_wire_verdict verdict = { -EBADMSG, true, 10, 3, 0xb1b2b3b4 }, got;
	struct seq_buf *reason = new_text(20);
	struct krping_msg msg = {};

	krping_msg_put_verdict(&msg, &verdict, "x\x1b");
	CHECK(krping_msg_get_verdict(golden(&msg, bytes, sizeof(bytes)), &got, reason));
	CHECK_INT(got.err, -EBADMSG);
	CHECK(got.secondary);
	CHECK_INT(got.wc_status, 10);
	CHECK_INT(got.event, 3);
	CHECK_INT(got.vendor_err, 0xb1b2b3b4);
	CHECK_STR(reason->buffer, "x\\x1b");
	krping_msg_put_verdict(&msg, &(struct krping_wire_verdict){}, "");
	CHECK(krping_msg_get_verdict(golden(&msg, pass, sizeof(pass)), &got, reason));
	CHECK_INT(got.err, 0);
}

TEST(wire_no_failure_arrives_as_a_pass)
{
	struct krping_wire_verdict verdict = {}, got;
	struct krping_msg msg;

	for (verdict.err = -1; verdict.err >= -4095; verdict.err--) {
		krping_msg_put_verdict(&msg, &verdict, "");
		CHECK(krping_msg_get_verdict(&msg, &got, new_text(1)));
		CHECK_INT(got.err, krping_errname(verdict.err) ? verdict.err : -EIO);
	}
	CHECK_INT(krping_errno("ELATER"), -EIO);
}

TEST(wire_long_text_is_cut)
{
	struct seq_buf *reject = new_text(2000), *reason = new_text(2000);
	struct krping_msg *msg = scratch(sizeof(*msg));
	struct krping_wire_verdict verdict = {};
	u8 *buf = scratch(148);

	CHECK_INT(krping_reject_encode(repeat("x", 2000), buf), 148);
	CHECK(krping_reject_decode(reject, buf, 148));
	CHECK_STR(reject->buffer, repeat("x", 128));
	krping_msg_put_text(msg, KRPING_MSG_SETTINGS, repeat("x", 2000));
	CHECK_STR(krping_msg_get_text(msg), repeat("x", 1015));
	krping_msg_put_verdict(msg, &verdict, repeat("x", 2000));
	CHECK(krping_msg_get_verdict(msg, &verdict, reason));
	CHECK_STR(reason->buffer, repeat("x", 992));
}

TEST(wire_old_peer_has_no_greeting)
{
	struct krping_greeting greeting;
	u8 zeroes[56] = {};
	size_t i;

	CHECK(!krping_greeting_decode(&greeting, NULL, 56));
	CHECK(!krping_greeting_decode(&greeting, zeroes, 56));
	for (i = 0; i < 20; i++) {
		CHECK(!krping_greeting_decode(&greeting, copy(greeting_bytes, i), i));
		CHECK(!krping_reject_decode(new_text(9), copy(greeting_bytes, i), i));
	}
	for (i = 0; i < 32; i++) {
		u8 *buf = copy(greeting_bytes, 20);

		buf[i / 8] ^= 1 << i % 8;
		CHECK(!krping_greeting_decode(&greeting, buf, 20));
	}
}

/* A sound head, then @len random bytes. */
static u8 *random_msg(size_t len)
{
	u8 *buf = random_bytes(8 + len);

	buf[0] = 1;
	buf[1] = random_in(1, 6);
	buf[2] = len >> 8;
	buf[3] = len;
	return buf;
}

TEST(wire_head_is_checked)
{
	struct krping_msg *msg = scratch(sizeof(*msg));
	int byte;

	for (byte = 0; byte < 256; byte++) {
		u8 *version = random_msg(0), *type = random_msg(0);

		version[0] = byte;
		type[1] = byte;
		CHECK_INT(krping_msg_decode(msg, version, 8), byte == 1);
		CHECK_INT(krping_msg_decode(msg, type, 8), byte >= 1 && byte <= 8);
	}
	CHECK(krping_msg_decode(msg, random_msg(1016), 1024));
	CHECK(!krping_msg_decode(msg, random_msg(1017), 1025));
	CHECK(!krping_msg_decode(msg, random_msg(65535), 65543));
}

PROPERTY(wire_only_the_whole_message_passes, 100)
{
	size_t len = 8 + random_in(0, 1016), i;
	struct krping_msg *msg = scratch(sizeof(*msg));
	u8 *buf = random_msg(len - 8), *longer = scratch(len + 1);

	for (i = 0; i < len; i++)
		CHECK(!krping_msg_decode(msg, copy(buf, i), i));
	CHECK(!krping_msg_decode(msg, memcpy(longer, buf, len), len + 1));
	CHECK(krping_msg_decode(msg, buf, len));
	golden(msg, buf, len);
}

PROPERTY(wire_noise_never_passes, 5000)
{
	size_t len = random_in(0, one_in(2) ? 32 : 1100);
	struct krping_greeting greeting;
	u8 *buf = random_bytes(len);
	struct krping_msg msg;

	CHECK(!krping_greeting_decode(&greeting, buf, len));
	CHECK(!krping_reject_decode(new_text(9), buf, len));
	CHECK(!krping_msg_decode(&msg, buf, len));
}

/* ASan cannot see a read past the length but within the body; the 0xa5 there can. */
PROPERTY(wire_body_is_read_within_its_length, 5000)
{
	size_t len = random_in(0, one_in(4) ? 1016 : 40), i;
	struct seq_buf *reason = new_text(2000);
	struct krping_msg *msg = scratch(sizeof(*msg));
	u8 *buf = random_msg(len), *body = buf + 8;
	struct krping_wire_verdict verdict;
	bool whole;

	for (i = 0; i < len; i++)
		body[i] = i && one_in(i == 15 || i == len - 1 ? 2 : 50) ? 0 : random_in('a', 'z');
	CHECK(krping_msg_decode(msg, buf, 8 + len));
	CHECK_INT(!!krping_msg_get_text(msg), len && memchr(body, 0, len) == body + len - 1);
	CHECK_INT(krping_msg_get_words(msg, scratch(len / 8 * 8), len / 8), len % 8 == 0);
	whole = len >= 24 && !body[15];
	CHECK_INT(krping_msg_get_verdict(msg, &verdict, reason), whole);
	if (!whole)
		return;
	CHECK_INT(verdict.err, -EIO);
	CHECK_INT(strlen(reason->buffer), strnlen((char *)body + 24, len - 24));
}

/* Release 1.0 reads these words. */
TEST(wire_stats_keep_their_order)
{
	static const u64 want[KRPING_STATS_WORDS] = { 1, 2, 3, 1, 4, 5, 6, 7, 8, 9, 10 };
	u64 words[KRPING_STATS_WORDS];
	struct krping_stats stats;

	krping_stats_decode(&stats, want);
	CHECK(stats.valid && stats.iters == 1 && stats.bytes == 2 && stats.elapsed_ns == 3);
	CHECK(stats.has_lat && stats.lat_ns[KRPING_LAT_P99] == 6);
	krping_stats_encode(&stats, words);
	CHECK_MEM(words, want, sizeof(want));
}
