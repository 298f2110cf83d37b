// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Ownership, and the one teardown. All that a worker creates goes on
 * its list at once, as with devres, so no constructor and no test has to unwind.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "core/task/resource.h"
#include "core/task/wait.h"

/* A sound driver flushes in microseconds; a faulty one must not hold up a stop. */
#define DRAIN_MS	300

/* Fail rather than wake the OOM killer. */
#define GFP_OBJECT	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct owned {
	struct list_head node;
	const struct krping_owned_ops *ops;
	u64 charged;
	void (*free_later)(void *object);
	struct rcu_work grace;
	bool quiet;		/* the grace period is over */
	u64 object[];
};

static struct owned *header(void *object)
{
	return object - offsetof(struct owned, object);
}

/* Count @bytes against max_memory_mb for as long as @object lives. */
int krping_charge(struct krping_worker *w, void *object, u64 bytes)
{
	int err = krping_take_memory(w, bytes);

	if (!err)
		header(object)->charged += bytes;
	return err;
}

/* An object for a callback to fill in. Some worker must krping_own() it. */
void *krping_new(size_t size, int node, const struct krping_owned_ops *ops)
{
	static const struct krping_owned_ops plain;
	struct owned *owned = kvzalloc_node(size_add(sizeof(*owned), size), GFP_OBJECT, node);

	if (!owned)
		return NULL;
	owned->ops = ops ?: &plain;
	return owned->object;
}

void krping_own(struct krping_worker *w, void *object)
{
	list_add_tail(&header(object)->node, &w->owned);
}

void *krping_alloc_object(struct krping_worker *w, size_t size, const struct krping_owned_ops *ops)
{
	void *object;

	if (krping_error(w) || krping_take_memory(w, size))
		return NULL;
	object = krping_new(size, w->node, ops);
	if (!object) {
		krping_return_memory(size);
		krping_fail(w, -ENOMEM, "cannot allocate %zu bytes", size);
		return NULL;
	}
	header(object)->charged = size;
	krping_own(w, object);
	krping_progress(w);
	return object;
}

static void drain(struct krping_worker *w, struct list_head *doomed)
{
	unsigned long deadline = krping_in_ms(DRAIN_MS);
	struct owned *o;

	/* If completions are missing, destroying the queue pair still stops the device. */
	list_for_each_entry(o, doomed, node)
		if (o->ops->drained)
			krping_wait_until(w, o->ops->drained(o->object), KRPING_WAIT_ALWAYS,
					  deadline);
}

static void discard(struct owned *o)
{
	krping_return_memory(o->charged);
	kvfree(o);
}

static void grace_is_over(struct work_struct *work)
{
	WRITE_ONCE(container_of(to_rcu_work(work), struct owned, grace)->quiet, true);
}

/* For an object's free(): have krping_reap() finish it with @fn, after an RCU grace period. */
void krping_free_later(void *object, void (*fn)(void *object))
{
	header(object)->free_later = fn;
}

/* Free what has had its grace period, or with @wait all that lingers. */
void krping_reap(struct krping_worker *w, bool wait)
{
	struct owned *o, *next;

	list_for_each_entry_safe(o, next, &w->lingering, node) {
		if (!wait && !READ_ONCE(o->quiet))
			break;
		flush_rcu_work(&o->grace);
		list_del(&o->node);
		o->free_later(o->object);
		discard(o);
	}
}

/* Take down all that @w has come to own since @mark, newest first. */
void krping_release(struct krping_worker *w, struct krping_mark mark)
{
	struct owned *o, *next;
	LIST_HEAD(doomed);

	krping_memory_settle(w);
	while (w->owned.prev != mark.last)
		list_move_tail(w->owned.prev, &doomed);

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
}

void krping_release_all(struct krping_worker *w)
{
	krping_release(w, (struct krping_mark){ &w->owned });
}
