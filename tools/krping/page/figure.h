/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_FIGURE_H
#define KRPING_CLI_PAGE_FIGURE_H

#include "tools/krping/records/sample.h"

enum figure_id {
	FIGURE_BANDWIDTH,
	FIGURE_RATE,
	FIGURE_P50,
	FIGURE_P99,
	FIGURE_LOSS,
	FIGURES,
};

struct page_figure {
	const char *name, *unit;
	enum metric metric;
	double scale;
	bool is_rate;		/* more is better */
};

extern struct page_figure page_figures[FIGURES];

void page_figures_choose_unit(bool gbit);
void page_figures_of(struct json_object *record, float values[FIGURES]);
char *page_figure_text(enum figure_id id, double value);

#endif
