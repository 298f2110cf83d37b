// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The errnos that a run can end with. Records and the wire carry their names,
 * since the numbers differ between architectures.
 */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/errname.h"

#define E(name)	{ -(name), #name }

static const struct {
	int err;
	const char *name;
} errnos[] = {
	E(E2BIG), E(EACCES), E(EADDRINUSE), E(EADDRNOTAVAIL), E(EAFNOSUPPORT), E(EAGAIN),
	E(EBADMSG), E(EBUSY), E(ECANCELED), E(ECONNREFUSED), E(ECONNRESET), E(EHOSTUNREACH),
	E(EINTR), E(EINVAL), E(EIO), E(ENETDOWN), E(ENETUNREACH), E(ENODEV), E(ENOENT), E(ENOMEM),
	E(EOPNOTSUPP), E(EPERM), E(EPROTO), E(ERANGE), E(ETIMEDOUT),
};

/* NULL if the negative errno @err is none of them. */
const char *krping_errname(int err)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(errnos); i++)
		if (errnos[i].err == err)
			return errnos[i].name;
	return NULL;
}

/* As a record or a peer is told it: an errno that has no name there is still a failure. */
const char *krping_verdict_errname(int err)
{
	return krping_errname(err) ?: "EIO";
}

/* A name from a later release is still a failure, so it becomes -EIO. */
int krping_errno(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(errnos); i++)
		if (!strcmp(errnos[i].name, name))
			return errnos[i].err;
	return -EIO;
}
