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
 * requests all set a fault, which ends the waits of the workers that watch it.
 */
struct krping_fault {
	spinlock_t lock;	/* for all of it; cause.v.err may be read without */
	struct list_head watchers;
	struct krping_cause cause;
};

static inline int krping_fault_err(const struct krping_fault *fault)
{
	return READ_ONCE(fault->cause.v.err);
}

static inline bool krping_fault_is_echo(const struct krping_fault *fault)
{
	return READ_ONCE(fault->cause.v.echo);
}

void krping_fault_init(struct krping_fault *fault);
int krping_fault_raise(struct krping_fault *fault, const struct krping_cause *cause);
void krping_fault_get(struct krping_fault *fault, struct krping_cause *cause);
int krping_fault_forward(struct krping_fault *from, struct krping_fault *to);
__printf(3, 4) int krping_fault_report(struct krping_fault *fault,
				       const struct krping_wire_verdict *v, const char *fmt, ...);

#define krping_fault_set(fault, error, ...) \
	krping_fault_report(fault, &(struct krping_wire_verdict){ .err = error }, __VA_ARGS__)

int krping_call_errno(int err);

#endif
