/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_THREADS_H
#define KRPING_MODES_COMMON_THREADS_H

#include "core/session/connect.h"
#include "modes/common/measure.h"

struct krping_threads;

/* One of a test's threads. Its connections all complete on its queue. */
struct krping_thread {
	struct krping_worker worker;
	struct krping_threads *group;
	struct krping_cq *cq;
	struct krping_meter *meter;	/* of the transfers that it drives */
	void *context;
	bool ready, driven;
	u64 answered, answered_bytes;	/* of the peer's, in case the peer never tells */
};

/**
 * struct krping_phase_ops - a test, as its thread group runs it
 * @thread: runs in each thread. It calls krping_thread_driven() when it has finished what
 *	it starts itself, and may go on to answer the peer.
 * @settle: optional; runs in the session's thread once the threads of both ends have been
 *	driven, to learn what those that still answer must wait for
 * @conclude: optional; stands in for krping_threads_conclude()
 * @context: for those two
 */
struct krping_phase_ops {
	int (*thread)(struct krping_thread *thread);
	int (*settle)(void *context);
	int (*conclude)(void *context, int err);
	void *context;
};

/* The threads of a test, for threads= and cpu=. */
struct krping_threads {
	struct krping_session *s;
	struct krping_measurement *measurement;
	const struct krping_phase_ops *ops;
	enum krping_wait_policy policy;
	bool go, settled;
	bool timed;		/* not the warm-up */
	u32 nr_threads;
	struct krping_thread threads[];
};

void krping_threads_defaults(struct krping_opts *opts, u32 warmup);
int krping_threads_check(const struct krping_opts *opts, struct seq_buf *why);
struct krping_threads *krping_threads_create(struct krping_session *s,
					     const struct krping_load *load,
					     enum krping_wait_policy policy);
int krping_threads_run(struct krping_threads *group, const struct krping_phase_ops *ops);
int krping_threads_conclude(struct krping_threads *group, int err);
void krping_thread_driven(struct krping_thread *thread);

/* Whether the threads of both ends have been driven, and the test's settle has run. */
static inline bool krping_threads_settled(const struct krping_threads *group)
{
	/* Pairs with run_phase(). */
	return smp_load_acquire(&group->settled);
}

#endif
