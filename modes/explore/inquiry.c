// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Looking into one failure: shrinking its program, and seeing how often the result fails. */
#include "lib/explore/plan.h"
#include "lib/explore/shrink.h"
#include "modes/explore/inquiry.h"

#define REPLAYS		10
#define SLOW_REPLAYS	3

struct explore_inquiry {
	struct explorer *x;
	struct explore_failures *list;
	struct explore_shrinker shrinker;
	struct explore_name target;
	struct explore_failure *same_as;	/* a settled one that the target has become */
	enum explore_pace pace;
	unsigned long deadline;
};

static enum explore_trial try_candidate(struct explore_shrinker *shrinker,
					const struct explore_program *program)
{
	struct explore_inquiry *q = container_of(shrinker, struct explore_inquiry, shrinker);
	struct explore_failure *known;
	struct explorer *x = q->x;

	if (q->same_as || time_after(jiffies, q->deadline))
		return EXPLORE_ENOUGH;
	if (!explore_format(program, x->text) || !explore_plan(x->m, program))
		return EXPLORE_CANNOT_RUN;
	if (explore_run_both(x, program, q->pace))
		return EXPLORE_ENOUGH;
	if (!explore_is_alike(x->m->finding.name, q->target))
		return EXPLORE_DOES_NOT_FAIL;
	q->target = x->m->finding.name;
	known = explore_failure_known(q->list, q->target);
	q->same_as = known && known->settled ? known : NULL;
	return EXPLORE_FAILS_ALIKE;
}

/* Returns NULL if the session has failed. */
struct explore_inquiry *explore_inquiry_create(struct explorer *x, struct explore_failures *list)
{
	struct explore_inquiry *q = krping_alloc(x->w, sizeof(*q));

	if (!q)
		return NULL;
	q->x = x;
	q->list = list;
	q->shrinker.run = try_candidate;
	return q;
}

static void load(struct explore_inquiry *q, const struct explore_failure *failure)
{
	struct seq_buf unread = krping_text(q->x->text, sizeof(q->x->text));

	explore_parse(&q->shrinker.best, failure->program, &unread);
	q->target = failure->finding.name;
}

static bool fails_again(struct explore_inquiry *q, enum explore_pace pace)
{
	const struct explore_program *program = &q->shrinker.best;

	return explore_plan(q->x->m, program) && !explore_run_both(q->x, program, pace) &&
	       explore_same_name(q->x->m->finding.name, q->target);
}

/* Some failures come only after longer than a hasty run waits, as when retries run out. */
static enum explore_pace pace_for(struct explore_inquiry *q)
{
	if (explore_is_overdue(q->target) || fails_again(q, EXPLORE_HASTY) ||
	    !explore_is_overdue(q->x->m->finding.name) || !fails_again(q, EXPLORE_PATIENT))
		return EXPLORE_HASTY;
	return EXPLORE_PATIENT;
}

/* Hasty runs may take a slow answer for none, so the shrunk program must stand a slower one. */
static void confirm(struct explore_inquiry *q, struct explore_failure *failure)
{
	bool hasty = q->pace == EXPLORE_HASTY;
	u32 tries = SLOW_REPLAYS * q->shrinker.tries, replays = hasty ? REPLAYS : SLOW_REPLAYS;

	while (tries && !fails_again(q, hasty ? EXPLORE_BRISK : q->pace))
		tries--;
	if (tries)
		explore_failure_note(q->list, failure, &q->shrinker.best);
	else
		load(q, failure);
	failure->replays = 0;
	failure->replays_failed = 0;
	for (; failure->replays < replays && !krping_error(q->x->w); failure->replays++)
		failure->replays_failed += fails_again(q, q->pace);
}

/* Shrink for at most @ms. Afterwards @failure is settled, or is part of another. */
void explore_inquire(struct explore_inquiry *q, struct explore_failure *failure, u32 ms)
{
	load(q, failure);
	q->same_as = NULL;
	q->pace = pace_for(q);
	q->deadline = krping_in_ms(ms);
	explore_shrink(&q->shrinker);
	if (q->same_as) {
		explore_failure_merge(q->list, failure, q->same_as);
		return;
	}
	confirm(q, failure);
	explore_failure_settle(q->list, failure);
}
