/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_MATCH_H
#define KRPING_CLI_MATCH_H

#include "tools/krping/records/digest.h"

/* The repeats of one measurement in one file, ordered by their hosts. */
struct repeats {
	const struct result *first;
	size_t count;
};

/* A side that lacks the measurement has no repeats. */
struct pair {
	struct repeats sides[SIDES];
	u32 keys;		/* the settings that tell it from others of its family */
	bool by_device, by_name;
};

struct pairs {
	struct pair *all;
	size_t count;
};

struct pairs pairs_match(struct digest *digest);
char *pair_label(const struct digest *digest, const struct pair *pair);
char *pair_changes(const struct digest *digest, const struct pair *pair);

#endif
