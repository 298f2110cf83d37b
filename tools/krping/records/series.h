/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SERIES_H
#define KRPING_CLI_SERIES_H

#include "tools/krping/records/points.h"

/* Its points are ordered by their x, and share their axis. */
struct curve {
	char *label;
	const struct point *points;
	size_t count;
};

struct series {
	struct points points;
	struct curve *curves;	/* in the order in which the files have them */
	size_t count;
};

void series_form(struct series *series, char * const *paths, int count);
const char *series_shared(const struct series *series, enum trait trait);
void series_free(struct series *series);

#endif
