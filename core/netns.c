// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Working in the writer's network namespace. Soft iWARP opens its sockets in the namespace
 * of the calling thread, not in that of the CM id, and a kernel thread is in the first one.
 * Modules have no setns(), so the thread wears a copy of its nsproxy for the call.
 */
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "core/netns.h"

/* The count is an atomic_t or, in later kernels, a refcount_t, which wraps one. */
static atomic_t *users(struct nsproxy *proxy)
{
	BUILD_BUG_ON(sizeof(proxy->count) != sizeof(atomic_t));
	return (atomic_t *)&proxy->count;
}

static void wear(struct nsproxy *proxy)
{
	task_lock(current);
	current->nsproxy = proxy;
	task_unlock(current);
}

/* Returns the thread's own nsproxy, for leave(). The run holds @id's namespace. */
static struct nsproxy *enter(struct nsproxy *copy, const struct rdma_cm_id *id)
{
	struct nsproxy *own = current->nsproxy;

	*copy = *own;
	copy->net_ns = id->route.addr.dev_addr.net;
	atomic_set(users(copy), 1);
	if (!net_eq(copy->net_ns, own->net_ns))
		wear(copy);
	return own;
}

static void leave(struct nsproxy *copy, struct nsproxy *own)
{
	wear(own);
	/* A setns() to this thread's namespaces holds the copy for the length of that call. */
	while (atomic_read_acquire(users(copy)) > 1)
		schedule_timeout_idle(1);
}

int krping_rdma_listen(struct rdma_cm_id *id, int backlog)
{
	struct nsproxy copy, *own = enter(&copy, id);
	int err = rdma_listen(id, backlog);

	leave(&copy, own);
	return err;
}

int krping_rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	struct nsproxy copy, *own = enter(&copy, id);
	int err = rdma_connect(id, param);

	leave(&copy, own);
	return err;
}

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
