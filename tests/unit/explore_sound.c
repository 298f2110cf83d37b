// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The model allows all that a sound device may do, and every wait of its plans ends. */
#include "lib/explore/plan.h"
#include "lib/explore/shrink.h"
#include "programs.h"
#include "sim/host.h"

/* Schedules for a program that is known to be delicate. */
#define SCHEDULES	40

static struct explore_terms terms;
static struct explore_finding alarm;

static enum explore_trial try_schedules(struct explore_shrinker *s,
					const struct explore_program *program)
{
	const struct explore_finding *finding;
	u32 i;

	context("%s", text_of(program));
	for (i = 0; i < SCHEDULES; i++) {
		finding = sim_run(&terms, program, SIM_SOUND, 1);
		if (!finding)
			return EXPLORE_CANNOT_RUN;
		if (finding->name.rule == alarm.name.rule) {
			alarm = *finding;
			return EXPLORE_FAILS_ALIKE;
		}
	}
	return EXPLORE_DOES_NOT_FAIL;
}

/* A false alarm is shrunk before it is shown. */
static void check_passes(const struct explore_program *program)
{
	const struct explore_finding *finding = sim_run(&terms, program, SIM_SOUND, 1);
	static struct explore_shrinker shrinker = { .run = try_schedules };
	char name[KRPING_CASE_LEN];

	CHECK(finding);
	if (!finding->name.rule)
		return;
	alarm = *finding;
	shrinker.best = *program;
	explore_shrink(&shrinker);
	explore_name_format(alarm.name, name);
	context("%s: %s", terms.iwarp ? "iWARP" : "InfiniBand", text_of(&shrinker.best));
	CHECK_STR(format("%s: %s", name, alarm.reason), "no finding");
}

/* Programs on which the model has been wrong. */
PROPERTY(explore_sound_examples, SCHEDULES)
{
	static const char * const texts[] = {
		/* The start of an atomic's result may be placed before its key is found to end. */
		"reg_mr:len=7:local/add:lkey=1",
		/* Either mistake may be found first. */
		"recv:flaw=lkey/send:server:len=280",
		/* The invalidation fails only in the wait that the last step needs. */
		"reg_mr/inv_send:server:rkey=1:late:flaw=short/open/reg_mr",
		"reg_mr/inv_send:server:rkey=1:late:flaw=short/open/write:server:rkey=1",
		/* The receive is polled only after its key has been registered again. */
		"open:shared:lazy/reg_mr:server/inv_send:rkey=1/write:flaw=rkey/reg_mr:server",
		/* The last receives may come before the queue has fallen below its limit. */
		"open:shared/limit/send:server:times=11/recv:times=2",
	};
	size_t i;

	terms = ample_terms(false);
	/* To refuse a program is as good as to allow what it does. */
	for (i = 0; i < ARRAY_SIZE(texts); i++)
		if (explore_plan(model_on(terms, EXPLORE_CLIENT), parsed(texts[i])))
			check_passes(parsed(texts[i]));
}

PROPERTY(explore_sound_generated, 600)
{
	terms = random_terms();
	check_passes(generated(model_on(terms, EXPLORE_CLIENT)));
}

PROPERTY(explore_sound_mutated, 600)
{
	terms = random_terms();
	check_passes(mutated(model_on(terms, EXPLORE_CLIENT)));
}

PROPERTY(explore_sound_arbitrary, 1200)
{
	terms = random_terms();
	check_passes(arbitrary(model_on(terms, EXPLORE_CLIENT)));
}
