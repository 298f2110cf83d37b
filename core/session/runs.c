// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* All runs, as writers see them: starting one, waiting for it, stop= and await=. */
#include <linux/cgroup.h>
#include <linux/freezer.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

#include "core/session/run.h"
#include "core/session/runs.h"
#include "core/session/verdict.h"

#define MAX_RUNS	1024
#define MAX_NAMED	4096	/* background runs whose verdict is kept for await= */
#define SIGNAL_POLL_MS	50
/* Longer than a run's own thread waits for anything once it is cancelled. */
#define GIVE_UP_MS	10000

static DEFINE_MUTEX(runs_lock);	/* for the lists, their lengths and unloading */
static LIST_HEAD(runs);
static LIST_HEAD(named);
static unsigned int nr_runs, nr_named;
static bool unloading;
static DECLARE_WAIT_QUEUE_HEAD(run_reaped);
static struct workqueue_struct *reaper;

static void run_free(struct kref *ref)
{
	kfree(container_of(ref, struct krping_run, ref));
}

static void run_put(struct krping_run *run)
{
	kref_put(&run->ref, run_free);
}

/* A thread cannot join itself, and the module must outlast its last instruction. */
static void reap(struct work_struct *work)
{
	struct krping_run *run = container_of(work, struct krping_run, reap);

	/* The lock also waits for start() to have finished with the thread. */
	mutex_lock(&runs_lock);
	krping_worker_join(&run->worker);
	list_del(&run->node);
	WRITE_ONCE(nr_runs, nr_runs - 1);
	mutex_unlock(&runs_lock);
	put_net(run->net);
	run_put(run);
	wake_up(&run_reaped);
}

static void run_thread(struct krping_worker *w)
{
	struct krping_run *run = container_of(w, struct krping_run, worker);

	krping_run_main(run);
	queue_work(reaper, &run->reap);
}

static bool in_a_cpuset(void)
{
	bool confined = false;

#ifdef CONFIG_CPUSETS
	rcu_read_lock();
	confined = task_css(current, cpuset_cgrp_id)->parent;
	rcu_read_unlock();
#endif
	return confined;
}

static struct krping_run *run_new(const struct krping_opts *opts, const struct krping_mode *mode)
{
	struct krping_run *run = kzalloc(sizeof(*run), GFP_KERNEL);

	if (!run)
		return NULL;
	run->mode = mode;
	run->opts = *opts;
	/* Repeating a record's options should give the verdict. */
	run->opts.background = false;
	strscpy_pad(run->opts.test, mode->name, sizeof(run->opts.test));
	krping_default(&run->opts.timeout, KRPING_DEFAULT_TIMEOUT);
	if (opts->verb != KRPING_LOOPBACK)
		krping_default(&run->opts.port, KRPING_DEFAULT_PORT);
	if (opts->verb == KRPING_SERVER) {
		krping_default(&run->opts.clients, 1);
	} else {
		krping_unset(run->opts.clients);
		run->opts.barrier = false;
	}
	if (!opts->cq)
		run->opts.cq = KRPING_CQ_DIRECT;
	if (!krping_given(opts->seed) && opts->verb != KRPING_SERVER)
		run->opts.seed = get_random_u32();

	krping_error_init(&run->error);
	krping_worker_init(&run->worker, &run->error, run->opts.timeout);
	krping_origin_init(&run->origin);
	cpumask_copy(&run->cpus, current->cpus_ptr);
	run->any_cpu = !in_a_cpuset();
	run->worker.cpus = &run->cpus;
	mutex_init(&run->lock);
	INIT_LIST_HEAD(&run->sessions);
	INIT_LIST_HEAD(&run->requests);
	init_waitqueue_head(&run->staged);
	kref_init(&run->ref);
	INIT_WORK(&run->reap, reap);
	return run;
}

static bool reached(struct krping_run *run, enum krping_stage stage)
{
	/* Pairs with krping_run_set_stage(). */
	return smp_load_acquire(&run->stage) >= stage;
}

static struct krping_run *find_named(const char *name)
{
	struct krping_run *run;

	list_for_each_entry(run, &named, named)
		if (!strcmp(run->opts.name, name))
			return run;
	return NULL;
}

