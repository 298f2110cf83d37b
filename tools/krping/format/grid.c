// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A table that is printed when all of it is known. */
#include "tools/krping/format/grid.h"
#include "tools/krping/util/text.h"

/* Takes over @cell. Cells fill each row from the left. */
void grid_add(struct grid *grid, char *cell)
{
	grid->cells = grow(grid->cells, grid->count, sizeof(*grid->cells));
	grid->cells[grid->count++] = cell;
}

/* Widens @widths to hold the row of @cells. */
void grid_measure(const char *align, int *widths, char * const *cells)
{
	for (size_t i = 0; align[i]; i++)
		widths[i] = max(widths[i], text_width(cells[i]));
}

/* Returns the rows of the screen that it fills. */
unsigned int grid_print_row(const char *align, const int *widths, char * const *cells)
{
	__autofree char *line = NULL;

	for (size_t i = 0; align[i]; i++) {
		int width = max(widths[i] - text_width(cells[i]), 0) + strlen(cells[i]);

		if (width)
			text_add(&line, "  ", "%*s", align[i] == 'l' ? -width : width, cells[i]);
	}
	return print_line("%s", line ?: "");
}

/* Print it and free it. Returns the rows of the screen that it fills. */
unsigned int grid_print(struct grid *grid)
{
	size_t columns = strlen(grid->align), i;
	int *widths = must(calloc(columns, sizeof(*widths)));
	unsigned int rows = 0;

	for (i = 0; i + columns <= grid->count; i += columns)
		grid_measure(grid->align, widths, grid->cells + i);
	for (i = 0; i + columns <= grid->count; i += columns)
		rows += grid_print_row(grid->align, widths, grid->cells + i);
	free(widths);
	while (grid->count)
		free(grid->cells[--grid->count]);
	free(grid->cells);
	return rows;
}
