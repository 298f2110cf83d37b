/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_WORKER_H
#define KRPING_CORE_TASK_WORKER_H

#include <linux/completion.h>
#include <linux/err.h>
#include <linux/sched.h>
#include <linux/timer.h>

#include "core/task/error.h"
#include "core/task/waker.h"

struct krping_trace;

/* What the two ends tell each other of their progress, in keep-alives. */
struct krping_progress {
	bool moved;
	unsigned long peer_moved_at;
};

/* How a worker waits. All but the first two spin for a while if they have a CPU to themselves. */
enum krping_wait_policy {
	KRPING_SLEEPING,	/* sleep: no test is being timed */
	KRPING_EVENTS,		/* sleep, and take a completion only after its event */
	KRPING_STREAMING,	/* spin only briefly, since the device has a queue to work on */
	KRPING_ALONE,		/* only the device has to answer: yield once before sleeping */
	KRPING_PROMPT,		/* the peer's thread has to answer */
	KRPING_POLLING,		/* never sleep for a completion */
};

/**
 * struct krping_worker - a kernel thread, with all that it waits for and owns
 * @cancel: ends its waits
 * @error: gets its failures, and ends its waits too; @cancel unless a struct krping_catch is open
 * @notices: gets what goes wrong beside the work in hand, or is NULL; see krping_notice()
 * @trace: where it notes its requests, or NULL
 * @seen_at: when it last came by a wait or krping_progress(), in jiffies
 * @waker: where it sleeps; in @cancel's watchers
 * @sources: what its waits poll
 * @resources: what it must release, oldest first
 * @lingering: what it has released, and frees after a grace period
 * @promised: see core/task/budget.c
 * @progress: where it reports progress, or NULL
 * @timeout: longest time without progress, in jiffies
 * @policy: how it waits
 * @cpu: the CPU that cpu= gives it, or -1
 * @cpus: where it may run otherwise
 * @node: where its memory is, and its thread unless it has @cpu; or NUMA_NO_NODE
 * @server: it works for the server's end
 * @soft: its device does its work on the CPU
 * @yields: it yields to that work instead of sleeping, as the time to wake up would be measured
 * @turns_lost: how often its yields have lately cost a whole turn; see core/task/wait.c
 * @spin_pause: waits until it tries spinning again
 * @yield_pause: the same for yielding
 * @waits: how often a wait has got completions: without sleeping, and after an event
 * @alarm: ends a sleep; it is left running from one to the next
 * @done: @fn has returned
 * @task: its thread
 * @parent: kicked when it is done
 * @fn: what it runs
 */
struct krping_worker {
	struct krping_error *cancel;
	struct krping_error *error;
	struct krping_error *notices;
	struct krping_trace *trace;
	unsigned long seen_at;
	struct krping_waker waker;
	struct list_head sources;
	struct list_head resources;
	struct list_head lingering;
	u64 promised;
	struct krping_progress *progress;
	unsigned long timeout;
	enum krping_wait_policy policy;
	int cpu, node;
	const struct cpumask *cpus;
	bool server, soft, yields;
	unsigned int turns_lost, spin_pause, yield_pause;
	u64 waits[2];
	struct timer_list alarm;
	struct completion done;
	struct task_struct *task;
	struct krping_worker *parent;
	void (*fn)(struct krping_worker *w);
};

void krping_worker_init(struct krping_worker *w, struct krping_error *cancel, u32 timeout_ms);
int krping_worker_start(struct krping_worker *w, struct krping_worker *parent,
			void (*fn)(struct krping_worker *w), int cpu, const char *job);
void krping_worker_move(struct krping_worker *w, int node);
int krping_check_cpus(struct krping_worker *w, const struct krping_list *cpus, bool any);
int krping_nth_cpu(const struct krping_list *cpus, u32 n);
void krping_worker_join(struct krping_worker *w);

static inline bool krping_worker_done(struct krping_worker *w)
{
	return completion_done(&w->done);
}

/* Make @w look at its condition again. Callable from any context. */
static inline void krping_kick(struct krping_worker *w)
{
	krping_wake(&w->waker);
}

/* Nonzero once @w has failed or been cancelled. */
static inline int krping_error(const struct krping_worker *w)
{
	int err = krping_error_code(w->cancel);

	if (err)
		return err;
	return krping_error_code(w->error);
}

/* Between its begin and its end, a worker's failures stop here. Catches nest. */
struct krping_catch {
	struct krping_error error;
	struct krping_error *outer;
};

static inline void krping_catch_begin(struct krping_worker *w, struct krping_catch *catch)
{
	krping_error_init(&catch->error);
	catch->outer = w->error;
	w->error = &catch->error;
}

/* Returns the errno that was caught, or 0. */
static inline int krping_catch_end(struct krping_worker *w, struct krping_catch *catch)
{
	w->error = catch->outer;
	return krping_error_code(&catch->error);
}

/* Call @fn as if no catch were open: it runs after a caught failure, and its own is @w's. */
static inline int krping_uncaught(struct krping_worker *w, int (*fn)(void *arg), void *arg)
{
	struct krping_error *inner = w->error;
	int err;

	w->error = w->cancel;
	err = fn(arg);
	w->error = inner;
	return err;
}

/* The policy that poll or events asks for. */
static inline enum krping_wait_policy krping_policy_or(const struct krping_opts *opts,
						       enum krping_wait_policy otherwise)
{
	if (opts->poll)
		return KRPING_POLLING;
	return opts->events ? KRPING_EVENTS : otherwise;
}

/* Keep the peer from timing out while this end has work that it cannot see. */
static inline void krping_moved(struct krping_worker *w)
{
	if (w->progress && !READ_ONCE(w->progress->moved))
		WRITE_ONCE(w->progress->moved, true);
}

/* How long this thread has waited for a CPU so far, in ns, if the kernel counts that. */
static inline u64 krping_run_delay(void)
{
#ifdef CONFIG_SCHED_INFO
	return READ_ONCE(current->sched_info.run_delay);
#else
	return 0;
#endif
}

/* For a long loop that never waits. */
static inline void krping_progress(struct krping_worker *w)
{
	WRITE_ONCE(w->seen_at, jiffies);
	krping_moved(w);
	cond_resched();
}

/* Each returns the error that stands. */
#define krping_fail(w, ...)	krping_error_set((w)->error, __VA_ARGS__)
__printf(2, 3) void krping_notice(struct krping_worker *w, const char *fmt, ...);
int krping_fail_call(struct krping_worker *w, int err, const char *doing);

#endif
