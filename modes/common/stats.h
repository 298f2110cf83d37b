/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What every timed test shares: keeping its statistics, and knowing when to stop. */
#ifndef KRPING_MODES_COMMON_STATS_H
#define KRPING_MODES_COMMON_STATS_H

#include <linux/ktime.h>

#include "krping.h"
#include "lib/record.h"

static inline void krping_stats_start(struct krping_stats *stats, u64 now)
{
	stats->valid = true;
	stats->start_ns = now;
	stats->elapsed_ns = 0;
}

/* The clock has run until @now, at least. */
static inline void krping_stats_until(struct krping_stats *stats, u64 now)
{
	stats->elapsed_ns = now - stats->start_ns;
}

/* @ns is a difference of krping_run_delay(). The thread that was kept off longest counts. */
static inline void krping_note_off_cpu(struct krping_stats *stats, u64 ns)
{
	stats->has_off_cpu = IS_ENABLED(CONFIG_SCHED_INFO);
	stats->off_cpu_ns = max(stats->off_cpu_ns, ns);
}

/* The time runs from the first start to the last end. */
static inline void krping_stats_merge(struct krping_stats *into, const struct krping_stats *from)
{
	u64 end = max(into->start_ns + into->elapsed_ns, from->start_ns + from->elapsed_ns);

	krping_note_off_cpu(into, from->off_cpu_ns);
	if (!from->valid)
		return;
	krping_stats_start(into, min_not_zero(into->start_ns, from->start_ns));
	krping_stats_until(into, end);
	into->iters += from->iters;
	into->bytes += from->bytes;
}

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
