/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_STEPS_H
#define KRPING_CLI_STEPS_H

#include "lib/cases.h"
#include "tools/krping/util/alloc.h"

/* What is run on each port. */
enum step_kind {
	STEP_PLAIN,
	STEP_IPV6,	/* on the port's second family */
	STEP_SUITE,
	STEP_WINDOWS,	/* a suite against krping-mw-peer */
	STEP_EXPLORE,	/* its failures get their names as they are found, and its seed is fixed */
};

struct step {
	const char *part;	/* its column in the summary */
	const char *name;	/* for a suite: the test, and the start of its cases' names */
	const char *options;
	const char *rule;	/* NULL for a suite, whose cases have their own */
	enum step_kind kind;
	const struct krping_catalog *catalog;
};

#define PART_SPEED	"speed"

typedef void case_fn(void *context, const char *name, const char *rule);

extern const struct step steps[];
bool step_is_suite(const struct step *step);
const char *step_picked(const struct step *step, const char *prefix);
const char *case_of(const char *name);
void steps_visit_cases(case_fn *visit, void *context);

#endif
