// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Shrinking: first whole runs of steps go, then attributes, and then numbers are halved. */
#include <linux/string.h>

#include "lib/explore/shrink.h"

/* A failure that does not show again in so many runs is left as it is. */
#define MOST_TRIES	24
#define HALVINGS	4

static struct explore_program *start_candidate(struct explore_shrinker *s)
{
	s->candidate.nr = s->best.nr;
	memcpy(s->candidate.steps, s->best.steps, s->best.nr * sizeof(*s->best.steps));
	return &s->candidate;
}

/* Returns in which run the candidate has failed, or 0. */
static u32 runs_to_fail(struct explore_shrinker *s, u32 most)
{
	enum explore_trial trial = EXPLORE_DOES_NOT_FAIL;
	u32 runs;

	for (runs = 0; runs < most && trial == EXPLORE_DOES_NOT_FAIL && !s->stopped; runs++)
		trial = s->run(s, &s->candidate);
	s->stopped |= trial == EXPLORE_ENOUGH;
	return trial == EXPLORE_FAILS_ALIKE ? runs : 0;
}

/* Keep the candidate if it fails. */
static bool keep(struct explore_shrinker *s)
{
	u32 runs;

	if (!s->candidate.nr || (s->candidate.nr == s->best.nr &&
				 !memcmp(s->candidate.steps, s->best.steps,
					 s->best.nr * sizeof(*s->best.steps))))
		return false;
	runs = runs_to_fail(s, s->tries);
	if (runs)
		s->best = s->candidate;
	return runs;
}

static bool cut_steps(struct explore_shrinker *s)
{
	u32 size = s->best.nr, end;
	bool smaller = false;

	do {
		size = (min(size, s->best.nr) + 1) / 2;
		for (end = s->best.nr; end && !s->stopped; end -= min(size, end)) {
			explore_cut(start_candidate(s), end - min(size, end), min(size, end));
			smaller |= keep(s);
		}
	} while (size > 1);
	return smaller;
}

/* Where only the number of requests counts, one step can stand for the next as well. */
static bool fold_steps(struct explore_shrinker *s)
{
	const struct explore_attr *times = explore_attr_of(s->best.steps, &s->best.steps->times);
	struct explore_step *step;
	bool smaller = false;
	u32 n;

	for (n = s->best.nr - 1; n; n--) {
		step = &start_candidate(s)->steps[n - 1];
		if (!explore_is(step[0].op, times->ops) || !explore_is(step[1].op, times->ops) ||
		    step[0].times + step[1].times > times->most)
			continue;
		step[0].times += step[1].times;
		explore_cut(&s->candidate, n, 1);
		smaller |= keep(s);
	}
	return smaller;
}

/* These tie steps together, so they are first dropped from all at once. */
static bool drop_everywhere(struct explore_shrinker *s)
{
	struct explore_program *program = start_candidate(s);
	bool smaller;
	u32 i;

	for (i = 0; i < program->nr; i++)
		program->steps[i].qp = 0;
	smaller = keep(s);
	start_candidate(s);
	for (i = 0; i < program->nr; i++)
		program->steps[i].server = 0;
	return keep(s) || smaller;
}

/* Drop a step's attributes: all at once, then by thirds, then one by one. */
static bool drop_attrs(struct explore_shrinker *s, u32 n)
{
	const struct explore_attr *given[EXPLORE_ATTRS], *attr;
	struct explore_step *step = &s->best.steps[n];
	u32 nr = 0, size, first, i;
	bool smaller = false;

	for (attr = explore_attrs; attr->name; attr++)
		if (*explore_field(step, attr) != attr->fallback)
			given[nr++] = attr;
	for (size = nr; size; size = size > 3 ? (size + 2) / 3 : size > 1) {
		for (first = 0; first < nr; first += size) {
			step = &start_candidate(s)->steps[n];
			for (i = first; i < min(first + size, nr); i++)
				*explore_field(step, given[i]) = given[i]->fallback;
			smaller |= keep(s);
		}
	}
	return smaller;
}

static void halve(struct explore_shrinker *s, u32 n, const struct explore_attr *attr)
{
	u32 i, *value;

	for (i = 0; i < HALVINGS; i++) {
		value = explore_field(&start_candidate(s)->steps[n], attr);
		if (*value <= attr->fallback + 1)
			return;
		*value = attr->fallback + (*value - attr->fallback + 1) / 2;
		if (!keep(s))
			return;
	}
}

/* Of requests that grow, one length may be to blame. Returns whether a half has failed. */
static bool bisect(struct explore_shrinker *s, u32 n, bool upper)
{
	struct explore_step *step = &start_candidate(s)->steps[n];
	u32 lower = step->times / 2;

	if (!step->grow)
		return false;
	step->len += upper ? lower * step->grow : 0;
	step->times = upper ? step->times - lower : lower;
	if (step->times == 1)
		step->grow = 0;
	return keep(s);
}

/* Only sizes and counts: a smaller offset is no simpler. */
static void halve_sizes(struct explore_shrinker *s, u32 n)
{
	const struct explore_step *step = &s->best.steps[n];

	while (bisect(s, n, false) || bisect(s, n, true))
		;
	halve(s, n, explore_attr_of(step, &step->times));
	halve(s, n, explore_attr_of(step, &step->own.sge));
	halve(s, n, explore_attr_of(step, &step->peer.sge));
	halve(s, n, explore_attr_of(step, &step->len));
}

/* How hard the failure is to see decides how often each candidate is run. */
static bool measure(struct explore_shrinker *s)
{
	u32 first, second;

	start_candidate(s);
	first = runs_to_fail(s, MOST_TRIES);
	if (!first)
		return false;
	second = runs_to_fail(s, MOST_TRIES) ?: MOST_TRIES;
	if (first + second > 2)
		s->tries = max(s->tries, min_t(u32, 2 * (first + second), MOST_TRIES / 2));
	return true;
}

void explore_shrink(struct explore_shrinker *s)
{
	u32 n, tries;
	bool smaller;

	s->stopped = false;
	s->tries = 1;
	if (!measure(s))
		return;
	/* A smaller program may fail less often, so each round measures anew. */
	do {
		tries = s->tries;
		smaller = cut_steps(s);
		smaller |= drop_everywhere(s);
		for (n = 0; n < s->best.nr; n++)
			smaller |= drop_attrs(s, n);
		smaller |= fold_steps(s);
	} while (measure(s) && (smaller || s->tries > tries));
	for (n = 0; n < s->best.nr; n++)
		halve_sizes(s, n);
}
