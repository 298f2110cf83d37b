/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_CONTENTS_H
#define KRPING_CLI_PAGE_CONTENTS_H

#include "tools/krping/page/changes.h"
#include "tools/krping/page/findings.h"
#include "tools/krping/page/hosts.h"
#include "tools/krping/page/plots.h"

/* All that a page shows. */
struct contents {
	struct page_sources sources;
	struct page_findings findings;
	struct heat heat;
	struct port_kinds ports;
	struct page_plots plots;
	struct page_changes changes;
	double first_time, last_time;	/* of the records, or 0 */
	bool gbit;
};

void contents_read(struct contents *contents, char * const *paths, int count);
void contents_free(struct contents *contents);

#endif
