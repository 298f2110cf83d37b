/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_MEASURE_H
#define KRPING_MODES_COMMON_MEASURE_H

#include "modes/common/totals.h"

/* What every timed test takes. */
#define KRPING_TIMED_OPTIONS	"count duration validate seed events interval rate min_rate " \
				"max_latency max_stall latency_target latency_percentile"

/**
 * struct krping_timed_ops - how to run a timed test once
 * @run: meets the peer, calls krping_measurement_start(), and runs until both ends are done
 * @conclude: completes the session's stats, which hold this end's meters. It gets the error of
 *	@run, and returns that or its own.
 */
struct krping_timed_ops {
	int (*run)(void *context);
	int (*conclude)(void *context, int err);
};

int krping_timed_check(struct krping_opts *opts, bool has_latency, struct seq_buf *why);
void krping_timed_duration(struct krping_opts *opts);
void krping_timed_defaults(struct krping_opts *opts, u32 warmup);
struct krping_measurement *krping_measurement_create(struct krping_session *s,
						     const struct krping_load *load);
void krping_measurement_warm_up(struct krping_measurement *m);
void krping_measurement_start(struct krping_measurement *m);
int krping_measurement_linger(struct krping_measurement *m);
int krping_measure(struct krping_measurement *m, const struct krping_timed_ops *ops,
		   void *context);

/* Whether operations fall due at set times, so that even a stream has latencies. */
static inline bool krping_paced(const struct krping_opts *opts)
{
	return opts->rate.n || krping_given(opts->latency_target_ns);
}

#endif
