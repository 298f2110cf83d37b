/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_VERDICT_H
#define KRPING_CLI_PAGE_VERDICT_H

#include "tools/krping/page/contents.h"

const char *page_verdict(const struct contents *contents);
bool page_has_failures(const struct contents *contents);
bool page_is_torn(const struct contents *contents);
void page_verdict_write(FILE *out, const struct contents *contents);

#endif
