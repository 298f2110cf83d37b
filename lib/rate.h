/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_RATE_H
#define KRPING_LIB_RATE_H

#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/math64.h>
#include <linux/types.h>

#include "lib/text.h"

/* A rate is operations a second, or with this flag bits of payload a second. */
#define KRPING_RATE_IN_BITS	BIT_ULL(63)
#define KRPING_RATE_MOST_OPS	1000000000ULL
#define KRPING_RATE_MOST_BITS	100000000000000ULL

static inline u64 krping_rate_amount(u64 rate)
{
	return rate & ~KRPING_RATE_IN_BITS;
}

bool krping_rate_ambiguous(const char *text, struct seq_buf *why);
bool krping_rate_parse(char *text, u64 *rate);
void krping_rate_format(struct seq_buf *out, u64 rate);

/* A period is in nanoseconds times this. */
#define KRPING_PERIOD_SCALE	65536
/* Later than any run ends, and far from wrapping when a time is added. */
#define KRPING_FAR_OFF_NS	BIT_ULL(62)

/* How long @n periods last. A peer's datagrams can give any @n, and a large quotient traps. */
static inline u64 krping_periods_ns(u64 n, u64 period)
{
	if (fls64(n) + fls64(period / KRPING_PERIOD_SCALE) >= fls64(KRPING_FAR_OFF_NS))
		return KRPING_FAR_OFF_NS;
	return mul_u64_u64_div_u64(n, period, KRPING_PERIOD_SCALE);
}

#endif
