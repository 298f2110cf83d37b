// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Ownership, the memory cap and the one teardown. All that a worker creates goes on
 * its list at once, as with devres, so no constructor and no test has to unwind.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "core/own.h"
#include "core/wait.h"

/* A sound driver flushes in microseconds; a faulty one must not hold up a stop. */
#define DRAIN_MS	300

/* Fail rather than wake the OOM killer. */
#define GFP_OBJECT	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct owned {
	struct list_head node;
	const struct krping_owned_ops *ops;
	u64 charged;
	u64 object[];
};

unsigned int krping_max_memory_mb;
static atomic64_t charged;

static struct owned *header(void *object)
{
	return object - offsetof(struct owned, object);
}

static u64 memory_cap(void)
{
	return (u64)READ_ONCE(krping_max_memory_mb) * SZ_1M;
}

static int refuse_memory(struct krping_worker *w, u64 bytes)
{
	return krping_fail(w, -ENOMEM,
			   "%llu KiB more would pass max_memory_mb=%u (%llu KiB in use); %s",
			   DIV_ROUND_UP_ULL(bytes, SZ_1K), READ_ONCE(krping_max_memory_mb),
			   (u64)atomic64_read(&charged) / SZ_1K,
			   "lower the size, the depths or the number of connections, or raise it");
}

/* Refuse at once what would otherwise fail after taking all that there is. */
int krping_check_memory(struct krping_worker *w, u64 bytes)
{
	return atomic64_read(&charged) + bytes > memory_cap() ? refuse_memory(w, bytes) : 0;
}

static int take_memory(struct krping_worker *w, u64 bytes)
{
	if (atomic64_add_return(bytes, &charged) <= memory_cap())
		return 0;
	atomic64_sub(bytes, &charged);
	return refuse_memory(w, bytes);
}

/* Count @bytes against max_memory_mb for as long as @object lives. */
int krping_charge(struct krping_worker *w, void *object, u64 bytes)
{
	int err = take_memory(w, bytes);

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

	if (krping_error(w) || take_memory(w, size))
		return NULL;
	object = krping_new(size, w->node, ops);
	if (!object) {
		atomic64_sub(size, &charged);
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

/* Take down all that @w has come to own since @mark, newest first. */
void krping_release(struct krping_worker *w, struct krping_mark mark)
{
	struct owned *o, *next;
	LIST_HEAD(doomed);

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
		atomic64_sub(o->charged, &charged);
		kvfree(o);
		krping_progress(w);
	}
}

void krping_release_all(struct krping_worker *w)
{
	krping_release(w, (struct krping_mark){ &w->owned });
}
