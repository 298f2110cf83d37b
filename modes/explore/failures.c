// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The distinct failures of a run, and their records. These come at its end, with their counts. */
#define pr_fmt(fmt) "krping: " fmt

#include "core/session/evidence.h"
#include "core/session/report.h"
#include "core/session/verdict.h"
#include "modes/explore/failures.h"

static void failures_free(void *object)
{
	struct explore_failures *list = object;
	u32 i;

	for (i = 0; i < EXPLORE_FAILURES; i++)
		kvfree(list->all[i].evidence);
}

static const struct krping_resource_ops failures_ops = { .free = failures_free };

struct explore_failures *explore_failures_create(struct explorer *x)
{
	struct explore_failures *list = krping_resource_alloc(x->w, sizeof(*list), &failures_ops);

	if (list)
		list->x = x;
	return list;
}

struct explore_failure *explore_failure_known(struct explore_failures *list,
					      struct explore_name name)
{
	u32 n = list->known_as[explore_name_index(name)];

	return n ? &list->all[n - 1] : NULL;
}

/* @program has just failed, and is what @failure's record will show. */
void explore_failure_note(struct explore_failures *list, struct explore_failure *failure,
			  const struct explore_program *program)
{
	struct krping_session *s = list->x->s;

	failure->finding = list->x->m->finding;
	failure->steps = program->nr;
	explore_format(program, failure->program);
	krping_ctl_ask_trace(s);
	kvfree(failure->evidence);
	failure->evidence = krping_evidence_gather(s, krping_ctl_await_trace(s), true);
}

/* @program has just failed. Of those that fail alike, the shortest is kept to be shrunk. */
void explore_failure_count(struct explore_failures *list, const struct explore_program *program)
{
	struct explore_name name = list->x->m->finding.name;
	struct explore_failure *failure = explore_failure_known(list, name);
	char text[KRPING_CASE_LEN];

	if (!failure) {
		failure = &list->all[list->nr++];
		list->known_as[explore_name_index(name)] = list->nr;
		explore_name_format(name, text);
		krping_log("explore meets %s in program %llu", text, list->programs);
	}
	if (!failure->count++ || (!failure->settled && program->nr < failure->steps))
		explore_failure_note(list, failure, program);
}

/* The gravest that is not settled, or NULL. */
struct explore_failure *explore_failure_next(struct explore_failures *list)
{
	struct explore_failure *failure, *next = NULL;

	for (failure = list->all; failure < list->all + list->nr; failure++)
		if (failure->count && !failure->settled &&
		    (!next || failure->finding.name.rule < next->finding.name.rule))
			next = failure;
	return next;
}

u32 explore_failures_unsettled(const struct explore_failures *list)
{
	u32 nr = 0, i;

	for (i = 0; i < list->nr; i++)
		nr += list->all[i].count && !list->all[i].settled;
	return nr;
}

void explore_failure_merge(struct explore_failures *list, struct explore_failure *from,
			   struct explore_failure *into)
{
	u32 i;

	into->count += from->count;
	from->count = 0;
	for (i = 0; i < EXPLORE_NAMES; i++)
		if (list->known_as[i] == from - list->all + 1)
			list->known_as[i] = into - list->all + 1;
}

static bool is_picked(const struct explore_failures *list, const struct explore_failure *failure)
{
	const char *prefix = list->x->s->opts.cases;
	char name[KRPING_CASE_LEN];

	explore_name_format(failure->finding.name, name);
	return failure->count &&
	       (strstarts(name, prefix) || strstarts(EXPLORE_PASSED_CASE, prefix));
}

/* Shrinking may have given it the name of another. */
void explore_failure_settle(struct explore_failures *list, struct explore_failure *failure)
{
	struct explore_failure *other = explore_failure_known(list, failure->finding.name);
	char name[KRPING_CASE_LEN];

	if (other && other != failure)
		explore_failure_merge(list, other, failure);
	list->known_as[explore_name_index(failure->finding.name)] = failure - list->all + 1;
	failure->settled = true;
	explore_name_format(failure->finding.name, name);
	if (is_picked(list, failure))
		pr_err("explore %s failed: %s; program=%.400s\n", name, failure->finding.reason,
		       failure->program);
}

static void report(struct explore_failures *list, struct krping_record *record,
		   struct krping_exploration exploration)
{
	struct krping_session *s = list->x->s;

	s->tally[krping_verdict(list->cause.v.err)]++;
	exploration.programs = list->programs;
	exploration.steps = list->steps;
	record->exploration = &exploration;
	krping_session_describe(s, record);
	krping_report(&s->run->origin, record, &list->opts, &list->cause, KRPING_REPORT_STORE);
}

/* Its options are the command that replays it. */
static void report_failure(struct explore_failures *list, const struct explore_failure *failure)
{
	const struct explore_finding *finding = &failure->finding;
	char name[KRPING_CASE_LEN];
	struct krping_record record = {
		.test_case	= name,
		.rule		= explore_rule_text(finding->name.rule),
		.evidence	= failure->evidence,
	};

	explore_name_format(finding->name, name);
	list->opts = list->x->s->opts;
	memset(list->opts.cases, 0, sizeof(list->opts.cases));
	krping_unset(list->opts.duration);
	krping_unset(list->opts.count);
	list->opts.shrink = false;
	strscpy_pad(list->opts.program, failure->program, sizeof(list->opts.program));
	list->cause.v = (struct krping_wire_verdict) {
		.err = explore_rule_errno(finding->name.rule), .wc_status = finding->wc_status
	};
	strscpy(list->cause.reason, finding->reason, sizeof(list->cause.reason));
	report(list, &record, (struct krping_exploration) {
		.program	= failure->program,
		.failures	= failure->count,
		.replays	= failure->replays,
		.replays_failed	= failure->replays_failed,
	});
}

static void report_passes(struct explore_failures *list, u64 failures)
{
	struct krping_record record = {
		.test_case = EXPLORE_PASSED_CASE, .rule = EXPLORE_PASSED_RULE
	};

	list->opts = list->x->s->opts;
	list->cause = (struct krping_cause){};
	report(list, &record, (struct krping_exploration){ .failures = failures });
}

/* Returns the verdict over all. A session that has ended early keeps its own. */
int explore_failures_report(struct explore_failures *list)
{
	struct krping_session *s = list->x->s;
	int err = krping_error(&s->worker);
	struct explore_failure *failure;
	char first[KRPING_CASE_LEN];
	u64 failures = 0;
	u32 ways = 0;

	while ((failure = explore_failure_next(list)))
		explore_failure_settle(list, failure);
	for (failure = list->all; failure < list->all + list->nr; failure++) {
		if (!is_picked(list, failure)) {
			list->passed += failure->count;
			continue;
		}
		if (!ways++)
			explore_name_format(failure->finding.name, first);
		report_failure(list, failure);
		failures += failure->count;
	}
	/* A replay that fails only now and then has not passed. */
	if (list->passed && !(failures && *s->opts.program))
		report_passes(list, failures);
	if (err)
		return err;
	if (!ways && !list->passed)
		return krping_fail(&s->worker, -EOPNOTSUPP, "no program came to a verdict: %s",
				   "the device ran out of retries, or lacks something for it");
	s->tallied = true;
	if (!ways)
		return 0;
	s->tally_err = -EIO;
	return krping_fail(&s->worker, -EIO, "%llu of %llu programs failed, in %u ways, first %s",
			   failures, list->programs, ways, first);
}
