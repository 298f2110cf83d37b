/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which records of two files are of the same measurement. */
#ifndef KRPING_CLI_MATCH_H
#define KRPING_CLI_MATCH_H

#include "tools/krping/cli.h"

enum side {
	OLD,
	NEW,
	SIDES,
};

/* The repeats of one measurement in each file; a side that lacks it is NULL. */
struct pair {
	char *label;
	char *changes;		/* the incidental settings in which the sides differ, or NULL */
	struct json_object *records[SIDES];
};

struct pairs {
	struct pair *all;
	size_t count;
};

struct pairs pairs_match(struct json_object *files[SIDES]);
void pairs_free(struct pairs *pairs);

#endif
