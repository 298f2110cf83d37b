// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting and joining the module's threads. */
#define pr_fmt(fmt) "krping: " fmt

#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/topology.h>

#include "core/task/worker.h"

#define MAX_WORKERS	8192

static atomic_t workers;

static void on_alarm(struct timer_list *timer)
{
	rcuwait_wake_up(&container_of(timer, struct krping_worker, alarm)->waker.sleep);
}

void krping_worker_init(struct krping_worker *w, struct krping_error *cancel, u32 timeout_ms)
{
	memset(w, 0, sizeof(*w));
	w->cancel = cancel;
	w->error = cancel;
	w->timeout = msecs_to_jiffies(timeout_ms);
	w->node = NUMA_NO_NODE;
	INIT_LIST_HEAD(&w->sources);
	INIT_LIST_HEAD(&w->resources);
	INIT_LIST_HEAD(&w->lingering);
	rcuwait_init(&w->waker.sleep);
	timer_setup(&w->alarm, on_alarm, 0);
	init_completion(&w->done);
}

/*
 * The thread does this itself: since Linux 6.14, its first steps undo what its creator has
 * set. A node that has none of its CPUs does not count.
 */
static void set_affinity(struct krping_worker *w)
{
	cpumask_var_t cpus;
	int err;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL)) {
		krping_fail(w, -ENOMEM, "no memory to choose a thread's CPUs");
		return;
	}
	if (w->cpu >= 0)
		cpumask_copy(cpus, cpumask_of(w->cpu));
	else if (w->node == NUMA_NO_NODE || !cpumask_and(cpus, cpumask_of_node(w->node), w->cpus))
		cpumask_copy(cpus, w->cpus);
	err = set_cpus_allowed_ptr(current, cpus);
	if (err)
		krping_fail(w, -EINVAL, "cannot run on \"cpu=%*pbl\" (%pe); is it online?",
			    cpumask_pr_args(cpus), ERR_PTR(err));
	free_cpumask_var(cpus);
}

/* Called by @w's own thread: go on at @node, with all that it allocates and starts. */
void krping_worker_move(struct krping_worker *w, int node)
{
	w->node = node;
	set_affinity(w);
}

static int worker_thread(void *arg)
{
	struct krping_worker *w = arg;

	spin_lock_irq(&w->cancel->lock);
	list_add(&w->waker.node, &w->cancel->watchers);
	spin_unlock_irq(&w->cancel->lock);

	set_affinity(w);
	w->fn(w);
	timer_delete_sync(&w->alarm);

	spin_lock_irq(&w->cancel->lock);
	list_del(&w->waker.node);
	spin_unlock_irq(&w->cancel->lock);

	/* The joiner keeps @w until we have exited. */
	complete_all(&w->done);
	if (w->parent)
		krping_kick(w->parent);
	return 0;
}

/* Run @fn in a new thread on @cpu, or if that is negative at @parent's node. May fail @w. */
int krping_worker_start(struct krping_worker *w, struct krping_worker *parent,
			void (*fn)(struct krping_worker *w), int cpu, const char *job)
{
	struct task_struct *task;

	if (atomic_inc_return(&workers) > MAX_WORKERS) {
		atomic_dec(&workers);
		return krping_fail(w, -EAGAIN, "the module is at its limit of %u threads",
				   MAX_WORKERS);
	}
	w->parent = parent;
	w->fn = fn;
	reinit_completion(&w->done);
	w->cpu = cpu;
	if (parent) {
		w->node = parent->node;
		w->cpus = parent->cpus;
		w->soft = parent->soft;
	}
	task = kthread_create_on_node(worker_thread, w, w->node, "krping_%s", job);
	if (IS_ERR(task)) {
		atomic_dec(&workers);
		return krping_fail(w, PTR_ERR(task) == -EINTR ? -EINTR : -ENOMEM,
				   "cannot start a thread: %pe", task);
	}
	w->task = get_task_struct(task);
	wake_up_process(task);
	return 0;
}

/* The list must be within @w's own CPUs, unless it may name @any. */
int krping_check_cpus(struct krping_worker *w, const struct krping_list *cpus, bool any)
{
	u32 i, cpu;

	for (i = 0; i < cpus->n; i += 2) {
		for (cpu = cpus->v[i]; cpu <= cpus->v[i + 1]; cpu++) {
			if (cpu >= nr_cpu_ids || !cpu_online(cpu))
				return krping_fail(w, -EINVAL,
						   "\"cpu=%u\" is not online; these are: %*pbl",
						   cpu, cpumask_pr_args(cpu_online_mask));
			if (!any && !cpumask_test_cpu(cpu, w->cpus))
				return krping_fail(w, -EINVAL,
						   "\"cpu=%u\" is outside the writer's cpuset or affinity, which has %*pbl",
						   cpu, cpumask_pr_args(w->cpus));
		}
	}
	return 0;
}

/* The CPU for thread number @n, going round the list; -1 if it is empty. */
int krping_nth_cpu(const struct krping_list *cpus, u32 n)
{
	u32 i;

	if (!cpus->n)
		return -1;
	for (i = 0; n > cpus->v[i + 1] - cpus->v[i]; i = (i + 2) % cpus->n)
		n -= cpus->v[i + 1] - cpus->v[i] + 1;
	return cpus->v[i] + n;
}

/* Safe to repeat, and for a worker that never started. */
void krping_worker_join(struct krping_worker *w)
{
	if (!w->task)
		return;
	/* Stopping a thread that has not run yet would skip its function. */
	while (!wait_for_completion_timeout(&w->done, HZ))
		;	/* a driver that is slow to return is no hung task of ours */
	kthread_stop(w->task);
	put_task_struct(w->task);
	w->task = NULL;
	atomic_dec(&workers);
}

/*
 * The driver has done something wrong that need not end the work in hand. It fails the case
 * that is running, if any, and is otherwise logged. Callable from any context.
 */
void krping_notice(struct krping_worker *w, const char *fmt, ...)
{
	struct krping_error *notices = READ_ONCE(w->notices);
	struct va_format text = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	text.va = &args;
	if (notices)
		krping_error_set(notices, -EIO, "%pV", &text);
	else
		pr_warn_ratelimited("%pV\n", &text);
	va_end(args);
}

int krping_fail_call(struct krping_worker *w, int err, const char *doing)
{
	return krping_fail(w, krping_call_errno(err), "cannot %s: the call returned %pe", doing,
			   ERR_PTR(err));
}
