/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_SOURCE_H
#define KRPING_CLI_PAGE_SOURCE_H

#include "tools/krping/records/report.h"

/* A result file, and how its records stand. */
struct page_source {
	const char *path;
	struct report cases;		/* the records with a verdict that are no pair's */
	size_t unlisted[STATUSES];	/* such records for which the page has no room */
	size_t pairs[STATUSES];		/* a pair counts once for each command */
	size_t records, findings, stopped;
	size_t superseded;		/* failures that a retest has not confirmed */
	bool torn;
};

struct page_sources {
	struct page_source *all;
	size_t count;
	struct expectations expected;
};

#endif
