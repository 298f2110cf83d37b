// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Whether the verdicts of a measurement's repeats have got worse. */
#include <math.h>

#include "tools/krping/records/verdicts.h"

/* A rise in a share is real if luck gives it this seldom, or if it is this large. */
#define BY_LUCK		0.05
#define LEAP		0.5

size_t repeats_with(const struct repeats *repeats, enum krping_verdict verdict)
{
	size_t i, n = 0;

	for (i = 0; i < repeats->count; i++)
		n += repeats->first[i].verdict == verdict;
	return n;
}

static double log_choose(double n, double k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

/* Whether @some are a greater share of @all in the new file, by Fisher's exact test. */
static bool share_rose(const size_t some[SIDES], const size_t all[SIDES])
{
	size_t sum = some[OLD] + some[NEW], k;
	double rise, luck = 0;

	if (!all[OLD] || !some[NEW])
		return false;
	rise = (double)some[NEW] / all[NEW] - (double)some[OLD] / all[OLD];
	if (rise <= 0)
		return false;
	if (rise >= LEAP)
		return true;
	for (k = some[NEW]; k <= min(sum, all[NEW]); k++)
		luck += exp(log_choose(all[NEW], k) + log_choose(all[OLD], sum - k) -
			    log_choose(all[OLD] + all[NEW], sum));
	return luck < BY_LUCK;
}

static const struct result *first_with(const struct repeats *repeats, enum krping_verdict verdict)
{
	for (size_t i = 0; i < repeats->count; i++)
		if (repeats->first[i].verdict == verdict)
			return &repeats->first[i];
	return NULL;
}

/* Returns how many found wrong data, and leaves the first in *@first. */
static size_t wrong_data(const struct digest *digest, const struct repeats *repeats,
			 const struct result **first)
{
	size_t i, n = 0;

	for (i = 0; i < repeats->count; i++) {
		const struct result *r = &repeats->first[i];

		if (r->verdict != KRPING_FAIL ||
		    strcmp(text_at(digest, r->error), WRONG_DATA_ERRNO))
			continue;
		if (!n++)
			*first = r;
	}
	return n;
}

/* A new failure with an errno that no old one had, or NULL. */
static const struct result *other_errno(const struct digest *digest, const struct repeats *sides)
{
	const struct result *found = NULL;
	struct strtab known = {};
	size_t i;

	for (enum side side = OLD; side < SIDES; side++) {
		for (i = 0; i < sides[side].count && !found; i++) {
			const struct result *r = &sides[side].first[i];

			if (r->verdict == KRPING_FAIL &&
			    strtab_add_new(&known, text_at(digest, r->error)) && side == NEW)
				found = r;
		}
	}
	strtab_free(&known);
	return found;
}

/* A run that failed early lacks the size and the tuned settings of its repeats that passed. */
static bool fails_more_at_any_size(const struct digest *digest, const struct row *row,
				   const size_t failed[SIDES])
{
	u32 test = row->sides[OLD].first->test;
	size_t ran[SIDES];

	if (!test || row->hosts || failed[NEW] <= failed[OLD])
		return false;
	for (enum side side = OLD; side < SIDES; side++) {
		if (failed[side] < row->sides[side].count)
			return false;
		ran[side] = failed[side] + digest->passes[test][side];
	}
	return share_rose(failed, ran);
}

/* Both files have failures. */
static enum finding judge_failures(const struct digest *digest, struct row *row,
				   const size_t failed[SIDES], const size_t ran[SIDES])
{
	const struct result *first_wrong = NULL;
	size_t wrong[SIDES];

	for (enum side side = OLD; side < SIDES; side++)
		wrong[side] = wrong_data(digest, &row->sides[side], &first_wrong);
	if ((wrong[NEW] && !wrong[OLD]) || share_rose(wrong, ran)) {
		row->failure = first_wrong;
		return WRONG_DATA;
	}
	row->failure = other_errno(digest, row->sides);
	if (row->failure)
		return OTHER_FAILURE;
	if (!share_rose(failed, ran) && !fails_more_at_any_size(digest, row, failed))
		return STILL_FAILS;
	row->failure = first_with(&row->sides[NEW], KRPING_FAIL);
	return FAILS_MORE;
}

static enum finding finding_of(const struct digest *digest, struct row *row)
{
	size_t all[SIDES], passed[SIDES], failed[SIDES], ran[SIDES], idle[SIDES];
	enum finding finding = SAME;

	for (enum side side = OLD; side < SIDES; side++) {
		all[side] = row->sides[side].count;
		passed[side] = repeats_with(&row->sides[side], KRPING_PASS);
		failed[side] = repeats_with(&row->sides[side], KRPING_FAIL);
		ran[side] = passed[side] + failed[side];
		idle[side] = all[side] - ran[side];
	}
	if (failed[NEW] && !failed[OLD]) {
		row->failure = first_with(&row->sides[NEW], KRPING_FAIL);
		return NEW_FAILURE;
	}
	/* A finding that is gone leaves no record. */
	if (!all[NEW] && all[OLD] && row->sides[OLD].first->is_finding)
		return FIXED;
	if (!all[NEW])
		return passed[OLD] ? MISSING : ONLY_OLD;
	if (!all[OLD])
		return ONLY_NEW;
	if (failed[NEW])
		finding = judge_failures(digest, row, failed, ran);
	if (row->failure)
		return finding;
	if (passed[OLD] && (!ran[NEW] || share_rose(idle, all))) {
		row->failure = first_with(&row->sides[NEW], KRPING_SKIP);
		if (!row->failure)
			row->failure = first_with(&row->sides[NEW], KRPING_STOPPED);
		return NOT_RUN;
	}
	if (!ran[NEW])
		return ran[OLD] ? ONLY_OLD : NEVER_RAN;
	if (!ran[OLD])
		return NOW_RUNS;
	return failed[OLD] && !failed[NEW] ? FIXED : finding;
}

/* Fills in @row's finding and failure from its sides. */
void judge_verdicts(const struct digest *digest, struct row *row)
{
	row->metric = METRICS;
	row->failure = NULL;
	row->finding = finding_of(digest, row);
}
