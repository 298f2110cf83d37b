/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_STEPS_H
#define KRPING_CLI_STEPS_H

#include "tools/krping/util/alloc.h"

/* What is run on each port. */
enum step_kind {
	STEP_PLAIN,
	STEP_IPV6,	/* on the port's second family */
	STEP_SUITE,
	STEP_WINDOWS,	/* a suite against krping-mw-peer */
};

struct step {
	const char *part;	/* its column in the summary */
	const char *name;	/* for a suite: the test, and the start of its cases' names */
	const char *options;
	enum step_kind kind;
};

#define PART_SPEED	"speed"

extern const struct step steps[];
bool step_is_suite(const struct step *step);

#endif
