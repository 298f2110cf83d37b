// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The runner of a suite's cases: a verdict and a record for each, and the verdict over all. */
#include "core/session/report.h"
#include "core/session/verdict.h"
#include "modes/common/suite.h"

struct suite {
	struct krping_session *s;
	const struct krping_suite_ops *ops;
	void *context;
	struct krping_watch *watch;
	struct krping_case c;		/* the one that is running */
	struct krping_catch catch;
	struct krping_cause cause;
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

/* @peers is the peer's trace, or NULL. */
static void report(struct suite *suite, const struct krping_cause *cause,
		   const struct krping_snapshot *peers)
{
	struct krping_record record = { .test_case = suite->c.name, .rule = suite->c.rule->text };
	struct krping_session *s = suite->s;

	tally(suite, suite->c.name, cause);
	suite->opts = s->opts;
	krping_unset(suite->opts.count);
	strscpy_pad(suite->opts.cases, suite->c.name, sizeof(suite->opts.cases));
	krping_session_describe(s, &record);
	/* A driver that has one verb stuck may never answer for its counters either. */
	if (krping_verdict(cause->v.err) == KRPING_FAIL)
		record.evidence = krping_evidence_gather(s, peers, !suite->watch->gave_up);
	krping_report(&s->run->origin, &record, &suite->opts, cause,
		      KRPING_REPORT_STORE | KRPING_REPORT_FAILURE);
	kvfree(record.evidence);
}

static void give_up(struct krping_watch *watch, const struct krping_cause *cause)
{
	report(watch->context, cause, NULL);
}

/* What has happened beside a case fails it. It comes first, unless the data was wrong. */
static void add_findings(struct suite *suite)
{
	struct krping_cause *cause = &suite->cause, found;
	size_t len;

	krping_error_get(&suite->watch->found, &found);
	if (!found.v.err)
		return;
	if (cause->v.err != -EBADMSG)
		swap(*cause, found);
	len = strlen(cause->reason);
	if (krping_verdict(found.v.err) == KRPING_FAIL)
		scnprintf(cause->reason + len, KRPING_LINE_LEN - len, "; and %s", found.reason);
}

/* Both ends release the case before it has its verdict, since a teardown can fail it too. */
static int settle(struct suite *suite, struct krping_scope scope)
{
	struct krping_session *s = suite->s;
	int err = 0;

	krping_release(&s->worker, scope);
	krping_catch_end(&s->worker, &suite->catch);
	if (krping_peer_has(s, KRPING_EVIDENCE))
		err = suite->ops->settle(suite->context, suite->watch);
	krping_watch_end(suite->watch);
	return err ? err : krping_error(&s->worker);
}

/* A case that the session's end has cut short has no verdict. */
static int run_case(struct suite *suite)
{
	struct krping_session *s = suite->s;
	struct krping_scope scope = krping_scope(&s->worker);
	const struct krping_snapshot *peers = NULL;
	int err;

	krping_evidence_restart(s);
	krping_watch_begin(suite->watch);
	krping_catch_begin(&s->worker, &suite->catch);
	suite->ops->run(suite->context, &suite->c);
	if (krping_error_code(&s->error)) {
		krping_catch_end(&s->worker, &suite->catch);
		return krping_error_code(&s->error);
	}
	/* How requests end in the teardown is no part of the verdict. */
	krping_error_get(&suite->catch.error, &suite->cause);
	if (suite->cause.v.secondary)
		suite->cause.v.err = -EIO;
	err = settle(suite, scope);
	if (err)
		return err;

	add_findings(suite);
	if (krping_verdict(suite->cause.v.err) == KRPING_FAIL) {
		krping_ctl_ask_trace(s);
		peers = krping_ctl_await_trace(s);
	}
	report(suite, &suite->cause, peers);
	krping_progress(&s->worker);
	return 0;
}

static int run_cases(struct suite *suite)
{
	int err = 0;

	suite->c = (struct krping_case){ suite->s->mode->data };
	while (!err && krping_case_next(&suite->c, suite->s->opts.cases)) {
		if (suite->ops->wanted && !suite->ops->wanted(suite->context, &suite->c))
			continue;
		err = krping_watch_bear(suite->watch);
		if (!err)
			err = run_case(suite);
	}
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
	suite->watch = krping_watch_create(s);
	if (!suite->watch)
		return krping_error(&s->worker);
	suite->watch->context = suite;
	suite->watch->give_up = give_up;
	for (done = 0; !err && (!count || done < count); done++)
		err = run_cases(suite);
	/* The watchdog must not write the record of a case that is over. */
	WRITE_ONCE(suite->watch->give_up, NULL);
	if (!err)
		err = ops->finish(context);
	return err ? err : conclude(suite);
}