static void drop_name(struct krping_run *run)
{
	list_del(&run->named);
	nr_named--;
	run_put(run);
}

static void keep_name(struct krping_run *run)
{
	struct krping_run *older = find_named(run->opts.name);

	if (older)
		drop_name(older);
	/* There are fewer live runs than that, so one of them has ended. */
	if (nr_named == MAX_NAMED) {
		list_for_each_entry_reverse(older, &named, named) {
			if (reached(older, KRPING_ENDED)) {
				drop_name(older);
				break;
			}
		}
	}
	kref_get(&run->ref);
	list_add(&run->named, &named);
	nr_named++;
}

/* If it cannot start, the run has ended with the reason. */
static void start(struct krping_run *run, struct net *net, bool background)
{
	struct krping_worker *w = &run->worker;

	mutex_lock(&runs_lock);
	run->net = net;
	if (unloading)
		krping_fail(w, -ECANCELED, "the module is being unloaded");
	else if (nr_runs >= MAX_RUNS)
		krping_fail(w, -EAGAIN, "the module is at its limit of %u runs at once", MAX_RUNS);
	else
		krping_worker_start(w, NULL, run_thread, -1, "run");
	if (w->task) {
		get_net(net);
		kref_get(&run->ref);
		list_add_tail(&run->node, &runs);
		WRITE_ONCE(nr_runs, nr_runs + 1);
	} else {
		krping_run_conclude(run);
	}
	if (background && *run->opts.name && !unloading)
		keep_name(run);
	mutex_unlock(&runs_lock);
}

static bool asked_to_stop(void)
{
	const unsigned long stoppers = sigmask(SIGINT) | sigmask(SIGTERM) | sigmask(SIGHUP) |
				       sigmask(SIGQUIT) | sigmask(SIGKILL);
	sigset_t pending;

	/* Without the lock: a signal that is missed now is seen at the next look. */
	sigorsets(&pending, &current->pending.signal, &current->signal->shared_pending.signal);
	sigandnsets(&pending, &pending, &current->blocked);
	return sigtestsetmask(&pending, stoppers);
}

/*
 * Returning for any other signal would make the write start again. That signal stays
 * pending and hides the next from an interruptible sleep, so look for it by polling.
 * The freezer's wake-up is such a signal.
 */
static int wait_for_stage(struct krping_run *run, enum krping_stage stage)
{
	if (!wait_event_interruptible(run->staged, reached(run, stage)))
		return 0;
	while (!asked_to_stop()) {
		/* Not try_to_freeze(), which objects to the lock that every write(2) holds. */
		if (freezing(current))
			__refrigerator(false);
		if (wait_event_idle_timeout(run->staged, reached(run, stage),
					    msecs_to_jiffies(SIGNAL_POLL_MS)))
			return 0;
	}
	return -EINTR;
}

static int verdict(struct krping_run *run, struct seq_buf *why)
{
	if (run->verdict.v.err)
		seq_buf_printf(why, "%s", run->verdict.reason);
	return run->verdict.v.err;
}

/* Returns the verdict, or for a background run whether it has started. */
int krping_run_command(const struct krping_opts *opts, const struct krping_mode *mode,
		       const struct krping_writer *writer, struct seq_buf *why)
{
	enum krping_stage stage = opts->background ? KRPING_RUNNING : KRPING_ENDED;
	struct krping_run *run = run_new(opts, mode);
	int err;

	if (!run || krping_follow(writer->follower, &run->origin)) {
		kfree(run);
		return -ENOMEM;
	}
	if (opts->background)
		krping_follower_tell(writer->follower, "background %lu\n", run->origin.id);
	start(run, writer->net, opts->background);
	err = wait_for_stage(run, stage);
	if (err) {
		krping_error_set(&run->error, -EINTR, "stopped by a signal");
		wait_event_idle_timeout(run->staged, reached(run, KRPING_ENDED),
					msecs_to_jiffies(GIVE_UP_MS));
	}
	/* A background run that is quick to fail must not race with its write's success. */
	if (reached(run, KRPING_ENDED) && (err || !opts->background || !run->began))
		err = verdict(run, why);
	run_put(run);
	return err;
}

