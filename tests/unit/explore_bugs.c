// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Generated programs find each bug that is planted in the simulated device, and shrink. */
#include "lib/explore/shrink.h"
#include "programs.h"
#include "sim/host.h"

#define MOST_PROGRAMS	6000
#define FEW_STEPS	5

struct planted {
	const char *name;
	enum sim_bug bug;
	enum explore_rule rule;
};

#define PLANT(b, r)	.name = #b, .bug = SIM_##b, .rule = EXPLORE_RULE_##r

struct hunt {
	struct planted planted;
	u32 rarity;
	struct explore_terms terms;
	struct explore_name target;
};

static struct hunt hunt;

static const struct explore_finding *run(const struct explore_program *program)
{
	return sim_run(&hunt.terms, program, hunt.planted.bug, hunt.rarity);
}

/* As in modes/explore/campaign.c. */
static enum explore_trial try_candidate(struct explore_shrinker *s,
					const struct explore_program *program)
{
	const struct explore_finding *found = run(program);

	if (!found)
		return EXPLORE_CANNOT_RUN;
	if (!explore_is_alike(found->name, hunt.target))
		return EXPLORE_DOES_NOT_FAIL;
	hunt.target = found->name;
	return EXPLORE_FAILS_ALIKE;
}

/* A bug may break other rules as well. Returns how many steps are left of the first program. */
static u32 find_and_shrink(void)
{
	static struct explore_shrinker shrinker = { .run = try_candidate };
	const struct explore_finding *found;
	u32 programs = 0;

	do {
		context("%s", hunt.planted.name);
		CHECK(programs++ < MOST_PROGRAMS);
		shrinker.best = *generated(model_on(hunt.terms, EXPLORE_CLIENT));
		found = run(&shrinker.best);
	} while (found->name.rule != hunt.planted.rule);
	hunt.target = found->name;
	explore_shrink(&shrinker);
	context("%s: %s", hunt.planted.name, text_of(&shrinker.best));
	return shrinker.best.nr;
}

static const struct planted on_infiniband[] = {
	{ PLANT(WRONG_BYTE, DATA) },
	{ PLANT(OVERRUN, GUARD) },
	{ PLANT(WRONG_SUM, DATA) },
	{ PLANT(SWAPS_ALWAYS, DATA) },
	{ PLANT(LATE_INLINE, DATA) },
	{ PLANT(IGNORED_FENCE, DATA) },
	{ PLANT(EARLY_READ_COMPLETION, DATA) },
	{ PLANT(EARLY_SEND_COMPLETION, ACCEPTED) },
	{ PLANT(LOST_COMPLETION, MISSING) },
	{ PLANT(DOUBLED_COMPLETION, STRAY) },
	{ PLANT(SWAPPED_COMPLETIONS, ORDER) },
	{ PLANT(SIGNALS_ALL, STRAY) },
	{ PLANT(UNCHECKED_KEY_BYTE, ACCEPTED) },
	{ PLANT(UNCHECKED_DOMAIN, ACCEPTED) },
	{ PLANT(UNCHECKED_RIGHT, ACCEPTED) },
	{ PLANT(UNCHECKED_BOUND, ACCEPTED) },
	{ PLANT(UNCHECKED_STATE, ACCEPTED) },
	{ PLANT(UNCHECKED_SEGMENTS, POST) },
	{ PLANT(WRONG_LENGTH, FIELDS) },
	{ PLANT(WRONG_IMMEDIATE, FIELDS) },
	{ PLANT(WRONG_OPCODE, FIELDS) },
	{ PLANT(WRONG_QUEUE_PAIR, FIELDS) },
	{ PLANT(WRONG_STATUS, STATUS) },
	{ PLANT(REFUSES_EMPTY, FAILED) },
	{ PLANT(NO_SEND_FLUSH, UNFLUSHED) },
	{ PLANT(NO_RECV_FLUSH, UNFLUSHED) },
	{ PLANT(LOST_CQ_EVENT, SILENT) },
	{ PLANT(STAYS_ARMED, SPURIOUS) },
	{ PLANT(LOST_LAST_WQE_EVENT, SILENT) },
	{ PLANT(LOST_ACCESS_EVENT, SILENT) },
	{ PLANT(LOST_LIMIT_EVENT, SILENT) },
	{ PLANT(INVALIDATES_ANY, ACCEPTED) },
	{ PLANT(RUNS_DUPLICATES, DATA) },
	{ PLANT(ENDLESS_RNR, UNFLUSHED) },
	{ PLANT(HASTY_RNR, TIMER) },
	{ PLANT(UNCHECKED_QKEY, STRAY) },
	{ PLANT(WRONG_SENDER, FIELDS) },
};

static const struct planted on_iwarp[] = {
	{ PLANT(WRONG_BYTE, DATA) },
	{ PLANT(UNCHECKED_KEY_BYTE, ACCEPTED) },
	{ PLANT(NO_RECV_FLUSH, UNFLUSHED) },
};

/* Of several completions, the one that is lost is seldom the last. */
static const struct planted now_and_then[] = {
	{ PLANT(WRONG_BYTE, DATA) },
	{ PLANT(WRONG_SUM, DATA) },
	{ PLANT(LOST_COMPLETION, ORDER) },
	{ PLANT(LOST_CQ_EVENT, SILENT) },
};

static void check_bugs(const struct planted *bugs, size_t nr, struct explore_terms terms)
{
	for (; nr; nr--, bugs++) {
		hunt = (struct hunt){ *bugs, 1, terms };
		CHECK(find_and_shrink() <= FEW_STEPS);
	}
}

TEST(explore_finds_bugs_on_infiniband)
{
	check_bugs(on_infiniband, ARRAY_SIZE(on_infiniband), ample_terms(false));
}

TEST(explore_finds_bugs_on_iwarp)
{
	check_bugs(on_iwarp, ARRAY_SIZE(on_iwarp), ample_terms(true));
}

/* Chance may leave a program too long, but seldom. */
TEST(explore_finds_bugs_that_strike_one_time_in_three)
{
	u32 long_ones = 0, i;

	for (i = 0; i < 5 * ARRAY_SIZE(now_and_then); i++) {
		hunt = (struct hunt){ now_and_then[i / 5], 3, ample_terms(false) };
		long_ones += find_and_shrink() > FEW_STEPS;
	}
	CHECK(long_ones <= 1);
}
