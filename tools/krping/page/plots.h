/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_PLOTS_H
#define KRPING_CLI_PAGE_PLOTS_H

#include "tools/krping/format/compose.h"
#include "tools/krping/page/html.h"

struct page_plots {
	struct series series;
	struct picture picture;
};

void page_plots_form(struct page_plots *plots, char * const *paths, int count, bool gbit);
bool page_plots_need_library(const struct page_plots *plots);
void page_plots_write(FILE *out, const struct page_plots *plots);
void page_plots_free(struct page_plots *plots);

#endif
