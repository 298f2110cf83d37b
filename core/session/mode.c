// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finding a test, and fitting a command's settings to it and to the devices. */
#include <linux/errno.h>
#include <linux/minmax.h>

#include "core/session/mode.h"
#include "lib/wire.h"

#define DEFAULT_READS	16

static const struct krping_mode * const *all_modes, * const *end_of_modes;

/* The first entry is the default. */
void krping_modes_register(const struct krping_mode * const *modes, size_t count)
{
	all_modes = modes;
	end_of_modes = modes + count;
}

void krping_modes_list(struct seq_buf *out)
{
	const struct krping_mode * const *mode;

	for (mode = all_modes; mode < end_of_modes; mode++)
		seq_buf_printf(out, " %s", (*mode)->name);
}

const struct krping_mode *krping_mode_find(const char *name, struct seq_buf *why)
{
	struct krping_guess guess = { .word = name };
	const struct krping_mode * const *mode;

	for (mode = all_modes; mode < end_of_modes; mode++) {
		if (!*name || !strcmp(name, (*mode)->name))
			return *mode;
		krping_guess_try(&guess, (*mode)->name);
	}
	seq_buf_printf(why, "\"test=%s\": unknown test; did you mean \"%s\"? The tests are", name,
		       guess.best);
	krping_modes_list(why);
	return NULL;
}

/* The checks that need no device. */
int krping_mode_check(const struct krping_mode *mode, struct krping_opts *opts,
		      struct seq_buf *why)
{
	strscpy_pad(opts->test, mode->name, sizeof(opts->test));
	if (krping_opts_restrict(opts, mode->options, why))
		return -EINVAL;
	if (krping_rounds(opts) > KRPING_MAX_LIST)
		return krping_reason(why, -EINVAL,
				     "the sizes, depths and rates make %u rounds; the most is %u",
				     krping_rounds(opts), KRPING_MAX_LIST);
	return mode->check ? mode->check(mode, opts, why) : 0;
}

int krping_within(const char *option, u32 value, u32 limit, struct seq_buf *why)
{
	if (!krping_given(value) || value <= limit)
		return 0;
	return krping_reason(why, -EINVAL,
			     "%s=%u is past the limit of the device, or the peer's; use %s=%u or less",
			     option, value, option, limit);
}

int krping_needs(bool present, const char *feature, struct seq_buf *why)
{
	if (present)
		return 0;
	return krping_reason(why, -EOPNOTSUPP, "the device, or the peer's, has no %s", feature);
}

/* Less than this, whatever a peer claims, is of no use. */
int krping_needs_fast_reg(const u32 *limits, struct seq_buf *why)
{
	return krping_needs(limits[KRPING_LIMIT_MR_BYTES] >= SZ_32K, "fast registration", why);
}

/* Make @opts, which have passed krping_mode_check() with one size, the settings of a round. */
int krping_mode_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		     struct seq_buf *why)
{
	int err = krping_within("size", krping_size(opts), limits[KRPING_LIMIT_MSG_BYTES], why);

	if (!err)
		err = krping_within("reads", opts->reads, limits[KRPING_LIMIT_READS], why);
	if (!err)
		err = krping_within("txdepth", opts->txdepth, limits[KRPING_LIMIT_DEPTH] - 1, why);
	if (!err && mode->tune)
		err = mode->tune(mode, opts, limits, why);
	if (err)
		return err;
	krping_default(&opts->reads, clamp_t(u32, limits[KRPING_LIMIT_READS], 1, DEFAULT_READS));
	krping_default(&opts->retry, KRPING_RETRY_MOST);
	krping_default(&opts->rnr_retry, KRPING_RETRY_MOST);
	return 0;
}
