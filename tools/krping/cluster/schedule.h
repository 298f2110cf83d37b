/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SCHEDULE_H
#define KRPING_CLI_SCHEDULE_H

#include "tools/krping/util/alloc.h"

enum pattern_kind {
	PATTERN_ALL,
	PATTERN_RING,
	PATTERN_INCAST,
	PATTERN_BISECTION,
	PATTERN_RANDOM,
};

struct pattern {
	enum pattern_kind kind;
	u32 rounds;		/* of a random sample */
	u64 seed;
};

struct route {
	u32 client, server;
};

struct pattern pattern_parse(const char *text, u64 seed);
void schedule_order(const struct pattern *pattern, u32 *hosts, u32 count);
u32 schedule_rounds(const struct pattern *pattern, u32 count);
u32 schedule_round(const struct pattern *pattern, u32 count, u32 round, struct route *routes);

#endif