static bool matches(const struct krping_run *run, const char *name)
{
	return !name || !strcmp(run->opts.name, name);
}

/* Returns whether there was any. Call with runs_lock held. */
static bool cancel(const char *name, const char *reason)
{
	struct krping_run *run;
	bool found = false;

	list_for_each_entry(run, &runs, node) {
		if (matches(run, name)) {
			krping_error_set(&run->error, -ECANCELED, "%s", reason);
			found = true;
		}
	}
	return found;
}

static struct krping_run *get_stopping(const char *name)
{
	struct krping_run *run, *found = NULL;

	mutex_lock(&runs_lock);
	list_for_each_entry(run, &runs, node) {
		if (matches(run, name) && krping_error_code(&run->error) &&
		    !reached(run, KRPING_ENDED)) {
			kref_get(&run->ref);
			found = run;
			break;
		}
	}
	mutex_unlock(&runs_lock);
	return found;
}

static int no_such_run(const char *verb, const char *name, struct seq_buf *why)
{
	return krping_reason(why, -ENOENT,
			     "\"%s=%s\": no such run; start it with background,name=%s", verb, name,
			     name);
}

static int follow(struct krping_follower *follower, struct krping_run *run)
{
	krping_follower_tell(follower, "await %lu\n", run->origin.id);
	return krping_follow(follower, &run->origin);
}

/* The live runs called @name, or else the latest that was. Call with runs_lock held. */
static int follow_name(struct krping_follower *follower, const char *name)
{
	struct krping_run *run;
	bool live = false;

	list_for_each_entry(run, &runs, node) {
		if (!matches(run, name) || reached(run, KRPING_ENDED))
			continue;
		live = true;
		if (follow(follower, run))
			return -ENOMEM;
	}
	run = find_named(name);
	return live || !run ? 0 : follow(follower, run);
}

/* Returns when they have ended. A background run that has ended by itself is no error. */
int krping_runs_stop(const char *name, struct krping_follower *follower, struct seq_buf *why)
{
	struct krping_run *run;
	bool found;
	int err = 0;

	if (!strcasecmp(name, "all"))
		name = NULL;
	mutex_lock(&runs_lock);
	if (name)
		err = follow_name(follower, name);
	else
		krping_follower_tell(follower, "await all\n");
	found = cancel(name, "stopped by a stop command") || !name || find_named(name);
	mutex_unlock(&runs_lock);
	if (!found)
		return no_such_run("stop", name, why);
	while (!err && (run = get_stopping(name))) {
		err = wait_for_stage(run, KRPING_ENDED);
		run_put(run);
	}
	return err;
}

/* A signal ends the waiting, not the run. */
int krping_runs_await(const char *name, struct krping_follower *follower, struct seq_buf *why)
{
	struct krping_run *run;
	int err;

	mutex_lock(&runs_lock);
	run = find_named(name);
	if (run)
		kref_get(&run->ref);
	mutex_unlock(&runs_lock);
	if (!run)
		return no_such_run("await", name, why);
	err = follow(follower, run);
	if (!err)
		err = wait_for_stage(run, KRPING_ENDED);
	if (!err)
		err = verdict(run, why);
	run_put(run);
	return err;
}

int krping_runs_show(struct seq_file *m, void *unused)
{
	unsigned int line = 0;
	struct krping_run *run;

	mutex_lock(&runs_lock);
	list_for_each_entry(run, &runs, node)
		krping_run_show(run, m, &line);
	mutex_unlock(&runs_lock);
	return 0;
}

int krping_runs_init(void)
{
	reaper = alloc_workqueue("krping", WQ_UNBOUND, 0);
	return reaper ? 0 : -ENOMEM;
}

/* The first step of unloading: no run starts after this, and every writer will return. */
void krping_runs_cancel(void)
{
	mutex_lock(&runs_lock);
	unloading = true;
	cancel(NULL, "stopped because the module is being unloaded");
	mutex_unlock(&runs_lock);
}

void krping_runs_exit(void)
{
	wait_event_idle(run_reaped, !READ_ONCE(nr_runs));
	destroy_workqueue(reaper);
	while (nr_named)
		drop_name(list_first_entry(&named, struct krping_run, named));
}
