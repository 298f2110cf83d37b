/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SERIES_H
#define KRPING_CLI_SERIES_H

#include "tools/krping/records/sample.h"
#include "tools/krping/util/strtab.h"

/* What is kept of a record. Each string is a number in the series' @strings. */
struct point {
	double size;
	u32 order;		/* in the files */
	u32 curve, settings, seed;
	float metrics[METRICS];
};

/* Its points are ordered by size. */
struct curve {
	const char *label;
	const struct point *points;
	size_t count;
};

struct series {
	struct curve *curves;
	size_t count;
	char *device, *kernel;	/* if all curves agree on them; otherwise "" */
	bool torn;

	struct strtab strings, labels;
	struct point *points;
	size_t nr_points;
};

void series_form(struct series *series, char * const *paths, int count);
void series_free(struct series *series);

#endif
