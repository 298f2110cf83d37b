/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_THREADS_H
#define KRPING_MODES_COMMON_THREADS_H

#include "core/session/connect.h"
#include "lib/hist.h"
#include "modes/common/stats.h"

struct krping_threads;

/* One of a test's threads. Its connections all complete on its queue. */
struct krping_thread {
	struct krping_worker worker;
	struct krping_threads *group;
	struct krping_cq *cq;
	struct krping_hist *hist;	/* NULL for a test that takes no samples */
	void *context;
	bool ready, driven;
	struct krping_stats stats;	/* of the transfers that it drives */
	struct krping_stop stop;	/* counts on each connection */
	u64 answered, answered_bytes;	/* of the peer's, in case the peer never tells */
};

/* The threads of a test, for threads= and cpu=, and the stats that they add up to. */
struct krping_threads {
	struct krping_session *s;
	int (*fn)(struct krping_thread *thread);
	enum krping_wait_policy policy;
	bool go, settled;
	bool timed;		/* not the warm-up */
	u64 started;
	atomic64_t first_start;	/* of any thread, from which the duration counts */
	struct krping_stop stop;
	u32 nr_threads;
	struct krping_thread threads[];
};

/**
 * struct krping_phase_ops - a test, as its thread group runs it
 * @thread: runs in each thread. It calls krping_thread_driven() when it has finished what
 *	it starts itself, and may go on to answer the peer.
 * @settle: optional; runs in the session's thread once the threads of both ends have been
 *	driven, to learn what those that still answer must wait for
 * @context: for @settle
 */
struct krping_phase_ops {
	int (*thread)(struct krping_thread *thread);
	int (*settle)(void *context);
	void *context;
};

void krping_timed_defaults(struct krping_opts *opts, u32 warmup);
void krping_threads_defaults(struct krping_opts *opts, u32 warmup);
int krping_threads_check(const struct krping_mode *mode, struct krping_opts *opts,
			 struct seq_buf *why);
struct krping_threads *krping_threads_create(struct krping_session *s, u32 nr_threads,
					     bool samples);
int krping_threads_run(struct krping_threads *group, const struct krping_phase_ops *ops);
void krping_thread_start(struct krping_thread *thread);
void krping_thread_driven(struct krping_thread *thread);

/* Whether the threads of both ends have been driven, and the test's settle has run. */
static inline bool krping_threads_settled(const struct krping_threads *group)
{
	/* Pairs with run_phase(). */
	return smp_load_acquire(&group->settled);
}

#endif
