// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The first error of a run, a session or a case. Callable from any context. */
#include <linux/kernel.h>

#include "core/task/error.h"
#include "core/task/waker.h"
#include "lib/record.h"

void krping_error_init(struct krping_error *error)
{
	spin_lock_init(&error->lock);
	INIT_LIST_HEAD(&error->watchers);
	memset(&error->cause, 0, sizeof(error->cause));
}

void krping_error_clear(struct krping_error *error)
{
	unsigned long flags;

	spin_lock_irqsave(&error->lock, flags);
	memset(&error->cause, 0, sizeof(error->cause));
	spin_unlock_irqrestore(&error->lock, flags);
}

/*
 * The first error wins. But a flush or a disconnect is secondary: its cause
 * may be on its way from the peer, and a stop must not hide damaged data or a missed limit.
 */
static bool replaces(const struct krping_wire_verdict *new, const struct krping_wire_verdict *old)
{
	if (!old->err)
		return true;
	if (old->secondary)
		return !new->secondary;
	return (new->err == -EBADMSG || new->err == -ERANGE) &&
	       krping_verdict(old->err) == KRPING_STOPPED;
}

/* Returns the error that stands, which is @cause's or an earlier one. */
int krping_error_raise(struct krping_error *error, const struct krping_cause *cause)
{
	struct krping_waker *waker;
	unsigned long flags;
	int err;

	spin_lock_irqsave(&error->lock, flags);
	if (cause->v.err && replaces(&cause->v, &error->cause.v)) {
		error->cause = *cause;
		list_for_each_entry(waker, &error->watchers, node)
			krping_wake(waker);
	}
	err = error->cause.v.err;
	spin_unlock_irqrestore(&error->lock, flags);
	return err;
}

int krping_error_report(struct krping_error *error, const struct krping_wire_verdict *v,
			const char *fmt, ...)
{
	struct krping_cause cause = { .v = *v };
	va_list args;

	va_start(args, fmt);
	vscnprintf(cause.reason, sizeof(cause.reason), fmt, args);
	va_end(args);
	return krping_error_raise(error, &cause);
}

void krping_error_get(struct krping_error *error, struct krping_cause *cause)
{
	unsigned long flags;

	spin_lock_irqsave(&error->lock, flags);
	*cause = error->cause;
	spin_unlock_irqrestore(&error->lock, flags);
}

int krping_error_forward(struct krping_error *from, struct krping_error *to)
{
	struct krping_cause cause;

	krping_error_get(from, &cause);
	return krping_error_raise(to, &cause);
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
