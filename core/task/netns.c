// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Noticing that a network namespace has been deleted. */
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "core/task/netns.h"

static bool is_in(struct task_struct *task, const struct net *net)
{
	bool inside;

	if (task->flags & PF_KTHREAD)
		return false;
	task_lock(task);
	inside = task->nsproxy && net_eq(task->nsproxy->net_ns, net);
	task_unlock(task);
	return inside;
}

/* The field is set while a mount or a descriptor has the file. Its type varies with the kernel. */
static bool has_file(struct net *net)
{
	return memchr_inv(&net->ns.stashed, 0, sizeof(net->ns.stashed));
}

/*
 * CM ids and sockets hold their namespace, so no callback tells a run that users have let go
 * of it. They have when nothing keeps its file, and no process is in it.
 */
bool krping_netns_deleted(struct net *net)
{
	struct task_struct *process, *thread;
	bool used = false;

	if (net_eq(net, &init_net) || has_file(net))
		return false;
	rcu_read_lock();
	for_each_process_thread(process, thread)
		used = used || is_in(thread, net);
	rcu_read_unlock();
	/* A process may have opened the file and left meanwhile. */
	return !used && !has_file(net);
}
