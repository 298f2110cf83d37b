// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The runner of a suite's cases: a verdict and a record for each, and the verdict over all. */
#include "core/session/report.h"
#include "core/session/verdict.h"
#include "modes/common/suite.h"

struct suite {
	struct krping_session *s;
	const struct krping_suite_ops *ops;
	void *context;
	struct krping_catch catch;	/* of the case that is running */
	struct krping_opts opts;
	u32 starved;			/* cases that failed for lack of memory */
	char first_failure[KRPING_CASE_LEN];
	char last_skip[KRPING_LINE_LEN];
};

/* A mode's check, or part of one. */
int krping_suite_check(const struct krping_mode *mode, struct krping_opts *opts,
		       struct seq_buf *why)
{
	struct krping_case c = { mode->data };
	char group[KRPING_CASE_LEN + 1];

	if (krping_case_next(&c, opts->cases))
		return 0;
	seq_buf_printf(why, "\"case=%s\" matches no case of test=%s; their names start with",
		       opts->cases, opts->test);
	for (c = (struct krping_case){ mode->data }; krping_case_next(&c, "");) {
		scnprintf(group, sizeof(group), " %.*s", (int)strcspn(c.name, ".") + 1, c.name);
		if (!strstr(why->buffer, group))
			seq_buf_printf(why, "%s", group);
	}
	return -EINVAL;
}

static void tally(struct suite *suite, const char *name, const struct krping_cause *cause)
{
	enum krping_verdict verdict = krping_verdict(cause->v.err);

	if (!suite->s->tally[verdict]++ && verdict == KRPING_FAIL)
		strscpy(suite->first_failure, name, sizeof(suite->first_failure));
	suite->starved += cause->v.err == -ENOMEM;
	if (verdict == KRPING_SKIP)
		strscpy(suite->last_skip, cause->reason, sizeof(suite->last_skip));
}

static void report(struct suite *suite, const struct krping_case *c)
{
	struct krping_record record = { .test_case = c->name, .rule = c->rule->text };
	struct krping_session *s = suite->s;
	struct krping_cause cause;

	krping_error_get(&suite->catch.error, &cause);
	if (cause.v.secondary)
		cause.v.err = -EIO;
	tally(suite, c->name, &cause);
	suite->opts = s->opts;
	krping_unset(suite->opts.count);
	strscpy_pad(suite->opts.cases, c->name, sizeof(suite->opts.cases));
	krping_session_describe(s, &record);
	krping_report(&s->run->origin, &record, &suite->opts, &cause,
		      KRPING_REPORT_STORE | KRPING_REPORT_FAILURE);
}

/* A case that the session's end has cut short has no verdict. */
static int run_case(struct suite *suite, const struct krping_case *c)
{
	struct krping_worker *w = &suite->s->worker;
	struct krping_scope scope = krping_scope(w);
	int err;

	krping_catch_begin(w, &suite->catch);
	suite->ops->run(suite->context, c);
	err = krping_error_code(w->cancel);
	if (!err) {
		report(suite, c);
		/* What a faulty driver does in the teardown is not the next case's fault. */
		krping_release(w, scope);
	}
	krping_catch_end(w, &suite->catch);
	krping_progress(w);
	return err;
}

static int run_cases(struct suite *suite)
{
	struct krping_case c = { suite->s->mode->data };
	int err = 0;

	while (!err && krping_case_next(&c, suite->s->opts.cases))
		if (!suite->ops->wanted || suite->ops->wanted(suite->context, &c))
			err = run_case(suite, &c);
	return err;
}

/* A suite passes if a case did and none failed. A lack of memory alone is not the driver's EIO. */
static int conclude(struct suite *suite)
{
	struct krping_session *s = suite->s;
	u32 failed = s->tally[KRPING_FAIL], passed = s->tally[KRPING_PASS];

	s->tallied = true;
	if (failed) {
		s->tally_err = failed == suite->starved ? -ENOMEM : -EIO;
		return krping_fail(&s->worker, s->tally_err,
				   "%u of %u cases did not pass, first %s", failed, failed + passed,
				   suite->first_failure);
	}
	if (passed)
		return 0;
	s->tally_err = -EOPNOTSUPP;
	return krping_fail(&s->worker, s->tally_err, "no case could run: %s", suite->last_skip);
}

/* Run the cases that case= selects, count= times. */
int krping_suite_run(struct krping_session *s, const struct krping_suite_ops *ops, void *context)
{
	struct suite *suite = krping_alloc(&s->worker, sizeof(*suite));
	u64 count = krping_given(s->opts.count) ? s->opts.count : 1, done;
	int err = 0;

	if (!suite)
		return krping_error(&s->worker);
	suite->s = s;
	suite->ops = ops;
	suite->context = context;
	for (done = 0; !err && (!count || done < count); done++)
		err = run_cases(suite);
	if (!err)
		err = ops->finish(context);
	return err ? err : conclude(suite);
}
