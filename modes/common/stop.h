/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_STOP_H
#define KRPING_MODES_COMMON_STOP_H

#include <linux/ktime.h>

#include "krping.h"

/* count= and duration=: whichever comes first ends a test. 0 is no limit. */
struct krping_stop {
	u64 count, duration_ns;
	u64 deadline;
};

static inline struct krping_stop krping_stop_for(const struct krping_opts *opts)
{
	return (struct krping_stop) {
		.count		= krping_given(opts->count) ? opts->count : 0,
		.duration_ns	= krping_given(opts->duration) ? opts->duration * NSEC_PER_MSEC : 0,
	};
}

static inline void krping_stop_arm(struct krping_stop *stop, u64 start)
{
	stop->deadline = stop->duration_ns ? start + stop->duration_ns : U64_MAX;
}

/* Whether @n iterations by @now are enough. */
static inline bool krping_stop_at(const struct krping_stop *stop, u64 n, u64 now)
{
	return (stop->count && n >= stop->count) || now >= stop->deadline;
}

/* The same for a loop that has no other use for the clock. */
static inline bool krping_stop_now(const struct krping_stop *stop, u64 n)
{
	return krping_stop_at(stop, n, stop->duration_ns ? ktime_get_ns() : 0);
}

#endif
