/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_PATTERN_H
#define KRPING_LIB_PATTERN_H

#include <linux/types.h>

/* The part of a ping that is text, and that "verbose" logs. */
#define KRPING_PING_TEXT	64

/* The first wrong byte of a buffer, and how many there are. */
struct krping_mismatch {
	size_t offset;
	size_t wrong;
	u8 expected;
	u8 found;
};

/* A stream of bytes: @text_len bytes of ping number @ping, then noise from @key. */
struct krping_pattern {
	u64 key;
	u64 ping;
	char head[32];		/* "rdma-ping-N: " */
	size_t head_len, text_len;
	bool inverted;		/* every bit is flipped */
	bool ramp;		/* the noise is the cheaper kind, which release 1.0 lacks */
	size_t total;		/* text that reaches this length ends in a NUL */
	size_t origin;		/* where in the stream a slice starts */
};

u64 krping_mix(u64 a, u64 b);

/* Noise that differs for each @key. */
static inline struct krping_pattern krping_noise(u64 key)
{
	return (struct krping_pattern){ .key = key };
}

/* The same for two ends that may both know of ramps. */
static inline struct krping_pattern krping_noise_or_ramp(u64 key, bool ramp)
{
	return (struct krping_pattern){ .key = key, .ramp = ramp };
}

/* The same with every bit flipped, if @flip. A sink is poisoned with that before its data comes. */
static inline struct krping_pattern krping_flip(struct krping_pattern pattern, bool flip)
{
	pattern.inverted ^= flip;
	return pattern;
}

struct krping_pattern krping_ping_pattern(u64 seed, u64 ping, size_t size, bool old_peer);

/* In both of these, @buf holds @len bytes of the stream, from offset @pos on. */
void krping_pattern_fill(const struct krping_pattern *pattern, void *buf, size_t pos, size_t len);
bool krping_pattern_check(const struct krping_pattern *pattern, const void *buf, size_t pos,
			  size_t len, struct krping_mismatch *bad);

bool krping_guard_check(const void *buf, u8 guard, size_t len, struct krping_mismatch *bad);

#endif
