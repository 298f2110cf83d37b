// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What suites share: picking cases, a record for each, and the verdict over all. */
#include "core/session/report.h"
#include "core/session/verdict.h"
#include "modes/common/suite.h"

bool krping_case_selected(const struct krping_opts *opts, const char *name)
{
	return !strncmp(name, opts->cases, strlen(opts->cases));
}

int krping_no_such_case(const struct krping_opts *opts, const char *groups,
			struct seq_buf *why)
{
	seq_buf_printf(why, "\"case=%s\" matches no case of test=%s; their names start with %s",
		       opts->cases, opts->test, groups);
	return -EINVAL;
}

/* Whether a suite that has run @done times is to run once more. */
bool krping_suite_again(const struct krping_opts *opts, u64 done)
{
	if (!krping_given(opts->count))
		return !done;
	return !opts->count || done < opts->count;
}

/* Until krping_case_end(), a failure is the case's and not the session's. */
void krping_case_begin(struct krping_suite *suite, struct krping_session *s)
{
	suite->s = s;
	suite->scope = krping_scope(&s->worker);
	krping_catch_begin(&s->worker, &suite->catch);
}

/* Make the case's failure the session's, for a peer that waits and hears nothing else. */
void krping_case_give_up(struct krping_session *s)
{
	krping_error_forward(s->worker.error, &s->error);
}

static void tally(struct krping_suite *suite, const char *name, const struct krping_cause *cause)
{
	enum krping_verdict verdict = krping_verdict(cause->v.err);

	if (!suite->s->tally[verdict]++ && verdict == KRPING_FAIL)
		strscpy(suite->first_failure, name, sizeof(suite->first_failure));
	suite->starved += cause->v.err == -ENOMEM;
	if (verdict == KRPING_SKIP)
		strscpy(suite->last_skip, cause->reason, sizeof(suite->last_skip));
}

/*
 * Record the case and release what it made. Returns nonzero if the session has ended;
 * the case was then cut short, and has no verdict.
 */
int krping_case_end(struct krping_suite *suite, const char *name, const char *rule)
{
	struct krping_session *s = suite->s;
	struct krping_record record = { .test_case = name, .rule = rule };
	struct krping_cause cause;

	krping_error_get(&suite->catch.error, &cause);
	if (krping_error_code(&s->error)) {
		krping_catch_end(&s->worker, &suite->catch);
		return krping_error_code(&s->error);
	}
	if (cause.v.secondary)
		cause.v.err = -EIO;
	tally(suite, name, &cause);
	suite->opts = s->opts;
	krping_unset(suite->opts.count);
	strscpy_pad(suite->opts.cases, name, sizeof(suite->opts.cases));
	krping_session_describe(s, &record);
	krping_report(&s->run->origin, &record, &suite->opts, &cause,
		      KRPING_REPORT_STORE | KRPING_REPORT_FAILURE);

	/* What a faulty driver does in the teardown is not the next case's fault. */
	krping_release(&s->worker, suite->scope);
	krping_catch_end(&s->worker, &suite->catch);
	krping_progress(&s->worker);
	return 0;
}

/* A suite passes if a case did and none failed. A lack of memory alone is not the driver's EIO. */
int krping_suite_end(struct krping_suite *suite)
{
	struct krping_session *s = suite->s;
	u32 failed = s->tally[KRPING_FAIL], passed = s->tally[KRPING_PASS];
	int err = 0;

	if (failed)
		err = failed == suite->starved ? -ENOMEM : -EIO;
	else if (!passed)
		err = -EOPNOTSUPP;
	s->tallied = true;
	s->tally_err = err;
	if (failed)
		return krping_fail(&s->worker, err, "%u of %u cases did not pass, first %s", failed,
				   failed + passed, suite->first_failure);
	return err ? krping_fail(&s->worker, err, "no case could run: %s", suite->last_skip) : 0;
}
