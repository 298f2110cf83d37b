// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The bytes that tests move. Each depends on its message and its offset, so data
 * that is stale, shifted or from another message never passes for the right data.
 */
#include <asm/byteorder.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "lib/pattern.h"

#define FIRST_LETTER	65
#define LETTERS		58
#define BLOCK		256
#define LINE_WORDS	16

/* What one turn of the inner loops takes. It may lie at any address. */
struct line {
	__le64 words[LINE_WORDS];
} __packed;

/* A well-stirred function of two numbers; for one @a, no two @b give the same. */
u64 krping_mix(u64 a, u64 b)
{
	u64 x = a + (b + 1) * 0x9e3779b97f4a7c15ULL;

	x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
	x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
	return x ^ x >> 32;
}

/*
 * An old peer expects text throughout. Between our own ends only its start is
 * text: letters repeat every 58 bytes, and never set the top bit.
 */
struct krping_pattern krping_ping_pattern(u64 seed, u64 ping, size_t size, bool old_peer)
{
	struct krping_pattern pattern = {
		.key		= krping_mix(seed, ping),
		.ping		= ping,
		.text_len	= old_peer ? size : min_t(size_t, size, KRPING_PING_TEXT),
		.total		= size,
	};

	/* Old peers count in an int. */
	pattern.head_len = scnprintf(pattern.head, sizeof(pattern.head), "rdma-ping-%d: ",
				     (int)ping);
	return pattern;
}

static void fill_text(const struct krping_pattern *pattern, u8 *buf, size_t pos, size_t len)
{
	size_t head_len = pattern->head_len, i = 0;
	u32 letter;

	if (pos < head_len) {
		i = min(len, head_len - pos);
		memcpy(buf, pattern->head + pos, i);
	}
	div_u64_rem(pattern->ping + pos + i - head_len, LETTERS, &letter);
	for (; i < len; i++) {
		buf[i] = FIRST_LETTER + letter;
		if (++letter == LETTERS)
			letter = 0;
	}
	if (pos + len == pattern->total)
		buf[len - 1] = '\0';
}

/*
 * In a ramp each word is the one before plus an odd step, so no two are alike. Both the first
 * word and the step come from the key.
 */
static u64 ramp_step(const struct krping_pattern *pattern)
{
	u64 step = krping_mix(pattern->key, 1) | 1;

	return pattern->inverted ? -step : step;
}

static u64 word_at(const struct krping_pattern *pattern, size_t index)
{
	u64 flip = pattern->inverted ? U64_MAX : 0;

	if (pattern->ramp)
		return (krping_mix(pattern->key, 0) ^ flip) + index * ramp_step(pattern);
	return krping_mix(pattern->key, index) ^ flip;
}

/* The next two take whole lines of a ramp, from word @index on, and return how many bytes. */
static size_t fill_lines(const struct krping_pattern *pattern, u8 *buf, size_t index, size_t len)
{
	struct line *line = (struct line *)buf, *end = line + len / sizeof(*line);
	u64 word = word_at(pattern, index), step = ramp_step(pattern);
	int i;

	for (; line < end; line++) {
#pragma GCC unroll 16
		for (i = 0; i < LINE_WORDS; i++, word += step)
			line->words[i] = cpu_to_le64(word);
	}
	return (u8 *)line - buf;
}

/* It stops before a line that is wrong. */
static size_t check_lines(const struct krping_pattern *pattern, const u8 *buf, size_t index,
			  size_t len)
{
	const struct line *line = (const struct line *)buf, *end = line + len / sizeof(*line);
	u64 word = word_at(pattern, index), step = ramp_step(pattern);
	int i;

	for (; line < end; line++) {
#pragma GCC unroll 16
		for (i = 0; i < LINE_WORDS; i++, word += step)
			if (unlikely(line->words[i] != cpu_to_le64(word)))
				return (const u8 *)line - buf;
	}
	return (const u8 *)line - buf;
}

static bool starts_lines(const struct krping_pattern *pattern, size_t pos, size_t len)
{
	return pattern->ramp && len >= sizeof(struct line) && pos >= pattern->text_len &&
	       !(pos % sizeof(u64));
}

static void fill_noise(const struct krping_pattern *pattern, u8 *buf, size_t pos, size_t len)
{
	size_t n;

	for (; len; buf += n, pos += n, len -= n) {
		size_t skip = pos % sizeof(u64);
		__le64 word;

		if (starts_lines(pattern, pos, len)) {
			n = fill_lines(pattern, buf, pos / sizeof(u64), len);
			continue;
		}
		word = cpu_to_le64(word_at(pattern, pos / sizeof(u64)));
		n = min(len, sizeof(word) - skip);
		if (likely(n == sizeof(word)))
			memcpy(buf, &word, sizeof(word));
		else
			memcpy(buf, (u8 *)&word + skip, n);
	}
}

static void invert(u8 *buf, size_t len)
{
	for (; len; buf++, len--)
		*buf = ~*buf;
}

void krping_pattern_fill(const struct krping_pattern *pattern, void *buf, size_t pos, size_t len)
{
	size_t text = pos < pattern->text_len ? min(len, pattern->text_len - pos) : 0;

	if (text)
		fill_text(pattern, buf, pos, text);
	if (pattern->inverted)
		invert(buf, text);
	fill_noise(pattern, (u8 *)buf + text, pos + text, len - text);
}

static void note(struct krping_mismatch *bad, size_t offset, u8 expected, u8 found)
{
	if (expected == found || bad->wrong++)
		return;
	bad->offset = offset;
	bad->expected = expected;
	bad->found = found;
}

/* On a mismatch, returns false; @bad's offset counts from the start of the stream. */
bool krping_pattern_check(const struct krping_pattern *pattern, const void *buf, size_t pos,
			  size_t len, struct krping_mismatch *bad)
{
	const u8 *found = buf;
	u8 expected[BLOCK];
	size_t n, i;

	bad->wrong = 0;
	for (; len; found += n, pos += n, len -= n) {
		if (starts_lines(pattern, pos, len)) {
			n = check_lines(pattern, found, pos / sizeof(u64), len);
			if (likely(n))
				continue;
		}
		n = min(len, sizeof(expected) - pos % sizeof(u64));
		krping_pattern_fill(pattern, expected, pos, n);
		if (likely(!memcmp(expected, found, n)))
			continue;
		for (i = 0; i < n; i++)
			note(bad, pos + i, expected[i], found[i]);
	}
	return !bad->wrong;
}

bool krping_guard_check(const void *buf, u8 guard, size_t len, struct krping_mismatch *bad)
{
	const u8 *found = buf;
	size_t i;

	bad->wrong = 0;
	if (likely(!memchr_inv(buf, guard, len)))
		return true;
	for (i = 0; i < len; i++)
		note(bad, i, guard, found[i]);
	return !bad->wrong;
}
