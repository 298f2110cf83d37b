// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=explore: its options, and its two ends. */
#include "lib/explore/plan.h"
#include "modes/explore/explore.h"
#include "modes/modes.h"

#define DEFAULT_PROGRAMS	200
#define DEFAULT_REPLAYS		10

static_assert(KRPING_PROGRAM_LEN == EXPLORE_TEXT_LEN);

static int explore_check(const struct krping_mode *mode, struct krping_opts *opts,
			 struct seq_buf *why)
{
	if (!opts->lenient && (opts->rnr_retry < KRPING_RETRY_MOST || opts->cq > KRPING_CQ_DIRECT))
		return krping_invalid(why, "\"rnr_retry\" and \"cq\": each program sets its own");
	if (!strstarts(EXPLORE_PASSED_CASE, opts->cases) && !explore_name_exists(opts->cases))
		return krping_reason(why, -EINVAL,
				     "\"case=%s\" starts no name of a failure, such as %s",
				     opts->cases, "data.write.plain");
	return 0;
}

/* Waits are shown to be over by a READ. */
static int explore_tune(const struct krping_mode *mode, struct krping_opts *opts,
			const u32 *limits, struct seq_buf *why)
{
	if (!krping_given(opts->count) && !krping_given(opts->duration))
		opts->count = *opts->program ? DEFAULT_REPLAYS : DEFAULT_PROGRAMS;
	return krping_needs_fast_reg(limits, why) ?:
	       krping_needs(limits[KRPING_LIMIT_READS], "READs", why);
}

static int explore_client(struct krping_session *s)
{
	struct explorer *x = explore_setup(s);

	return x ? explore_lead(x) : krping_error(&s->worker);
}

static int explore_server(struct krping_session *s)
{
	struct explorer *x = explore_setup(s);
	int err;

	if (!x)
		return krping_error(&s->worker);
	do {
		err = explore_await_program(x);
		if (!err && x->program.nr)
			err = explore_run(x);
	} while (!err && x->program.nr);
	return err;
}

const struct krping_mode krping_explore = {
	.name		= "explore",
	.options	= "case count duration program risky seed shrink",
	.invalidates	= true,
	.watches	= true,
	.check		= explore_check,
	.tune		= explore_tune,
	.client		= explore_client,
	.server		= explore_server,
};
