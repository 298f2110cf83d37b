// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The generator of programs. */
#include "lib/explore/generate.h"
#include "lib/explore/plan.h"
#include "programs.h"

/* The two models have seen different programs before. */
PROPERTY(explore_generate_depends_on_seed_and_terms_alone, 100)
{
	struct explore_terms terms = random_terms();
	struct explore_model *m = model_on(terms, EXPLORE_SERVER);
	struct explore_program *program = scratch(sizeof(*program));
	char *text = scratch(EXPLORE_TEXT_LEN), *again = scratch(EXPLORE_TEXT_LEN);
	u64 seed = random_magnitude();

	mutated(m);
	explore_generate(m, seed, program, text);
	memset(program, 0, sizeof(*program));
	explore_generate(model_on(terms, EXPLORE_CLIENT), seed, program, again);
	CHECK_STR(again, text);
}

/* The server gets only the text. */
PROPERTY(explore_generate_writes_text_that_plans, 200)
{
	struct explore_terms terms = random_terms();
	struct explore_program *program = generated(model_on(terms, EXPLORE_CLIENT));
	struct explore_program *back = parsed(text_of(program));

	CHECK_INT(back->nr, program->nr);
	CHECK_MEM(back->steps, program->steps, back->nr * sizeof(*back->steps));
	CHECK(explore_plan(model_on(terms, EXPLORE_SERVER), back));
}

/* Bit n of @seen[i] says that attribute i has had its nth word; bit 0, a number or a flag. */
static void note_attrs(const struct explore_step *step, u32 *seen)
{
	const struct explore_attr *attr;

	for (attr = explore_attrs; attr->name; attr++, seen++)
		if (*explore_field(step, attr) != attr->fallback)
			*seen |= BIT(attr->words ? *explore_field(step, attr) : 0);
}

TEST(explore_generate_reaches_every_step_and_attribute)
{
	struct explore_model *m = model_on(ample_terms(false), EXPLORE_CLIENT);
	u32 seen[EXPLORE_ATTRS] = {}, ops = 0, verbs = 0, i, n;
	const struct explore_program *program;
	const struct explore_attr *attr;

	for (n = 0; n < 3000; n++) {
		program = generated(m);
		for (i = 0; i < program->nr; i++) {
			ops |= BIT(program->steps[i].op);
			note_attrs(&program->steps[i], seen);
		}
		for (i = 0; i < m->nr_actions; i++)
			verbs |= BIT(m->actions[i].verb);
	}
	context("all programs");
	CHECK_INT(ops, BIT(EXPLORE_OPS) - 1);
	CHECK_INT(verbs, BIT(EXPLORE_VERBS) - 1);
	for (attr = explore_attrs; attr->name; attr++) {
		context("%s", attr->name);
		CHECK_INT(seen[attr - explore_attrs], attr->words ? BIT(attr->most + 1) - 2 : 1);
	}
}
