// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What only a soft device needs. rxe and siw do their work on our CPUs, and siw opens sockets
 * in our threads. Callers come here only if ib_uses_virt_dma(), or to listen on a wildcard.
 */
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

#include "core/task/soft.h"

/* How long a blocking call may outlast a cancel. */
#define BLOCKED_MS	250
#define POLITE_NICE	11

/* The count is an atomic_t or, in later kernels, a refcount_t, which wraps one. */
static atomic_t *users(struct nsproxy *proxy)
{
	BUILD_BUG_ON(sizeof(proxy->count) != sizeof(atomic_t));
	return (atomic_t *)&proxy->count;
}

static void set_nsproxy(struct nsproxy *proxy)
{
	task_lock(current);
	current->nsproxy = proxy;
	task_unlock(current);
}

/*
 * siw opens its sockets in the namespace of the calling thread, not in that of the CM id, and
 * a kernel thread is in the first one. Modules have no setns(), so the thread borrows a copy
 * of its nsproxy for the call. The caller holds @net.
 */
int krping_soft_in_netns(struct net *net, krping_call_fn *call, void *arg)
{
	struct nsproxy *own = current->nsproxy, copy = *own;
	int err;

	if (net_eq(net, own->net_ns))
		return call(arg);
	copy.net_ns = net;
	atomic_set(users(&copy), 1);
	set_nsproxy(&copy);
	err = call(arg);
	set_nsproxy(own);
	/* A setns() to this thread's namespaces holds the copy for the length of that call. */
	while (atomic_read_acquire(users(&copy)) > 1)
		schedule_timeout_idle(1);
	return err;
}

struct interrupter {
	struct delayed_work work;
	struct krping_worker *w;
	unsigned long deadline;
};

static void set_alarm(struct interrupter *alarm)
{
	schedule_delayed_work(&alarm->work, clamp_t(long, alarm->deadline - jiffies, 0,
						    msecs_to_jiffies(BLOCKED_MS)));
}

static void ring_alarm(struct work_struct *work)
{
	struct interrupter *alarm = container_of(work, struct interrupter, work.work);

	if (krping_error(alarm->w) || time_after_eq(jiffies, alarm->deadline))
		send_sig(SIGINT, alarm->w->task, 1);
	else
		set_alarm(alarm);
}

/*
 * The same for siw's connect, which sleeps in TCP where only a signal wakes it. A cancel or
 * the time-out sends one, and the call then returns -ETIMEDOUT.
 *
 * The cancel is not passed on at once. A signal also undoes a TCP connect that has just
 * succeeded, and a connection that closes so early can crash a siw server.
 */
int krping_soft_interruptibly(struct krping_worker *w, struct net *net, krping_call_fn *call,
			      void *arg)
{
	struct interrupter alarm = { .w = w, .deadline = jiffies + w->timeout };
	int err = krping_error(w);

	if (err)
		return err;
	allow_signal(SIGINT);
	INIT_DELAYED_WORK_ONSTACK(&alarm.work, ring_alarm);
	set_alarm(&alarm);

	err = krping_soft_in_netns(net, call, arg);

	cancel_delayed_work_sync(&alarm.work);
	destroy_delayed_work_on_stack(&alarm.work);
	if (err && signal_pending(current))
		err = -ETIMEDOUT;
	disallow_signal(SIGINT);
	return err;
}

/*
 * Keep the CPU from the threads that @call wakes. siw's accept, for one, sends its reply before
 * it hands the socket to the queue pair, and misses a message that comes in between.
 */
int krping_soft_urgently(krping_call_fn *call, void *arg)
{
	int nice = task_nice(current), err;

	set_user_nice(current, MIN_NICE);
	err = call(arg);
	set_user_nice(current, nice);
	return err;
}

/*
 * A fair scheduler gives a thread that waits for an answer as much time as the soft device
 * that it waits for, and lets it cut in on the device's work. A lower priority stops both.
 * Two ends of the same priority fall into step, and each then gets a turn too many.
 */
void krping_soft_be_polite(struct krping_worker *w, bool polite)
{
	set_user_nice(current, polite ? POLITE_NICE + w->server : 0);
}

/* A byte that the device writes raises no event to sleep on, and its thread needs our CPU. */
void krping_soft_yield(void)
{
	yield();
}
