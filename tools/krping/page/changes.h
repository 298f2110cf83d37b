/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_CHANGES_H
#define KRPING_CLI_PAGE_CHANGES_H

#include "tools/krping/format/comparison.h"
#include "tools/krping/page/html.h"

/* The caller sets the comparison's threshold and the choices of its view. */
struct page_changes {
	struct comparison comparison;
	char *totals;		/* NULL if there was no comparison */
	bool related;		/* the files have a measurement in common */
	bool worse;
};

void page_changes_find(struct page_changes *changes, char * const paths[SIDES]);
void page_changes_write(FILE *out, struct page_changes *changes);
void page_changes_free(struct page_changes *changes);

#endif
