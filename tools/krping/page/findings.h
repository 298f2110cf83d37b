/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_FINDINGS_H
#define KRPING_CLI_PAGE_FINDINGS_H

#include "tools/krping/page/pairs.h"

struct page_findings {
	struct fragment items;
	size_t count;
};

void page_findings_take(struct page_findings *findings, struct heat *heat,
			struct json_object *record, const char *path);
void page_findings_write(FILE *out, struct page_findings *findings);

#endif
