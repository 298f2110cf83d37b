// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A table that is printed when all of it is known. */
#include "tools/krping/cli.h"

/* Takes over @cell. Cells fill each row from the left. */
void grid_add(struct grid *grid, char *cell)
{
	grid->cells = grow(grid->cells, grid->count, sizeof(*grid->cells));
	grid->cells[grid->count++] = cell;
}

/* Print it and empty it. Returns the rows of the screen that it fills. */
unsigned int grid_print(struct grid *grid)
{
	size_t columns = strlen(grid->align), i;
	int *widths = must(calloc(columns, sizeof(*widths)));
	unsigned int rows = 0;
	char *line = NULL;

	for (i = 0; i < grid->count; i++)
		widths[i % columns] = max(widths[i % columns], text_width(grid->cells[i]));
	for (i = 0; i < grid->count; i++) {
		size_t column = i % columns;
		char *cell = grid->cells[i];
		bool left = grid->align[column] == 'l';
		int width = widths[column] + strlen(cell) - text_width(cell);

		if (width)
			text_add(&line, "  ", "%*s", left ? -width : width, cell);
		if (column + 1 < columns)
			continue;
		rows += print_line("%s", line ?: "");
		free(line);
		line = NULL;
	}
	free(widths);
	grid_free(grid);
	return rows;
}

void grid_free(struct grid *grid)
{
	while (grid->count)
		free(grid->cells[--grid->count]);
	free(grid->cells);
	grid->cells = NULL;
}
