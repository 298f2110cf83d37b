/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_GRID_H
#define KRPING_CLI_GRID_H

#include "tools/krping/util/alloc.h"

/* A table whose columns are as wide as their cells. */
struct grid {
	const char *align;	/* 'l' or 'r' for each column */
	char **cells;
	size_t count;
};

void grid_add(struct grid *grid, char *cell);
void grid_measure(const char *align, int *widths, char * const *cells);
unsigned int grid_print_row(const char *align, const int *widths, char * const *cells);
unsigned int grid_print(struct grid *grid);

#endif
