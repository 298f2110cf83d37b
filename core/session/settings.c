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

/* Make size number @round of what was @asked for the session's settings. */
int krping_session_tune(struct krping_session *s, const struct krping_opts *asked, u32 round)
{
	char buf[KRPING_LINE_LEN];
	struct seq_buf why = krping_text(buf, sizeof(buf));
	int err;

	s->opts = *asked;
	krping_set_size(&s->opts, asked->size.v[round] ?: s->mode->size);
	err = krping_mode_check(s->mode, &s->opts, &why);
	if (!err && probe_local_inv(s))
		return krping_error(&s->worker);
	if (!err)
		err = krping_mode_tune(s->mode, &s->opts, s->limits, &why);
	return err ? krping_fail(&s->worker, err, "%s: %s", s->path.dev.name, buf) : 0;
}
