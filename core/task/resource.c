// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Ownership, and the one teardown. All that a worker creates goes on
 * its list at once, as with devres, so no constructor and no test has to unwind.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "core/task/resource.h"
#include "core/task/wait.h"

/* A sound driver flushes in microseconds; a faulty one must not hold up a stop. */
#define DRAIN_MS	300

/* Fail rather than wake the OOM killer. */
#define GFP_OBJECT	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct header {
	struct list_head node;
	const struct krping_resource_ops *ops;
	struct krping_worker *owner;
	u64 charged;
	void (*free_later)(void *object);
	struct rcu_work grace;
	bool quiet;		/* the grace period is over */
	bool kept;
	u64 object[];
};

static struct header *header(void *object)
{
	return object - offsetof(struct header, object);
}

/* Count @bytes against max_memory_mb for as long as @object lives. */
int krping_charge(struct krping_worker *w, void *object, u64 bytes)
{
	int err = krping_take_memory(w, bytes);

	if (!err)
		header(object)->charged += bytes;
	return err;
}

/* An object for a callback to fill in. Some worker must krping_resource_add() it. */
void *krping_resource_new(size_t size, int node, const struct krping_resource_ops *ops)
{
	static const struct krping_resource_ops plain;
	struct header *res = kvzalloc_node(size_add(sizeof(*res), size), GFP_OBJECT, node);

	if (!res)
		return NULL;
	res->ops = ops ?: &plain;
	return res->object;
}

void krping_resource_add(struct krping_worker *w, void *object)
{
	header(object)->owner = w;
	list_add_tail(&header(object)->node, &w->resources);
}

struct krping_worker *krping_owner(void *object)
{
	return header(object)->owner;
}

/*
 * Take the driver's answer @err to the destruction of @what. If that is still there, the driver
 * may yet call us with @object, so both that and the module must stay.
 */
void krping_check_destroyed(void *object, const char *what, int err)
{
	if (!err)
		return;
	krping_notice(krping_owner(object), "%s is still there: destroying it returned %pe", what,
		      ERR_PTR(err));
	header(object)->kept = true;
	__module_get(THIS_MODULE);
}

void *krping_resource_alloc(struct krping_worker *w, size_t size,
			    const struct krping_resource_ops *ops)
{
	void *object;

	if (krping_error(w) || krping_take_memory(w, size))
		return NULL;
	object = krping_resource_new(size, w->node, ops);
	if (!object) {
		krping_return_memory(size);
		krping_fail(w, -ENOMEM, "cannot allocate %zu bytes", size);
		return NULL;
	}
	header(object)->charged = size;
	krping_resource_add(w, object);
	krping_progress(w);
	return object;
}

static void drain(struct krping_worker *w, struct list_head *doomed)
{
	unsigned long deadline = krping_in_ms(DRAIN_MS);
	struct header *o;

	/* If completions are missing, destroying the queue pair still stops the device. */
	list_for_each_entry(o, doomed, node)
		if (o->ops->drained)
			krping_wait_until(w, o->ops->drained(o->object), KRPING_WAIT_ALWAYS,
					  deadline);
}

static void discard(struct header *o)
{
	krping_return_memory(o->charged);
	if (!o->kept)
		kvfree(o);
}

static void grace_is_over(struct work_struct *work)
{
	WRITE_ONCE(container_of(to_rcu_work(work), struct header, grace)->quiet, true);
}

/* For an object's free(): have krping_reap() finish it with @fn, after an RCU grace period. */
void krping_free_later(void *object, void (*fn)(void *object))
{
	header(object)->free_later = fn;
}

/* Free what has had its grace period, or with @wait all that lingers. */
void krping_reap(struct krping_worker *w, bool wait)
{
	struct header *o, *next;

	list_for_each_entry_safe(o, next, &w->lingering, node) {
		if (!wait && !READ_ONCE(o->quiet))
			break;
		flush_rcu_work(&o->grace);
		list_del(&o->node);
		o->free_later(o->object);
		discard(o);
	}
}

/* Take down all that @w has come to own since @scope, newest first. */
void krping_release(struct krping_worker *w, struct krping_scope scope)
{
	struct krping_trace *trace = w->trace;
	struct header *o, *next;
	LIST_HEAD(doomed);

	/* The flush would push out of the trace what has led to a failure. */
	WRITE_ONCE(w->trace, NULL);
	krping_memory_settle(w);
	while (w->resources.prev != scope.last)
		list_move_tail(w->resources.prev, &doomed);

	list_for_each_entry(o, &doomed, node)
		if (o->ops->stop)
			o->ops->stop(o->object);
	drain(w, &doomed);
	list_for_each_entry(o, &doomed, node) {
		if (o->ops->detach)
			o->ops->detach(o->object);
		krping_progress(w);
	}
	list_for_each_entry_safe(o, next, &doomed, node) {
		if (o->ops->free)
			o->ops->free(o->object);
		if (o->free_later) {
			list_move_tail(&o->node, &w->lingering);
			INIT_RCU_WORK(&o->grace, grace_is_over);
			queue_rcu_work(system_long_wq, &o->grace);
		} else {
			discard(o);
		}
		krping_progress(w);
	}
	WRITE_ONCE(w->trace, trace);
}

void krping_release_all(struct krping_worker *w)
{
	krping_release(w, (struct krping_scope){ &w->resources });
}
