/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_RESOURCE_H
#define KRPING_CORE_TASK_RESOURCE_H

#include "core/task/budget.h"

/**
 * struct krping_resource_ops - how to take an object down, from any half-built state
 * @stop: disconnect, and flush what is queued
 * @drained: whether all of that has completed
 * @detach: destroy what lets the device touch memory
 * @free: release the rest
 *
 * Each is optional, and is called for all objects before the next is for any.
 */
struct krping_resource_ops {
	void (*stop)(void *object);
	bool (*drained)(void *object);
	void (*detach)(void *object);
	void (*free)(void *object);
};

/* A point in a worker's life that krping_release() returns to. */
struct krping_scope {
	struct list_head *last;
};

static inline struct krping_scope krping_scope(struct krping_worker *w)
{
	return (struct krping_scope){ w->resources.prev };
}

void *krping_resource_new(size_t size, int node, const struct krping_resource_ops *ops);
void krping_resource_add(struct krping_worker *w, void *object);
void *krping_resource_alloc(struct krping_worker *w, size_t size,
			    const struct krping_resource_ops *ops);
int krping_charge(struct krping_worker *w, void *object, u64 bytes);
struct krping_worker *krping_owner(void *object);
void krping_check_destroyed(void *object, const char *what, int err);
void krping_free_later(void *object, void (*fn)(void *object));
void krping_reap(struct krping_worker *w, bool wait);
void krping_release(struct krping_worker *w, struct krping_scope scope);
void krping_release_all(struct krping_worker *w);

/* Zeroed memory that @w owns. NULL means that @w has failed, here and everywhere. */
static inline void *krping_alloc(struct krping_worker *w, size_t size)
{
	return krping_resource_alloc(w, size, NULL);
}

#endif
