// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The client's side: running program after program, and shrinking each new failure. */
#define pr_fmt(fmt) "krping: " fmt

#include "lib/explore/generate.h"
#include "lib/explore/plan.h"
#include "lib/explore/shrink.h"
#include "lib/pattern.h"
#include "modes/common/stats.h"
#include "modes/explore/failures.h"

/* For one failure. */
#define SHRINK_MS	20000
#define REPLAYS		10
#define PATIENT_REPLAYS	3

struct campaign {
	struct explorer *x;
	struct explore_failures *failures;
	struct explore_program program;
	struct explore_shrinker shrinker;
	struct explore_name target;
	struct explore_failure *same_as;	/* a known failure that the target has turned into */
	unsigned long deadline;
	enum explore_pace pace;
};

/* Run @program, which has just been planned. */
static int run_planned(struct explorer *x, const struct explore_program *program,
		       enum explore_pace pace)
{
	x->pace = pace;
	explore_format(program, x->text);
	return explore_announce(x, x->text) ?: explore_run(x);
}

static enum explore_trial try_candidate(struct explore_shrinker *shrinker,
					const struct explore_program *program)
{
	struct campaign *c = container_of(shrinker, struct campaign, shrinker);
	struct explorer *x = c->x;

	if (c->same_as || time_after(jiffies, c->deadline))
		return EXPLORE_ENOUGH;
	if (!explore_format(program, x->text) || !explore_plan(x->m, program))
		return EXPLORE_CANNOT_RUN;
	if (run_planned(x, program, EXPLORE_HASTY))
		return EXPLORE_ENOUGH;
	if (!explore_is_alike(x->m->finding.name, c->target))
		return EXPLORE_DOES_NOT_FAIL;
	c->target = x->m->finding.name;
	c->same_as = explore_failure_known(c->failures, c->target);
	return EXPLORE_FAILS_ALIKE;
}

static bool fails_again(struct campaign *c, const struct explore_program *program,
			struct explore_name name, enum explore_pace pace)
{
	return explore_plan(c->x->m, program) && !run_planned(c->x, program, pace) &&
	       explore_same_name(c->x->m->finding.name, name);
}

/* Hasty runs may take a slow answer for none, so the shrunk program must stand a slower one. */
static void confirm(struct campaign *c, struct explore_failure *failure)
{
	const struct explore_program *program = &c->shrinker.best;
	u32 tries = PATIENT_REPLAYS * c->shrinker.tries;

	while (tries && !fails_again(c, program, c->target, EXPLORE_BRISK))
		tries--;
	if (tries)
		explore_failure_note(c->failures, failure, program);
	else
		program = &c->program;
	for (; failure->replays < REPLAYS && !krping_error(c->x->w); failure->replays++)
		failure->replays_failed += fails_again(c, program, failure->finding.name,
						       EXPLORE_HASTY);
}

static void announce(const struct explore_failure *failure)
{
	char name[KRPING_CASE_LEN];

	explore_name_format(failure->finding.name, name);
	pr_err("explore %s failed: %s; program=%.400s\n", name, failure->finding.reason,
	       failure->program);
}

/* Returns the failure that the program's has turned out to be. */
static struct explore_failure *investigate(struct campaign *c)
{
	struct explore_failures *list = c->failures;
	struct explore_failure *failure = &list->all[list->nr];

	c->target = c->x->m->finding.name;
	c->same_as = NULL;
	explore_failure_note(list, failure, &c->program);
	if (!*c->x->s->opts.program) {
		c->shrinker.best = c->program;
		c->deadline = krping_in_ms(SHRINK_MS);
		explore_shrink(&c->shrinker);
		if (c->same_as)
			return c->same_as;
		confirm(c, failure);
	}
	list->nr++;
	explore_failure_alias(list, failure->finding.name, failure);
	announce(failure);
	return failure;
}

static bool is_wanted(const struct explorer *x, struct explore_name name)
{
	const char *prefix = x->s->opts.cases;
	char text[KRPING_CASE_LEN];

	explore_name_format(name, text);
	return strstarts(text, prefix) || strstarts(EXPLORE_PASSED_CASE, prefix);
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
		run_planned(x, &c->program, EXPLORE_BRISK);
	}
	c->pace = EXPLORE_HASTY;
	return x->m->finding.name;
}

static void judge(struct campaign *c)
{
	struct explore_failures *list = c->failures;
	struct explore_name name = c->x->m->finding.name;
	struct explore_failure *failure;

	list->programs++;
	list->steps += c->program.nr;
	if (explore_is_overdue(name))
		name = wait_out(c, name);
	list->passed += !name.rule && !c->x->m->abandoned;
	if (!name.rule || !is_wanted(c->x, name) || krping_error(c->x->w))
		return;
	failure = explore_failure_known(list, name) ?: investigate(c);
	explore_failure_alias(list, name, failure);
	failure->count++;
}

static int prepare_replay(struct campaign *c)
{
	struct explorer *x = c->x;
	struct seq_buf why = krping_text(x->text, sizeof(x->text));

	if (!explore_parse(&c->program, x->s->opts.program, &why))
		return krping_fail(x->w, -EINVAL, "%s", x->text);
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

	krping_stop_arm(&stop, ktime_get_ns());
	do {
		if (!*opts->program)
			explore_generate(x->m, krping_mix(opts->seed, list->programs), &c->program,
					 x->text);
		else if (prepare_replay(c))
			return;
		if (run_planned(x, &c->program, c->pace))
			return;
		judge(c);
	} while (!krping_error(x->w) && list->nr < EXPLORE_FAILURES &&
		 !krping_stop_now(&stop, list->programs));
}

int explore_lead(struct explorer *x)
{
	struct campaign *c = krping_alloc(x->w, sizeof(*c));
	struct explore_failures *list = explore_failures_create(x);
	u32 i;

	if (!list)
		return krping_error(x->w);
	c->x = x;
	c->failures = list;
	c->shrinker.run = try_candidate;
	run_programs(c);
	for (i = 0; i < list->nr && *x->s->opts.program; i++) {
		list->all[i].replays = min_t(u64, list->programs, U32_MAX);
		list->all[i].replays_failed = min_t(u64, list->all[i].count, U32_MAX);
	}
	if (!krping_error(x->w))
		explore_announce(x, "");
	return explore_failures_report(list);
}
