/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_REPORT_H
#define KRPING_CORE_SESSION_REPORT_H

#include <linux/bits.h>

#include "core/session/store.h"
#include "core/task/error.h"

#define KRPING_REPORT_STORE	BIT(0)	/* keep the record */
#define KRPING_REPORT_FAILURE	BIT(1)	/* log the reason if it failed */
#define KRPING_REPORT_RESULT	BIT(2)	/* log the result line */
#define KRPING_REPORT_ALL	GENMASK(2, 0)
#define KRPING_REPORT_LIMITED	BIT(3)	/* peers decide how often: rate-limit the log */

extern bool krping_debug;

void krping_report(struct krping_origin *origin, struct krping_record *record,
		   const struct krping_opts *opts, const struct krping_cause *cause,
		   unsigned int flags);
__printf(1, 2) void krping_log(const char *fmt, ...);
void krping_log_failure(const char *what, const char *reason);

/* Steps of a run, for debug=1. Never in a timed loop. */
#define krping_dbg(...) do { if (READ_ONCE(krping_debug)) krping_log(__VA_ARGS__); } while (0)

#endif
