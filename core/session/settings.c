// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fitting the settings of a round to its test and its devices. */
#include "core/fabric/probe.h"
#include "core/session/settings.h"

/* A driver may refuse a LOCAL_INV with a kernel warning, so ask only if the test would post one. */
static int probe_local_inv(struct krping_session *s)
{
	u32 mem_mode = s->opts.mem_mode;

	if (!s->mode->invalidates || mem_mode == KRPING_MEM_MR || mem_mode == KRPING_MEM_DMA)
		return 0;
	return krping_probe(&s->worker, s->pd, s->path.port, KRPING_LIMIT_LOCAL_INV, s->limits);
}

/* The rate changes fastest, and the size slowest. */
static void pick_round(struct krping_opts *opts, const struct krping_opts *asked, u32 round)
{
	if (asked->rate.n) {
		opts->rate.n = 1;
		opts->rate.v[0] = asked->rate.v[round % asked->rate.n];
		round /= asked->rate.n;
	}
	if (asked->iodepth.n) {
		opts->iodepth.n = 1;
		opts->iodepth.v[0] = asked->iodepth.v[round % asked->iodepth.n];
		round /= asked->iodepth.n;
	}
	krping_set_size(opts, asked->size.v[round]);
}

/* Make number @round of what was @asked for the session's settings. */
int krping_session_tune(struct krping_session *s, const struct krping_opts *asked, u32 round)
{
	char buf[KRPING_LINE_LEN];
	struct seq_buf why = krping_text(buf, sizeof(buf));
	int err;

	s->opts = *asked;
	pick_round(&s->opts, asked, round);
	if (!s->opts.size.n)
		krping_set_size(&s->opts, s->mode->size);
	err = krping_mode_check(s->mode, &s->opts, &why);
	if (!err && probe_local_inv(s))
		return krping_error(&s->worker);
	if (!err)
		err = krping_mode_tune(s->mode, &s->opts, s->limits, &why);
	return err ? krping_fail(&s->worker, err, "%s: %s", s->path.dev.name, buf) : 0;
}
