// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The shrinker by itself, on a made-up failure: a long WRITE, and after it a fenced READ. */
#include "lib/explore/shrink.h"
#include "programs.h"

#define SMALLEST	"write:len=1000/read:fence"

static u32 rarity, runs, most_runs;
static bool sure_when_long;

static bool has_culprits(const struct explore_program *program)
{
	const struct explore_step *step;
	bool written = false;

	for (step = program->steps; step < program->steps + program->nr; step++) {
		if (written && step->op == EXPLORE_READ && step->fence)
			return true;
		written |= step->op == EXPLORE_WRITE && step->len >= 1000;
	}
	return false;
}

static enum explore_trial run(struct explore_shrinker *s, const struct explore_program *program)
{
	CHECK(program->nr);
	/* Nothing is tried once the caller has had enough. */
	CHECK(runs <= most_runs);
	if (runs++ == most_runs)
		return EXPLORE_ENOUGH;
	if (!has_culprits(program) || !rarity)
		return EXPLORE_DOES_NOT_FAIL;
	if (sure_when_long && program->nr >= 12)
		return EXPLORE_FAILS_ALIKE;
	return one_in(rarity) ? EXPLORE_FAILS_ALIKE : EXPLORE_DOES_NOT_FAIL;
}

static struct explore_shrinker *failing(u32 one_run_in, u32 budget)
{
	struct explore_shrinker *s = scratch(sizeof(*s));
	struct explore_program *culprits = parsed("write:len=4000:sge=3:qp=1/read:fence:server");
	u32 i;

	s->run = run;
	s->best.nr = random_in(20, EXPLORE_STEPS);
	for (i = 0; i < s->best.nr; i++)
		random_step(&s->best.steps[i]);
	s->best.steps[random_in(0, 9)] = culprits->steps[0];
	s->best.steps[random_in(10, s->best.nr - 1)] = culprits->steps[1];
	rarity = one_run_in;
	runs = 0;
	most_runs = budget;
	return s;
}

PROPERTY(explore_shrink_leaves_only_what_is_needed, 50)
{
	struct explore_shrinker *s = failing(1, U32_MAX);
	u32 *len = &s->best.steps[0].len;

	explore_shrink(s);
	context("%s", text_of(&s->best));
	CHECK(*len >= 1000 && *len <= EXPLORE_LONGEST / 8);
	*len = 1000;
	CHECK_STR(text_of(&s->best), SMALLEST);
	CHECK(runs < 150);
}

/* Chance may leave a step or two too many, but hardly ever more. */
static void check_copes_with_chance(void)
{
	struct explore_shrinker *s;
	u32 i, long_ones = 0;

	for (i = 0; i < 200; i++) {
		s = failing(3, U32_MAX);
		explore_shrink(s);
		CHECK(has_culprits(&s->best));
		long_ones += s->best.nr > 4;
	}
	context("%u of %u are left with more than 4 steps", long_ones, i);
	CHECK(long_ones <= 2);
}

TEST(explore_shrink_copes_with_one_failure_in_three_runs)
{
	check_copes_with_chance();
}

/* A long program gives a rare fault many chances, so it may seem to fail every time. */
TEST(explore_shrink_copes_with_a_failure_that_grows_rare)
{
	sure_when_long = true;
	check_copes_with_chance();
}

TEST(explore_shrink_keeps_what_does_not_fail_again)
{
	struct explore_shrinker *s = failing(0, U32_MAX);
	struct explore_program *before = copy(&s->best, sizeof(s->best));

	explore_shrink(s);
	CHECK_MEM(&s->best, before, sizeof(*before));
	CHECK(runs < 50);
}

PROPERTY(explore_shrink_stops_when_told, 50)
{
	struct explore_shrinker *s = failing(random_in(1, 3), random_in(0, 15));

	explore_shrink(s);
	CHECK(s->stopped == (runs > most_runs));
	CHECK(has_culprits(&s->best));
}
