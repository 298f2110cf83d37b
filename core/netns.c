// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The CM's calls that may open a socket. Soft iWARP opens its own in the network namespace
 * of the calling thread, not in that of the CM id, and a kernel thread is in the first one.
 * Modules have no setns(), so the thread wears a copy of its nsproxy for the call.
 */
#include <linux/nsproxy.h>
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
