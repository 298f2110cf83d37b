// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completing a record, and the kernel log. */
#define pr_fmt(fmt) "krping: " fmt

#include <linux/mutex.h>
#include <linux/ratelimit.h>
#include <linux/timekeeping.h>
#include <linux/utsname.h>
#include <rdma/ib_verbs.h>

#include "core/session/report.h"

#define LIMITED_BURST	64

bool krping_debug;

static DEFINE_MUTEX(report_lock);	/* for all below */
static char scratch[KRPING_RECORD_LEN];
static char options[KRPING_OPTIONS_LEN];

/* A line that reports no failure, whatever its arguments hold. */
void krping_log(const char *fmt, ...)
{
	char line[KRPING_LINE_LEN] = " ";
	va_list args;

	va_start(args, fmt);
	vscnprintf(line + 1, sizeof(line) - 1, fmt, args);
	va_end(args);
	krping_text_calm(line);
	pr_info("%s%s\n", *line == ' ' ? "" : "_", line + 1);
}

/* For a failure at a server that ends no session, and so is in no record. */
void krping_log_failure(const char *what, const char *reason)
{
	static DEFINE_RATELIMIT_STATE(lines, DEFAULT_RATELIMIT_INTERVAL, LIMITED_BURST);

	if (___ratelimit(&lines, "krping"))
		pr_err("server failed to %s: %s\n", what, reason);
}

static void log_record(const struct krping_record *record, unsigned int flags)
{
	/* Apart, so that a stream of passes cannot hide a failure. */
	static DEFINE_RATELIMIT_STATE(failures, DEFAULT_RATELIMIT_INTERVAL, LIMITED_BURST);
	static DEFINE_RATELIMIT_STATE(others, DEFAULT_RATELIMIT_INTERVAL, LIMITED_BURST);
	struct seq_buf text = krping_text(scratch, sizeof(scratch));
	bool failed = krping_verdict(record->err) == KRPING_FAIL;

	if ((flags & KRPING_REPORT_LIMITED) &&
	    !___ratelimit(failed ? &failures : &others, "krping"))
		return;
	if (failed && (flags & KRPING_REPORT_FAILURE))
		pr_err("%s %s failed: %s\n", record->test, record->test_case ?: record->role,
		       record->reason);
	if (flags & KRPING_REPORT_RESULT) {
		krping_record_line(record, &text);
		pr_info("%s\n", scratch);
	}
}

/* Complete @record from @opts and @cause, then keep and log it as @flags say. */
void krping_report(struct krping_origin *origin, struct krping_record *record,
		   const struct krping_opts *opts, const struct krping_cause *cause,
		   unsigned int flags)
{
	struct seq_buf text;

	record->time = ktime_get_real_seconds();
	record->kernel = init_utsname()->release;
	record->name = *opts->name ? opts->name : NULL;
	record->role = opts->verb == KRPING_SERVER ? "server" : "client";
	record->test = opts->test;
	record->err = cause->v.err;
	record->reason = cause->reason;
	record->wc_status = cause->v.wc_status ? ib_wc_status_msg(cause->v.wc_status) : NULL;
	record->vendor_err = cause->v.vendor_err;
	record->event = cause->v.event ? ib_event_msg(cause->v.event - 1) : NULL;
	record->options = options;

	mutex_lock(&report_lock);
	text = krping_text(options, sizeof(options));
	krping_opts_format(opts, KRPING_OPTS_ALL, &text);
	if (flags & KRPING_REPORT_STORE)
		krping_store(origin, record);
	log_record(record, flags);
	mutex_unlock(&report_lock);
}
