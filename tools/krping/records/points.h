/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_POINTS_H
#define KRPING_CLI_POINTS_H

#include "tools/krping/records/sample.h"

/* A curve's string starts with a line for each. */
enum trait {
	TRAIT_FILE,
	TRAIT_TEST,
	TRAIT_DEVICE,
	TRAIT_KERNEL,
	TRAIT_ROLE,
	TRAIT_NAME,
	TRAITS,
};

/* What the points of a curve differ in. */
enum axis {
	AXIS_NONE,
	AXIS_SIZE,
	AXIS_DEPTH,
	AXIS_RATE,
	AXIS_TIME,
	AXIS_FILE,
};

#define NR_PERCENTILES	10

/* What is kept of a record. Each string is a number in @strings, where 0 is "". */
struct point {
	double x;		/* on its axis */
	double size;
	float offered, elapsed_ns;
	float metrics[P999 + 1];
	u32 order, file;
	u32 curve, test, settings, seed;
	u32 depth, rate;	/* as items of a command */
	u32 hosts, ticket;	/* of a cluster's pair */
	u32 spread;		/* its number in @spreads, from 1 */
	u8 axis, speed_kind;
	bool is_total : 1;
	bool is_part : 1;	/* the reads of a total, say */
	bool is_brief : 1;	/* it only checks data */
	bool moves_bytes : 1;
	bool followed : 1;	/* intervals or probes tell more of its run */
};

struct points {
	struct point *all;
	size_t count;
	struct strtab strings;
	float (*spreads)[NR_PERCENTILES];
	size_t nr_spreads;
	char *first[TRAITS];	/* the first point's */
	bool varies[TRAITS];
	bool torn;
};

extern const char * const point_percentiles[NR_PERCENTILES];

void points_read(struct points *points, char * const *paths, int count);
char *point_curve_less(const struct points *points, const struct point *point, enum axis axis);
void points_free(struct points *points);

#endif
