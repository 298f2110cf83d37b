// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The first error of a run, a session or a case. Callable from any context. */
#include <linux/kernel.h>

#include "core/task/error.h"
#include "core/task/waker.h"
#include "lib/record.h"

void krping_fault_init(struct krping_fault *fault)
{
	spin_lock_init(&fault->lock);
	INIT_LIST_HEAD(&fault->watchers);
	memset(&fault->cause, 0, sizeof(fault->cause));
}

/*
 * The first error wins. But a flush or a disconnect is only the echo of a cause
 * that may be on its way from the peer, and a stop must not hide damaged data.
 */
static bool replaces(const struct krping_wire_verdict *new, const struct krping_wire_verdict *old)
{
	if (!old->err)
		return true;
	if (old->echo)
		return !new->echo;
	return new->err == -EBADMSG && krping_verdict(old->err) == KRPING_STOPPED;
}

/* Returns the error that stands, which is @cause's or an earlier one. */
int krping_fault_raise(struct krping_fault *fault, const struct krping_cause *cause)
{
	struct krping_waker *waker;
	unsigned long flags;
	int err;

	spin_lock_irqsave(&fault->lock, flags);
	if (cause->v.err && replaces(&cause->v, &fault->cause.v)) {
		fault->cause = *cause;
		list_for_each_entry(waker, &fault->watchers, node)
			krping_wake(waker);
	}
	err = fault->cause.v.err;
	spin_unlock_irqrestore(&fault->lock, flags);
	return err;
}

int krping_fault_report(struct krping_fault *fault, const struct krping_wire_verdict *v,
			const char *fmt, ...)
{
	struct krping_cause cause = { .v = *v };
	va_list args;

	va_start(args, fmt);
	vscnprintf(cause.reason, sizeof(cause.reason), fmt, args);
	va_end(args);
	return krping_fault_raise(fault, &cause);
}

void krping_fault_get(struct krping_fault *fault, struct krping_cause *cause)
{
	unsigned long flags;

	spin_lock_irqsave(&fault->lock, flags);
	*cause = fault->cause;
	spin_unlock_irqrestore(&fault->lock, flags);
}

int krping_fault_forward(struct krping_fault *from, struct krping_fault *to)
{
	struct krping_cause cause;

	krping_fault_get(from, &cause);
	return krping_fault_raise(to, &cause);
}

/*
 * The verdict for a verbs or CM call that returned @err. A driver's EINVAL is no
 * bad command, its EOPNOTSUPP no skip and its EINTR no stop: all are failures.
 */
int krping_call_errno(int err)
{
	switch (err) {
	case -EACCES:
	case -EADDRINUSE:
	case -EADDRNOTAVAIL:
	case -EAFNOSUPPORT:
	case -ECONNREFUSED:
	case -ECONNRESET:
	case -EHOSTUNREACH:
	case -ENETDOWN:
	case -ENETUNREACH:
	case -ENODEV:
	case -ENOMEM:
	case -EPROTO:
	case -ETIMEDOUT:
		return err;
	default:
		return -EIO;
	}
}
