/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_THREADS_H
#define KRPING_MODES_COMMON_THREADS_H

#include "core/session/connect.h"
#include "lib/hist.h"

struct krping_team;

/* One of a test's threads. Its connections all complete on its queue. */
struct krping_lane {
	struct krping_worker worker;
	struct krping_team *team;
	struct krping_cq *cq;
	struct krping_hist *hist;	/* NULL for a test that takes no samples */
	void *context;
	bool ready, driven;
	u64 iters, bytes;		/* that it has driven to their end */
	u64 answered, answered_bytes;	/* of the peer's, in case the peer never tells */
	u64 start, end;			/* of the transfers that it drives; 0 if none */
	u64 deadline;			/* U64_MAX for none */
	u64 off_cpu_ns;
};

/* The threads of a test, for threads= and cpu=, and the figures that they add up to. */
struct krping_team {
	struct krping_session *s;
	int (*fn)(struct krping_lane *lane);
	enum krping_manner manner;
	bool go, settled;
	bool timed;		/* not the warm-up */
	u64 started;
	atomic64_t first_start;	/* of any lane, from which the duration counts */
	u64 count;		/* iterations on each connection; 0 for no limit */
	u64 duration_ns;	/* 0 for no limit */
	u32 nr_lanes;
	struct krping_lane lanes[];
};

/**
 * struct krping_phase_ops - a test, as its team runs it
 * @lane: runs in each thread. It calls krping_lane_driven() when it has finished what
 *	it starts itself, and may go on to answer the peer.
 * @settle: optional; runs in the session's thread once the lanes of both ends have been
 *	driven, to learn what those that still answer must wait for
 * @context: for @settle
 */
struct krping_phase_ops {
	int (*lane)(struct krping_lane *lane);
	int (*settle)(void *context);
	void *context;
};

void krping_timed_defaults(struct krping_opts *opts, u32 warmup);
void krping_team_defaults(struct krping_opts *opts, u32 warmup);
int krping_team_check(const struct krping_mode *mode, struct krping_opts *opts,
		      struct krping_text *why);
struct krping_team *krping_team_create(struct krping_session *s, u32 nr_lanes, bool samples);
int krping_team_run(struct krping_team *team, const struct krping_phase_ops *ops);
void krping_lane_start(struct krping_lane *lane);
void krping_lane_driven(struct krping_lane *lane);

/* Whether the lanes of both ends have been driven, and the test's settle has run. */
static inline bool krping_team_settled(const struct krping_team *team)
{
	/* Pairs with run_phase(). */
	return smp_load_acquire(&team->settled);
}

/* Whether a lane that has done @n iterations on each connection by @now is to stop. */
static inline bool krping_lane_over(const struct krping_lane *lane, u64 n, u64 now)
{
	const struct krping_team *team = lane->team;

	return (team->count && n >= team->count) || now >= lane->deadline;
}

#endif
