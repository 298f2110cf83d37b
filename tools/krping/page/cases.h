/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_CASES_H
#define KRPING_CLI_PAGE_CASES_H

#include "tools/krping/page/source.h"

char *page_case_name(struct json_object *record);
void page_cases_take(struct page_sources *sources, struct page_source *source,
		     struct json_object *record);
bool page_has_cases(const struct page_sources *sources);
void page_cases_write_failures(FILE *out, const struct page_sources *sources);
void page_cases_write(FILE *out, const struct page_sources *sources);

#endif
