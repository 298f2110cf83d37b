/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_WAIT_H
#define KRPING_CORE_TASK_WAIT_H

#include <linux/bits.h>
#include <linux/jiffies.h>

#include "core/task/worker.h"

/* With no flag, a wait fails after timeout= without progress at either end. */
#define KRPING_WAIT_UNTIL	BIT(0)	/* instead, return -ETIME at the deadline */
#define KRPING_WAIT_FOREVER	BIT(1)	/* instead, leave it to the keep-alives or a cancel */
#define KRPING_WAIT_FIXED	BIT(2)	/* the peer's progress does not count */
#define KRPING_WAIT_ALWAYS	BIT(3)	/* with UNTIL: go on after a failure or a cancel */
#define KRPING_WAIT_MEMORY	BIT(4)	/* no completion will announce the condition */
#define KRPING_WAIT_IDLE	BIT(5)	/* nothing is in flight, so spinning would gain nothing */

struct krping_wait {
	const char *what;
	unsigned int flags;
	unsigned long deadline;
	u64 alarm_ns;			/* if not 0, return -ETIME when ktime_get_ns() is here */
	bool slept;
	u64 idle;			/* polls since the last completion; it must not wrap */
	unsigned int yields;		/* likewise, but it may */
	unsigned int napped_us;
	u64 spin_until;
};

struct krping_source;

/**
 * struct krping_source_ops - how a wait looks at something that brings news
 * @poll: handles what has come. Returns how much that was, or an errno that ends the wait.
 * @arm: returns whether the next news will kick the worker; if not, it polls again
 */
struct krping_source_ops {
	int (*poll)(struct krping_source *source, const struct krping_wait *wait);
	bool (*arm)(struct krping_source *source);
};

/* A completion queue, as the wait sees it. */
struct krping_source {
	struct list_head node;	/* in a worker's sources */
	const struct krping_source_ops *ops;
};

void krping_set_wait_policy(struct krping_worker *w, enum krping_wait_policy policy);
int krping_wait_step(struct krping_worker *w, struct krping_wait *wait);
int krping_time_out(struct krping_worker *w, const char *what);
void krping_await_cause(struct krping_worker *w);

/*
 * The one wait. It polls the worker's sources until @cond holds, and
 * returns 0; or the error that ended it, which it has then put into words.
 */
#define krping_wait_as(w, cond, ...)						\
({										\
	struct krping_wait __wait = { __VA_ARGS__ };				\
	int __err = 0;								\
										\
	while (!__err && !(cond))						\
		__err = krping_wait_step(w, &__wait);				\
	__err;									\
})

#define krping_wait(w, cond, text)	krping_wait_as(w, cond, .what = text)

#define krping_wait_until(w, cond, how, when)					\
	krping_wait_as(w, cond, .what = "the peer", .flags = KRPING_WAIT_UNTIL | (how),	\
		       .deadline = when)

/* Handle the completions that have come, and wait for no more. */
static inline int krping_catch_up(struct krping_worker *w)
{
	krping_wait_until(w, false, 0, jiffies);
	return krping_error(w);
}

static inline unsigned long krping_in_ms(unsigned int ms)
{
	return jiffies + msecs_to_jiffies(ms);
}

#endif
