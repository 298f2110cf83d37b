/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_MODE_H
#define KRPING_CORE_SESSION_MODE_H

#include <linux/minmax.h>
#include <linux/string.h>

#include "krping.h"

struct krping_session;

/**
 * struct krping_mode - a test
 * @name: for test=
 * @options: those of the per-test options that it takes, separated by spaces
 * @old_peer: it also runs against rping and the old krping
 * @invalidates: it posts LOCAL_INV, unless mem_mode= says that keys last
 * @watches: it looks for itself at what happens beside it
 * @size: the size when the command gives none, or 0 to leave that to @tune
 * @check: optional; refuses what no device could run, before any command starts
 * @tune: optional; fills in the defaults for one size, within the two ends' enum krping_limit
 *	values. Returns -EINVAL for a number past a limit, -EOPNOTSUPP for a missing
 *	feature. The server calls it too, on what the client sent.
 * @client: runs one size at the client; whatever it creates is released for it
 * @server: the same at the server
 * @data: the test's own
 */
struct krping_mode {
	const char *name;
	const char *options;
	bool old_peer;
	bool invalidates;
	bool watches;
	u32 size;
	int (*check)(const struct krping_mode *mode, struct krping_opts *opts,
		     struct seq_buf *why);
	int (*tune)(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		    struct seq_buf *why);
	int (*client)(struct krping_session *s);
	int (*server)(struct krping_session *s);
	const void *data;
};

void krping_modes_register(const struct krping_mode * const *modes, size_t count);
void krping_modes_list(struct seq_buf *out);
const struct krping_mode *krping_mode_find(const char *name, struct seq_buf *why);
int krping_mode_check(const struct krping_mode *mode, struct krping_opts *opts,
		      struct seq_buf *why);
int krping_mode_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		     struct seq_buf *why);
int krping_within(const char *option, u32 value, u32 limit, struct seq_buf *why);
int krping_needs(bool present, const char *feature, struct seq_buf *why);
int krping_needs_fast_reg(const u32 *limits, struct seq_buf *why);

static inline u32 krping_rounds(const struct krping_opts *opts)
{
	return max(opts->size.n, 1U) * max(opts->iodepth.n, 1U) * max(opts->rate.n, 1U);
}

/* The size of the round that @opts are for. */
static inline u32 krping_size(const struct krping_opts *opts)
{
	return opts->size.v[0];
}

static inline void krping_set_size(struct krping_opts *opts, u32 size)
{
	memset(&opts->size, 0, sizeof(opts->size));
	opts->size.n = !!size;
	opts->size.v[0] = size;
}

#endif
