/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_ERROR_H
#define KRPING_CORE_TASK_ERROR_H

#include <linux/list.h>
#include <linux/spinlock.h>

#include "krping.h"
#include "lib/wire.h"

/* Why something ended. */
struct krping_cause {
	struct krping_wire_verdict v;
	bool remote;		/* the peer said so */
	char reason[KRPING_LINE_LEN];
};

/*
 * The one cancel: signals, stop=, time-outs, device removal, unloading and failed
 * requests all set an error, which ends the waits of the workers that watch it.
 */
struct krping_error {
	spinlock_t lock;	/* for all of it; cause.v.err may be read without */
	struct list_head watchers;
	struct krping_cause cause;
};

static inline int krping_error_code(const struct krping_error *error)
{
	return READ_ONCE(error->cause.v.err);
}

static inline bool krping_error_is_secondary(const struct krping_error *error)
{
	return READ_ONCE(error->cause.v.secondary);
}

void krping_error_init(struct krping_error *error);
void krping_error_clear(struct krping_error *error);
int krping_error_raise(struct krping_error *error, const struct krping_cause *cause);
void krping_error_get(struct krping_error *error, struct krping_cause *cause);
int krping_error_forward(struct krping_error *from, struct krping_error *to);
__printf(3, 4) int krping_error_report(struct krping_error *error,
				       const struct krping_wire_verdict *v, const char *fmt, ...);

#define krping_error_set(error, code, ...) \
	krping_error_report(error, &(struct krping_wire_verdict){ .err = code }, __VA_ARGS__)

int krping_call_errno(int err);

#endif
