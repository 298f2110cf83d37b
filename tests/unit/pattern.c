// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <asm/byteorder.h>

#include "lib/pattern.h"
#include "unit.h"

static void *filled(struct krping_pattern pattern, size_t pos, size_t len)
{
	void *buf = scratch(len);

	krping_pattern_fill(&pattern, buf, pos, len);
	return buf;
}

static char *old_ping(u64 ping, size_t size)
{
	return filled(krping_ping_pattern(random_u64(), ping, size, true), 0, size);
}

static struct krping_pattern random_pattern(size_t size)
{
	u64 seed = random_u64(), ping = random_magnitude();
	struct krping_pattern pattern = krping_noise(seed);

	if (!one_in(3))
		pattern = krping_ping_pattern(seed, ping, size, one_in(2));
	pattern.ramp = one_in(2);
	return pattern;
}

TEST(pattern_old_ping_examples)
{
	CHECK_STR(old_ping(0, 64),
		  "rdma-ping-0: ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqr");
	CHECK_STR(old_ping(1, 17), "rdma-ping-1: BCD");
	CHECK_STR(old_ping(57, 18), "rdma-ping-57: zAB");
	CHECK_STR(old_ping(58, 18), "rdma-ping-58: ABC");
	CHECK_STR(old_ping(0, 5), "rdma");
	CHECK_STR(old_ping(0, 1), "");
}

PROPERTY(pattern_old_ping_follows_its_definition, 1000)
{
	size_t size = random_in(1, one_in(2) ? 30 : 700), i;
	int ping = random_magnitude() & INT_MAX, c = 65 + ping % 58;
	char *want = scratch(size);

	context("ping %d of %zu bytes", ping, size);
	for (i = snprintf(want, size, "rdma-ping-%d: ", ping); i < size; i++) {
		want[i] = c;
		c = c == 122 ? 65 : c + 1;
	}
	want[size - 1] = '\0';
	CHECK_MEM(old_ping(ping, size), want, size);
}

/* Each end checks the other's bytes, so these are part of the protocol. */
TEST(pattern_golden_noise)
{
	static const u8 noise[] = {
		0x1b, 0x56, 0x88, 0x8e, 0xc5, 0x58, 0xcb, 0x68,
		0xf3, 0x40, 0x88, 0x59, 0xa8, 0x87, 0x99, 0xce,
	};
	static const u8 tail[] = { 0x05, 0x30, 0x38, 0x57, 0xf4, 0xce, 0x1c, 0x6c };
	u8 *ping = filled(krping_ping_pattern(7, 3, 72, false), 0, 72);

	CHECK_MEM(filled(krping_noise(1), 0, 16), noise, 16);
	CHECK_MEM(ping, old_ping(3, 72), 64);
	CHECK_MEM(ping + 64, tail, 8);
	CHECK_STR(filled(krping_ping_pattern(7, 3, 64, false), 0, 64), old_ping(3, 64));
}

TEST(pattern_ramp_follows_its_definition)
{
	const __le64 *words = filled(krping_noise_or_ramp(1, true), 0, 800);
	u64 i;

	for (i = 0; i < 100; i++)
		CHECK(words[i] == cpu_to_le64(krping_mix(1, 0) + i * (krping_mix(1, 1) | 1)));
}

PROPERTY(pattern_pieces_match_the_whole, 2000)
{
	size_t size = random_in(1, one_in(2) ? 90 : 900), pos, len;
	struct krping_pattern pattern = random_pattern(size);
	u8 *whole = filled(pattern, 0, size);
	struct krping_mismatch bad;

	for (pos = 0; pos < size; pos += len) {
		len = random_in(0, size - pos);
		context("%zu bytes at %zu of %zu", len, pos, size);
		CHECK_MEM(filled(pattern, pos, len), whole + pos, len);
		CHECK(krping_pattern_check(&pattern, copy(whole + pos, len), pos, len, &bad));
	}
}

PROPERTY(pattern_finds_every_flipped_bit, 40)
{
	size_t pos = one_in(2) ? 0 : random_in(1, one_in(2) ? 80 : 1000000000);
	size_t len = random_in(1, 600), bit;
	struct krping_pattern pattern = random_pattern(pos + len);
	u8 *buf = filled(pattern, pos, len);
	struct krping_mismatch bad;

	for (bit = 0; bit < 8 * len; bit++) {
		u8 *byte = buf + bit / 8, right = *byte;

		*byte ^= 1 << bit % 8;
		CHECK(!krping_pattern_check(&pattern, buf, pos, len, &bad));
		CHECK_INT(bad.offset, pos + bit / 8);
		CHECK_INT(bad.expected, right);
		CHECK_INT(bad.found, *byte);
		CHECK_INT(bad.wrong, 1);
		*byte = right;
	}
}

PROPERTY(pattern_spoiled_is_wrong_in_every_bit, 1000)
{
	size_t pos = random_in(0, 80), len = random_in(1, 600), i;
	struct krping_pattern pattern = random_pattern(pos + len);
	u8 *right = filled(pattern, pos, len), *buf = scratch(len);
	struct krping_mismatch bad;

	pattern = krping_flip(pattern, true);
	krping_pattern_fill(&pattern, buf, pos, len);
	pattern = krping_flip(pattern, true);
	for (i = 0; i < len; i++)
		CHECK_INT(buf[i] ^ right[i], 0xff);
	CHECK(!krping_pattern_check(&pattern, buf, pos, len, &bad));
	CHECK_INT(bad.offset, pos);
	CHECK_INT(bad.wrong, len);
}

PROPERTY(pattern_stale_or_shifted_data_fails, 1000)
{
	u64 seed = random_u64(), ping = random_magnitude();
	size_t size = 1 << 30, pos = random_in(64, size / 4);
	size_t shift = one_in(4) ? 58 : 1 << random_in(0, 29);
	struct krping_pattern now = krping_ping_pattern(seed, ping, size, false);
	struct krping_pattern stale = krping_ping_pattern(seed, ping - 1, size, false);
	struct krping_pattern other = krping_ping_pattern(seed + 1, ping, size, false);
	struct krping_mismatch bad;

	now.ramp = one_in(2);
	stale.ramp = now.ramp;
	other.ramp = now.ramp;
	CHECK(!krping_pattern_check(&now, filled(stale, pos, 16), pos, 16, &bad));
	CHECK(!krping_pattern_check(&now, filled(other, pos, 16), pos, 16, &bad));
	CHECK(!krping_pattern_check(&now, filled(now, pos + shift, 16), pos, 16, &bad));
}

PROPERTY(pattern_finds_a_damaged_guard, 1000)
{
	size_t len = random_in(1, 300), at = random_in(0, len - 1);
	u8 guard = random_u64(), *buf = memset(scratch(len), guard, len);
	struct krping_mismatch bad;

	CHECK(krping_guard_check(buf, guard, len, &bad));
	buf[at] ^= 1 << random_in(0, 7);
	CHECK(!krping_guard_check(buf, guard, len, &bad));
	CHECK_INT(bad.offset, at);
	CHECK_INT(bad.expected, guard);
	CHECK_INT(bad.found, buf[at]);
	CHECK_INT(bad.wrong, 1);
}
