/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_LIMITS_H
#define KRPING_CORE_SESSION_LIMITS_H

#include "core/session/state.h"
#include "lib/number.h"

/* In parts per million. */
static inline u32 krping_judged_percentile(const struct krping_opts *opts)
{
	return krping_given_or(opts->latency_percentile, 99 * KRPING_ONE_PERCENT);
}

void krping_limits_judge(struct krping_session *s);

#endif
