/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_LIBRARY_H
#define KRPING_CLI_PAGE_LIBRARY_H

#include "tools/krping/page/html.h"

/* Chart.js, as this machine has it. */
struct chart_library {
	char *script;
	char *licence;		/* NULL if the script's own notice is all that there is */
};

void chart_library_load(struct chart_library *library);
void chart_library_write_notice(FILE *out, const struct chart_library *library);
void chart_library_free(struct chart_library *library);

#endif
