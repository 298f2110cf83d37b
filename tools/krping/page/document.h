/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_DOCUMENT_H
#define KRPING_CLI_PAGE_DOCUMENT_H

#include "tools/krping/page/contents.h"
#include "tools/krping/page/library.h"

void document_write(FILE *out, struct contents *contents, const struct chart_library *library,
		    const char *title);

#endif
