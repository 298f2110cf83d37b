/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_WORKER_H
#define KRPING_CORE_TASK_WORKER_H

#include <linux/err.h>
#include <linux/sched.h>
#include <linux/timer.h>
#include <linux/wait.h>

#include "core/task/error.h"
#include "core/task/waker.h"

/* What the two ends tell each other of their progress, in keep-alives. */
struct krping_pulse {
	bool moved;
	unsigned long peer_moved_at;
};

/* How a worker waits. All but the first spin for a while if they have a CPU to themselves. */
enum krping_manner {
	KRPING_RESTING,		/* sleep: no test is being timed */
	KRPING_STREAMING,	/* spin only briefly, since the device has a queue to work on */
	KRPING_ALONE,		/* only the device has to answer: yield once before sleeping */
	KRPING_PROMPT,		/* the peer's thread has to answer */
	KRPING_POLLING,		/* never sleep for a completion */
};

/**
 * struct krping_worker - a kernel thread, with all that it waits for and owns
 * @cancel: ends its waits
 * @fault: gets its failures, and ends its waits too; @cancel unless a struct krping_catch is open
 * @waker: where it sleeps; in @cancel's watchers
 * @sources: what its waits poll
 * @owned: what it must release, oldest first
 * @lingering: what it has released, and frees after a grace period
 * @promised: see core/task/budget.c
 * @pulse: where it reports progress, or NULL
 * @timeout: longest time without progress, in jiffies
 * @manner: how it waits
 * @cpu: the CPU that cpu= gives it, or -1
 * @cpus: where it may run otherwise
 * @node: where its memory is, and its thread unless it has @cpu; or NUMA_NO_NODE
 * @server: it works for the server's end
 * @soft: its device does its work on the CPU
 * @turns_lost: how often its yields have lately cost a whole turn; see core/task/wait.c
 * @spin_pause: waits until it tries spinning again
 * @yield_pause: the same for yielding
 * @alarm: ends a sleep; it is left running from one to the next
 * @done: @fn has returned
 * @exit: woken when @done is set
 * @task: its thread
 * @parent: kicked when it is done
 * @fn: what it runs
 */
struct krping_worker {
	struct krping_fault *cancel;
	struct krping_fault *fault;
	struct krping_waker waker;
	struct list_head sources;
	struct list_head owned;
	struct list_head lingering;
	u64 promised;
	struct krping_pulse *pulse;
	unsigned long timeout;
	enum krping_manner manner;
	int cpu, node;
	const struct cpumask *cpus;
	bool server, soft;
	unsigned int turns_lost, spin_pause, yield_pause;
	struct timer_list alarm;
	bool done;
	wait_queue_head_t exit;
	struct task_struct *task;
	struct krping_worker *parent;
	void (*fn)(struct krping_worker *w);
};

void krping_worker_init(struct krping_worker *w, struct krping_fault *cancel, u32 timeout_ms);
int krping_worker_start(struct krping_worker *w, struct krping_worker *parent,
			void (*fn)(struct krping_worker *w), int cpu, const char *job);
void krping_worker_move(struct krping_worker *w, int node);
int krping_check_cpus(struct krping_worker *w, const struct krping_list *cpus, bool any);
int krping_nth_cpu(const struct krping_list *cpus, u32 n);
void krping_worker_join(struct krping_worker *w);

static inline bool krping_worker_done(const struct krping_worker *w)
{
	/* Pairs with worker_thread(): what the worker wrote is visible after this. */
	return smp_load_acquire(&w->done);
}

/* Make @w look at its condition again. Callable from any context. */
static inline void krping_kick(struct krping_worker *w)
{
	krping_wake(&w->waker);
}

/* Nonzero once @w has failed or been cancelled. */
static inline int krping_error(const struct krping_worker *w)
{
	return krping_fault_err(w->cancel) ?: krping_fault_err(w->fault);
}

/* Between its begin and its end, a worker's failures stop here. Catches nest. */
struct krping_catch {
	struct krping_fault fault;
	struct krping_fault *outer;
};

static inline void krping_catch_begin(struct krping_worker *w, struct krping_catch *catch)
{
	krping_fault_init(&catch->fault);
	catch->outer = w->fault;
	w->fault = &catch->fault;
}

/* Returns the errno that was caught, or 0. */
static inline int krping_catch_end(struct krping_worker *w, struct krping_catch *catch)
{
	w->fault = catch->outer;
	return krping_fault_err(&catch->fault);
}

/* Call @fn as if no catch were open: it runs after a caught failure, and its own is @w's. */
static inline int krping_uncaught(struct krping_worker *w, int (*fn)(void *arg), void *arg)
{
	struct krping_fault *inner = w->fault;
	int err;

	w->fault = w->cancel;
	err = fn(arg);
	w->fault = inner;
	return err;
}

/* Keep the peer from timing out while this end has work that it cannot see. */
static inline void krping_moved(struct krping_worker *w)
{
	if (w->pulse && !READ_ONCE(w->pulse->moved))
		WRITE_ONCE(w->pulse->moved, true);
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
	krping_moved(w);
	cond_resched();
}

/* Each returns the error that stands. */
#define krping_fail(w, ...)	krping_fault_set((w)->fault, __VA_ARGS__)
int krping_fail_call(struct krping_worker *w, int err, const char *doing);

#endif
