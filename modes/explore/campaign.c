// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The client's side: running program after program, with a share of the time for shrinking. */
#include "lib/explore/generate.h"
#include "lib/explore/plan.h"
#include "lib/pattern.h"
#include "modes/common/stop.h"
#include "modes/explore/inquiry.h"

/* While there is time to explore, shrinking takes at most one part in so many of it. */
#define SHRINK_SHARE	4
#define SHRINK_MS	20000
#define LEAST_SHRINK_MS	2000
#define LEAST_OVERTIME_MS	20000
#define DATAGRAM_RUNS	4

struct campaign {
	struct explorer *x;
	struct explore_failures *failures;
	struct explore_inquiry *inquiry;
	struct explore_program program;
	struct explore_finding first;
	enum explore_pace pace;
	u64 start, shrinking_ns;
};

/* Shrinking may change all of a name but its rule. */
static bool is_wanted(const struct explorer *x, struct explore_name name)
{
	const char *prefix = x->s->opts.cases;
	char text[KRPING_CASE_LEN];

	explore_name_format(name, text);
	return !strncmp(text, prefix, min(strlen(prefix), strcspn(text, ".") + 1)) ||
	       strstarts(EXPLORE_PASSED_CASE, prefix);
}

/*
 * Only a wait of full length shows that something never comes. Once one has, programs run hastily,
 * or a faulty driver would leave no time to explore. A new failure of that kind is then run again.
 */
static struct explore_name wait_out(struct campaign *c, struct explore_name name)
{
	struct explorer *x = c->x;

	if (c->pace == EXPLORE_HASTY && is_wanted(x, name) &&
	    !explore_failure_known(c->failures, name)) {
		explore_plan(x->m, &c->program);
		explore_run_both(x, &c->program, EXPLORE_BRISK);
	}
	c->pace = EXPLORE_HASTY;
	return x->m->finding.name;
}

/* A wire may lose or repeat any datagram, but not the same one in every run. */
static struct explore_name rule_out_the_wire(struct campaign *c, struct explore_name name)
{
	struct explore_model *m = c->x->m;
	u32 runs;

	if (!is_wanted(c->x, name) || explore_failure_known(c->failures, name))
		return name;
	c->first = m->finding;
	for (runs = 1; runs < DATAGRAM_RUNS && m->finding.name.rule; runs++) {
		explore_plan(m, &c->program);
		if (explore_run_both(c->x, &c->program, EXPLORE_BRISK))
			break;
		if (m->finding.name.rule && strcmp(m->finding.reason, c->first.reason)) {
			m->finding.name = (struct explore_name){};
			m->abandoned = true;
		}
	}
	return m->finding.name;
}

static void judge(struct campaign *c)
{
	struct explore_failures *list = c->failures;
	struct explore_name name = c->x->m->finding.name;

	list->programs++;
	list->steps += c->program.nr;
	if (name.cause == EXPLORE_BY_DATAGRAM && name.rule != EXPLORE_RULE_VERB)
		name = rule_out_the_wire(c, name);
	else if (explore_is_overdue(name))
		name = wait_out(c, name);
	if (krping_error(c->x->w))
		return;
	if (name.rule && is_wanted(c->x, name))
		explore_failure_count(list, &c->program);
	else
		list->passed += !c->x->m->abandoned;
}

/* Returns whether there was a failure to shrink. */
static bool shrink_one(struct campaign *c, u32 ms)
{
	struct explore_failure *failure = explore_failure_next(c->failures);
	const struct krping_opts *opts = &c->x->s->opts;
	u64 start = ktime_get_ns();

	if (!failure || (*opts->program && !opts->shrink) || krping_error(c->x->w))
		return false;
	explore_inquire(c->inquiry, failure, ms);
	c->shrinking_ns += ktime_get_ns() - start;
	return true;
}

static bool may_shrink(const struct campaign *c)
{
	return (c->shrinking_ns + (u64)SHRINK_MS * NSEC_PER_MSEC) * SHRINK_SHARE <=
	       ktime_get_ns() - c->start;
}

static int prepare_replay(struct campaign *c)
{
	struct explorer *x = c->x;
	struct seq_buf why = krping_text(x->text, sizeof(x->text));

	if (!explore_parse(&c->program, x->s->opts.program, &why))
		return krping_fail(x->w, -EINVAL, "%s", x->text);
	if (!explore_format(&c->program, x->text))
		return krping_fail(x->w, -EINVAL,
				   "with its sizes in bytes, the program has over %u characters",
				   EXPLORE_TEXT_LEN - 1);
	if (explore_plan(x->m, &c->program))
		return 0;
	explore_explain_refusal(x->m, &why);
	return krping_fail(x->w, x->m->refusal.err, "%s", x->text);
}

static void run_programs(struct campaign *c)
{
	struct explorer *x = c->x;
	const struct krping_opts *opts = &x->s->opts;
	struct krping_stop stop = krping_stop_for(opts);
	struct explore_failures *list = c->failures;

	c->start = ktime_get_ns();
	krping_stop_arm(&stop, c->start);
	do {
		if (!*opts->program)
			explore_generate(x->m, krping_mix(opts->seed, list->programs), &c->program,
					 x->text);
		else if (prepare_replay(c))
			return;
		if (explore_run_both(x, &c->program, c->pace))
			return;
		judge(c);
		if (!*opts->program && may_shrink(c))
			shrink_one(c, SHRINK_MS);
	} while (!krping_error(x->w) && list->nr < EXPLORE_FAILURES &&
		 !krping_stop_now(&stop, list->programs));
}

/* A run with duration= may go on for as long again. No failure gets more than twice its share. */
static void shrink_the_rest(struct campaign *c)
{
	u64 duration = c->x->s->opts.duration, start = ktime_get_ns(), spent, share;
	u64 overtime = krping_given(duration) ? max_t(u64, duration, LEAST_OVERTIME_MS) : U32_MAX;

	do {
		spent = div_u64(ktime_get_ns() - start, NSEC_PER_MSEC);
		share = div_u64(overtime - spent, explore_failures_unsettled(c->failures) / 2 + 1);
		cond_resched();
	} while (spent < overtime &&
		 shrink_one(c, clamp_t(u64, share, LEAST_SHRINK_MS, SHRINK_MS)));
}

/* Each run of a program that was given is a replay. */
static void count_replays(struct explore_failures *list)
{
	struct explore_failure *failure;

	for (failure = list->all; failure < list->all + list->nr; failure++) {
		failure->replays = min_t(u64, list->programs, U32_MAX);
		failure->replays_failed = min_t(u64, failure->count, U32_MAX);
	}
}

int explore_lead(struct explorer *x)
{
	struct campaign *c = krping_alloc(x->w, sizeof(*c));
	struct explore_failures *list = explore_failures_create(x);
	struct explore_inquiry *inquiry = explore_inquiry_create(x, list);

	if (!inquiry)
		return krping_error(x->w);
	c->x = x;
	c->failures = list;
	c->inquiry = inquiry;
	run_programs(c);
	if (*x->s->opts.program)
		count_replays(list);
	shrink_the_rest(c);
	if (!krping_error(x->w))
		explore_announce(x, "");
	return explore_failures_report(list);
}
